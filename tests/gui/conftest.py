import pytest
from PyQt6.QtCore import QEvent, QSettings
from PyQt6.QtGui import QKeySequence
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QMenu

from lensview.gui.theme import apply_theme
from lensview.gui.window import MainWindow
from lensview.workflows.pipeline import learn
from lensview.workflows.survey.survey import open_survey
from lensview.workflows.team.grader import Grader

_learnt = {}  # the bases of `stamps`, by their settings


class User:
    """Works a window through its keys, and waits as a person would."""

    def __init__(self, qtbot, window):
        self.qtbot = qtbot
        self.window = window
        self.inspection = window.inspection
        self.viewer = window.inspection.viewer
        self.book = window.inspection.grader.book

    @property
    def current(self):
        return self.viewer.view.request.location.id

    @property
    def grades(self):
        return {name: label.grade for name, label in self.book.labels.items() if label.grade}

    @property
    def is_idle(self):
        return all(lane.is_idle for lane in self.viewer.lanes)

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
        mosaic = self.inspection.mosaic
        if mosaic.is_open:
            self.until(lambda: mosaic.is_seen and mosaic.lane.is_idle)
        else:
            self.until(lambda: self.viewer.seen_at and self.is_idle)

    def wait_for_scores(self):
        self.until(lambda: self.inspection.scoring.is_complete)
        self.viewer.catch_up()
        self.until(lambda: self.is_idle)
        return self


@pytest.fixture(autouse=True)
def own_settings(own_home, qapp):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(own_home))
    apply_theme(qapp)


@pytest.fixture(autouse=True)
def no_widget_is_left(qapp):
    before = set(qapp.topLevelWidgets())
    yield
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    left = set(qapp.topLevelWidgets()) - before
    # Each pyqtgraph plot makes a menu with no parent, which goes when the plot is collected.
    assert not [type(widget).__name__ for widget in left if not isinstance(widget, QMenu)]


@pytest.fixture
def sit_down(qtbot):
    windows = []  # qtbot holds them weakly, and cannot close one that has been collected

    def sit(path, name="ana", preferences=None, **options):
        survey = open_survey(path, for_grading=True, **options)
        windows.append(window := MainWindow(Grader(survey, name, **preferences or {})))
        qtbot.addWidget(window)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        user = User(qtbot, window)
        user.until(lambda: user.viewer.seen_at)
        return user

    return sit


@pytest.fixture
def user(sit_down, stamps, monkeypatch):
    def learn_once(*given):
        if (settings := (given[1].settings, len(given[0]))) not in _learnt:
            _learnt[settings] = usual(*given)
        return _learnt[settings]

    usual = learn._learn
    monkeypatch.setattr(learn, "_learn", learn_once)
    return sit_down(stamps).wait_for_scores()
