"""Work that runs off the window's thread and reports back through signals."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any, TypeVar

from PyQt6.QtCore import QEventLoop, QObject, Qt, QTimer, pyqtSignal
from PyQt6.QtWidgets import QProgressBar, QProgressDialog, QWidget

from lensview.model.errors import Cancelled
from lensview.workflows.parallel.workers import Workers

T = TypeVar("T")
_QUICK_MS = 500
Job = Callable[[], Iterable[Any]]


class Lane(QObject):
    """Runs one job at a time. A newer job replaces the one that waits."""

    ready = pyqtSignal(object)  # each value that a job yields
    _ended = pyqtSignal(object)

    def __init__(self, pool: Executor, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = pool
        self._waiting: Job | None = None
        self._stop: threading.Event | None = None
        self._is_open = True
        self._ended.connect(self._on_ended)

    @property
    def is_idle(self) -> bool:
        return self._stop is None

    def submit(self, job: Job) -> None:
        self._waiting = job if self._is_open else None
        if self.is_idle:
            self._start_waiting()

    def interrupt(self) -> None:
        """Drop the waiting job, and stop the running one when it next yields."""
        self._waiting = None
        if self._stop:
            self._stop.set()

    def close(self) -> None:
        self._is_open = False
        self.interrupt()

    def _start_waiting(self) -> None:
        job, self._waiting = self._waiting, None
        self._stop = threading.Event() if job else None
        if job and self._stop:
            self._pool.submit(self._run, job, self._stop)

    def _run(self, job: Job, stop: threading.Event) -> None:
        try:
            for value in job():
                self.ready.emit(value)
                if stop.is_set():
                    break
        except Exception as error:
            self._ended.emit(error)
        else:
            self._ended.emit(None)

    def _on_ended(self, error: Exception | None) -> None:
        self._start_waiting()
        if error:
            raise error


class Task(QObject):
    """Long work on its own thread, with processes, progress and cancellation."""

    progressed = pyqtSignal(str, int, int)
    ended = pyqtSignal()  # see `result` and `error`

    def __init__(self, work: Callable[[Workers], Any], parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.result: Any = None
        self.error: Exception | None = None
        self.has_ended = False
        self._work = work
        self._workers = Workers(report=self.progressed.emit, polite=True)
        self._thread = threading.Thread(target=self._run, name="task")

    def start(self) -> None:
        self._thread.start()

    def cancel(self) -> None:
        self._workers.cancel()

    def wait(self) -> None:
        self._thread.join()

    def _run(self) -> None:
        try:
            with self._workers as workers:
                self.result = self._work(workers)
        except Exception as error:
            self.error = error
        self.has_ended = True
        self.ended.emit()


def run_with_progress(parent: QWidget | None, title: str, work: Callable[[Workers], T]) -> T:
    """Wait for `work` while the window stays alive. Raises what it raises, or `Cancelled`.

    Quick work shows no dialog; keys and clicks wait until it is done.
    """
    dialog = QProgressDialog(title, "Cancel", 0, 0, parent)
    dialog.setWindowTitle("lensview")
    dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
    dialog.setMinimumWidth(360)
    dialog.setAutoReset(False)
    dialog.setMinimumDuration(2**30)
    dialog.reset()  # which stops it from showing itself

    def show_progress(stage: str, done: int, total: int) -> None:
        dialog.setLabelText(stage)
        if bar := dialog.findChild(
            QProgressBar
        ):  # the dialog's own setValue would re-enter the loop
            bar.setMaximum(total)
            bar.setValue(done)

    task, loop, patience = Task(work), QEventLoop(), QTimer()
    task.progressed.connect(show_progress)
    task.ended.connect(loop.quit)
    dialog.canceled.connect(task.cancel)
    patience.setSingleShot(True)
    patience.timeout.connect(loop.quit)
    patience.start(_QUICK_MS)
    task.start()
    is_quitting = loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    patience.stop()
    if not (is_quitting or task.has_ended):
        dialog.show()
        is_quitting = loop.exec()
    if is_quitting:
        task.cancel()
    task.wait()
    dialog.hide()
    dialog.deleteLater()
    if task.error or is_quitting:
        raise task.error or Cancelled()
    result: T = task.result
    return result
