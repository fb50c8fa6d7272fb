"""The order of the list, and moving through it."""

import os
import re
from contextlib import suppress
from itertools import chain

import numpy as np
from PyQt6.QtCore import QObject, Qt
from PyQt6.QtWidgets import QInputDialog

from lensview.gui import theme
from lensview.gui.controllers.scoring import Scoring
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.widgets.object_list import ObjectModel
from lensview.gui.window import MainWindow
from lensview.io.atomic import WriteError
from lensview.workflows.grading import Grader

_PREFETCHED = (1, 2, 3, -1)


class Browsing(QObject):
    """Only the user reorders the list; results that arrive just fill its cells."""

    def __init__(
        self, window: MainWindow, grader: Grader, viewer: Viewer, scoring: Scoring
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer, self._scoring = window, grader, viewer, scoring
        self._objects, self._list = grader.survey.objects, window.objects
        self._ranks = {grade.name: rank for rank, grade in enumerate(grader.survey.scheme.grades)}
        # Long ids lose the words that they all begin with, as in KiDSDR4_J0012.
        self._shared_prefix = re.sub(r"[^_-]*$", "", os.path.commonprefix(self._objects.ids))  # noqa: RUF071
        self.model = ObjectModel(self._cell, len(self._objects))
        self.model.set_order(grader.workspace.read_order(grader.name, self._objects))
        self._list.show_model(self.model)
        self._show_sort()
        self._list.pressed.connect(lambda index: self.go_to_position(index.row()))
        self._list.clicked.connect(lambda _: self._list.show_position(self.position))
        self._list.header.sectionClicked.connect(self._on_heading_clicked)
        scoring.advanced.connect(self._list.refresh)
        scoring.finished.connect(self._offer_sorting)
        window.status.sort.clicked.connect(self.sort_by_score)
        window.commands.connect(
            {
                "next": lambda: self.step(1),
                "previous": lambda: self.step(-1),
                "first": lambda: self.go_to_position(0),
                "last": lambda: self.go_to_position(len(self.model.order) - 1),
                "next ungraded": self._next_ungraded,
                "go to": self._ask_for_id,
                "sort by score": self.sort_by_score,
            }
        )

    @property
    def position(self) -> int:
        return self.model.position_of(self._viewer.row)

    def resume(self) -> None:
        first = int(self.model.order[0])
        self.go_to_row(self._objects.row_of.get(self._grader.preferences.current_id, first))

    def go_to_row(self, row: int) -> None:
        position, order = self.model.position_of(row), self.model.order
        near = (position + step for step in _PREFETCHED)
        self._viewer.show(row, [int(order[place]) for place in near if 0 <= place < len(order)])
        self._grader.preferences.current_id = self._objects.ids[row]
        self._list.show_position(position)

    def go_to_position(self, position: int) -> None:
        if 0 <= position < len(self.model.order):
            self.go_to_row(int(self.model.order[position]))

    def step(self, by: int) -> bool:
        if 0 <= self.position + by < len(self.model.order):
            self.go_to_position(self.position + by)
            return True
        self._window.status.say(f"That is the {'end' if by > 0 else 'start'} of the list.")
        return False

    def go_to_id(self, text: str) -> None:
        """To this id, or else to the first that contains the text."""
        row, wanted = self._objects.row_of.get(text), text.casefold()
        if row is None:
            ids = self._objects.ids
            row = next((n for n, name in enumerate(ids) if wanted in name.casefold()), None)
        if row is None:
            self._window.status.say(f"No id contains “{text}”.")
        else:
            self.go_to_row(row)

    def sort_by_score(self) -> None:
        self.sort("score", descending=True)
        self.go_to_position(0)

    def sort(self, column: str, *, descending: bool) -> None:
        """Unknown values come last, either way."""
        keys = self._sort_keys(column)
        order = np.argsort(-keys if descending else keys, kind="stable")
        self.model.set_order(order)
        self._grader.preferences.sort_by, self._grader.preferences.descending = column, descending
        with suppress(WriteError):
            self._grader.workspace.write_order(self._grader.name, self._objects, order)
        self._show_sort()
        self._offer_sorting()
        self.go_to_row(self._viewer.row)

    def _sort_keys(self, column: str) -> np.ndarray:
        if column == "score":
            return self._scoring.results.values["score"].copy()
        if column == "id":
            return np.argsort(np.argsort(np.array(self._objects.ids)))
        if column == "grade":
            keys = np.full(len(self._objects), np.nan)
            for name, label in self._grader.book.labels.items():
                if label.grade and name in self._objects.row_of:
                    keys[self._objects.row_of[name]] = self._ranks.get(
                        label.grade, len(self._ranks)
                    )
            return keys
        return np.arange(len(self._objects))

    def _on_heading_clicked(self, section: int) -> None:
        column, preferences = self.model.headings[section], self._grader.preferences
        again = column == preferences.sort_by
        self.sort(column, descending=not preferences.descending if again else column == "score")

    def _show_sort(self) -> None:
        preferences, headings = self._grader.preferences, self.model.headings
        section = headings.index(preferences.sort_by) if preferences.sort_by in headings[1:] else -1
        order = (
            Qt.SortOrder.DescendingOrder if preferences.descending else Qt.SortOrder.AscendingOrder
        )
        self._list.header.setSortIndicator(section, order)

    def _offer_sorting(self) -> None:
        scores = self._scoring.results.values["score"][self.model.order]
        out_of_order = bool((np.diff(scores) > 0).any())
        self._window.status.sort.setVisible(self._scoring.is_complete and out_of_order)

    def _next_ungraded(self) -> None:
        order, book, here = self.model.order, self._grader.book, self.position
        for position in chain(range(here + 1, len(order)), range(here)):
            row = int(order[position])
            if (
                not book.label(self._objects.ids[row]).grade
                and row not in self._scoring.results.problems
            ):
                self.go_to_row(row)
                return
        self._window.status.say("Every other object in the list has a grade.")

    def _ask_for_id(self) -> None:
        text, _ = QInputDialog.getText(self._window, "Go to", "Id, or part of one:")
        if text.strip():
            self.go_to_id(text.strip())

    def _cell(self, row: int, column: str) -> tuple[str, str]:
        name, results = self._objects.ids[row], self._scoring.results
        if column == "id":
            return name.removeprefix(self._shared_prefix) if len(name) > 14 else name, theme.TEXT
        if column == "grade":
            label = self._grader.book.label(name)
            text = label.grade + (" ✎" if label.tags or label.comment else "")
            return text, theme.grade_colour(self._ranks.get(label.grade, -1))
        if column == "score" and row in results.problems:
            return "failed", theme.WARNING
        if column == "score" and results.done[row]:
            return f"{results.values['score'][row]:.2f}", theme.MUTED
        return "", theme.MUTED
