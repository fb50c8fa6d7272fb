"""Keep the current object, and the next few, ready for the screen."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from lensview.gui.jobs import Lane
from lensview.gui.window import MainWindow
from lensview.model.basis import Basis
from lensview.model.settings import Adjustment
from lensview.workflows.grading import Grader
from lensview.workflows.viewing import Request, View, develop, reuse

_MOST_VIEWS, _MOST_PIXELS = 24, 6_000_000
# A key that comes sooner than this after the painting was typed before the picture could be seen.
_LEAST_LOOK_MS = 60


class Viewer(QObject):
    leaving = pyqtSignal()  # the current object is about to change
    moved = pyqtSignal()  # it has changed
    updated = pyqtSignal()  # `view` has changed
    shown = pyqtSignal()  # `seen_at` has been set

    def __init__(self, window: MainWindow, grader: Grader) -> None:
        super().__init__(window)
        self._grader = grader
        self.row = 0
        self.basis: Basis | None = None
        self.view = View(self.request_for(0))
        self.seen_at: float | None = None  # when the current object was first on the screen
        self._is_painted = False
        self._look = QTimer(self)
        self._look.setSingleShot(True)
        self._look.setInterval(_LEAST_LOOK_MS)
        self._look.timeout.connect(self._on_seen)
        self._upcoming: Sequence[int] = ()
        self._views: dict[str, View] = {}
        self._pool = ThreadPoolExecutor(2, "viewer")
        self._current, self._ahead = Lane(self._pool, self), Lane(self._pool, self)
        self._current.ready.connect(self._receive)
        self._ahead.ready.connect(self._receive)
        self._is_open = True
        window.panels.original.painted.connect(self._on_painted)

    @property
    def is_idle(self) -> bool:
        return self._current.is_idle and self._ahead.is_idle

    @property
    def adjustment(self) -> Adjustment:
        return self._grader.preferences.adjustments.get(self.view.request.source.id, Adjustment())

    def request_for(self, row: int) -> Request:
        survey, preferences = self._grader.survey, self._grader.preferences
        source = survey.objects[row]
        adjustment = preferences.adjustments.get(source.id, Adjustment())
        if preferences.components_for_all:
            adjustment = replace(adjustment, components=preferences.components_for_all)
        if self.basis and (adjustment.components or 0) > self.basis.most_components:
            adjustment = replace(adjustment, components=self.basis.most_components)
        fingerprint = self._grader.book.label(source.id).fingerprint
        return Request(
            source,
            survey.settings.band,
            self.basis,
            adjustment,
            survey.settings.islands,
            fingerprint,
        )

    def show(self, row: int, upcoming: Sequence[int]) -> None:
        """Move to an object. The `upcoming` ones are prepared once it has been drawn."""
        self.leaving.emit()
        self._current.interrupt()
        self.row, self._upcoming, self.seen_at = row, upcoming, None
        self._is_painted = False
        self._look.stop()
        request = self.request_for(row)
        self.view = reuse(request, self._views.get(request.source.id))
        self.moved.emit()
        self.updated.emit()
        if not self.view.is_complete:
            self.refresh()

    def refresh(self) -> None:
        """Bring the current object up to date with the basis and the user's choices."""
        request, earlier = self.request_for(self.row), self.view
        if self._is_open:
            self._current.submit(lambda: develop(request, earlier))

    def use_basis(self, basis: Basis | None) -> None:
        self.basis = basis
        if basis is None:
            self.show(self.row, self._upcoming)
        else:
            self.refresh()

    def close(self) -> None:
        self._is_open = False
        self._look.timeout.disconnect()
        self._current.interrupt()
        self._ahead.interrupt()
        self._pool.shutdown()

    def _receive(self, view: View) -> None:
        source = view.request.source
        if view.request.band != self._grader.survey.settings.band:
            return
        if source == self.view.request.source:
            # A slider's passing values are shown, but nothing may replace the one that it rests on.
            wanted = self.request_for(self.row)
            if _progress(view, wanted) < _progress(self.view, wanted):
                return
            self.view = view
            self.updated.emit()
            if self.seen_at and view.is_complete:
                self._prefetch()
        self._views.pop(source.id, None)
        self._views[source.id] = view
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
        self.seen_at = time.monotonic() - _LEAST_LOOK_MS / 1000
        self.shown.emit()
        if self.view.is_complete:
            self._prefetch()

    def _prefetch(self) -> None:
        requests = map(self.request_for, self._upcoming)
        views = [reuse(request, self._views.get(request.source.id)) for request in requests]
        wanting = [view for view in views if not view.is_complete]

        def job() -> Iterator[View]:
            for view in wanting:
                yield from develop(view.request, view)

        if wanting and self._is_open:
            self._ahead.interrupt()
            self._ahead.submit(job)


def _progress(view: View, wanted: Request) -> tuple[bool, ...]:
    is_wanted = replace(view.request, fingerprint=wanted.fingerprint) == wanted
    has_residual = bool(view.residual or view.problem)
    return has_residual, is_wanted, is_wanted and view.is_complete
