"""The main window: its parts, laid out round one inspection."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QCloseEvent, QShowEvent
from PyQt6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QVBoxLayout, QWidget

from lensview.gui.actions import Actions, Page
from lensview.gui.loop import QtLoop
from lensview.gui.memory import settings
from lensview.gui.parts.analysis_menu import AnalysisMenu
from lensview.gui.parts.band_strip import BandStrip
from lensview.gui.parts.components import ComponentBar
from lensview.gui.parts.display import Display
from lensview.gui.parts.file_menu import FileMenu
from lensview.gui.parts.grading import GradeBar
from lensview.gui.parts.heading import Heading
from lensview.gui.parts.lens_model import LensPanels
from lensview.gui.parts.mosaic import MosaicPage
from lensview.gui.parts.object_list import ListPane
from lensview.gui.parts.object_pane import ObjectPane
from lensview.gui.parts.own_components import OwnComponents
from lensview.gui.parts.pictures import Pictures
from lensview.gui.parts.shapes import ShapePanes
from lensview.gui.parts.sharing import Sharing
from lensview.gui.parts.status import Banner, StatusLine
from lensview.gui.parts.team_menu import TeamMenu
from lensview.gui.parts.tools import Tools
from lensview.gui.widgets.help import ABOUT, ShortcutSheet
from lensview.gui.widgets.labels import row_of, tell
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.team.grader import Grader


class MainWindow(QMainWindow):
    def __init__(self, grader: Grader) -> None:
        super().__init__()
        self._loop = QtLoop(self)
        self.inspection = inspection = Inspection(grader, self._loop)
        self.commands = commands = Actions(
            self, grader.survey.scheme, is_blind=grader.preferences.is_blind
        )
        self.list_pane = ListPane(inspection, commands)
        self.heading = Heading(inspection)
        self.panels = Pictures(inspection, commands)
        self._controls = [part(inspection, commands, self.panels) for part in (Display, Tools)]
        self.lens_panels = LensPanels(inspection, commands)
        self.band_strip = BandStrip(inspection, commands, self.panels.link)
        self.own_components = OwnComponents(inspection, commands)
        self.object_pane = ObjectPane(inspection, commands)
        self.components = ComponentBar(inspection, commands)
        self.grade_bar = GradeBar(inspection, commands)
        self.mosaic = MosaicPage(inspection, commands)
        self.shapes = ShapePanes(inspection, commands)
        self.status = StatusLine(inspection, commands)
        self.banner = Banner(inspection)
        self._menus = [
            menu(inspection, commands, self) for menu in (FileMenu, AnalysisMenu, TeamMenu, Sharing)
        ]
        self._lay_out()
        commands.connect(
            {
                "quit": self.close,
                "reload": inspection.events.reopening.emit,
                "shortcuts": lambda: ShortcutSheet(commands.shortcuts(), self).show(),
                "about": lambda: tell(self, ABOUT),
            }
        )
        inspection.events.page_changed.connect(self._show_page)
        inspection.events.choices_changed.connect(commands.show_states)
        inspection.events.count_changed.connect(commands.show_states)
        self._show_page()
        inspection.resume()
        self._introduce()

    def _lay_out(self) -> None:
        self.panels.add_beside(self.shapes.diagram_slot)
        self.panels.add_below("model", self.lens_panels)
        self.panels.add_below("bands", self.band_strip)
        self.panels.add_below("components", self.own_components)
        self.panels.follow_layout()
        self.panels.link(self.lens_panels.lensed, self.lens_panels.left)
        self.mosaic.add_above(self.shapes.tree_slot)
        single = QWidget()
        stage = QWidget()
        column = QVBoxLayout(single)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(5)
        column.addWidget(self.heading)
        column.addLayout(row_of(self.panels, self.object_pane, stretched=self.panels), 1)
        column.addWidget(self.components)
        column.addWidget(self.grade_bar)
        self.components.setHidden(not self.inspection.scoring.has_residuals)
        self._pages = QStackedWidget()
        self._pages.addWidget(single)
        self._pages.addWidget(self.mosaic)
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
        stored = settings()
        screen = self.screen()
        if stored.contains("geometry"):
            self.restoreGeometry(stored.value("geometry"))
            self._splitter.restoreState(stored.value("splitter"))
        elif screen:
            space = screen.availableGeometry()
            self.resize(
                min(max(space.width(), 1000), 1700), min(max(space.height() - 40, 600), 1000)
            )

    def _show_page(self) -> None:
        in_mosaic = self.inspection.mosaic.is_open
        self.setFocus()
        self._pages.setCurrentIndex(in_mosaic)
        self.commands.enable_for(Page.MOSAIC if in_mosaic else Page.SINGLE)
        self.commands.show_states()

    def _introduce(self) -> None:
        grader = self.inspection.grader
        # The number of objects would give away the number of hidden tests.
        said = "grading blind" if grader.preferences.is_blind else grader.survey.description
        self.setWindowTitle(f"{grader.workspace.folder.name} · {grader.name} · {said}")
        files = grader.survey.set_aside
        aside = f" Set aside {len(files)} file(s), such as {files[0]}." if files else ""
        self.status.say(f"{said}.{aside} F1 lists the keys.")
        if grader.notices:
            self.banner.warn(" ".join(grader.notices))

    def showEvent(self, event: QShowEvent | None) -> None:
        if handle := self.windowHandle():
            handle.installEventFilter(self.commands.held_keys)
        super().showEvent(event)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        stored = settings()
        stored.setValue("geometry", self.saveGeometry())
        stored.setValue("splitter", self._splitter.saveState())
        if self._loop.is_open:
            self._loop.is_open = False
            self.inspection.close()
        super().closeEvent(event)
