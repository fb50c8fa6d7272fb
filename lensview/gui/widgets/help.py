"""The shortcut sheet, and the About text."""

from collections.abc import Iterable
from itertools import groupby

from PyQt6.QtWidgets import QDialog, QGridLayout, QHBoxLayout, QWidget

from lensview import __version__
from lensview.gui import theme
from lensview.gui.widgets.labels import plain_label

ABOUT = (
    f"Version {__version__} of lensview, free software under the GNU GPL, version 3.\n\n"
    "Galaxy subtraction and ring finding follow Joseph et al. (2014), "
    "“A PCA-based automated finder for galaxy-scale strong lenses”. "
    "Grouping by shape follows “Persistent Images of Gravitationally Lensed Galaxies”."
)
_COLUMNS = 3


class ShortcutSheet(QDialog):
    def __init__(self, shortcuts: Iterable[tuple[str, str, str]], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        layout = QHBoxLayout(self)
        layout.setSpacing(24)
        columns = [QGridLayout() for _ in range(_COLUMNS)]
        menus = [(menu, list(entries)) for menu, entries in groupby(shortcuts, lambda e: e[0])]
        for menu, entries in sorted(menus, key=lambda menu: -len(menu[1])):
            grid = min(columns, key=QGridLayout.rowCount)
            heading = plain_label(menu.upper(), colour=theme.MUTED)
            heading.setContentsMargins(0, 10, 0, 0)
            grid.addWidget(heading, grid.rowCount(), 0)
            for _, keys, meaning in entries:
                grid.addWidget(plain_label(keys, colour=theme.ACCENT), row := grid.rowCount(), 0)
                grid.addWidget(plain_label(meaning), row, 1)
        for grid in columns:
            grid.setHorizontalSpacing(10)
            grid.setVerticalSpacing(3)
            grid.setRowStretch(grid.rowCount(), 1)
            layout.addLayout(grid)
