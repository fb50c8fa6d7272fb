"""Keep the current object, and the next few, ready for the screen."""

import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import chain

from lensview.model.basis import Basis
from lensview.model.errors import StampChanged
from lensview.workflows.inspection.events import Events
from lensview.workflows.inspection.jobs import LEAST_LOOK_S, EventLoop, Lane, Look
from lensview.workflows.inspection.views import COLOUR, UNMASKED, Request, View, develop, reuse
from lensview.workflows.team.grader import Grader

_MOST_VIEWS, _MOST_PIXELS = 24, 6_000_000  # that are kept, for going back
# While the slider moves, all panels keep step. A slower search is left behind by the residual.
_SEARCH_PATIENCE_S = 0.05


class Viewer:
    """A provisional residual stays as it is until the user moves on, or asks to `catch_up`."""

    def __init__(self, grader: Grader, events: Events, loop: EventLoop, pool: Executor) -> None:
        self._grader = grader
        self._events = events
        self._typical = grader.survey.typical
        self._fwhm_px = grader.preferences.fwhm_px  # fixed, so that a hidden arc never changes
        self._basis: Basis | None = None
        self._provisional: Basis | None = None  # that the current object is being left with
        self._has_searched = threading.Event()
        self._look = Look(loop, self._on_seen)
        self._upcoming: Sequence[int] = ()
        self._views: dict[tuple[str, str], View] = {}
        # The search has a lane of its own, so that a dragged slider never waits for it.
        self.lanes = [Lane(pool, loop, self._receive) for _ in range(3)]
        self._current, self._search, self._ahead = self.lanes
        self.entry = 0
        self._is_unmasked = False
        self.also = COLOUR if grader.preferences.in_colour else ""
        self.view = View(self._request_for(0))
        self.seen_at: float | None = None  # when the current object was first on the screen
        events.basis_changed.connect(self._use_basis)

    def show(self, entry: int, upcoming: Sequence[int]) -> None:
        """Move to an object. The `upcoming` ones are prepared once it has been drawn."""
        self._current.interrupt()
        self._search.interrupt()
        self._has_searched.set()
        was_upcoming = entry in self._upcoming
        self.entry = entry
        self._is_unmasked = False  # it dims arcs, so it must not follow the user to the next object
        self._upcoming = upcoming
        self._provisional = None
        ready = self._views.get(self._grader.roster.key(entry))
        if was_upcoming and self._basis and ready and ready.is_provisional and ready.detection:
            self._provisional = ready.request.basis  # better than a wait
        self.seen_at = None
        self._look.cancel()
        self.view = self._kept(entry)
        self._events.moved.emit()
        self._events.view_changed.emit()
        if not self.view.is_complete:
            self.refresh()

    def refresh(self) -> None:
        """Bring the current object up to date with the user's choices."""
        request = self._request_for(self.entry)
        earlier = self.view

        def as_far_as_the_residual() -> Iterator[View]:
            self._has_searched.wait(_SEARCH_PATIENCE_S)
            for view in develop(request, earlier):
                yield view
                if view.residual:
                    return

        self._current.submit(as_far_as_the_residual)

    def toggle_second_opinion(self) -> None:
        self._is_unmasked = not self._is_unmasked
        self.refresh()

    def show_also(self, also: str) -> None:
        self.also = also
        self._is_unmasked = False
        self.refresh()

    @property
    def is_behind(self) -> bool:
        """Whether this object keeps its provisional residual, though the survey's basis is ready."""
        return self._provisional not in (None, self._basis)

    def catch_up(self) -> None:
        if self.is_behind:
            self._provisional = None
            self.refresh()

    def note_drawn(self) -> None:
        if self.view.stamp or self.view.problem:
            self._events.drawn.emit()
            self._look.start()

    def _on_seen(self) -> None:
        self.seen_at = time.monotonic() - LEAST_LOOK_S
        self._events.seen.emit()
        self._prefetch()

    def _request_for(self, entry: int) -> Request:
        survey = self._grader.survey
        preferences = self._grader.preferences
        name, ledger = self._grader.roster.key(entry)
        adjustment = self._grader.adjustment_of(name, ledger)
        count = preferences.components_for_all or adjustment.components
        basis = (self._provisional if entry == self.entry else None) or self._basis
        if basis and count:
            adjustment = replace(adjustment, components=min(count, basis.most_components))
        location = survey.objects[self._grader.roster.row(entry)]
        fit = basis, adjustment, survey.settings.islands
        return Request(
            location,
            survey.settings.band,
            *fit,
            ledger,
            self._fwhm_px,
            UNMASKED if self._is_unmasked and entry == self.entry else self.also,
            self._typical,
            tuple(preferences.colour_bands),
        )

    def _kept(self, entry: int) -> View:
        request = self._request_for(entry)
        return reuse(request, self._views.get(request.key))

    def _use_basis(self, basis: Basis | None) -> None:
        self._basis = basis
        if basis is None:
            self.show(self.entry, self._upcoming)
        elif self.view.is_provisional:
            self._provisional = self.view.request.basis
            self._events.say("The survey's own basis is ready. It takes over as you move on.")
            self._prefetch()
        else:
            self.refresh()

    def _receive(self, view: View) -> None:
        key = view.request.key
        if view.request.band != self._grader.survey.settings.band:
            return
        if isinstance(view.problem, StampChanged):
            self._grader.registry.note_changed(view.request.location)
        if key == self.view.request.key and not self._take(view):
            return
        earlier = self._views.pop(key, None)
        if earlier and earlier.is_provisional and earlier.is_complete and not view.is_complete:
            view = earlier  # it serves until the new one is whole
        self._views[key] = view
        while len(self._views) > _MOST_VIEWS or (
            self._pixels() > _MOST_PIXELS and len(self._views) > 1
        ):
            del self._views[next(iter(self._views))]
        # An unreadable stamp is always wanting, and must not hold up the start of the scoring.
        failed = {key for key, each in self._views.items() if each.problem}
        if view.request.basis and all(each.request.key in failed for each in self._wanting()):
            self._events.prepared.emit()

    def _take(self, view: View) -> bool:
        """Show a view unless a better one is showing. Returns whether it was taken.

        While the slider moves, views of counts that it has passed are shown, but they never replace
        the view of the count on which it has stopped.
        """
        wanted = self._request_for(self.entry)
        if (
            view.detection
            and self.view.residual
            and view.request not in (self.view.request, wanted)
        ):
            if not self.view.detection:
                self._events.searched.emit(view)
            return False
        if _progress(view, wanted) < _progress(self.view, wanted):
            return False
        if view.residual and not view.is_complete:
            self._has_searched.clear()
            self._search.submit(lambda: self._searched(view))
        self.view = view
        self._events.view_changed.emit()
        self._prefetch()
        return True

    def _searched(self, view: View) -> Iterator[View]:
        yield from develop(view.request, view)
        self._has_searched.set()

    def _pixels(self) -> int:
        return sum(view.stamp.image.size for view in self._views.values() if view.stamp)

    def _wanting(self) -> list[View]:
        """Those of the upcoming objects that are not ready, as far as there is room to keep them."""
        room = _MOST_PIXELS // max(self._grader.survey.description.side_px, 1) ** 2
        upcoming = self._upcoming[: max(room - 1, 1)]
        return [view for view in map(self._kept, upcoming) if not view.is_complete]

    def _prefetch(self) -> None:
        if self.seen_at and self.view.is_complete and (wanting := self._wanting()):
            self._ahead.interrupt()
            self._ahead.submit(lambda: chain.from_iterable(develop(v.request, v) for v in wanting))


def _progress(view: View, wanted: Request) -> tuple[bool, ...]:
    is_wanted = view.request == wanted
    return bool(view.residual or view.problem), is_wanted, is_wanted and view.is_complete
