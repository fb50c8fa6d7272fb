"""The layout of the main window."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QShowEvent
from PyQt6.QtWidgets import QHBoxLayout, QMainWindow, QSplitter, QVBoxLayout, QWidget

from lensview.gui import theme
from lensview.gui.actions import Actions
from lensview.gui.memory import settings
from lensview.gui.widgets.component_bar import ComponentBar
from lensview.gui.widgets.grade_bar import GradeBar
from lensview.gui.widgets.labels import plain_label
from lensview.gui.widgets.object_list import ObjectList
from lensview.gui.widgets.panels import Panels
from lensview.gui.widgets.status import Banner, StatusLine
from lensview.model.grades import Scheme


class MainWindow(QMainWindow):
    closing = pyqtSignal()

    def __init__(self, scheme: Scheme) -> None:
        super().__init__()
        self.commands = Actions(self, scheme)
        self.objects, self.panels = ObjectList(), Panels()
        self.components, self.grade_bar = ComponentBar(), GradeBar(scheme)
        self.status, self.banner = StatusLine(), Banner()
        self.heading = plain_label(shrinks=True)
        self.heading.setStyleSheet("font-weight: bold")
        self.findings = plain_label(colour=theme.MUTED, shrinks=True)
        self.findings.setAlignment(Qt.AlignmentFlag.AlignRight)

        titles = QHBoxLayout()
        titles.setContentsMargins(4, 0, 4, 0)
        titles.addWidget(self.heading, 1)
        titles.addWidget(self.findings, 1)
        stage = QWidget()
        column = QVBoxLayout(stage)
        column.setContentsMargins(0, 4, 4, 0)
        column.setSpacing(5)
        column.addWidget(self.banner)
        column.addLayout(titles)
        column.addWidget(self.panels, 1)
        column.addWidget(self.components)
        column.addWidget(self.grade_bar)
        self._splitter = QSplitter()
        self._splitter.addWidget(self.objects)
        self._splitter.addWidget(stage)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([280, 1060])
        self.setCentralWidget(self._splitter)
        self.setStatusBar(self.status)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocus()
        self._restore_layout()

    def _restore_layout(self) -> None:
        stored, screen = settings(), self.screen()
        if stored.contains("geometry"):
            self.restoreGeometry(stored.value("geometry"))
            self._splitter.restoreState(stored.value("splitter"))
        elif screen:
            space = screen.availableGeometry()
            self.resize(
                min(max(space.width(), 1200), 1700), min(max(space.height() - 40, 700), 1000)
            )

    def showEvent(self, event: QShowEvent | None) -> None:
        if handle := self.windowHandle():
            handle.installEventFilter(self.commands.held_keys)
        super().showEvent(event)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        stored = settings()
        stored.setValue("geometry", self.saveGeometry())
        stored.setValue("splitter", self._splitter.saveState())
        self.closing.emit()
        super().closeEvent(event)
