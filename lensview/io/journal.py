"""An append-only record of label events, synced before a grade is confirmed.

A line holds one step, so a step survives whole or not at all. Each line starts with its newline:
a write that was cut short can then never spoil the next.
"""

import json
import os
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from lensview.io.atomic import WriteError, sync_folder
from lensview.model.grades import Event, Label

_FIRST_UID = slice(len('[{"uid": "'), len('[{"uid": "') + 32)


def append_step(path: Path, events: Sequence[Event]) -> None:
    line = ("\n" + json.dumps([asdict(event) for event in events])).encode()
    try:
        with path.open("ab", buffering=0) as journal:
            size = journal.tell()
            try:
                while line:
                    line = line[journal.write(line) :]
                os.fsync(journal.fileno())
            except OSError:
                # The grader is told that this was not saved, so it must not turn up later.
                with suppress(OSError):
                    journal.truncate(size)
                raise
    except OSError as error:
        raise WriteError(path, error) from error
    if not size:
        sync_folder(path.parent)


def read_journal(path: Path, known: Container[str] = ()) -> list[Event]:
    """The events of all whole steps, but for steps that begin with a `known` event."""
    events: list[Event] = []
    for line in path.read_text("ascii", "replace").splitlines() if path.exists() else ():
        if line[_FIRST_UID] not in known:
            with suppress(ValueError, TypeError, KeyError):
                step = json.loads(line)
                events += [Event(**entry | {"label": Label(**entry["label"])}) for entry in step]
    return events
