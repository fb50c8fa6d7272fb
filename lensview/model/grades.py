"""Grades, and the events that record them."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import nan


@dataclass(frozen=True)
class Grade:
    name: str
    meaning: str
    key: str
    vote: float | None  # None for a flag, which takes no part in a consensus


@dataclass(frozen=True)
class Scheme:
    grades: tuple[Grade, ...] = (
        Grade("A", "sure lens", "1", 3),
        Grade("B", "probable", "2", 2),
        Grade("C", "possible", "3", 1),
        Grade("X", "not a lens", "4", 0),
        Grade("I", "interesting", "5", None),
    )
    tags: tuple[str, ...] = ("Merger", "Spiral", "Ring", "Elliptical", "Disc", "Edge-on")

    @classmethod
    def from_json(cls, stored: dict[str, list]) -> "Scheme":  # type: ignore[type-arg]
        return cls(tuple(Grade(**grade) for grade in stored["grades"]), tuple(stored["tags"]))


@dataclass(frozen=True, slots=True)
class Label:
    """One grader's whole verdict on one object. The fields are the label file's datasets."""

    id: str
    fingerprint: str = ""
    ra: float = nan
    dec: float = nan
    grade: str = ""
    tags: str = ""  # separated by commas
    comment: str = ""
    source: str = "inspected"
    band: str = ""
    basis: str = ""
    components: int = 0
    q: float = nan
    time: str = ""
    seconds: float = nan

    @property
    def tag_list(self) -> list[str]:
        return self.tags.split(",") if self.tags else []

    @property
    def is_empty(self) -> bool:
        return not (self.grade or self.tags or self.comment)


GRADES = "grades"


@dataclass(frozen=True, slots=True)
class Event:
    """From now on, in this ledger, the object has this label. An empty label removes it."""

    uid: str
    sequence: int  # orders a grader's events, whatever the clock did
    action: str  # set, undo or redo
    ledger: str  # `GRADES`, or the name of something kept apart from the grades
    label: Label


Ledgers = dict[str, dict[str, Label]]


def replay(events: Iterable[Event], ledgers: Ledgers | None = None) -> Ledgers:
    """The labels in force after these events, by ledger and then by object id."""
    ledgers = {GRADES: {}} if ledgers is None else ledgers
    for event in events:
        labels = ledgers.setdefault(event.ledger, {})
        if event.label.is_empty:
            labels.pop(event.label.id, None)
        else:
            labels[event.label.id] = event.label
    return ledgers
