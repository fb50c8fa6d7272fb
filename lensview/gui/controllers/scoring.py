"""Learn the basis and score the whole survey, in the background."""

from contextlib import suppress
from functools import partial

from PyQt6.QtCore import QObject, pyqtSignal

from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import Task
from lensview.gui.window import MainWindow
from lensview.model.basis import Basis
from lensview.model.errors import Cancelled, LensviewError
from lensview.model.results import ResultTable
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.thresholds import Thresholds, thresholds_for
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.grader import Grader


class Scoring(QObject):
    advanced = pyqtSignal()  # `results` holds more
    finished = pyqtSignal()
    _learnt = pyqtSignal(object, object)

    def __init__(self, window: MainWindow, grader: Grader, viewer: Viewer) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer = window, grader, viewer
        self.results = ResultTable(len(grader.survey))
        self.is_complete = False
        self.thresholds: Thresholds | None = None
        self._task: Task | None = None
        self._has_begun = False
        self._learnt.connect(self._on_learnt)
        viewer.shown.connect(self._begin)
        window.status.stop.clicked.connect(self._toggle)
        window.commands.connect({"scoring": self._toggle})

    @property
    def is_running(self) -> bool:
        return self._task is not None

    def close(self) -> None:
        self._has_begun = True
        if task := self._task:
            self._task = None
            task.cancel()
            task.wait()

    def restart(self) -> None:
        """Forget the basis and the scores, since the settings have changed."""
        self.close()
        self.results, self.is_complete, self.thresholds = (
            ResultTable(len(self._grader.survey)),
            False,
            None,
        )
        self._viewer.use_basis(None)
        self._start()

    def set_thresholds(self) -> None:
        self.thresholds = None
        if self.is_complete:
            self.thresholds = thresholds_for(self._grader.preferences.purity, self.results)
        self.advanced.emit()

    def _begin(self) -> None:
        """The first picture comes first."""
        if not self._has_begun:
            self._has_begun = True
            self._start()

    def _toggle(self) -> None:
        if self._task:
            self._task.cancel()
        elif not self.is_complete:
            self._start()

    def _start(self) -> None:
        self._task = Task(
            partial(self._work, self._grader.survey, self._viewer.basis, self.results), self
        )
        self._task.progressed.connect(self._on_progress)
        self._task.ended.connect(self._on_ended)
        self._task.start()
        status = self._window.status
        status.show_progress("Starting", 0, 1)
        status.progress.show()
        status.stop.setText("Stop")
        status.stop.show()

    def _work(
        self, survey: Survey, basis: Basis | None, results: ResultTable, workers: Workers
    ) -> float:
        from lensview.workflows.pipeline import scoring
        from lensview.workflows.pipeline.learn import learn_basis
        from lensview.workflows.pipeline.painting import fwhm_of

        basis = basis or learn_basis(survey, workers)
        self._learnt.emit(basis, results)
        scoring.Scoring(survey, basis, self._grader.workspace.cache, results).run(workers)
        return fwhm_of(results.values)

    def _on_learnt(self, basis: Basis, results: ResultTable) -> None:
        if results is self.results:
            self._viewer.use_basis(basis)

    def _on_progress(self, stage: str, done: int, total: int) -> None:
        self._window.status.show_progress(stage, done, total)
        self.advanced.emit()

    def _on_ended(self) -> None:
        task, status = self._task, self._window.status
        if task is None or task is not self.sender():
            return
        self._task = None
        task.wait()
        self.is_complete = task.error is None
        status.progress.hide()
        status.stop.setText("Resume scoring" if self._viewer.basis else "Learn the basis")
        status.stop.setVisible(not self.is_complete)
        with suppress(LensviewError):  # too high a purity for this sample; setting it says so
            self.set_thresholds()
        if self.is_complete:
            self._grader.preferences.fwhm_px = round(task.result, 1)
            self.finished.emit()
        elif task.error and not isinstance(task.error, Cancelled):
            raise task.error
