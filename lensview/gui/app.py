"""Start Qt, and move from one open workspace to the next."""

import gc
import signal
import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import TracebackType

from psygnal import EmitLoopError
from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QApplication, QFileDialog, QWidget

from lensview.gui import memory
from lensview.gui.opening import OpenRequest, open_for_grading
from lensview.gui.start_window import StartWindow
from lensview.gui.theme import apply_theme
from lensview.gui.widgets.labels import sentence, tell
from lensview.gui.window import MainWindow
from lensview.io.resources import resource_path
from lensview.model.errors import Cancelled, LensviewError, NotYet

_QUEUED = Qt.ConnectionType.QueuedConnection
_YOUNG_RUNS, _MIDDLE_RUNS = 10, 200  # before an older generation; a full collection is slow


class Application:
    """Shows the start page, or the window of one workspace."""

    def __init__(self, grader: str | None) -> None:
        self.window: QWidget | None = None
        self._grader = grader

    def show_start_page(self) -> None:
        self.window = page = StartWindow(memory.recent_workspaces())
        # Queued, so that a drop has ended before any dialog opens.
        page.chosen.connect(self.open_paths, _QUEUED)  # type: ignore[call-arg]
        page.folder.clicked.connect(lambda: self.ask_for_folder())
        page.files.clicked.connect(lambda: self.ask_for_files())
        page.demo.clicked.connect(lambda: self._try(OpenRequest(demo=True)))
        page.show()

    def open(self, request: OpenRequest) -> None:
        grader = open_for_grading(replace(request, grader=self._grader), self.window)
        earlier = self.window
        self.window = window = MainWindow(grader)
        window.commands.connect(
            {"open folder": self.ask_for_folder, "open files": self.ask_for_files}
        )
        window.inspection.events.reopening.connect(lambda: QTimer.singleShot(0, self._reopen))
        self.window.show()
        if earlier:
            earlier.close()
            earlier.deleteLater()
        QTimer.singleShot(0, _collect_and_freeze if earlier else gc.freeze)

    def _reopen(self) -> None:
        if isinstance(window := self.window, MainWindow):
            QApplication.setQuitOnLastWindowClosed(False)
            try:
                window.close()
                self.open(OpenRequest.again(window.inspection.grader))
            except (LensviewError, Cancelled):
                self.show_start_page()
                raise
            finally:
                QApplication.setQuitOnLastWindowClosed(True)

    def ask_for_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self.window, "Open stamps or a workspace"):
            self.open_paths([Path(folder)])

    def ask_for_files(self) -> None:
        if files := QFileDialog.getOpenFileNames(self.window, "Open stamps")[0]:
            self.open_paths([Path(file) for file in files])

    def open_paths(self, paths: Sequence[Path]) -> None:
        self._try(OpenRequest(tuple(paths)))

    def _try(self, request: OpenRequest) -> None:
        try:
            self.open(request)
        except Cancelled:
            pass
        except LensviewError as error:
            tell(self.window, str(error), warning=True)

    def report(self, _: type, error: BaseException, __: TracebackType | None) -> None:
        """Show an uncaught exception in the window. Without this hook, Qt would abort the process."""
        while isinstance(error, EmitLoopError) and error.__cause__:
            error = error.__cause__
        if isinstance(error, Cancelled):
            return
        if not isinstance(error, LensviewError):
            traceback.print_exception(error)
        if not isinstance(self.window, MainWindow):
            return
        if isinstance(error, NotYet):  # a banner would outlive its cause
            self.window.status.say(sentence(str(error)), is_urgent=True)
        else:
            known = isinstance(error, LensviewError)
            self.window.banner.warn(str(error) if known else f"Something failed: {error!r}")


def run(request: OpenRequest) -> int:
    qt = QApplication(["lensview"])
    apply_theme(qt)
    qt.setWindowIcon(QIcon(str(resource_path("lensview.png"))))
    qt.setDesktopFileName("lensview")
    application = Application(request.grader)
    sys.excepthook = application.report
    sys.setswitchinterval(0.001)  # so that a busy worker thread cannot stall the painting
    _collect_garbage_here(qt)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: qt.exit(1))
    try:
        if request.paths or request.demo:
            application.open(request)
        else:
            application.show_start_page()
        qt.exec()
    except Cancelled:
        return 1
    finally:
        if application.window:
            application.window.close()
    return 0


def _collect_and_freeze() -> None:
    """Looking through a large survey's objects again and again would stall the window."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


def _collect_garbage_here(application: QApplication) -> None:
    """Collect garbage on Qt's thread, since freeing a Qt object on another can crash the process.

    The timer also lets Python handle Ctrl-C while Qt is idle.
    """

    def collect() -> None:
        _, young, middle = gc.get_count()
        gc.collect(2 if middle > _MIDDLE_RUNS else 1 if young > _YOUNG_RUNS else 0)

    gc.disable()
    gc.freeze()  # what was imported stays
    timer = QTimer(application)
    timer.timeout.connect(collect)
    timer.start(250)
