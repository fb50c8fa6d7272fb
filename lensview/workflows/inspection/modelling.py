"""Keep a lens model of the current object while the user wants one, and take their hints."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lensview.io.workspace.model_list import add_modelled
from lensview.model.analysis import LensHint
from lensview.model.arrays import Point
from lensview.model.errors import BadStamp, Cancelled
from lensview.model.flags import Flag
from lensview.model.labels.grades import GRADES
from lensview.workflows.inspection.events import Events
from lensview.workflows.inspection.fitting import Fitting, Tool
from lensview.workflows.inspection.jobs import EventLoop, Lane
from lensview.workflows.inspection.viewer import Viewer
from lensview.workflows.team.grader import Grader

if TYPE_CHECKING:
    from lensview.science.modelling.lens_model import LensModel
    from lensview.workflows.pipeline.analysis import Analysis

_CLICK_PX = 2.5  # a click this near to a marked image takes the mark off
_LEAST_RADIUS_PX = 2
_RETRY_S = 0.01
_MOST_KEPT = 8  # models, for going back


@dataclass(frozen=True)
class _Wanted:
    analysis: "Analysis"
    hint: LensHint | None
    ledger: str


class Modelling:
    """`model` is None until it is ready, and `problem` says why if it never will be."""

    def __init__(
        self,
        grader: Grader,
        events: Events,
        loop: EventLoop,
        pool: Executor,
        viewer: Viewer,
        fitting: Fitting,
    ) -> None:
        self._grader = grader
        self._events = events
        self._loop = loop
        self._viewer = viewer
        self._fitting = fitting
        self._wanted: _Wanted | None = None
        self._fitted: dict[_Wanted, LensModel | BadStamp] = {}
        self.lane = Lane(pool, loop, self._receive)
        self.is_on = False
        events.view_changed.connect(self._follow)

    @property
    def model(self) -> "LensModel | None":
        found = self._fitted.get(self._wanted) if self._wanted else None
        return None if isinstance(found, BadStamp) else found

    @property
    def problem(self) -> BadStamp | None:
        found = self._fitted.get(self._wanted) if self._wanted else None
        return found if isinstance(found, BadStamp) else self._viewer.view.problem

    @property
    def hint(self) -> LensHint | None:
        return self._fitting.adjustment.lens_hint

    @property
    def radius_px(self) -> float | None:
        """The one Einstein radius that the window shows: the model's, or else any quick estimate.

        There is none over a residual that holds only noise, unless the user has hinted at one.
        """
        view = self._viewer.view
        if not (view.detection and view.analysis) or Flag.BLANK in view.analysis.subtraction.flags:
            return None
        model = self.model
        radius_px = (model or view.detection.findings).einstein_radius_px
        is_seen = model and (model.checks.is_visible or self.hint)
        return radius_px if is_seen or view.analysis.has_light_near(radius_px) else None

    def toggle(self) -> None:
        if self._grader.preferences.is_blind and not self._grader.survey.settings.blind_model:
            self._events.say("The team does not allow the lens model in blind grading.")
            return
        self.is_on = not self.is_on
        if not self.is_on and self._fitting.tool == Tool.LENS:
            self._fitting.hold(None)
        self._follow()
        self._events.model_changed.emit()

    def close(self) -> None:
        self._wanted = None

    def allow_in_blind(self, is_allowed: bool) -> None:
        self._grader.change_settings(blind_model=is_allowed)

    def toggle_image(self, x: float, y: float) -> None:
        """Mark an image of the source, or take its mark off."""
        marked = self.hint.images if self.hint else ()
        kept = tuple(each for each in marked if math.dist(each, (x, y)) > _CLICK_PX)
        images = kept if len(kept) < len(marked) else (*kept, (round(x, 1), round(y, 1)))
        self._fitting.hint_lens(LensHint(images) if images else None)

    def drag_radius(self, to: Point) -> None:
        if residual := self._viewer.view.residual:
            radius_px = max(math.dist(residual.centre, to), _LEAST_RADIUS_PX)
            self._fitting.hint_lens(LensHint(radius_px=round(radius_px, 1)))

    def drag_source(self, to: Point) -> None:
        if self.model:
            hint = LensHint(radius_px=round(self.model.einstein_radius_px, 1))
            self._fitting.hint_lens(replace(hint, source=(round(to[0], 1), round(to[1], 1))))

    def _follow(self) -> None:
        view = self._viewer.view
        is_ready = self.is_on and view.detection
        hint, ledger = view.request.adjustment.lens_hint, view.request.ledger
        wanted = _Wanted(view.analysis, hint, ledger) if is_ready and view.analysis else None
        if wanted != self._wanted:
            self._wanted = wanted
            self.lane.interrupt()
            if wanted and wanted not in self._fitted:
                self._start(wanted)
            self._events.model_changed.emit()

    def _start(self, wanted: _Wanted) -> None:
        """Wait until the next objects have been read ahead, since a grade will need them at once."""
        if wanted is not self._wanted:
            return
        if all(lane.is_idle for lane in self._viewer.lanes):
            self.lane.submit(lambda: self._fit(wanted))
        else:
            self._loop.later(_RETRY_S, lambda: self._start(wanted))

    def _receive(self, news: "tuple[_Wanted, LensModel | BadStamp]") -> None:
        wanted, found = news
        self._fitted[wanted] = found
        for old in list(self._fitted)[:-_MOST_KEPT]:
            if old != self._wanted:
                del self._fitted[old]
        if wanted == self._wanted:
            self._events.model_changed.emit()

    def _fit(self, wanted: _Wanted) -> "Iterator[tuple[_Wanted, LensModel | BadStamp]]":
        """Runs in the pool. It gives up once the user has moved on, or it would slow the next object."""

        def checkpoint() -> None:
            if self._wanted is not wanted:
                raise Cancelled

        try:
            model = wanted.analysis.model_lens(wanted.hint, checkpoint)
            _ = model.explained_share, model.images, model.caustics  # so that the window only draws
            stamp = wanted.analysis.stamp
            if wanted.ledger == GRADES:  # from now on, exports give this object's model
                add_modelled(self._grader.workspace, {stamp.id: stamp.fingerprint})
            yield wanted, model
        except BadStamp as error:
            yield wanted, error.with_traceback(None)
        except Cancelled:
            return
