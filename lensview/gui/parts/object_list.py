"""The list of objects, under its filter and its choice of order."""

import os
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from PyQt6.QtCore import QModelIndex, Qt, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QInputDialog, QLineEdit, QVBoxLayout, QWidget

from lensview.gui import theme
from lensview.gui.actions import Actions
from lensview.gui.widgets.labels import release_keys, row_of
from lensview.gui.widgets.object_list import ObjectList, ObjectModel
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.inspection.order import FILE_ORDER, SHUFFLED

_ID, _VALUE, _GRADE = 1, 2, 3  # the columns after the position
_LONG_ID = 24  # characters
_FILTER_TIP = (
    "Press Enter to apply. For example:\n  grade=A,B      grade=      tag=Ring      score>2  q_fit<1.5\n"
    "  comment~arc      mosaic=lens      consensus=A      spread>1\n"
    "A bare word is looked for in the id. The box beside this lists every column."
)
_MEASURED_IDS = 50_000  # evenly spread, for the width of the list


class FilterBox(QLineEdit):
    cleared = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setPlaceholderText("Filter, e.g. grade=A,B")
        self.setToolTip(_FILTER_TIP)
        self.setClearButtonEnabled(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.textEdited.connect(lambda text: None if text else self.cleared.emit())


class SortBox(QComboBox):
    opening = pyqtSignal()

    def showPopup(self) -> None:
        self.opening.emit()
        if view := self.view():
            view.setMinimumWidth(view.sizeHintForColumn(0) + 30)
        super().showPopup()


class ListPane(QWidget):
    def __init__(self, inspection: Inspection, commands: Actions) -> None:
        super().__init__()
        self._inspection = inspection
        self._preferences = inspection.preferences
        self.objects = ObjectList()
        self.filter = FilterBox()
        self.sort_by = SortBox()
        self.sort_by.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.sort_by.setToolTip("Sort by any column; choose it again to reverse")
        self.sort_by.setFixedWidth(100)
        self.sort_by.setMaxVisibleItems(30)
        column = QVBoxLayout(self)
        column.setContentsMargins(2, 4, 0, 0)
        column.setSpacing(3)
        column.addLayout(row_of(self.filter, self.sort_by, stretched=self.filter))
        column.addWidget(self.objects)
        self._scores_shown = b""
        self._model = ObjectModel(self._cell)
        self._show_list()
        ids = inspection.survey.ids
        longest = (
            ""
            if self._preferences.is_blind
            else max(ids[:: len(ids) // _MEASURED_IDS + 1], key=len)
        )
        self.objects.show_model(self._model, self._shown(longest))
        for widget, section in ((self.filter, _ID), (self.sort_by, _VALUE)):
            widget.setVisible(not self._preferences.is_blind)
            self.objects.setColumnHidden(section, self._preferences.is_blind)
        self._connect(inspection, commands)

    def _connect(self, inspection: Inspection, commands: Actions) -> None:
        self.objects.pressed.connect(self._open)
        self.objects.clicked.connect(lambda _: self._show_position())
        self.objects.header.sectionClicked.connect(
            lambda n: inspection.toggle_sort(self._columns[n])
        )
        self.sort_by.opening.connect(
            lambda: self._offer([FILE_ORDER, SHUFFLED, *inspection.columns().names])
        )
        self.sort_by.activated.connect(lambda index: inspection.toggle_sort(self._offered[index]))
        self.filter.returnPressed.connect(self._apply_filter)
        self.filter.cleared.connect(self._apply_filter)
        inspection.events.list_changed.connect(self._show_list)
        inspection.events.moved.connect(self._show_position)
        inspection.events.labels_changed.connect(self.objects.refresh)
        inspection.events.scoring_changed.connect(self._show_scores)
        commands.connect(
            {
                "next": lambda: inspection.step(1),
                "previous": lambda: inspection.step(-1),
                "first": lambda: inspection.go_to_position(0),
                "last": lambda: inspection.go_to_position(len(inspection.order) - 1),
                "next ungraded": inspection.next_ungraded,
                "go to": self._ask_for_id,
                "filter": self.filter.setFocus,
                "sort by score": lambda: inspection.sort("score", descending=True, to_top=True),
                "shuffle": self._ask_for_seed,
            }
        )

    def _open(self, index: QModelIndex) -> None:
        self._inspection.mosaic.set_open(False)
        self._inspection.go_to_position(index.row())

    def _apply_filter(self) -> None:
        if self._inspection.filter(self.filter.text()):
            release_keys(self)

    def _ask_for_id(self) -> None:
        if text := QInputDialog.getText(self, "Go to", "Id, or part of one:")[0].strip():
            self._inspection.go_to_id(text)

    def _ask_for_seed(self) -> None:
        question = "Seed; the same one gives everyone the same order:"
        seed, accepted = QInputDialog.getInt(
            self, "Shuffle", question, self._preferences.shuffle_seed, 0
        )
        if accepted:
            self._inspection.shuffle(seed)

    def _offer(self, columns: Sequence[str]) -> None:
        self._offered = columns
        self.sort_by.clear()
        self.sort_by.addItems(columns)
        self.sort_by.setCurrentText(self._preferences.sort_by)

    def _show_scores(self) -> None:
        """Most batches hold none of the rows in sight, and repainting those would delay a key."""
        results = self._inspection.scoring.results
        entries = self._inspection.order.entries[self.objects.rows_in_sight]
        rows = entries[entries < len(results.done)]
        scores = results.values["score"][rows].tobytes() if results.done[rows].any() else b""
        shown = scores + results.done[rows].tobytes()
        if shown != self._scores_shown:
            self._scores_shown = shown
            self.objects.refresh(None)

    def _show_position(self) -> None:
        self.objects.show_position(self._inspection.position)

    def _show_list(self) -> None:
        order = self._inspection.order
        sort_by = self._preferences.sort_by
        self._columns = FILE_ORDER, "id", "score" if order.values is None else sort_by, "grade"
        self._model.show(order.entries, ["#", *self._columns[1:]])
        self.filter.setText(self._preferences.filter)
        self._offer([sort_by])
        is_marked = sort_by in self._columns[1:] and not self._preferences.is_blind
        way = (
            Qt.SortOrder.DescendingOrder
            if self._preferences.descending
            else Qt.SortOrder.AscendingOrder
        )
        self.objects.header.setSortIndicator(self._columns.index(sort_by) if is_marked else -1, way)

    @cached_property
    def _shared_prefix(self) -> str:
        """Long ids lose the words that they all begin with, as in KiDSDR4_J0012."""
        return re.sub(r"[^_-]*$", "", os.path.commonprefix(self._inspection.survey.ids))  # noqa: RUF071

    def _shown(self, name: str) -> str:
        return name.removeprefix(self._shared_prefix) if len(name) > _LONG_ID else name

    def _cell(self, entry: int, column: int) -> tuple[str, str]:
        inspection = self._inspection
        if column == _GRADE:
            label = inspection.grader.label_at(entry)
            text = label.grade + (" ✎" if label.tags or label.comment else "")
            return text, theme.grade_colour(inspection.survey.scheme.ranks.get(label.grade, -1))
        if self._preferences.is_blind or column < _ID:
            return "", theme.MUTED
        if column == _ID:
            return self._shown(inspection.survey.ids[entry]), theme.TEXT
        values = inspection.order.values
        results = inspection.scoring.results
        if values is None and entry in results.problems:
            return "failed", theme.WARNING
        if values is None and not results.done[entry]:
            return "", theme.MUTED
        value = (results.values["score"] if values is None else values)[entry]
        if not isinstance(value, str):
            value = "" if np.isnan(value) else format(value, "z.2f" if values is None else ".4g")
        return value, theme.MUTED
