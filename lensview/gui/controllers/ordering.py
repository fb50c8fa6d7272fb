"""Which objects the list holds, and in what order. Only the user changes either."""

import os
import re
from contextlib import suppress
from functools import cached_property

import numpy as np
from PyQt6.QtCore import QObject, Qt, pyqtSignal
from PyQt6.QtWidgets import QInputDialog

from lensview.gui import theme
from lensview.gui.controllers.scoring import Scoring
from lensview.gui.jobs import run_with_progress
from lensview.gui.widgets.object_list import ObjectModel
from lensview.gui.window import MainWindow
from lensview.io.atomic import WriteError
from lensview.model.arrays import Ints
from lensview.model.errors import LensviewError
from lensview.model.labels.consensus import Team
from lensview.model.selection import parse_conditions
from lensview.workflows.survey.inventory import Joined
from lensview.workflows.team.columns import ObjectColumns, joined_tables, sort_keys
from lensview.workflows.team.grader import Grader
from lensview.workflows.team.reading import read_team

FILE_ORDER, SHUFFLED = "file order", "shuffle"
_RISING = (FILE_ORDER, "id", "grade", "consensus", "cluster", "mag", "agreement")
_VALUE_COLUMN = 2


class Ordering(QObject):
    changed = pyqtSignal()

    def __init__(self, window: MainWindow, grader: Grader, scoring: Scoring) -> None:
        super().__init__(window)
        self._window, self._grader, self._scoring = window, grader, scoring
        self._preferences, self._pane = grader.preferences, window.list_pane
        self._tables: list[Joined] | None = None
        self._shown: np.ndarray | None = (
            None  # the values of the third column, unless it is the score
        )
        self.own_columns: dict[str, np.ndarray] = {}  # made in this window: learned, cluster
        self.model = ObjectModel(self._cell, len(grader.roster))
        self.model.set_order(self._resumed_order())
        self._pane.show_model(self.model, is_blind=self._preferences.is_blind)
        self._pane.filter.setText(self._preferences.filter)
        self._show_state()
        self._pane.objects.header.sectionClicked.connect(
            lambda n: self._toggle(self.model.headings[n] if n else FILE_ORDER)
        )
        self._pane.sort_by.opening.connect(self._offer_columns)
        self._pane.sort_by.textActivated.connect(self._toggle)
        self._pane.filter.returnPressed.connect(lambda: self.set_filter(self._pane.filter.text()))
        self._pane.filter.cleared.connect(lambda: self.set_filter(""))
        scoring.advanced.connect(self._pane.objects.refresh)
        scoring.finished.connect(self._show_state)
        window.status.sort.clicked.connect(window.commands["sort by score"].trigger)
        window.commands.connect(
            {"filter": self._pane.filter.setFocus, "shuffle": self._ask_for_seed}
        )

    def columns(self) -> ObjectColumns:
        """As they stand now."""
        survey = self._grader.survey
        if self._tables is None:
            self._tables = (
                run_with_progress(
                    self._window, "Reading the catalogue…", lambda w: joined_tables(survey, w)
                )
                if survey.settings.catalogue
                else joined_tables(survey)
            )
        columns = ObjectColumns(
            survey, self._scoring.results, self._grader.book.ledgers, self._team, self._tables or ()
        )
        for name, values in self.own_columns.items():
            columns.add(name, values.view)
        return columns

    def forget_catalogue(self) -> None:
        self._tables = None

    def _team(self) -> Team:
        return run_with_progress(
            self._window, "Reading everyone's labels…", lambda _: read_team(self._grader.survey)
        )

    def sort(self, column: str, *, descending: bool, text: str | None = None) -> None:
        """Unknown values come last, either way. `text` replaces the filter."""
        preferences, survey, columns = self._preferences, self._grader.survey, self.columns()
        text = preferences.filter if text is None else text
        shown = None
        if column == SHUFFLED or preferences.is_blind:
            order = self._grader.roster.shuffled(preferences.shuffle_seed)
        elif column == FILE_ORDER:
            order = np.arange(len(survey))[:: -1 if descending else 1]
        else:
            values = columns[column := columns.resolve(column)]
            keys = sort_keys(values, survey.scheme.ranks)
            order = np.argsort(-keys if descending else keys, kind="stable")
            shown = None if column in ("score", "id", "grade") else values
        if text.strip() and not preferences.is_blind:
            order = order[columns.meeting(parse_conditions(text))[order]]
            if not len(order):
                raise LensviewError(f"no object meets {text}")
        preferences.sort_by, preferences.descending, preferences.filter, self._shown = (
            column,
            descending,
            text,
            shown,
        )
        self.model.headings[_VALUE_COLUMN] = "score" if shown is None else column
        self.model.set_order(order)
        if not preferences.is_blind:
            with suppress(WriteError):
                self._grader.workspace.write_order(self._grader.name, survey.objects, order)
        self._pane.filter.setText(text)
        self._show_state()
        self.changed.emit()

    def set_filter(self, text: str) -> None:
        """The list holds what meets it now; later grades do not take an object out."""
        preferences = self._preferences
        is_known = preferences.sort_by in (FILE_ORDER, SHUFFLED, *self.columns().names)
        try:
            self.sort(
                preferences.sort_by if is_known else FILE_ORDER,
                descending=preferences.descending and is_known,
                text=text,
            )
        except LensviewError as error:
            self._window.status.say(f"The list is unchanged: {error}", is_urgent=True)
        else:
            self._window.setFocus()

    def _resumed_order(self) -> Ints:
        grader, preferences = self._grader, self._preferences
        if preferences.is_blind or (preferences.sort_by == SHUFFLED and not preferences.filter):
            return grader.roster.shuffled(preferences.shuffle_seed)
        rows = grader.workspace.read_order(grader.name, grader.survey.objects)
        if not len(rows):
            preferences.sort_by, preferences.descending, preferences.filter = FILE_ORDER, False, ""
        if preferences.filter:
            return rows
        is_new = np.ones(len(grader.survey), bool)
        is_new[rows] = False
        return np.concatenate([rows, np.flatnonzero(is_new)])

    def _toggle(self, column: str) -> None:
        if not self._preferences.is_blind:
            again = column == self._preferences.sort_by
            self.sort(
                column,
                descending=not self._preferences.descending if again else column not in _RISING,
            )

    def _offer_columns(self) -> None:
        self._pane.show_sort(
            self._preferences.sort_by, [FILE_ORDER, SHUFFLED, *self.columns().names]
        )

    def _ask_for_seed(self) -> None:
        question = "Seed; the same one gives everyone the same order:"
        seed, accepted = QInputDialog.getInt(
            self._window, "Shuffle", question, self._preferences.shuffle_seed, 0
        )
        if accepted:
            self._preferences.shuffle_seed = seed
            self.sort(SHUFFLED, descending=False)

    def _show_state(self) -> None:
        preferences, headings = self._preferences, self.model.headings
        section = headings.index(preferences.sort_by) if preferences.sort_by in headings[1:] else -1
        direction = (
            Qt.SortOrder.DescendingOrder if preferences.descending else Qt.SortOrder.AscendingOrder
        )
        self._pane.objects.header.setSortIndicator(
            -1 if preferences.is_blind else section, direction
        )
        self._pane.show_sort(preferences.sort_by, [preferences.sort_by])
        offer = (
            self._scoring.is_complete
            and not preferences.is_blind
            and preferences.sort_by in (FILE_ORDER, "score")
        )
        self._window.status.sort.setVisible(
            bool(
                offer
                and (np.diff(self._scoring.results.values["score"][self.model.order]) > 0).any()
            )
        )

    @cached_property
    def _shared_prefix(self) -> str:
        """Long ids lose the words that they all begin with, as in KiDSDR4_J0012."""
        return re.sub(r"[^_-]*$", "", os.path.commonprefix(self._grader.survey.ids))  # noqa: RUF071

    def _cell(self, entry: int, column: int) -> tuple[str, str]:
        if column == _VALUE_COLUMN + 1:
            label = self._grader.label_at(entry)
            text = label.grade + (" ✎" if label.tags or label.comment else "")
            return text, theme.grade_colour(self._grader.survey.scheme.ranks.get(label.grade, -1))
        if self._preferences.is_blind or column == 0:
            return "", theme.MUTED
        if column == 1:
            name = self._grader.survey.ids[entry]
            return name.removeprefix(self._shared_prefix) if len(name) > 14 else name, theme.TEXT
        if self._shown is None and entry in self._scoring.results.problems:
            return "failed", theme.WARNING
        value = (self._scoring.results.values["score"] if self._shown is None else self._shown)[
            entry
        ]
        if isinstance(value, str):
            return value, theme.MUTED
        return "" if np.isnan(
            value
        ) else f"{value:.2f}" if self._shown is None else f"{value:.4g}", theme.MUTED
