"""The ruler, the circle and the marks for images, on the current object."""

import math
from dataclasses import replace

from lensview.model.arrays import Mask, Point
from lensview.model.handwork import Marks
from lensview.workflows.inspection.events import Events
from lensview.workflows.inspection.fitting import Fitting, Tool
from lensview.workflows.inspection.viewer import Viewer

_CLICK_PX = 2  # a click this near to a mark takes it off
_HANDLE = 0.4  # of the circle's radius; a drag from further in moves it
_LEAST_RADIUS_PX = 1


class Measuring:
    """A drag is shown as it goes, and saved when the mouse is let go."""

    def __init__(self, events: Events, viewer: Viewer, fitting: Fitting) -> None:
        self._events = events
        self._viewer = viewer
        self._fitting = fitting
        self._start: Point | None = None
        self._draft: Marks | None = None
        self.arc: Mask | None = None  # the pixels whose light was measured
        events.moved.connect(self.begin)

    @property
    def is_held(self) -> bool:
        return self._fitting.tool in (Tool.RULER, Tool.CIRCLE, Tool.IMAGES)

    def show_arc(self, arc: Mask | None) -> None:
        self.arc = arc
        self._events.marks_changed.emit()

    @property
    def marks(self) -> Marks:
        return self._draft or self._fitting.adjustment.marks

    @property
    def circle(self) -> tuple[float, ...]:
        """The saved one, or else the one that the detectors suggest; empty if there is neither."""
        view = self._viewer.view
        if self._fitting.adjustment.marks.circle or not (view.residual and view.detection):
            return self._fitting.adjustment.marks.circle
        return (*view.residual.centre, view.detection.findings.einstein_radius_px)

    def begin(self) -> None:
        self._start = self._draft = None

    def drag_to(self, place: Point) -> None:
        start = self._start = self._start or place
        marks = self._fitting.adjustment.marks
        if self._fitting.tool == Tool.RULER:
            self._draft = replace(marks, ruler=(_rounded(start), _rounded(place)))
        elif self._fitting.tool == Tool.CIRCLE:
            x, y, radius = self.circle or (*start, 0)
            if math.dist((x, y), start) < _HANDLE * radius:
                x, y = x + place[0] - start[0], y + place[1] - start[1]
            else:
                radius = max(math.dist((x, y), place), _LEAST_RADIUS_PX)
            self._draft = replace(marks, circle=(*_rounded((x, y)), round(radius, 2)))
        self._events.marks_changed.emit()

    def let_go(self, place: Point, *, is_click: bool) -> None:
        if self._start is None:  # it was pressed on another object, or off the stamp
            return
        marks = self.marks
        if self._fitting.tool == Tool.IMAGES:
            kept = tuple(each for each in marks.images if math.dist(each, place) > _CLICK_PX)
            marks = replace(
                marks, images=kept if kept != marks.images else (*kept, _rounded(place))
            )
        elif self._fitting.tool == Tool.RULER and is_click:
            marks = replace(marks, ruler=())
        self.begin()
        self._fitting.mark(marks)


def _rounded(place: Point) -> Point:
    return round(float(place[0]), 2), round(float(place[1]), 2)
