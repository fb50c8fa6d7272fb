"""One grader's labels, with undo and redo."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from lensview.model.grades import GRADES, PAINTED, REPEATS, Event, Label, replay

_SINGLE = (GRADES, REPEATS, PAINTED)


@dataclass(frozen=True)
class Step:
    """What one undo takes back."""

    ledger: str
    before: Sequence[Label]
    after: Sequence[Label]


class GradeBook:
    """Every change goes to `save` first. If that raises, the book is as it was."""

    def __init__(self, events: Sequence[Event], save: Callable[[list[Event]], None]) -> None:
        self.ledgers = replay(events)
        self._save = save
        self._sequence = max((event.sequence for event in events), default=0)
        self._done: list[Step] = []
        self._undone: list[Step] = []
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

    def set(self, labels: Sequence[Label], ledger: str = GRADES) -> Step:
        """Record labels as one step. Those without a time are given the present."""
        now = _now()
        after = [label if label.time else replace(label, time=now) for label in labels]
        step = Step(ledger, [self.label(label.id, ledger) for label in labels], after)
        self._apply("set", ledger, after)
        self._done.append(step)
        self._undone.clear()
        return step

    def undo(self) -> Step | None:
        if not self._done:
            return None
        step = self._done[-1]
        # An undo that empties a label still says in the history when it happened.
        before = [label if label.time else replace(label, time=_now()) for label in step.before]
        self._apply("undo", step.ledger, before)
        self._undone.append(self._done.pop())
        return step

    def redo(self) -> Step | None:
        if not self._undone:
            return None
        step = self._undone[-1]
        self._apply("redo", step.ledger, step.after)
        self._done.append(self._undone.pop())
        return step

    def _apply(self, action: str, ledger: str, labels: Sequence[Label]) -> None:
        events = [
            Event(uuid.uuid4().hex, self._sequence + number, action, ledger, label)
            for number, label in enumerate(labels, 1)
        ]
        self._save(events)
        self._sequence += len(events)
        replay(events, self.ledgers)
        for label in labels if ledger in _SINGLE else ():
            (self.graded.add if label.grade else self.graded.discard)((label.id, ledger))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
