"""One picture of a stamp, with its title, scale and markers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QApplication

from lensview.gui import theme
from lensview.gui.widgets.outlines import SHADE, Outline, draw_outlines, repaint_on_request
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
        repaint_on_request(self, self.box)
        self.picture = pg.ImageItem()
        self._mask = pg.ImageItem()
        for item in (self.picture, self._mask):
            item.setPos(-0.5, -0.5)
            self.box.addItem(item, ignoreBounds=True)
        self.legend = Legend(title)
        self.message = ""
        self.outlines: Sequence[Outline] = ()
        self.measures: Sequence[Outline] = ()  # the user's own marks
        self._tool_held = False
        self._pressed_at: QPointF | None = None

    def show_picture(self, pixels: np.ndarray, colours: np.ndarray | None, legend: Legend) -> None:
        """`pixels` are indices into `colours`, or RGB."""
        self.picture.setLookupTable(colours, update=False)
        self.picture.setImage(pixels, autoLevels=False, levels=None)
        self.picture.show()
        self.legend = legend
        self.message = ""
        self.viewport().update()

    def show_message(self, title: str, message: str) -> None:
        self.picture.hide()
        self.legend = Legend(title)
        self.message = message
        self.show_markers(None, ())

    def show_markers(self, mask: Mask | None, outlines: Sequence[Outline]) -> None:
        if mask is not None:
            self._mask.setImage(_MASK_COLOURS[mask.view(np.uint8)], autoLevels=False, levels=None)
        self._mask.setVisible(mask is not None)
        self.outlines = outlines
        self.viewport().update()

    def show_measures(self, outlines: Sequence[Outline]) -> None:
        if outlines or self.measures:
            self.measures = outlines
            self.viewport().update()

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

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        self.drawn.emit()

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        area = self.sceneRect().adjusted(6, 6, -6, -6)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_outlines(painter, self.box, [*self.outlines, *self.measures])
        legend = self.legend
        align = Qt.AlignmentFlag
        _caption(painter, area, align.AlignTop | align.AlignLeft, legend.title, theme.TEXT)
        _caption(painter, area, align.AlignTop | align.AlignRight, legend.note, theme.TEXT)
        if self.message:
            painter.setPen(QColor(theme.MUTED))
            painter.drawText(area, align.AlignCenter | Qt.TextFlag.TextWordWrap, self.message)
        if legend.pixel_arcsec is not None:
            self._draw_scale_bar(painter, area, legend.pixel_arcsec)
        if np.isfinite(legend.compass).all():
            _draw_compass(painter, area.bottomRight() - QPointF(36, 36), legend.compass)
        if legend.limit_sigma is not None:
            _draw_colour_bar(painter, area, self.picture.lut, legend.limit_sigma)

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
