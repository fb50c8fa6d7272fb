"""Lines drawn straight onto a view. As scene items they would cost most of a frame's time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform
from pyqtgraph.functions import arrayToQPolygonF

from lensview.gui import theme
from lensview.model.arrays import Floats

SHADE = QColor(0, 0, 0, 150)  # behind text on a picture


@dataclass(frozen=True, eq=False)
class Outline:
    """A line through points in a view's coordinates, with an optional caption at its top."""

    x: Floats
    y: Floats
    colour: str = theme.MARKER
    dashed: bool = False
    caption: str = ""


def draw_outlines(painter: QPainter, to_screen: QTransform, outlines: Iterable[Outline]) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for outline in outlines:
        line = to_screen.map(_polygon(outline))
        style = Qt.PenStyle.DashLine if outline.dashed else Qt.PenStyle.SolidLine
        painter.setPen(QPen(QColor(outline.colour), 1, style))
        painter.drawPolyline(line)
        if outline.caption and len(line):
            corner = line.boundingRect().topRight()
            area = painter.fontMetrics().tightBoundingRect(outline.caption).adjusted(-2, -2, 2, 2)
            painter.fillRect(area.translated(corner.toPoint()), SHADE)
            painter.drawText(corner, outline.caption)


def _polygon(outline: Outline) -> QPolygonF:
    is_finite = np.isfinite(outline.x + outline.y)
    return arrayToQPolygonF(outline.x[is_finite], outline.y[is_finite])
