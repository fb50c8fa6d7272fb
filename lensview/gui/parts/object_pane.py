"""A pane beside the panels, with all that is known of the object. It is filled only while open."""

from functools import cached_property

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QFontDatabase
from PyQt6.QtWidgets import QPlainTextEdit, QTabWidget

from lensview.gui.actions import Actions
from lensview.workflows.inspection.facts import Facts
from lensview.workflows.inspection.inspection import Inspection

_WIDTH_LETTERS = 44
_NAME_LETTERS = 24


class ObjectPane(QTabWidget):
    def __init__(self, inspection: Inspection, commands: Actions) -> None:
        super().__init__()
        self._inspection = inspection
        self.facts = Facts(inspection)
        self.facts.changed.connect(self._show)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.hide()
        inspection.events.choices_changed.connect(self._follow_tool)
        commands.connect({"object": lambda: self._set_open(not self.facts.is_on)})
        commands.follow({"object": lambda: self.facts.is_on})

    def _follow_tool(self) -> None:
        if self._inspection.measuring.is_held and not self.facts.is_on:
            self._set_open(True)

    def _set_open(self, is_open: bool) -> None:
        self.facts.is_on = is_open
        self.facts.refresh()
        self.setVisible(is_open)

    @cached_property
    def pages(self) -> list[QPlainTextEdit]:
        titles = ["Object"] if self._inspection.preferences.is_blind else ["Object", "FITS header"]
        pages = [QPlainTextEdit() for _ in titles]
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setFamily("monospace")
        font.setPointSizeF(0.85 * self.font().pointSizeF())
        for title, page in zip(titles, pages, strict=True):
            page.setReadOnly(True)
            page.setFont(font)
            page.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keys stay with the grades
            page.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
            self.addTab(page, title)
        self.setFixedWidth(pages[0].fontMetrics().horizontalAdvance("0" * _WIDTH_LETTERS) + 30)
        return pages

    def _show(self) -> None:
        lines = []
        for title, rows in self.facts.sections.items():
            width = min(max(len(name) for name, _ in rows), _NAME_LETTERS)
            lines += [title.upper(), *(f"{name:{width}} {text}" for name, text in rows), ""]
        for page, text in zip(self.pages, ("\n".join(lines), self.facts.header), strict=False):
            if text != page.toPlainText() and (bar := page.verticalScrollBar()):
                place = bar.value()
                page.setPlainText(text)
                bar.setValue(place)
