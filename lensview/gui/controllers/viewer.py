"""Keep the current object, and the next few, ready for the screen."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from lensview.gui.jobs import Lane
from lensview.gui.window import MainWindow
from lensview.model.basis import Basis
from lensview.model.errors import StampChanged
from lensview.model.settings import Adjustment
from lensview.workflows.inspection.views import COLOUR, Request, View, develop, reuse
from lensview.workflows.team.grader import Grader

_MOST_VIEWS, _MOST_PIXELS = 24, 6_000_000
# A key that comes sooner than this after the painting was typed before the picture could be seen.
LEAST_LOOK_MS = 60


class Viewer(QObject):
    leaving = pyqtSignal()  # the current object is about to change
    moved = pyqtSignal()  # it has changed
    updated = pyqtSignal()  # `view` has changed
    detected = pyqtSignal(object)  # a finished `View` of a count that the slider has left
    basis_changed = pyqtSignal()
    shown = pyqtSignal()  # `seen_at` has been set

    def __init__(self, window: MainWindow, grader: Grader) -> None:
        super().__init__(window)
        self._grader = grader
        self.entry = 0
        self.also = COLOUR if grader.preferences.in_colour else ""
        self.typical, self._fwhm_px = grader.survey.typical, grader.preferences.fwhm_px
        self.basis: Basis | None = None
        self.view = View(self.request_for(0))
        self.seen_at: float | None = None  # when the current object was first on the screen
        self._is_painted = False
        self._look = QTimer(self)
        self._look.setSingleShot(True)
        self._look.setInterval(LEAST_LOOK_MS)
        self._look.timeout.connect(self._on_seen)
        self._upcoming: Sequence[int] = ()
        self._views: dict[tuple[str, str], View] = {}
        self.pool = ThreadPoolExecutor(4, "viewer")
        # The search has a lane of its own, so that a dragged slider never waits for it.
        self._lanes = self._current, self._search, self._ahead = [
            Lane(self.pool, self) for _ in range(3)
        ]
        for lane in self._lanes:
            lane.ready.connect(self._receive)
        window.panels.original.painted.connect(self._on_painted)

    @property
    def is_idle(self) -> bool:
        return all(lane.is_idle for lane in self._lanes)

    @property
    def adjustment(self) -> Adjustment:
        return self._grader.preferences.adjustments.get(self.view.request.location.id, Adjustment())

    def request_for(self, entry: int) -> Request:
        survey, preferences = self._grader.survey, self._grader.preferences
        source, (name, ledger) = (
            survey.objects[self._grader.roster.row(entry)],
            self._grader.roster.key(entry),
        )
        adjustment = preferences.adjustments.get(name, Adjustment())
        count = preferences.components_for_all or adjustment.components
        if self.basis and count:
            adjustment = replace(adjustment, components=min(count, self.basis.most_components))
        settings = survey.settings
        extras = ledger, self._fwhm_px, self.also, self.typical
        return Request(source, settings.band, self.basis, adjustment, settings.islands, *extras)

    def show(self, entry: int, upcoming: Sequence[int]) -> None:
        """Move to an object. The `upcoming` ones are prepared once it has been drawn."""
        self.leaving.emit()
        self._current.interrupt()
        self._search.interrupt()
        self.entry, self._upcoming, self.seen_at = entry, upcoming, None
        self._is_painted = False
        self._look.stop()
        request = self.request_for(entry)
        self.view = reuse(request, self._views.get(request.key))
        self.moved.emit()
        self.updated.emit()
        if not self.view.is_complete:
            self.refresh()

    def refresh(self) -> None:
        """Bring the current object up to date with the basis and the user's choices."""
        request, earlier = self.request_for(self.entry), self.view

        def as_far_as_the_residual() -> Iterator[View]:
            for view in develop(request, earlier):
                yield view
                if view.residual:
                    return

        self._current.submit(as_far_as_the_residual)

    def use_basis(self, basis: Basis | None) -> None:
        self.basis = basis
        if basis is None:
            self.show(self.entry, self._upcoming)
        else:
            self.refresh()
        self.basis_changed.emit()

    def close(self) -> None:
        self._look.timeout.disconnect()
        for lane in self._lanes:
            lane.close()
        self.pool.shutdown()

    def _receive(self, view: View) -> None:
        key = view.request.key
        if view.request.band != self._grader.survey.settings.band:
            return
        if view.problem == StampChanged.CAUSE:
            self._grader.survey.note_changed(view.request.location)
        if key == self.view.request.key:
            # A slider's passing values are shown, but nothing may replace the one that it rests on.
            wanted = self.request_for(self.entry)
            is_overtaken = (
                view.detection and self.view.residual and view.request != self.view.request
            )
            if is_overtaken and view.request != wanted:
                if not self.view.detection:
                    self.detected.emit(view)
                return
            if _progress(view, wanted) < _progress(self.view, wanted):
                return
            if view.residual and not view.is_complete:
                self._search.submit(lambda: develop(view.request, view))
            self.view = view
            self.updated.emit()
            if self.seen_at and view.is_complete:
                self._prefetch()
        self._views.pop(key, None)
        self._views[key] = view
        while len(self._views) > _MOST_VIEWS or (
            self._pixels() > _MOST_PIXELS and len(self._views) > 1
        ):
            del self._views[next(iter(self._views))]

    def _pixels(self) -> int:
        return sum(view.stamp.image.size for view in self._views.values() if view.stamp)

    def _on_painted(self) -> None:
        if not self._is_painted and (self.view.stamp or self.view.problem):
            self._is_painted = True
            self._look.start()

    def _on_seen(self) -> None:
        self.seen_at = time.monotonic() - LEAST_LOOK_MS / 1000
        self.shown.emit()
        if self.view.is_complete:
            self._prefetch()

    def _prefetch(self) -> None:
        requests = map(self.request_for, self._upcoming)
        views = [reuse(request, self._views.get(request.key)) for request in requests]
        wanting = [view for view in views if not view.is_complete]

        def job() -> Iterator[View]:
            for view in wanting:
                yield from develop(view.request, view)

        if wanting:
            self._ahead.interrupt()
            self._ahead.submit(job)


def _progress(view: View, wanted: Request) -> tuple[bool, ...]:
    is_wanted = view.request == wanted
    has_residual = bool(view.residual or view.problem)
    return has_residual, is_wanted, is_wanted and view.is_complete
