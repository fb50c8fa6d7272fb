"""The layout of the main window."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QShowEvent
from PyQt6.QtWidgets import (
    QHBoxLayout,
    QMainWindow,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from lensview.gui import theme
from lensview.gui.actions import MOSAIC, SINGLE, Actions
from lensview.gui.memory import settings
from lensview.gui.widgets.component_bar import ComponentBar
from lensview.gui.widgets.grade_bar import GradeBar
from lensview.gui.widgets.labels import plain_label
from lensview.gui.widgets.list_pane import ListPane
from lensview.gui.widgets.mosaic import MosaicPage
from lensview.gui.widgets.panels import Panels
from lensview.gui.widgets.status import Banner, StatusLine
from lensview.model.labels.scheme import Scheme
from lensview.model.settings import THUMBNAIL_KINDS


class MainWindow(QMainWindow):
    closing = pyqtSignal()
    reopening = pyqtSignal()  # something has changed that the window was built around

    def __init__(self, scheme: Scheme, *, is_blind: bool) -> None:
        super().__init__()
        self.commands = Actions(self, scheme, is_blind=is_blind)
        self.list_pane, self.panels = ListPane(), Panels()
        self.components, self.grade_bar = ComponentBar(), GradeBar(scheme)
        self.mosaic = MosaicPage(
            THUMBNAIL_KINDS, [grade.name for grade in scheme.grades], scheme.tags
        )
        self.status, self.banner = StatusLine(), Banner()
        self.heading, self.others = (
            plain_label(shrinks=True),
            plain_label(colour=theme.WARNING, shrinks=True),
        )
        self.findings = plain_label(colour=theme.MUTED, shrinks=True)
        self.page = SINGLE

        self._pages = QStackedWidget()
        self._pages.addWidget(self._single_page())
        self._pages.addWidget(self.mosaic)
        stage = QWidget()
        column = QVBoxLayout(stage)
        column.setContentsMargins(0, 4, 4, 0)
        column.addWidget(self.banner)
        column.addWidget(self._pages, 1)
        self._splitter = QSplitter()
        self._splitter.addWidget(self.list_pane)
        self._splitter.addWidget(stage)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([300, 1040])
        self.setCentralWidget(self._splitter)
        self.setStatusBar(self.status)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocus()
        self._restore_layout()

    def _single_page(self) -> QWidget:
        bold = self.heading.font()
        bold.setBold(True)
        self.heading.setFont(bold)
        self.findings.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.others.hide()
        titles = QHBoxLayout()
        titles.setContentsMargins(4, 0, 4, 0)
        for label, share in ((self.heading, 3), (self.others, 2), (self.findings, 4)):
            titles.addWidget(label, share)
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(5)
        column.addLayout(titles)
        column.addWidget(self.panels, 1)
        column.addWidget(self.components)
        column.addWidget(self.grade_bar)
        return page

    def show_page(self, page: str) -> None:
        if page != self.page:
            self.setFocus()
            self.page = page
            self._pages.setCurrentIndex(page == MOSAIC)
            self.commands.enable_for(page)
        self.commands["mosaic"].setChecked(page == MOSAIC)

    def _restore_layout(self) -> None:
        stored, screen = settings(), self.screen()
        if stored.contains("geometry"):
            self.restoreGeometry(stored.value("geometry"))
            self._splitter.restoreState(stored.value("splitter"))
        elif screen:
            space = screen.availableGeometry()
            self.resize(
                min(max(space.width(), 1000), 1700), min(max(space.height() - 40, 600), 1000)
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
