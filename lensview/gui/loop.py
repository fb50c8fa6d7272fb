"""Qt's event loop, as an inspection needs it."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PyQt6.QtCore import QEventLoop, QObject, Qt, QTimer, pyqtSignal
from PyQt6.QtWidgets import QProgressBar, QProgressDialog, QWidget

from lensview.model.errors import Cancelled
from lensview.workflows.inspection.jobs import Task
from lensview.workflows.parallel.workers import Workers

T = TypeVar("T")
_QUICK_MS = 500  # work that is done by then shows no dialog


class QtLoop(QObject):
    _posted = pyqtSignal(object)

    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent)
        self._window = parent
        self.is_open = True
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]

    def post(self, call: Callable[[], object]) -> None:
        self._posted.emit(call)

    def later(self, seconds: float, call: Callable[[], object]) -> None:
        timer = QTimer(self)
        timer.setSingleShot(True)
        timer.timeout.connect(timer.deleteLater)
        timer.timeout.connect(partial(self._call, call))
        timer.start(round(1000 * seconds))

    def _call(self, call: Callable[[], object]) -> None:
        if self.is_open:
            call()

    def wait(self, title: str, work: Callable[[Workers], T]) -> T:
        """Run `work` while the window keeps drawing. Input is held back until a dialog appears."""
        dialog = QProgressDialog(title, "Cancel", 0, 0, self._window)
        dialog.setWindowTitle("lensview")
        dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
        dialog.setMinimumWidth(360)
        dialog.setAutoReset(False)
        dialog.setMinimumDuration(2**30)
        dialog.reset()  # which stops it from showing itself

        def show_progress(stage: str, done: int, total: int) -> None:
            # The dialog's own setValue would re-enter the loop.
            if not task.has_ended and (bar := dialog.findChild(QProgressBar)):
                dialog.setLabelText(stage)
                bar.setMaximum(total)
                bar.setValue(done)

        loop = QEventLoop()
        patience = QTimer()
        patience.setSingleShot(True)
        patience.timeout.connect(loop.quit)
        patience.start(_QUICK_MS)
        messenger = QtLoop(None)  # which delivers even if the window closes meanwhile
        task = Task(work, messenger, show_progress, loop.quit)
        dialog.canceled.connect(task.cancel)
        is_quitting = loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        patience.stop()
        if not (is_quitting or task.has_ended):
            dialog.show()
            is_quitting = loop.exec()
        if is_quitting:
            task.cancel()
        task.wait()
        messenger.deleteLater()
        dialog.hide()
        dialog.deleteLater()
        if task.error or is_quitting:
            raise task.error or Cancelled()
        result: T = task.result
        return result
