"""Learn the basis and score the whole survey, in the background."""

from dataclasses import replace

from PyQt6.QtCore import QObject, pyqtSignal

from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import Task
from lensview.gui.window import MainWindow
from lensview.model.errors import Cancelled
from lensview.model.results import Results
from lensview.workflows.batch import Workers
from lensview.workflows.grading import Grader


class Scoring(QObject):
    advanced = pyqtSignal()  # `results` holds more
    finished = pyqtSignal()
    _learnt = pyqtSignal(object)

    def __init__(self, window: MainWindow, grader: Grader, viewer: Viewer) -> None:
        super().__init__(window)
        self._window, self._survey, self._viewer = window, grader.survey, viewer
        self.results = Results(len(grader.survey))
        self.is_complete = False
        self._task: Task | None = None
        self._has_begun = False
        self._learnt.connect(viewer.use_basis)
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
        self._task = Task(self._work, self)
        self._task.progressed.connect(self._on_progress)
        self._task.ended.connect(self._on_ended)
        self._task.start()
        status = self._window.status
        status.show_progress("Starting", 0, 1)
        status.progress.show()
        status.stop.setText("Stop")
        status.stop.show()

    def _work(self, workers: Workers) -> None:
        from lensview.workflows.find import score_survey
        from lensview.workflows.learn import learn_basis

        settings = replace(self._survey.settings, band=self._viewer.band)
        survey = replace(self._survey, settings=settings)
        basis = self._viewer.basis or learn_basis(survey, workers)
        self._learnt.emit(basis)
        score_survey(survey, basis, workers, self.results)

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
        self.advanced.emit()
        if self.is_complete:
            self.finished.emit()
        elif task.error and not isinstance(task.error, Cancelled):
            raise task.error
