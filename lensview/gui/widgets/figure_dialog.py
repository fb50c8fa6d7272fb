"""Show a matplotlib figure, and offer to save it."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPixmap
from PyQt6.QtWidgets import QDialog, QDialogButtonBox, QLabel, QPushButton, QVBoxLayout, QWidget

from lensview.gui.widgets.files import ask_where_to_save
from lensview.model.errors import Cancelled

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FigureDialog(QDialog):
    def __init__(self, title: str, figure: "Figure", picture: bytes, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._figure = figure
        pixmap = QPixmap()
        label = QLabel()
        pixmap.loadFromData(picture)
        scale = self.devicePixelRatioF()
        width = int(pixmap.width() * scale / 2)
        pixmap = pixmap.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        pixmap.setDevicePixelRatio(scale)
        label.setPixmap(pixmap)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Close
        )
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.close)
        self._buttons = buttons
        column = QVBoxLayout(self)
        column.addWidget(label)
        column.addWidget(buttons)

    def offer(self, text: str, act: Callable[[], object]) -> None:
        """Add a button that acts on what the figure shows, and closes it."""
        self.offered = QPushButton(text)
        self._buttons.addButton(self.offered, QDialogButtonBox.ButtonRole.ActionRole)
        self.offered.clicked.connect(lambda: (act(), self.close()))

    def _save(self) -> None:
        from lensview.io.plots.figures import save_figure

        with suppress(Cancelled):
            path = ask_where_to_save(self, "Save the figure", "figure.pdf", "pdf", "png")
            save_figure(self._figure, path)
