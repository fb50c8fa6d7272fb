"""The polar panel, the radial profile, and q against the component count."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from PyQt6.QtCore import QLineF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPixmap, QTransform
from PyQt6.QtWidgets import QWidget

from lensview.gui import theme
from lensview.gui.widgets.outlines import Outline, draw_outlines
from lensview.gui.widgets.picture import Picture
from lensview.model.analysis import Ring
from lensview.model.basis import MAX_COMPONENTS
from lensview.model.field import round_down
from lensview.science.subtraction.residual import Residual

_LEFT_PX, _TOP_PX, _RIGHT_PX, _TICK_PX = 40, 28, 12, 4
_MOST_BACKDROPS = 12
Span = tuple[float, float]
Ticks = Mapping[float, str]


class Plot(QWidget):
    """Its axes seldom change, so they are drawn once and kept. pyqtgraph's take three times as long."""

    def __init__(self, title: str, x_label: str, *key: tuple[str, str]) -> None:
        super().__init__()
        self.setMinimumSize(160, 120)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._captions = [(title, theme.TEXT), *key]
        self._x_label = x_label
        self._backdrops: dict[object, QPixmap] = {}
        self.widths: Span = (0, 1)
        self.heights: Span = (0, 1)
        self.picture: Picture | None = None
        self.lines: Sequence[Outline] = ()

    def show_lines(self, lines: Sequence[Outline]) -> None:
        self.lines = lines
        self.update()

    def empty(self) -> None:
        self.picture = None
        self.show_lines(())

    def upright(self, x: float, colour: str) -> Outline:
        return Outline(np.array([x, x]), np.array(self.heights), colour, dashed=True)

    def ticks(self) -> tuple[Ticks, Ticks]:
        return _round_ticks(*self.widths), _round_ticks(*self.heights)

    def paintEvent(self, _: QPaintEvent | None) -> None:
        below_px = 2 * self.fontMetrics().height() + _TICK_PX
        area = QRectF(self.rect()).adjusted(_LEFT_PX, _TOP_PX, -_RIGHT_PX, -below_px)
        (left, right), (bottom, top) = self.widths, self.heights
        to_screen = QTransform().translate(area.left(), area.bottom())
        to_screen.scale(area.width() / (right - left), area.height() / (bottom - top))
        to_screen.translate(-left, -bottom)
        with QPainter(self) as painter:
            ratio = abs(painter.deviceTransform().m11())
            key = self.width(), self.height(), ratio, self.widths, self.heights
            if key not in self._backdrops:
                if len(self._backdrops) >= _MOST_BACKDROPS:
                    self._backdrops.clear()
                self._backdrops[key] = self._backdrop(area, to_screen, ratio)
            painter.drawPixmap(0, 0, self._backdrops[key])
            painter.setClipRect(area)
            if self.picture:
                self.picture.draw(painter, to_screen)
            draw_outlines(painter, to_screen, self.lines)

    def _backdrop(self, area: QRectF, to_screen: QTransform, ratio: float) -> QPixmap:
        pixmap = QPixmap(self.size() * ratio)
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(QColor(theme.BACKGROUND))
        line_px = self.fontMetrics().height()
        align = Qt.AlignmentFlag
        frame = area.adjusted(-1, 0, 0, 0)
        across, up = self.ticks()
        with QPainter(pixmap) as painter:
            painter.setFont(self.font())
            painter.setPen(QColor(theme.MUTED))
            painter.drawPolyline([frame.topLeft(), frame.bottomLeft(), frame.bottomRight()])
            free_from = -math.inf
            for value, text in across.items():
                x = to_screen.m11() * value + to_screen.dx()
                painter.drawLine(QLineF(x, frame.bottom(), x, frame.bottom() + _TICK_PX))
                box = QRectF(x - _LEFT_PX, frame.bottom() + _TICK_PX, 2 * _LEFT_PX, line_px)
                taken = painter.boundingRect(box, align.AlignCenter, text)
                if taken.left() > free_from:  # a narrow plot has no room for them all
                    painter.drawText(box, align.AlignCenter, text)
                    free_from = taken.right() + _TICK_PX
            for value, text in up.items():
                y = to_screen.m22() * value + to_screen.dy()
                painter.drawLine(QLineF(frame.left() - _TICK_PX, y, frame.left(), y))
                box = QRectF(0, y - line_px / 2, frame.left() - _TICK_PX - 1, line_px)
                painter.drawText(box, align.AlignRight | align.AlignVCenter, text)
            box = QRectF(area.left(), self.height() - line_px, area.width(), line_px)
            painter.drawText(box, align.AlignCenter, self._x_label)
            x = 6
            for text, colour in self._captions:
                painter.setPen(QColor(colour))
                painter.drawText(int(x), line_px, text)
                x += self.fontMetrics().horizontalAdvance(text) + line_px
        return pixmap


