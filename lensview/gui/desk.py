"""One open workspace: its window, and the controllers that work it."""

from PyQt6.QtCore import QObject, QTimer

from lensview.gui.controllers.browsing import Browsing
from lensview.gui.controllers.display import Display
from lensview.gui.controllers.findings import FindingsLine
from lensview.gui.controllers.grading import Grading
from lensview.gui.controllers.method import Method
from lensview.gui.controllers.scoring import Scoring
from lensview.gui.controllers.tuning import Tuning
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.widgets.help import ABOUT, ShortcutSheet
from lensview.gui.widgets.labels import tell
from lensview.gui.window import MainWindow
from lensview.workflows.grading import Grader


class Desk(QObject):
    def __init__(self, grader: Grader) -> None:
        self.window = window = MainWindow(grader.survey.scheme)
        super().__init__(window)
        self.grader = grader
        window.setWindowTitle(f"{grader.workspace.folder.name} · {grader.name} · lensview")
        self.viewer = Viewer(window, grader)
        self.scoring = Scoring(window, grader, self.viewer)
        self.browsing = Browsing(window, grader, self.viewer, self.scoring)
        self.display = Display(window, grader, self.viewer)
        self.findings = FindingsLine(window, self.viewer, self.scoring)
        self.method = Method(window, grader, self.viewer, self.scoring)
        self.tuning = Tuning(window, grader, self.viewer, self.display)
        self.grading = Grading(window, grader, self.viewer, self.browsing)
        window.commands.connect(
            {
                "quit": window.close,
                "shortcuts": lambda: ShortcutSheet(window.commands.shortcuts(), window).show(),
                "about": lambda: tell(window, ABOUT),
            }
        )
        window.closing.connect(self._close)
        self._is_open = True
        self._saver = QTimer(self)
        self._saver.timeout.connect(grader.save_preferences)
        self._saver.start(1000)
        if grader.survey.notices:
            window.banner.warn(" ".join(grader.survey.notices))
        self.browsing.resume()

    def _close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._saver.stop()
            self.grading.close()
            self.grader.close()
            self.scoring.close()
            self.viewer.close()
