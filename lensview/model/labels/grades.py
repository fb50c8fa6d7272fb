"""Labels, and the events that record them."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from math import nan
from typing import Any

from lensview.model.text import storable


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

    @property
    def verdict(self) -> tuple[str, str, str]:
        return self.grade, self.tags, self.comment

    def filled_from(self, other: "Label") -> "Label":
        """A copy that takes the other label's grade, tags or comment wherever its own is empty."""
        return replace(
            self,
            grade=self.grade or other.grade,
            tags=self.tags or other.tags,
            comment=self.comment or other.comment,
        )

    def storable(self) -> "Label":
        """A copy whose text holds no character that HDF5 would refuse."""
        texts = {name: getattr(self, name) for name in ("id", "grade", "tags", "comment", "band")}
        if "".join(texts.values()).isprintable():
            return self
        changes: dict[str, Any] = {name: storable(text) for name, text in texts.items()}
        return replace(self, **changes)


GRADES, REPEATS, PAINTED = "grades", "repeats", "painted"
SETTLED = "settled"  # the grades that a team has agreed on, which overrule its votes
BY_HAND = "by hand"  # corrections and marks; each label's comment holds a `Handwork`
MARKED, INTERESTING, REJECTED = "lens", "interesting", "rejected"  # the grades of a mosaic pass
IMPORTED = "imported"  # the source of a label from a table
_PASS = "pass "


def pass_ledger(number: int) -> str:
    return f"{_PASS}{number}"


@dataclass(frozen=True, slots=True)
class Event:
    """Sets an object's label in one ledger, from now on. An empty label removes the earlier one."""

    uid: str
    sequence: int  # counts a grader's events from 1, so that a gap shows a loss
    action: str  # set, undo or redo
    ledger: str  # `GRADES`, or the name of something kept apart from the grades
    label: Label

    @property
    def key(self) -> tuple[str, str]:
        return self.ledger, self.label.id

    @property
    def moment(self) -> float:
        """When it happened, in seconds since 1970. After an undo, the label's own time is older."""
        if self.uid[12:13] == "7":
            return (int(self.uid[:12], 16) + int(self.uid[13:16], 16) / 4096) / 1000
        return datetime.fromisoformat(self.label.time).timestamp() if self.label.time else 0.0


def iso_time(moment: float) -> str:
    """Seconds since 1970 in the ISO 8601 form that labels use, which sorts as text."""
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")


def new_uid() -> str:
    """A UUID of version 7 (RFC 9562): milliseconds, their fraction in 12 bits, then random bits."""
    milliseconds, nanoseconds = divmod(time.time_ns(), 10**6)
    variant_and_random = 0b10 << 62 | secrets.randbits(62)
    return f"{milliseconds:012x}7{nanoseconds * 4096 // 10**6:03x}{variant_and_random:016x}"


Ledgers = dict[str, dict[str, Label]]


def replay(events: Iterable[Event], ledgers: Ledgers | None = None) -> Ledgers:
    """The labels in force after these events, by ledger and then by object id."""
    ledgers = {GRADES: {}} if ledgers is None else ledgers
    for event in events:
        labels = ledgers.setdefault(event.ledger, {})
        # "Leave it to the votes" is an empty label of an object that was seen. It has to stay, to
        # outweigh a colleague's earlier settlement.
        if event.label.is_empty and not (event.ledger == SETTLED and event.label.fingerprint):
            labels.pop(event.label.id, None)
        else:
            labels[event.label.id] = event.label
    return ledgers


def pixels_seen(events: Iterable[Event]) -> dict[str, str]:
    """The latest fingerprint under each id."""
    return {event.label.id: event.label.fingerprint for event in events if event.label.fingerprint}


def pass_number(ledger: str) -> int:
    """The number of the mosaic pass that a ledger records, or zero for any other ledger."""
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
