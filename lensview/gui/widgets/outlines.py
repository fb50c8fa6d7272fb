"""Lines drawn straight onto a view. As scene items they would cost most of a frame's time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QPainter, QPen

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


def draw_outlines(painter: QPainter, box: pg.ViewBox, outlines: Iterable[Outline]) -> None:
    to_scene = box.childTransform() * box.sceneTransform()
    painter.save()
    painter.setClipRect(box.sceneBoundingRect())
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for outline in outlines:
        places = np.column_stack([outline.x, outline.y])
        places = places[np.isfinite(places).all(axis=1)]
        if not len(places):
            continue
        points = pg.functions.create_qpolygonf(len(places))
        pg.functions.ndarray_from_qpolygonf(points)[:] = places
        line = to_scene.map(points)
        style = Qt.PenStyle.DashLine if outline.dashed else Qt.PenStyle.SolidLine
        painter.setPen(QPen(QColor(outline.colour), 1, style))
        painter.drawPolyline(line)
        if outline.caption:
            corner = line.boundingRect().topRight()
            area = painter.fontMetrics().tightBoundingRect(outline.caption).adjusted(-2, -2, 2, 2)
            painter.fillRect(area.translated(corner.toPoint()), SHADE)
            painter.drawText(corner, outline.caption)
    painter.restore()


def repaint_on_request(view: pg.GraphicsView, box: pg.ViewBox) -> None:
    """Repaint a view only when asked, so that all views share one frame and do not each send one."""
    view.setViewportUpdateMode(view.ViewportUpdateMode.NoViewportUpdate)
    box.sigRangeChanged.connect(lambda *_: view.viewport().update())
    box.sigResized.connect(lambda *_: view.viewport().update())
