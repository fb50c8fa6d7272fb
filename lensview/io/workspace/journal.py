"""An append-only record of label events, synced before a grade is confirmed.

The first line names the grader and the scheme. Each later one holds one step, so a step survives
whole or not at all. A line starts with its newline: a write that was cut short can then never spoil
the next.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from lensview.io.atomic import WriteError, sync, when_free, write_bytes
from lensview.model.errors import LensviewError
from lensview.model.labels.grades import Event, Label
from lensview.model.labels.scheme import Scheme

_UID = re.compile(r'\{"uid": "(\w+)"')


@dataclass(frozen=True)
class Heading:
    grader: str
    scheme: Scheme


def write_journal(path: Path, heading: Heading, events: Sequence[Event]) -> None:
    """Write a whole journal, replacing any earlier one."""
    lines = [json.dumps(asdict(heading)), *(_line([event]) for event in events)]
    write_bytes(path, "".join(lines).encode())


def append_step(path: Path, events: Sequence[Event]) -> None:
    line = _line(events).encode()
    try:
        with when_free(lambda: path.open("ab", buffering=0)) as journal:
            size = journal.tell()
            try:
                while line:
                    line = line[journal.write(line) :]
                sync(journal.fileno())
            except OSError:
                # The grader is told that this was not saved, so it must not turn up later.
                with suppress(OSError):
                    journal.truncate(size)
                raise
    except OSError as error:
        raise WriteError(path, error) from error


def _line(events: Sequence[Event]) -> str:
    return "\n" + json.dumps(list(events), default=_as_mapping)


def _as_mapping(record: Event | Label) -> dict[str, Any]:
    """Like `asdict`, without the copies that would take most of the time of saving a mosaic page."""
    return {field.name: getattr(record, field.name) for field in fields(record)}


def read_heading(path: Path) -> Heading | None:
    """The journal's first line; None if it is damaged, or if lensview 0.1 wrote the journal."""
    with suppress(OSError, ValueError, TypeError, KeyError, LensviewError), path.open("rb") as file:
        stored = json.loads(file.readline())
        return Heading(str(stored["grader"]), Scheme.from_json(stored["scheme"]))
    return None


def read_journal(path: Path, known: Mapping[str, Event]) -> list[Event]:
    """The events of all whole steps. Those that are `known`, by uid, are not parsed again."""
    content = when_free(path.read_bytes)
    if known and _holds_just(content, known):
        return list(known.values())
    events: list[Event] = []
    for line in content.decode("ascii", "replace").splitlines():
        with suppress(ValueError, TypeError, KeyError):
            uids = _UID.findall(line)
            if line.endswith("}}]") and "\0" not in line and all(map(known.__contains__, uids)):
                events += map(known.__getitem__, uids)
            elif uids:
                events += [_event(**entry) for entry in json.loads(line)]
    return events


def _holds_just(content: bytes, known: Mapping[str, Event]) -> bool:
    """Whether every step is whole, and the events are the `known` ones in their order."""
    is_whole = content.count(b"\n") == content.count(b"}}]\n") + content.endswith(b"}}]")
    uids = b" ".join(re.findall(_UID.pattern.encode(), content))
    return is_whole and b"\0" not in content and uids == " ".join(known).encode()


def _event(label: dict[str, Any], **rest: Any) -> Event:
    return Event(**rest, label=Label(**label).storable())