def _round_ticks(low: float, high: float) -> Ticks:
    step = round_down((high - low) / 2.5)
    return {n * step: f"{n * step:g}" for n in range(math.ceil(low / step), int(high // step) + 1)}


def _level(y: float, right: float, colour: str, *, dashed: bool = False) -> Outline:
    return Outline(np.array([0, right]), np.array([y, y]), colour, dashed)


class PolarPanel(Plot):
    def __init__(self) -> None:
        super().__init__("Polar: radius (px) against angle", "angle from +x (degrees)")
        self.widths = (0, 360)

    def ticks(self) -> tuple[Ticks, Ticks]:
        return {angle: str(angle) for angle in range(0, 360, 90)}, _round_ticks(*self.heights)

    def show_polar(
        self, indices: np.ndarray, colours: np.ndarray, ring: Ring, radius_px: float | None
    ) -> None:
        step = ring.radii_px[1]
        rows, spokes = indices.shape
        self.picture = Picture(indices, colours, QRectF(-180 / spokes, -step / 2, 360, rows * step))
        self.show_lines([_level(radius_px, 360, theme.MARKER, dashed=True)] if radius_px else [])


class ProfilePlot(Plot):
    def __init__(self) -> None:
        key = ("— best arc", theme.WARNING), ("- - median", theme.ACCENT)
        super().__init__("Radial profile (σ)", "radius (px)", *key)
        self.setToolTip(
            "The residual against radius, in σ per pixel: along the best arc, and the median all "
            "round.\nThe upright line marks the Einstein radius."
        )

    def show_ring(self, ring: Ring, radius_px: float | None) -> None:
        radii = ring.radii_px
        if not self.lines:
            top = _ceiling(float(np.interp(ring.peak_radius_px, radii, ring.arc_profile)), least=2)
            self.heights = (-top / 4, top)
        median = Outline(radii, ring.median_profile, theme.ACCENT, dashed=True)
        arc = Outline(radii, ring.arc_profile, theme.WARNING)
        marks = [self.upright(radius_px, theme.MARKER)] if radius_px else []
        self.show_lines([_level(0, radii[-1], theme.RAISED), median, arc, *marks])


class QualityPlot(Plot):
    def __init__(self) -> None:
        key = ("- - q", theme.WARNING), ("— q_fit", theme.ACCENT)
        super().__init__("q against k", "components, k", *key)
        self.setToolTip("A good fit brings q_fit to 1. A real arc keeps q above it.")
        self.widths = (0.5, MAX_COMPONENTS + 0.5)

    def ticks(self) -> tuple[Ticks, Ticks]:
        most = int(self.widths[1])
        step = 5 if most <= 40 else 25
        levels = {math.log10(q): f"{q:g}" for q in (0.2, 0.5, 1, 2, 5, 10, 30, 100, 1000, 10_000)}
        shown = {y: text for y, text in levels.items() if self.heights[0] <= y <= self.heights[1]}
        return {k: str(k) for k in (1, *range(step, most, step))}, shown

    def show_residual(self, residual: Residual) -> None:
        most = len(residual.q_curve)
        self.widths = (0.5, most + 0.5)
        highest = np.nan_to_num(residual.q_curve[residual.automatic_components - 1], nan=1)
        limits = 0.6 if highest > 0.7 else 0.1, _ceiling(1.5 * highest, least=4)
        self.heights = math.log10(limits[0]), math.log10(limits[1])
        counts = np.arange(1.0, most + 1)
        q = Outline(counts, np.log10(residual.q_curve + 1e-9), theme.WARNING, dashed=True)
        q_fit = Outline(counts, np.log10(residual.q_fit_curve + 1e-9), theme.ACCENT)
        chosen = self.upright(residual.components, theme.TEXT)
        self.show_lines([_level(0, most + 1, theme.RAISED), q, q_fit, chosen])


def _ceiling(value: float, *, least: float) -> float:
    """One of a few round limits, so that axes seldom need redrawing."""
    return float(least * 2.5 ** np.ceil(np.log(max(1.1 * value / least, 1)) / np.log(2.5)))
