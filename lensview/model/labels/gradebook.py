"""One grader's labels."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lensview.model.labels.grades import (
    GRADES,
    PAINTED,
    REPEATS,
    Event,
    Label,
    iso_time,
    new_uid,
    replay,
)

_SINGLE = (GRADES, REPEATS, PAINTED)


@dataclass(frozen=True)
class LabelChange:
    ledger: str
    before: Sequence[Label]
    after: Sequence[Label]


class GradeBook:
    """The labels in force. Each change is passed to `save` first; if that raises, nothing changes."""

    def __init__(self, events: Sequence[Event], save: Callable[[list[Event]], None]) -> None:
        self._save = save
        self.load(events)

    def load(self, events: Sequence[Event]) -> None:
        """Replace the book's contents by these events, which have already been saved."""
        self.ledgers = replay(events)
        self._sequence = max((event.sequence for event in events), default=0)
        # (id, ledger) of whatever has a grade that was given singly, hidden tests included
        self.graded = {
            (name, ledger)
            for ledger in _SINGLE
            for name, label in self.ledgers.get(ledger, {}).items()
            if label.grade
        }

    @property
    def labels(self) -> dict[str, Label]:
        return self.ledgers[GRADES]

    def label(self, object_id: str, ledger: str = GRADES) -> Label:
        return self.ledgers.get(ledger, {}).get(object_id) or Label(object_id)

    def set(self, labels: Sequence[Label], ledger: str = GRADES) -> LabelChange:
        """Record labels as one step. A label with no time is given the present time."""
        before = [self.label(label.id, ledger) for label in labels]
        return LabelChange(ledger, before, self._apply("set", ledger, labels))

    def undo(self, change: LabelChange) -> None:
        self._apply("undo", change.ledger, change.before)

    def redo(self, change: LabelChange) -> None:
        self._apply("redo", change.ledger, change.after)

    def _apply(self, action: str, ledger: str, labels: Sequence[Label]) -> list[Label]:
        now = iso_time(time.time())
        labels = [
            (label if label.time else replace(label, time=now)).storable() for label in labels
        ]
        events = [
            Event(new_uid(), self._sequence + number, action, ledger, label)
            for number, label in enumerate(labels, 1)
        ]
        self._save(events)
        self._sequence += len(events)
        replay(events, self.ledgers)
        for label in labels if ledger in _SINGLE else ():
            (self.graded.add if label.grade else self.graded.discard)((label.id, ledger))
        return labels
