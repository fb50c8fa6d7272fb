"""One picture of a stamp, with its title, scale and markers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QApplication

from lensview.gui import theme
from lensview.gui.widgets.outlines import SHADE, Outline, draw_outlines
from lensview.gui.widgets.picture import Picture
from lensview.model.arrays import Mask
from lensview.model.field import round_down

_MASK_COLOURS = np.array([[0, 0, 0, 0], [235, 90, 200, 70]], np.uint8)


@dataclass(frozen=True)
class Legend:
    title: str
    note: str = ""
    pixel_arcsec: float | None = None  # None for no scale bar; NaN for one in pixels
    compass: tuple[float, float] = (np.nan, np.nan)
    limit_sigma: float | None = None  # of a colour bar about zero
    is_provisional: bool = False


class ImagePanel(pg.GraphicsView):
    """View coordinates are the stamp's pixels, with y upwards as in DS9."""

    drawn = pyqtSignal()
    hovered = pyqtSignal(float, float)
    pressed = pyqtSignal()  # a stroke of the tool begins
    touched = pyqtSignal(float, float)  # pressed or dragged while a tool is held
    clicked = pyqtSignal(float, float)  # let go where it was pressed, likewise
    dragged = pyqtSignal(float, float)  # let go here, having been pressed elsewhere

    def __init__(self, title: str) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(160, 160)
        self.box = pg.ViewBox(lockAspect=True, enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.setCentralItem(self.box)
        # Only on request, so that all panels share one frame and do not each send one.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setAutoFillBackground(False)
        self.box.sigRangeChanged.connect(self._repaint)
        self.box.sigResized.connect(self._repaint)
        self.picture: Picture | None = None
        self._mask: Picture | None = None
        self.legend = Legend(title)
        self.message = ""
        self.outlines: Sequence[Outline] = ()
        self.measures: Sequence[Outline] = ()  # the user's own marks
        self._tool_held = False
        self._pressed_at: QPointF | None = None

    def show_picture(
        self,
        pixels: np.ndarray,
        colours: np.ndarray | None,
        legend: Legend,
        area: QRectF | None = None,
    ) -> None:
        self.picture = Picture(pixels, colours, area)
        self.legend = legend
        self.message = ""
        self._repaint()

    def _repaint(self) -> None:
        self.viewport().update()

    def show_message(self, title: str, message: str) -> None:
        self.picture = None
        self.legend = Legend(title)
        self.message = message
        self.show_markers(None, ())

    def show_markers(self, mask: Mask | None, outlines: Sequence[Outline]) -> None:
        self._mask = None if mask is None else Picture(mask.view(np.uint8), _MASK_COLOURS)
        self.outlines = outlines
        self._repaint()

    def show_measures(self, outlines: Sequence[Outline]) -> None:
        if outlines or self.measures:
            self.measures = outlines
            self._repaint()

    def hold_tool(self, held: bool) -> None:
        self._tool_held = held
        shape = Qt.CursorShape
        self.viewport().setCursor(shape.CrossCursor if held else shape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._tool_held and event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at = event.position()
            self.pressed.emit()
            self.touched.emit(*self._pixel_at(event))
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.hovered.emit(*self._pixel_at(event))
        if self._tool_held and event.buttons() & Qt.MouseButton.LeftButton:
            self.touched.emit(*self._pixel_at(event))
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            super().mouseReleaseEvent(event)
            return
        moved = (event.position() - self._pressed_at).manhattanLength()
        self._pressed_at = None
        gesture = self.clicked if moved < QApplication.startDragDistance() else self.dragged
        gesture.emit(*self._pixel_at(event))

    def _pixel_at(self, event: QMouseEvent) -> tuple[float, float]:
        point = self.box.mapSceneToView(self.mapToScene(event.position().toPoint()))
        return point.x(), point.y()

    def paintEvent(self, _: QPaintEvent) -> None:
        """The scene only handles the mouse. Painting without it takes a third of the time."""
        to_screen = self.box.childTransform() * self.box.sceneTransform() * self.viewportTransform()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACKGROUND))
            for picture in filter(None, (self.picture, self._mask)):
                picture.draw(painter, to_screen)
            draw_outlines(painter, to_screen, [*self.outlines, *self.measures])
            self._draw_legend(painter)
        self.drawn.emit()

    def _draw_legend(self, painter: QPainter) -> None:
        area = QRectF(self.rect()).adjusted(6, 6, -6, -6)
        legend = self.legend
        align = Qt.AlignmentFlag
        _caption(painter, area, align.AlignTop | align.AlignLeft, legend.title, theme.TEXT)
        _caption(painter, area, align.AlignTop | align.AlignRight, legend.note, theme.TEXT)
        if legend.is_provisional:
            below = area.adjusted(0, self.fontMetrics().height(), 0, 0)
            _caption(painter, below, align.AlignTop | align.AlignLeft, "provisional", theme.WARNING)
        if self.message:
            painter.setPen(QColor(theme.MUTED))
            painter.drawText(area, align.AlignCenter | Qt.TextFlag.TextWordWrap, self.message)
        if legend.pixel_arcsec is not None:
            self._draw_scale_bar(painter, area, legend.pixel_arcsec)
        if math.isfinite(sum(legend.compass)):
            _draw_compass(painter, area.bottomRight() - QPointF(36, 36), legend.compass)
        if legend.limit_sigma is not None and self.picture and self.picture.colours is not None:
            _draw_colour_bar(painter, area, self.picture.colours, legend.limit_sigma)

    def _draw_scale_bar(self, painter: QPainter, area: QRectF, pixel_arcsec: float) -> None:
        unit, per_pixel = ("″", pixel_arcsec) if np.isfinite(pixel_arcsec) else (" px", 1.0)
        across = self.box.viewRect().width() * per_pixel
        length = round_down(across / 4)
        width = length / across * self.box.width()
        left = area.bottomLeft()
        painter.fillRect(QRectF(left.x() - 2, left.y() - 5, width + 4, 7), SHADE)
        painter.fillRect(QRectF(left.x(), left.y() - 3, width, 3), QColor(theme.TEXT))
        corner = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignLeft
        _caption(painter, area.adjusted(0, 0, 0, -6), corner, f"{length:g}{unit}", theme.TEXT)


