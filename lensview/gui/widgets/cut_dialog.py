"""Choose which of a tile's sources to cut, on histograms of what the choice keeps."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from lensview.gui import theme
from lensview.gui.widgets.labels import button, plain_label, row_of, sentence
from lensview.model.arrays import Floats, Ints
from lensview.model.catalogue import Catalogue
from lensview.model.errors import LensviewError
from lensview.model.selection import Condition, parse_conditions
from lensview.model.stamp import MAX_SIDE_PX, MIN_SIDE_PX

_TITLES = {"mag": "magnitude", "radius_px": "half-light radius (px)", "ellipticity": "ellipticity"}
Choose = Callable[[bool, float, Sequence[Condition]], tuple[Ints, object]]  # keep stars, least SNR


class Histogram(pg.PlotWidget):
    """Everything in grey and what is kept in colour, with limits to drag."""

    def __init__(self, column: str, values: Floats) -> None:
        super().__init__(enableMenu=False)
        self.column = column
        self._values = values
        finite = values[np.isfinite(values)]
        low, high = np.quantile(finite, [0.001, 0.995]) if len(finite) else (0, 1)
        self._edges = np.linspace(low, max(high, low + 1e-3), 41)
        self.setLabel("bottom", _TITLES.get(column, f"colour, {column}".replace("<", "")))
        self.getAxis("bottom").enableAutoSIPrefix(False)
        counts = 1, 10, 100, 1e3, 1e4, 1e5
        self.getAxis("left").setTicks([[(np.log10(n + 1), f"{n:g}") for n in counts]])
        self.setMouseEnabled(False, False)
        self.hideButtons()
        style = {"stepMode": "center", "fillLevel": 0, "pen": None}
        self.plot(self._edges, self._heights(values), brush="#454a52", **style)
        self._kept = self.plot(self._edges, self._heights(values), brush=theme.ACCENT, **style)
        ends = self._edges[0], self._edges[-1]
        pen = pg.mkPen(theme.WARNING, width=3)
        self.region = pg.LinearRegionItem(ends, bounds=ends, brush=(255, 255, 255, 12), pen=pen)
        self.addItem(self.region)

    def _heights(self, values: Floats) -> Floats:
        return np.log10(np.histogram(values[np.isfinite(values)], self._edges)[0] + 1)

    def show_kept(self, rows: Ints) -> None:
        self._kept.setData(self._edges, self._heights(self._values[rows]))

    @property
    def conditions(self) -> list[Condition]:
        """The conditions that the limits set. A limit at the end of the axis sets none."""
        sides = zip((">=", "<="), self.region.getRegion(), self._edges[[0, -1]], strict=True)
        return [
            Condition(self.column, sign, f"{value:.4g}")
            for sign, value, end in sides
            if not np.isclose(value, end)
        ]


class CutDialog(QDialog):
    def __init__(
        self,
        table: Catalogue,
        colours: Sequence[str],
        choose: Choose,
        least_snr: int,
        side_px: int,
        parent: QWidget | None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose the galaxies to cut")
        self.resize(980, 620)
        self._choose = choose
        self.rows: Ints = np.zeros(0, int)
        self.histograms = [
            Histogram(name, table.numbers(name)) for name in (*_TITLES, *colours[:3])
        ]
        self.stars = button("Keep stars", toggles=True)
        self.snr = QSpinBox()
        self.side = QSpinBox()
        self.more = QLineEdit()
        self.snr.setRange(0, 100_000)
        self.snr.setValue(least_snr)
        self.snr.setPrefix("Signal-to-noise at least ")
        self.side.setRange(MIN_SIDE_PX, MAX_SIDE_PX)
        self.side.setValue(side_px)
        self.side.setPrefix("Stamps of ")
        self.side.setSuffix(" px")
        self.more.setPlaceholderText("Other conditions, such as  mag<21  x>500")
        self.report = plain_label()
        self.report.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.report.setFixedWidth(270)
        self.report.setWordWrap(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._go = buttons.addButton("Cut and open…", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

        grid = QGridLayout()
        middle = QHBoxLayout()
        for number, histogram in enumerate(self.histograms):
            grid.addWidget(histogram, *divmod(number, 3))
            histogram.region.sigRegionChangeFinished.connect(self.update_choice)
        middle.addLayout(grid, 1)
        middle.addWidget(self.report)
        column = QVBoxLayout(self)
        column.addWidget(
            plain_label("Drag the yellow limits. Blue is what you keep; grey is everything found.")
        )
        column.addLayout(middle, 1)
        column.addLayout(row_of(self.stars, self.snr, self.side, self.more))
        column.addWidget(buttons)
        for signal in (self.stars.toggled, self.snr.valueChanged, self.more.textChanged):
            signal.connect(self.update_choice)
        self.update_choice()

    def update_choice(self, *_: object) -> None:
        conditions = [condition for each in self.histograms for condition in each.conditions]
        try:
            conditions += parse_conditions(self.more.text())
            self.rows, report = self._choose(self.stars.isChecked(), self.snr.value(), conditions)
        except LensviewError as error:
            self.rows = np.zeros(0, int)
            report = sentence(str(error))
        self.report.setText("\n".join(line.strip() for line in str(report).splitlines()))
        if self._go:
            self._go.setEnabled(len(self.rows) > 0)
        for histogram in self.histograms:
            histogram.show_kept(self.rows)
