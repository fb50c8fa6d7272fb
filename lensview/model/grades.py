"""Grades, and the events that record them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import nan
from typing import Any

from lensview.model.errors import LensviewError


@dataclass(frozen=True)
class Grade:
    name: str
    meaning: str
    key: str
    vote: float | None  # None for a flag, which takes no part in a consensus
    above: float | None = None  # the mean vote that a consensus must exceed to give this grade


@dataclass(frozen=True)
class Scheme:
    grades: tuple[Grade, ...] = (
        Grade("A", "sure lens", "1", 3, 2.0),
        Grade("B", "probable", "2", 2, 1.5),
        Grade("C", "possible", "3", 1, 0.5),
        Grade("X", "not a lens", "4", 0),
        Grade("I", "interesting", "5", None),
    )
    tags: tuple[str, ...] = ("Merger", "Spiral", "Ring", "Elliptical", "Disc", "Edge-on")
    tag_keys: tuple[str, ...] = tuple(f"Ctrl+{number}" for number in range(1, 7))

    def __post_init__(self) -> None:
        keys = [
            key.casefold() for key in (*(grade.key for grade in self.grades), *self.tag_keys) if key
        ]
        for kind, names in (
            ("grade", [grade.name for grade in self.grades]),
            ("tag", self.tags),
            ("key", keys),
        ):
            if twice := [name for name in names if names.count(name) > 1]:
                raise LensviewError(f"the {kind} {twice[0]} is listed twice")
            if kind != "key" and any(not name or "," in name for name in names):
                raise LensviewError(f"each {kind} needs a name with no comma in it")
        cuts = [
            g.above for g in sorted(self.grades, key=lambda g: g.vote or 0) if g.above is not None
        ]
        if cuts != sorted(cuts):
            raise LensviewError("a higher grade needs a higher cut")
        if not self.votes:
            raise LensviewError("at least one grade needs a vote")

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Scheme":
        grades = tuple(Grade(**grade) for grade in stored["grades"])
        return cls(grades, tuple(stored["tags"]), tuple(stored.get("tag_keys", ())))

    @cached_property
    def votes(self) -> dict[str, float]:
        return {grade.name: grade.vote for grade in self.grades if grade.vote is not None}

    @cached_property
    def ranks(self) -> dict[str, int]:
        return {grade.name: rank for rank, grade in enumerate(self.grades)}

    @cached_property
    def lowest(self) -> str:
        """The grade of a non-lens."""
        return min(self.votes, key=self.votes.__getitem__)

    def key_of(self, tag: str) -> str:
        return dict(zip(self.tags, self.tag_keys, strict=False)).get(tag, "")

    def grade_for(self, mean_vote: float) -> str:
        """A grade with no cut of its own starts halfway up from the vote below it."""
        ladder = sorted(
            (g for g in self.grades if g.vote is not None), key=lambda g: -self.votes[g.name]
        )
        for grade, below in pairwise(ladder):
            halfway = (self.votes[grade.name] + self.votes[below.name]) / 2
            if mean_vote > (halfway if grade.above is None else grade.above):
                return grade.name
        return self.lowest

    def with_cuts(self, cuts: Mapping[str, str]) -> "Scheme":
        try:
            numbers = {name: float(value) for name, value in cuts.items()}
        except ValueError as error:
            raise LensviewError(f"a cut must be a number: {error}") from None
        if unknown := numbers.keys() - self.votes.keys():
            raise LensviewError(
                f"{unknown.pop()} is not a grade with a vote; they are {', '.join(self.votes)}"
            )
        return replace(
            self, grades=tuple(replace(g, above=numbers.get(g.name, g.above)) for g in self.grades)
        )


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


GRADES, REPEATS, PAINTED = "grades", "repeats", "painted"
SETTLED = "settled"  # a team's final word, which overrules its votes
MARKED, INTERESTING, REJECTED = "lens", "interesting", "rejected"  # the grades of a mosaic pass
_PASS = "pass "


def pass_ledger(number: int) -> str:
    return f"{_PASS}{number}"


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


def pass_number(ledger: str) -> int:
    """Zero for a ledger that is no pass."""
    return int(ledger.removeprefix(_PASS)) if ledger.startswith(_PASS) else 0


def passes_in(ledgers: Ledgers) -> list[int]:
    return sorted(filter(None, (pass_number(name) for name, marks in ledgers.items() if marks)))


def last_marks(ledgers: Ledgers) -> dict[str, Label]:
    """For each object, its mark in the last pass that showed it. An unseen object has none."""
    return {
        name: mark
        for number in passes_in(ledgers)
        for name, mark in ledgers[pass_ledger(number)].items()
    }
