import pytest
from PyQt6.QtCore import QSettings
from PyQt6.QtGui import QKeySequence
from PyQt6.QtTest import QTest

from lensview.gui.desk import Desk
from lensview.gui.theme import apply_theme
from lensview.workflows.survey.survey import open_survey
from lensview.workflows.team.grader import Grader


class User:
    """Works a desk through its keys, and waits as a person would."""

    def __init__(self, qtbot, desk):
        self.qtbot, self.desk, self.window, self.viewer = qtbot, desk, desk.window, desk.viewer
        self.book = desk.grader.book

    @property
    def current(self):
        return self.viewer.view.request.location.id

    @property
    def grades(self):
        return {name: label.grade for name, label in self.book.labels.items() if label.grade}

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def hit(self, key):
        if not self.window.isActiveWindow():  # with no window manager, a dialog keeps the focus
            self.window.activateWindow()
            self.until(self.window.isActiveWindow)
        QTest.keySequence(self.window.windowHandle(), QKeySequence(key))

    def press(self, *keys):
        for key in keys:
            self.hit(key)
            self.settle()

    def settle(self):
        if self.window.page == "mosaic":
            self.until(lambda: self.desk.mosaic.is_seen and self.desk.mosaic.is_idle)
        else:
            self.until(lambda: self.viewer.seen_at and self.viewer.is_idle)

    def wait_for_scores(self):
        self.until(lambda: self.desk.scoring.is_complete and self.viewer.is_idle)
        return self


@pytest.fixture(autouse=True)
def own_settings(own_home, qapp):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(own_home))
    apply_theme(qapp)


@pytest.fixture
def sit_down(qtbot):
    desks = []  # qtbot holds windows weakly, and cannot close one that has been collected

    def sit(path, name="ana", preferences=None, **options):
        desk = Desk(
            Grader(open_survey(path, for_grading=True, **options), name, **preferences or {})
        )
        desks.append(desk)
        qtbot.addWidget(desk.window)
        with qtbot.waitActive(desk.window):
            desk.window.show()
            desk.window.activateWindow()
        user = User(qtbot, desk)
        user.until(lambda: desk.viewer.seen_at)
        return user

    return sit


@pytest.fixture
def user(sit_down, stamps):
    return sit_down(stamps).wait_for_scores()
