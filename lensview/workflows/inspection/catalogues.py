"""The tables that are joined to the objects. The user's catalogue is matched in the background."""

from functools import partial

import numpy as np

from lensview.workflows.inspection.events import Events
from lensview.workflows.inspection.jobs import EventLoop, Task
from lensview.workflows.survey.inputs import Joined
from lensview.workflows.team.columns import OWN_NAME, SEPARATION, joined_tables
from lensview.workflows.team.grader import Grader


class Catalogues:
    def __init__(self, grader: Grader, events: Events, loop: EventLoop) -> None:
        self._grader = grader
        self._events = events
        self._loop = loop
        self._read: dict[str, list[Joined]] = {}  # by the catalogue that is among them
        self._task: Task | None = None
        if grader.survey.settings.catalogue and not grader.preferences.is_blind:
            events.seen.connect(self._start)  # the first picture comes first

    def _start(self) -> None:
        self._events.seen.disconnect(self._start)
        survey = self._grader.survey

        def end() -> None:
            if self._task and self._task.result and survey.settings.catalogue == self._name:
                self._keep(self._task.result)  # a failure is reported when the columns are needed

        self._task = Task(partial(joined_tables, survey), self._loop, lambda *_: None, end)

    def close(self) -> None:
        if self._task:
            self._task.cancel()
            self._task.wait()

    @property
    def _name(self) -> str:
        return self._grader.survey.settings.catalogue

    def _keep(self, tables: list[Joined]) -> None:
        self._read = {self._name: tables}
        self._events.catalogue_changed.emit()

    def tables(self) -> list[Joined]:
        """All of them, after waiting for the catalogue if need be."""
        survey = self._grader.survey
        if self._name and self._name not in self._read:
            self._keep(self._loop.wait("Reading the catalogue…", partial(joined_tables, survey)))
        return self._at_hand

    @property
    def _at_hand(self) -> list[Joined]:
        return self._read.get(self._name, self._grader.survey.tables)

    def row(self, row: int) -> dict[str, str]:
        """An object's cells in the tables that have been read so far."""
        cells: dict[str, str] = {}
        for rows, table in self._at_hand:
            if len(at := np.flatnonzero(rows == row)[-1:]):
                own = table.only(at)
                cells |= {name: own.text(name)[0] for name in own.columns if name != own.id_column}
        return {name: text for name, text in cells.items() if text not in ("", "nan")}

    def known_as(self, row: int) -> str:
        """A phrase on the catalogue's entry at this object's position, if there is one."""
        cells = self.row(row) if self._name in self._read else {}
        if SEPARATION not in cells:
            return ""
        return f"in the catalogue: {cells.get(OWN_NAME, 'an entry')}, {cells[SEPARATION]}″ away"
