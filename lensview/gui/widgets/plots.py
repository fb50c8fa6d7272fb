"""The polar panel, the radial profile, and q against the component count."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter
from PyQt6.QtWidgets import QGraphicsItem

from lensview.gui import theme
from lensview.gui.widgets.outlines import Outline, draw_outlines, repaint_on_request
from lensview.model.analysis import Ring
from lensview.model.basis import MAX_COMPONENTS
from lensview.science.subtraction.residual import Residual


class Plot(pg.PlotWidget):
    """A plot with fixed axes, which repaint far faster than ones that follow the data."""

    def __init__(self, title: str, x_label: str, *key: tuple[str, str]) -> None:
        super().__init__(enableMenu=False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(160, 120)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        repaint_on_request(self, self.plotItem.vb)
        self.disableAutoRange()
        self.plotItem.setContentsMargins(0, 26, 12, 0)
        self.setLabel("bottom", x_label)
        self.getAxis("left").setWidth(36)
        for axis in map(self.getAxis, ("left", "bottom")):
            axis.setStyle(maxTickLevel=0)
            axis.enableAutoSIPrefix(False)
            for item in (axis, axis.label):
                item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.captions = [(title, theme.TEXT), *key]
        self.lines: Sequence[Outline] = ()
        self._heights = (0.0, 0.0)

    def show_lines(self, lines: Sequence[Outline]) -> None:
        self.lines = lines
        self.viewport().update()

    def empty(self) -> None:
        self.show_lines(())

    def set_heights(self, bottom: float, top: float) -> None:
        if (bottom, top) != self._heights:
            self._heights = bottom, top
            self.setYRange(bottom, top, padding=0)

    def upright(self, x: float, colour: str) -> Outline:
        return Outline(np.array([x, x]), np.array(self._heights), colour, dashed=True)

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        draw_outlines(painter, self.plotItem.vb, self.lines)
        x = 6
        for text, colour in self.captions:
            painter.setPen(QColor(colour))
            painter.drawText(x, 18, text)
            x += painter.fontMetrics().horizontalAdvance(text) + 14


def _level(y: float, right: float, colour: str, *, dashed: bool = False) -> Outline:
    return Outline(np.array([0, right]), np.array([y, y]), colour, dashed)


class PolarPanel(Plot):
    def __init__(self) -> None:
        super().__init__("Polar: radius (px) against angle", "angle from +x (degrees)")
        self.picture = pg.ImageItem()
        self.addItem(self.picture, ignoreBounds=True)
        self.setXRange(0, 360, padding=0)
        self.getAxis("bottom").setTickSpacing(levels=[(90, 0)])

    def show_polar(
        self, indices: np.ndarray, colours: np.ndarray, ring: Ring, radius_px: float | None
    ) -> None:
        step = ring.radii_px[1]
        rows, spokes = indices.shape
        self.picture.setImage(indices, autoLevels=False, levels=None, lut=colours)
        self.picture.setRect(QRectF(-180 / spokes, -step / 2, 360, rows * step))
        self.picture.show()
        self.show_lines([_level(radius_px, 360, theme.MARKER, dashed=True)] if radius_px else [])

    def empty(self) -> None:
        self.picture.hide()
        super().empty()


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
            self.set_heights(-top / 4, top)
        median = Outline(radii, ring.median_profile, theme.ACCENT, dashed=True)
        arc = Outline(radii, ring.arc_profile, theme.WARNING)
        marks = [self.upright(radius_px, theme.MARKER)] if radius_px else []
        self.show_lines([_level(0, radii[-1], theme.RAISED), median, arc, *marks])


class QualityPlot(Plot):
    def __init__(self) -> None:
        key = ("- - q", theme.WARNING), ("— q_fit", theme.ACCENT)
        super().__init__("q against k", "components, k", *key)
        self.setToolTip("A good fit brings q_fit to 1. A real arc keeps q above it.")
        self._most = 0
        self._span(MAX_COMPONENTS)
        ticks = (0.2, 0.5, 1, 2, 5, 10, 30, 100, 1000, 10_000)
        self.getAxis("left").setTicks([[(np.log10(q), f"{q:g}") for q in ticks]])

    def _span(self, most: int) -> None:
        if most != self._most:
            self._most = most
            step = 5 if most <= 40 else 25
            self.setXRange(0.5, most + 0.5, padding=0)
            self.getAxis("bottom").setTicks([[(k, str(k)) for k in (1, *range(step, most, step))]])

    def show_residual(self, residual: Residual) -> None:
        self._span(len(residual.q_curve))
        highest = np.nan_to_num(residual.q_curve[residual.automatic_components - 1], nan=1)
        limits = 0.6 if highest > 0.7 else 0.1, _ceiling(1.5 * highest, least=4)
        self.set_heights(*np.log10(limits))
        counts = np.arange(1.0, self._most + 1)
        q = Outline(counts, np.log10(residual.q_curve + 1e-9), theme.WARNING, dashed=True)
        q_fit = Outline(counts, np.log10(residual.q_fit_curve + 1e-9), theme.ACCENT)
        chosen = self.upright(residual.components, theme.TEXT)
        self.show_lines([_level(0, self._most + 1, theme.RAISED), q, q_fit, chosen])


def _ceiling(value: float, *, least: float) -> float:
    """One of a few round limits, so that axes seldom need redrawing."""
    return float(least * 2.5 ** np.ceil(np.log(max(1.1 * value / least, 1)) / np.log(2.5)))
