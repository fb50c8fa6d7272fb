"""Learn the basis and score the whole survey, in the background."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial

from lensview.model.basis import Basis
from lensview.model.errors import Cancelled, LensviewError, NotYet
from lensview.model.results import ResultTable
from lensview.workflows.inspection.events import Events
from lensview.workflows.inspection.jobs import EventLoop, Lane, Task
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.thresholds import Thresholds, thresholds_for
from lensview.workflows.team.grader import Grader

_LATEST_START_S = 5  # for a user who never stays long enough for the next objects to be ready


class BackgroundScoring:
    """`basis` is the survey's own. Until it is ready, `basis_changed` has announced a built-in one."""

    def __init__(self, grader: Grader, events: Events, loop: EventLoop, pool: Executor) -> None:
        self._grader = grader
        self._events = events
        self._loop = loop
        self._task: Task | None = None
        self._forget()
        self.lane = Lane(pool, loop, self._take_first_basis)
        self.has_residuals = not grader.survey.description.is_stretched
        self._is_due = True
        # The first picture comes first.
        events.drawn.connect(self._find_first_basis if self.has_residuals else self.start_if_due)
        loop.later(_LATEST_START_S, self.start_if_due)

    def _forget(self) -> None:
        self.basis: Basis | None = None
        self.results = ResultTable(len(self._grader.survey))
        self.thresholds: Thresholds | None = None
        self.has_scores = False  # of every object, though some still lack their details
        self.is_complete = False

    def _find_first_basis(self) -> None:
        self._events.drawn.disconnect(self._find_first_basis)
        survey = self._grader.survey
        results = self.results

        def find() -> Iterator[tuple[ResultTable, Basis]]:
            from lensview.workflows.pipeline.learn import basis_at_hand, keep_basis

            yield results, (basis := basis_at_hand(survey))
            keep_basis(basis, self._grader.workspace.bases)  # labels will name it

        self.lane.submit(find)

    def _take_first_basis(self, found: tuple[ResultTable, Basis]) -> None:
        results, basis = found
        if results is self.results and self.basis is None:
            self.basis = None if basis.is_built_in else basis
            self._events.basis_changed.emit(basis)

    @property
    def is_running(self) -> bool:
        return self._task is not None

    @property
    def learnt_basis(self) -> Basis:
        self._grader.survey.check_analysable()
        if self.basis is None:
            raise NotYet("the basis has not been learnt yet; try again in a moment")
        return self.basis

    def start_if_due(self) -> None:
        """The first start. It waits for the first residuals, which starting the workers would delay."""
        if self._is_due:
            self.start()

    def start(self) -> None:
        self._is_due = False
        self._task = Task(partial(self._work, self.results), self._loop, self._report, self._end)
        self._report("Starting", 0, 1)

    def toggle(self) -> None:
        if self._task:
            self._task.cancel()
        elif not self.is_complete:
            self.start()

    def restart(self, *, new_basis: bool = False) -> None:
        """Forget the basis and the scores, since the settings have changed."""
        self.stop()
        if new_basis:
            from lensview.workflows.pipeline.learn import forget_basis

            forget_basis(self._grader.survey)
        self._forget()
        self._events.basis_changed.emit(None)
        if self.has_residuals:
            self._find_first_basis()
        self.start()

    def stop(self) -> None:
        self._is_due = False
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
        from lensview.workflows.pipeline.learn import basis_for_scoring
        from lensview.workflows.pipeline.painting import fwhm_of
        from lensview.workflows.pipeline.scoring import Scoring

        survey = self._grader.survey
        basis = self.basis or basis_for_scoring(survey, workers)
        if basis:
            self._loop.post(lambda: self.use_basis(basis) if results is self.results else None)
        scoring = Scoring(survey, basis, self._grader.workspace.cache, results)
        scoring.load()
        scoring.run(workers, quick=True)
        self._loop.post(lambda: self._announce_scores() if results is self.results else None)
        scoring.run(workers, rows=results.best_first())
        return fwhm_of(results.values)

    def _announce_scores(self) -> None:
        self.has_scores = True
        self._events.scoring_changed.emit()

    def use_basis(self, basis: Basis) -> None:
        if self.basis is None:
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
