"""The user's changes to the fit of the current object: its component count, centre, mask and lens."""

import math
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from functools import partial

import numpy as np

from lensview.model.analysis import Corrections, LensHint
from lensview.model.arrays import Point
from lensview.model.handwork import Marks
from lensview.model.settings import Adjustment
from lensview.workflows.inspection.events import Events
from lensview.workflows.inspection.viewer import Viewer
from lensview.workflows.team.grader import Grader

_CLICK_PX = 4  # a click this near to a subtracted galaxy means that galaxy
_BRUSH_STEP = 0.6  # of its radius


class Tool(Enum):
    RECENTRE = auto()
    BRUSH = auto()
    UNMASK = auto()
    GALAXY = auto()
    LENS = auto()
    RULER = auto()
    CIRCLE = auto()
    IMAGES = auto()


BRUSHES = Tool.BRUSH, Tool.UNMASK


class Fitting:
    """Each change is a step of the undo history, and has the viewer fit the object again."""

    def __init__(
        self,
        grader: Grader,
        events: Events,
        viewer: Viewer,
        save: Callable[[Callable[[], None]], object],
    ) -> None:
        """`save` makes a change that is written to the labels, and tells the user if that fails."""
        self._save = save
        self._grader = grader
        self._events = events
        self._viewer = viewer
        self._preferences = grader.preferences
        self.tool: Tool | None = None  # what a click on a panel does
        self._brushed_at: tuple[object, Point] = object(), (0, 0)  # the last stroke, and its end

    @property
    def adjustment(self) -> Adjustment:
        return self._grader.adjustment_of(*self._viewer.view.request.key)

    def hold(self, tool: Tool | None) -> None:
        self.tool = tool
        self._events.choices_changed.emit()

    def set_components(self, count: int | None, *, for_all: bool | None = None) -> None:
        """A `count` of None is automatic. By default, a count is for every stamp if the last one was."""
        if for_all is None:
            for_all = bool(count and self._preferences.components_for_all)
        own = self.adjustment if for_all else replace(self.adjustment, components=count)
        self._adjust(own, count if for_all else None, "count")
        self._events.count_changed.emit()

    def recentre(self, x: float, y: float) -> None:
        self.hold(None)
        self.correct(replace(self.adjustment.corrections, centre=(x, y)))

    def brush(self, x: float, y: float, radius: float, stroke: object) -> None:
        """Have the fit ignore a disc, or with `Tool.UNMASK` take it as the galaxy's light.

        It rubs out the other brush's discs there. The discs of one `stroke` are joined up, however
        quickly the mouse moves, and are undone together.
        """
        start = self._brushed_at[1] if self._brushed_at[0] is stroke else (x, y)
        self._brushed_at = stroke, (x, y)
        count = math.ceil(math.dist(start, (x, y)) / (_BRUSH_STEP * radius))
        corrections = self.adjustment.corrections
        unmasks = self.tool == Tool.UNMASK
        own, other = (corrections.ignored, corrections.unmasked)[:: -1 if unmasks else 1]
        for place in np.linspace((x, y), start, max(count, 1), endpoint=False).tolist():
            other = tuple(d for d in other if math.dist(d[:2], place) > max(radius, d[2]))
            if not any(math.dist((a, b), place) < r / 2 for a, b, r in own):
                own = *own, (round(place[0], 1), round(place[1], 1), round(radius, 1))
        ignored, unmasked = (other, own) if unmasks else (own, other)
        if (changed := replace(corrections, ignored=ignored, unmasked=unmasked)) != corrections:
            self.correct(changed, stroke)

    def toggle_galaxy(self, x: float, y: float) -> None:
        """Subtract the galaxy at this place too, or put it back if it is being subtracted."""
        view = self._viewer.view
        corrections = self.adjustment.corrections
        if view.residual is None or view.request.adjustment.corrections != corrections:
            self._events.say("The fit is not ready yet; click again in a moment.", is_urgent=True)
            return
        if view.request.basis and view.request.basis.recipe == "published":
            self._events.say("The published recipe subtracts only one galaxy.", is_urgent=True)
            return
        subtracted = view.residual.centre, *view.residual.companions, *view.residual.stars
        nearest = min(subtracted, key=lambda each: math.dist(each, (x, y)))
        is_subtracted = math.dist(nearest, (x, y)) <= _CLICK_PX
        if is_subtracted and nearest == view.residual.centre:
            self._events.say("That is the main galaxy; R chooses another.")
            return
        place = nearest if is_subtracted else (x, y)
        added, removed = (
            [each for each in places if math.dist(each, place) > _CLICK_PX]
            for places in (corrections.added, corrections.removed)
        )
        (removed if is_subtracted else added).append((round(place[0], 1), round(place[1], 1)))
        self.correct(replace(corrections, added=tuple(added), removed=tuple(removed)))

    def correct(self, corrections: Corrections, gesture: object = None) -> None:
        adjustment = replace(self.adjustment, corrections=corrections)
        self._adjust(adjustment, self._preferences.components_for_all, gesture)

    def hint_lens(self, hint: LensHint | None) -> None:
        self._adjust(
            replace(self.adjustment, lens_hint=hint), self._preferences.components_for_all, None
        )

    def reset(self) -> None:
        """Forget the corrections and the hints."""
        adjustment = replace(self.adjustment, corrections=Corrections(), lens_hint=None)
        self._adjust(adjustment, self._preferences.components_for_all, None)

    def mark(self, marks: Marks) -> None:
        adjustment = replace(self.adjustment, marks=marks)
        self._adjust(adjustment, self._preferences.components_for_all, None)

    def _adjust(self, adjustment: Adjustment, for_all: int | None, gesture: object) -> None:
        view = self._viewer.view
        before = self.adjustment
        adjust = partial(self._grader.adjust, view.request.key, adjustment, for_all, gesture)
        if replace(before, components=adjustment.components) == adjustment:
            adjust(view.stamp)
        elif view.stamp:
            self._save(partial(adjust, view.stamp))
        self._viewer.refresh()
        self._events.marks_changed.emit()
