"""Which objects the list holds, and in what order. Only the user changes either."""

from contextlib import suppress

import numpy as np

from lensview.io.atomic import WriteError
from lensview.model.arrays import Ints
from lensview.model.errors import LensviewError
from lensview.model.selection import parse_conditions
from lensview.model.text import text_order
from lensview.workflows.inspection.events import Events
from lensview.workflows.team.columns import ObjectColumns, sort_keys
from lensview.workflows.team.grader import Grader

FILE_ORDER, SHUFFLED = "file order", "shuffle"


class Order:
    """`entries` are in the list's order. `values` are the sorted column's, by row of the survey."""

    def __init__(self, grader: Grader, events: Events) -> None:
        self._grader = grader
        self._events = events
        self.values: np.ndarray | None = None
        self._use(self._resumed())

    def __len__(self) -> int:
        return len(self.entries)

    def position_of(self, entry: int) -> int:
        """The entry's position in the list, or -1 if the filter leaves it out."""
        return int(self._positions[entry])

    def sort(self, columns: ObjectColumns, column: str, descending: bool, text: str) -> None:
        """Sort, and keep what meets the filter `text`. Missing values come last in either direction."""
        preferences = self._grader.preferences
        survey = self._grader.survey
        values = None
        if column == SHUFFLED or preferences.is_blind:
            entries = self._grader.roster.shuffled(preferences.shuffle_seed)
        elif column == FILE_ORDER:
            entries = np.arange(len(survey))[:: -1 if descending else 1]
        elif (column := columns.resolve(column)) == "id":
            entries = text_order(survey.ids)[:: -1 if descending else 1]
        else:
            values = columns[column]
            keys = sort_keys(values, survey.scheme.ranks)
            is_missing = np.isnan(keys)
            known = np.flatnonzero(~is_missing)
            order = np.argsort(-keys[known] if descending else keys[known], kind="stable")
            entries = np.concatenate([known[order], np.flatnonzero(is_missing)])
        if text.strip() and not preferences.is_blind:
            entries = entries[columns.meeting(parse_conditions(text))[entries]]
            if not len(entries):
                raise LensviewError(f"no object meets {text}")
        preferences.sort_by = column
        preferences.descending = descending
        preferences.filter = text
        self.values = None if column in ("score", "id", "grade") else values
        self._use(entries)
        if not preferences.is_blind:
            with suppress(WriteError):
                self._grader.workspace.write_order(self._grader.name, survey.objects, entries)
        self._events.list_changed.emit(entries)

    def _use(self, entries: Ints) -> None:
        self.entries = entries
        self._positions = np.full(len(self._grader.roster), -1)
        self._positions[entries] = np.arange(len(entries))

    def _resumed(self) -> Ints:
        grader = self._grader
        preferences = self._grader.preferences
        if preferences.is_blind or (preferences.sort_by == SHUFFLED and not preferences.filter):
            return grader.roster.shuffled(preferences.shuffle_seed)
        rows = grader.workspace.read_order(grader.name, grader.survey.objects)
        if not len(rows):
            preferences.sort_by = FILE_ORDER
            preferences.descending = False
            preferences.filter = ""
        if preferences.filter:
            return rows
        is_new = np.ones(len(grader.survey), bool)
        is_new[rows] = False
        return np.concatenate([rows, np.flatnonzero(is_new)])
