"""The components that the slider counts for this object, each with what it gains."""

import numpy as np
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PyQt6.QtWidgets import QWidget

from lensview.gui import theme
from lensview.gui.actions import Actions
from lensview.gui.widgets.picture import Picture
from lensview.model.basis import MAX_COMPONENTS
from lensview.science.image.stretch import colour_table, to_indices
from lensview.science.subtraction.base import Subtraction
from lensview.workflows.inspection.inspection import Inspection

_COLUMNS = 16
_MOST_PIXELS = 48  # across a picture
_UNUSED_OPACITY = 0.5
_TIP = (
    "What each component adds to this galaxy's model, and the χ² that it gains. Each has its own scale.\n"
    "One that fits only noise gains about 1. Those beyond k are dimmed; a click sets k."
)


class OwnComponents(QWidget):
    """The published recipe has more than fit, so it shows the page that holds k."""

    def __init__(self, inspection: Inspection, commands: Actions) -> None:
        super().__init__()
        self._inspection = inspection
        self._drawn: tuple[Subtraction, range] | None = None
        self.pictures: dict[int, Picture] = {}
        self.captions: dict[int, str] = {}
        self.count = 0
        self.setToolTip(_TIP)
        self.setMinimumHeight(120)
        inspection.events.view_changed.connect(self._follow)
        inspection.events.choices_changed.connect(self._follow)
        commands.connect({"components": inspection.toggle_components})
        commands.follow({"components": lambda: inspection.shows_components})

    def _follow(self) -> None:
        if not self._inspection.shows_components:
            return
        view = self._inspection.view
        if view.analysis and view.residual:
            self.count = view.residual.components
            fit = view.analysis.subtraction
            first = (self.count - 1) // MAX_COMPONENTS * MAX_COMPONENTS
            counts = range(first + 1, min(first + MAX_COMPONENTS, len(fit.gains)) + 1)
            if self._drawn != (fit, counts):
                self._drawn = fit, counts
                self._make_pictures(fit, counts)
        else:
            self._drawn, self.pictures = None, {}
        self.update()

    def _make_pictures(self, fit: Subtraction, counts: range) -> None:
        shape = fit.mask.shape
        reach = int(min(fit.aperture_px, max(shape) / 2))
        offsets = np.arange(-reach, reach + 1, 2 * reach // _MOST_PIXELS + 1)
        rows, columns = (offsets + round(at) for at in fit.centre[::-1])
        pixels = np.ravel_multi_index(np.ix_(rows, columns), shape, mode="clip")
        colours = colour_table(self._inspection.preferences.residual_colour_map)
        self.pictures = {}
        for count, image in zip(counts, fit.component_images(counts, pixels), strict=True):
            limit = float(np.abs(image).max()) + 1e-30
            indices = to_indices(image / limit, -1, 1, "asinh")
            self.pictures[count] = Picture(indices, colours, QRectF(0, 0, 1, 1))
        self.captions = {count: _short(fit.gains[count - 1]) for count in counts}

    def _cells(self) -> dict[int, QRectF]:
        width, height = self.width() / _COLUMNS, self.height() * _COLUMNS / MAX_COMPONENTS
        return {
            count: QRectF(n % _COLUMNS * width, n // _COLUMNS * height, width, height)
            for n, count in enumerate(self.pictures)
        }

    def paintEvent(self, _: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACKGROUND))
            for count, cell in self._cells().items():
                self._paint_one(painter, count, cell)

    def _paint_one(self, painter: QPainter, count: int, cell: QRectF) -> None:
        line_px = self.fontMetrics().height()
        side = min(cell.width(), cell.height() - 2 * line_px) - 4
        square = QRectF(0, 0, side, side)
        square.moveCenter(cell.center())
        is_used = count <= self.count
        painter.setOpacity(1 if is_used else _UNUSED_OPACITY)
        self.pictures[count].draw(
            painter, QTransform(side, 0, 0, -side, square.left(), square.bottom())
        )
        painter.setOpacity(1)
        painter.setPen(QPen(QColor(theme.TEXT if is_used else theme.MUTED), 2))
        for top, text in (
            (square.top() - line_px, str(count)),
            (square.bottom(), self.captions[count]),
        ):
            line = QRectF(cell.left(), top, cell.width(), line_px)
            painter.drawText(line, Qt.AlignmentFlag.AlignCenter, text)
        if count == self.count:
            painter.drawRect(square)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        for count, cell in self._cells().items():
            if event and cell.contains(event.position()):
                self._inspection.fitting.set_components(count)
                return


def _short(gain: float) -> str:
    if gain < 1e4:
        return f"Δχ² {gain:.{int(gain < 10)}f}"
    return f"Δχ² {gain / 1e3:.0f}k" if gain < 1e6 else f"Δχ² {gain / 1e6:.0f}M"
