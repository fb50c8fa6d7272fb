"""The polar panel, the radial profile, and q against the component count."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter

from lensview.gui import theme
from lensview.model.analysis import Residual, Ring
from lensview.model.basis import MAX_COMPONENTS


class Plot(pg.PlotWidget):
    """Fixed axes, which repaint far faster than ones that follow the data."""

    def __init__(self, title: str, x_label: str) -> None:
        super().__init__(enableMenu=False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(160, 120)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.disableAutoRange()
        self.plotItem.setContentsMargins(0, 26, 12, 0)
        self.setLabel("bottom", x_label)
        self.getAxis("left").setWidth(36)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(maxTickLevel=0)
            self.getAxis(side).enableAutoSIPrefix(False)
        self.captions = [(title, theme.TEXT)]

    def add_curve(self, name: str, colour: str, style: Qt.PenStyle) -> pg.PlotCurveItem:
        curve = pg.PlotCurveItem(
            pen=pg.mkPen(colour, style=style), antialias=True, connect="finite"
        )
        self.addItem(curve)
        self.captions.append((("— " if style == Qt.PenStyle.SolidLine else "- - ") + name, colour))
        return curve

    def add_line(self, angle: int, colour: str, position: float = 0) -> pg.InfiniteLine:
        line = pg.InfiniteLine(position, angle, pg.mkPen(colour, style=Qt.PenStyle.DotLine))
        self.addItem(line)
        return line

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        x = 6
        for text, colour in self.captions:
            painter.setPen(QColor(colour))
            painter.drawText(x, 18, text)
            x += painter.fontMetrics().horizontalAdvance(text) + 14


class PolarPanel(Plot):
    def __init__(self) -> None:
        super().__init__("Polar: radius (px) against angle", "angle from +x (degrees)")
        self.picture = pg.ImageItem()
        self.addItem(self.picture)
        self.peak = self.add_line(0, theme.MARKER)
        self.setXRange(0, 360, padding=0)
        self.getAxis("bottom").setTickSpacing(levels=[(90, 0)])

    def show_polar(self, indices: np.ndarray, colours: np.ndarray, ring: Ring, mark: bool) -> None:
        step, (rows, spokes) = ring.radii_px[1], indices.shape
        self.picture.setImage(indices, autoLevels=False, levels=None, lut=colours)
        self.picture.setRect(QRectF(-180 / spokes, -step / 2, 360, rows * step))
        self.peak.setValue(ring.peak_radius_px)
        self.peak.setVisible(mark)

    def empty(self) -> None:
        self.picture.clear()
        self.peak.hide()


class ProfilePlot(Plot):
    def __init__(self) -> None:
        super().__init__("Radial profile (σ)", "radius (px)")
        self.setToolTip(
            "The residual against radius, in σ per pixel: along the best arc, and the median all "
            "round.\nThe dotted line marks the peak."
        )
        self.add_line(0, theme.RAISED)
        self._arc = self.add_curve("best arc", theme.WARNING, Qt.PenStyle.SolidLine)
        self._median = self.add_curve("median", theme.ACCENT, Qt.PenStyle.DashLine)
        self.peak = self.add_line(90, theme.MARKER)

    def show_ring(self, ring: Ring) -> None:
        if not self.peak.isVisible():
            top = _ceiling(float(ring.arc_profile.max()), least=2)
            self.setYRange(-top / 4, top, padding=0)
        self._arc.setData(ring.radii_px, ring.arc_profile)
        self._median.setData(ring.radii_px, ring.median_profile)
        self.peak.setValue(ring.peak_radius_px)
        self.peak.show()

    def empty(self) -> None:
        self._arc.setData([], [])
        self._median.setData([], [])
        self.peak.hide()


class QualityPlot(Plot):
    def __init__(self) -> None:
        super().__init__("q against k", "components, k")
        self.setToolTip("A good fit brings q_fit to 1. A real arc keeps q above it.")
        self.setXRange(0.5, MAX_COMPONENTS + 0.5, padding=0)
        self.getAxis("bottom").setTicks([[(k, str(k)) for k in (1, *range(5, MAX_COMPONENTS, 5))]])
        ticks = (0.5, 1, 2, 5, 10, 30, 100, 1000, 10_000)
        self.getAxis("left").setTicks([[(np.log10(q), f"{q:g}") for q in ticks]])
        self.add_line(0, theme.MUTED)
        self._q = self.add_curve("q", theme.WARNING, Qt.PenStyle.DashLine)
        self._q_fit = self.add_curve("q_fit", theme.ACCENT, Qt.PenStyle.SolidLine)
        self.current = self.add_line(90, theme.TEXT)
        self._counts = np.arange(1.0, MAX_COMPONENTS + 1)

    def show_residual(self, residual: Residual) -> None:
        highest = np.nan_to_num(residual.q_curve[residual.automatic_components - 1], nan=1)
        self.setYRange(np.log10(0.6), np.log10(_ceiling(1.5 * highest, least=4)), padding=0)
        self._q.setData(self._counts, np.log10(residual.q_curve + 1e-9))
        self._q_fit.setData(self._counts, np.log10(residual.q_fit_curve + 1e-9))
        self.current.setValue(residual.components)
        self.current.show()

    def empty(self) -> None:
        self._q.setData([], [])
        self._q_fit.setData([], [])
        self.current.hide()


def _ceiling(value: float, *, least: float) -> float:
    """One of a few round limits, so that axes seldom need redrawing."""
    return float(least * 2.5 ** np.ceil(np.log(max(1.1 * value / least, 1)) / np.log(2.5)))
