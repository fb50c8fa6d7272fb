"""Moving through the list."""

from itertools import chain

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QInputDialog

from lensview.gui.actions import SINGLE
from lensview.gui.controllers.ordering import Ordering
from lensview.gui.controllers.scoring import Scoring
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.window import MainWindow
from lensview.workflows.team.grader import Grader

_PREFETCHED = (1, 2, 3, -1)


class Browsing(QObject):
    def __init__(
        self,
        window: MainWindow,
        grader: Grader,
        viewer: Viewer,
        scoring: Scoring,
        ordering: Ordering,
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer, self._scoring = window, grader, viewer, scoring
        self._ordering, self.model, self._list = ordering, ordering.model, window.list_pane.objects
        self._list.pressed.connect(lambda index: self._on_pressed(index.row()))
        self._list.clicked.connect(lambda _: self._list.show_position(self.position))
        ordering.changed.connect(self._on_list_changed)
        window.commands.connect(
            {
                "next": lambda: self.step(1),
                "previous": lambda: self.step(-1),
                "first": lambda: self.go_to_position(0),
                "last": lambda: self.go_to_position(len(self.model.order) - 1),
                "next ungraded": self.next_ungraded,
                "go to": self._ask_for_id,
                "sort by score": self._sort_by_score,
            }
        )

    @property
    def position(self) -> int:
        return self.model.position_of(self._viewer.entry)

    def resume(self) -> None:
        preferences = self._grader.preferences
        if not self.go_to_key(preferences.current_id, preferences.current_ledger):
            self.go_to_position(0)

    def go_to_key(self, name: str, ledger: str) -> bool:
        row = self._grader.survey.objects.find(name)
        if row is not None:
            self.go_to_entry(self._grader.roster.entry(row, ledger))
        return row is not None

    def go_to_entry(self, entry: int) -> None:
        position, order, preferences = (
            self.model.position_of(entry),
            self.model.order,
            self._grader.preferences,
        )
        near = (position + step for step in _PREFETCHED)
        self._viewer.show(entry, [int(order[place]) for place in near if 0 <= place < len(order)])
        preferences.current_id, preferences.current_ledger = self._grader.roster.key(entry)
        self._list.show_position(position)

    def go_to_position(self, position: int) -> None:
        if 0 <= position < len(self.model.order):
            self.go_to_entry(int(self.model.order[position]))

    def step(self, by: int) -> bool:
        if self.position >= 0 and 0 <= self.position + by < len(self.model.order):
            self.go_to_position(self.position + by)
            return True
        end = f"That is the {'end' if by > 0 else 'start'} of the list."
        self._window.status.say(
            end
            if self.position >= 0
            else "This object is not in the filtered list; Home returns to it."
        )
        return False

    def go_to_id(self, text: str) -> None:
        """To this id, or else to the first that contains the text."""
        objects, wanted = self._grader.survey.objects, text.casefold()
        row = objects.find(text)
        if row is None:
            row = next((n for n, name in enumerate(objects.ids) if wanted in name.casefold()), None)
        if row is None:
            self._window.status.say(f"No id contains “{text}”.")
        else:
            self.go_to_entry(row)

    def next_ungraded(self, start: int | None = None) -> None:
        order, problems = self.model.order, self._scoring.results.problems
        start = self.position + 1 if start is None else start
        for position in chain(range(start, len(order)), range(start - 1)):
            entry = int(order[position])
            if not self._grader.label_at(entry).grade and entry not in problems:
                self.go_to_entry(entry)
                return
        self._window.status.say("Every other object in the list has a grade.")

    def _sort_by_score(self) -> None:
        self._ordering.sort("score", descending=True)
        self.go_to_position(0)

    def _on_pressed(self, position: int) -> None:
        self._window.show_page(SINGLE)
        self.go_to_position(position)

    def _on_list_changed(self) -> None:
        self.go_to_position(max(self.position, 0))

    def _ask_for_id(self) -> None:
        text, _ = QInputDialog.getText(self._window, "Go to", "Id, or part of one:")
        if text.strip():
            self.go_to_id(text.strip())
