"""Learn the basis and score the whole survey, in the background."""

from contextlib import suppress
from functools import partial

from lensview.model.basis import Basis
from lensview.model.errors import Cancelled, LensviewError
from lensview.model.results import ResultTable
from lensview.workflows.inspection.events import Events
from lensview.workflows.inspection.jobs import EventLoop, Task
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.thresholds import Thresholds, thresholds_for
from lensview.workflows.team.grader import Grader


class BackgroundScoring:
    def __init__(self, grader: Grader, events: Events, loop: EventLoop) -> None:
        self._grader = grader
        self._events = events
        self._loop = loop
        self._task: Task | None = None
        self._forget()
        self.is_possible = not grader.survey.description.is_stretched
        events.seen.connect(self.start)  # the first picture comes first

    def _forget(self) -> None:
        self.basis: Basis | None = None
        self.results = ResultTable(len(self._grader.survey))
        self.thresholds: Thresholds | None = None
        self.is_complete = False

    @property
    def is_running(self) -> bool:
        return self._task is not None

    @property
    def learnt_basis(self) -> Basis:
        self._grader.survey.check_analysable()
        if self.basis is None:
            raise LensviewError("the basis has not been learnt yet; try again in a moment")
        return self.basis

    def start(self) -> None:
        self._events.seen.disconnect(self.start)
        if self.is_possible:
            self._task = Task(
                partial(self._work, self.results), self._loop, self._report, self._end
            )
            self._report("Starting", 0, 1)

    def toggle(self) -> None:
        if self._task:
            self._task.cancel()
        elif not self.is_complete:
            self.start()

    def restart(self) -> None:
        """Forget the basis and the scores, since the settings have changed."""
        self.stop()
        self._forget()
        self._events.basis_changed.emit(None)
        self.start()

    def stop(self) -> None:
        self._events.seen.disconnect(self.start)
        task = self._task
        self._task = None
        if task:
            task.cancel()
            task.wait()

    def set_purity(self, purity: float) -> None:
        self._grader.preferences.purity = purity
        self.thresholds = None
        try:
            if self.is_complete:
                self.thresholds = thresholds_for(purity, self.results)
        finally:
            self._events.scoring_changed.emit()

    def _work(self, results: ResultTable, workers: Workers) -> float:
        from lensview.workflows.pipeline.learn import learn_basis
        from lensview.workflows.pipeline.painting import fwhm_of
        from lensview.workflows.pipeline.scoring import Scoring

        survey = self._grader.survey
        basis = self.basis or learn_basis(survey, workers)
        self._loop.post(lambda: self._use_basis(basis) if results is self.results else None)
        Scoring(survey, basis, self._grader.workspace.cache, results).run(workers)
        return fwhm_of(results.values)

    def _use_basis(self, basis: Basis) -> None:
        self.basis = basis
        self._events.basis_changed.emit(basis)

    def _report(self, stage: str, done: int, total: int) -> None:
        self.progress = stage, done, total
        self._events.scoring_changed.emit()

    def _end(self) -> None:
        task = self._task
        if task is None or not task.has_ended:  # the one that ended has been replaced
            return
        self._task = None
        task.wait()
        self.is_complete = task.error is None
        if self.is_complete:
            self._grader.preferences.fwhm_px = round(task.result, 1)
        with suppress(LensviewError):  # too high a purity for this sample; setting it says so
            self.set_purity(self._grader.preferences.purity)
        if task.error and not isinstance(task.error, Cancelled):
            raise task.error