def _caption(painter: QPainter, area: QRectF, corner: int, text: str, colour: str) -> None:
    if text:
        painter.fillRect(painter.boundingRect(area, corner, text).adjusted(-3, 0, 3, 0), SHADE)
        painter.setPen(QColor(colour))
        painter.drawText(area, corner, text)


def _draw_compass(painter: QPainter, origin: QPointF, angles: tuple[float, float]) -> None:
    for colour, offset in ((QColor("black"), QPointF(1, 1)), (QColor(theme.WARNING), QPointF())):
        painter.setPen(colour)
        for letter, angle, length in zip("NE", angles, (22, 14), strict=True):
            direction = QPointF(np.cos(angle), -np.sin(angle))
            start = origin + offset
            across = QPointF(-direction.y(), direction.x())
            tip = start + direction * length
            painter.drawLine(start, tip)
            if letter == "N":
                base = tip - direction * 5
                painter.drawPolyline([base + across * 3, tip, base - across * 3])
            painter.drawText(tip + direction * 9 + QPointF(-4, 5), letter)


def _draw_colour_bar(painter: QPainter, area: QRectF, colours: np.ndarray, limit: float) -> None:
    bar = QRectF(area.right() - 130, area.bottom() - 6, 130, 6)
    strip = colours[1:].tobytes()
    painter.drawImage(bar, QImage(strip, len(colours) - 1, 1, QImage.Format.Format_RGB888))
    above = bar.adjusted(0, -24, 0, -7)
    align = Qt.AlignmentFlag
    shown = f"{limit:.0f}σ" if limit >= 3 else f"{limit:.1f}σ"
    sides = align.AlignLeft, align.AlignHCenter, align.AlignRight
    for side, text in zip(sides, (f"−{shown}", "0", f"+{shown}"), strict=True):
        _caption(painter, above, align.AlignBottom | side, text, theme.TEXT)
