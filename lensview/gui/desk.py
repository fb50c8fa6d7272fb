"""One open workspace: its window, and the controllers that work it."""

from PyQt6.QtCore import QObject, QTimer

from lensview.gui.controllers.bands import Bands
from lensview.gui.controllers.browsing import Browsing
from lensview.gui.controllers.display import Display
from lensview.gui.controllers.exchange import Exchange
from lensview.gui.controllers.findings import FindingsLine
from lensview.gui.controllers.grading import Grading
from lensview.gui.controllers.learning import Learning
from lensview.gui.controllers.method import Method
from lensview.gui.controllers.mosaic import Mosaic
from lensview.gui.controllers.ordering import Ordering
from lensview.gui.controllers.scoring import Scoring
from lensview.gui.controllers.shapes import Shapes
from lensview.gui.controllers.sharing import Sharing
from lensview.gui.controllers.teamwork import Teamwork
from lensview.gui.controllers.tuning import Tuning
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.widgets.help import ABOUT, ShortcutSheet
from lensview.gui.widgets.labels import tell
from lensview.gui.window import MainWindow
from lensview.workflows.team.grader import Grader


class Desk(QObject):
    def __init__(self, grader: Grader) -> None:
        self.window = window = MainWindow(
            grader.survey.scheme, is_blind=grader.preferences.is_blind
        )
        super().__init__(window)
        self.grader = grader
        self.viewer = viewer = Viewer(window, grader)
        self.scoring = scoring = Scoring(window, grader, viewer)
        self.ordering = ordering = Ordering(window, grader, scoring)
        self.browsing = browsing = Browsing(window, grader, viewer, scoring, ordering)
        self.display = Display(window, grader, viewer)
        self.grading = Grading(window, grader, viewer, browsing)
        self.mosaic = Mosaic(window, grader, viewer, ordering, browsing, self.grading)
        self.teamwork = Teamwork(window, grader, viewer, ordering, browsing, self.grading)
        self.shapes = Shapes(window, grader, viewer, ordering, self.mosaic)
        # The window owns these, and nothing else needs them.
        Tuning(window, grader, viewer, self.display, self.grading)
        Bands(window, grader, viewer, scoring)
        Method(window, grader, viewer, scoring)
        Sharing(window, grader, viewer)
        Learning(window, grader, viewer, scoring, ordering, browsing)
        Exchange(window, grader, viewer, scoring, ordering, self.grading, self.teamwork)
        if not grader.preferences.is_blind:
            FindingsLine(window, viewer, scoring)
        window.commands.connect(
            {
                "quit": window.close,
                "reload": window.reopening.emit,
                "shortcuts": lambda: ShortcutSheet(window.commands.shortcuts(), window).show(),
                "about": lambda: tell(window, ABOUT),
            }
        )
        window.closing.connect(self._close)
        self._is_open = True
        self._saver = QTimer(self)
        self._saver.timeout.connect(grader.save_preferences)
        self._saver.start(1000)
        browsing.resume()
        self._introduce()

    def _introduce(self) -> None:
        survey, window = self.grader.survey, self.window
        # The number of objects would give away the number of hidden tests.
        said = "grading blind" if self.grader.preferences.is_blind else survey.description
        window.setWindowTitle(f"{self.grader.workspace.folder.name} · {self.grader.name} · {said}")
        aside = (
            f" Set aside {len(survey.set_aside)} file(s), such as {survey.set_aside[0]}."
            if survey.set_aside
            else ""
        )
        window.status.say(f"{said}.{aside} F1 lists the keys.")
        if self.grader.notices:
            window.banner.warn(" ".join(self.grader.notices))

    def _close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._saver.stop()
            self.grading.close()
            self.grader.close()
            for part in (self.scoring, self.mosaic, self.teamwork, self.shapes, self.viewer):
                part.close()
