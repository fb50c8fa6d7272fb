"""The HDF5 file of one grader's labels. docs/formats.md describes it.

HDF5 has no checksum on text, and its library can loop or crash on a damaged file. So each file ends
in a checksum, which HDF5 readers ignore, and a file without one is tried in another process first.
"""

import faulthandler
import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from io import BytesIO
from operator import attrgetter
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lensview.io.atomic import when_free, write_bytes
from lensview.io.hdf5 import NewerFormat
from lensview.model.errors import LensviewError
from lensview.model.labels.grades import GRADES, Event, Label, pass_number, replay
from lensview.model.labels.scheme import Scheme
from lensview.model.text import grader_key

FORMAT_VERSION = 1
_TYPES = {str: h5py.string_dtype(), float: np.float64, int: np.int64}
_LABEL_TYPES = {field.name: _TYPES[field.type] for field in fields(Label)}  # type: ignore[index]
_EVENT_TYPES = {field.name: _TYPES[field.type] for field in fields(Event)[:-1]}  # type: ignore[index]
_VERDICT = ("id", "fingerprint", "grade", "tags", "comment")
_ROWS_AT_ONCE = 4000  # h5py holds up every other thread while it writes
_TRAILER = re.compile(rb"\nlensview labels: (\d+) events, SHA-256 ([0-9a-f]{64})\n\Z")
_LONGEST_TRAILER = 128
# A healthy file reads at some 30 MB a second, so this allows for a very busy machine.
_PATIENCE_S, _PATIENCE_S_PER_MB = 3, 1
_readable: set[str] = set()  # checksums of the files that have passed their trial


@dataclass(frozen=True)
class LabelFile:
    grader: str
    scheme: Scheme
    events: list[Event]
    is_verified: bool  # by its checksum


class NotLabels(LensviewError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is not a label file of lensview")


class DamagedLabels(LensviewError):
    def __init__(self, path: Path, event_count: int | None = None) -> None:
        super().__init__(
            f"{path} is damaged, and no whole journal lies beside it; restore it from a copy, "
            "or move it away to go on without it"
        )
        self.event_count = event_count  # that it should hold, if that is known


def write_label_file(path: Path, grader: str, scheme: Scheme, events: Sequence[Event]) -> None:
    buffer = BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["grader"] = grader
        file.attrs["scheme"] = json.dumps(asdict(scheme))
        _write_columns(file, _graded(events), _LABEL_TYPES)
        history = file.create_group("history")
        _write_columns(history, events, _EVENT_TYPES)
        _write_columns(history, [event.label for event in events], _LABEL_TYPES)
    checksum = hashlib.sha256(buffer.getbuffer()).hexdigest()
    trailer = f"\nlensview labels: {len(events)} events, SHA-256 {checksum}\n"
    buffer.seek(0, os.SEEK_END)
    buffer.write(trailer.encode())
    write_bytes(path, buffer.getvalue())


def _graded(events: Sequence[Event]) -> list[Label]:
    return [label for label in replay(events)[GRADES].values() if label.grade]


def _write_columns(group: h5py.Group, rows: Sequence[object], types: dict[str, object]) -> None:
    for name, dtype in types.items():
        dataset = group.create_dataset(name, (len(rows),), dtype)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            dataset[part] = np.array(list(map(attrgetter(name), rows[part])), dataset.dtype)


def is_label_file(path: Path) -> bool:
    """Whether the file ends in a label file's checksum. Files from lensview 0.1 have none."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(-_LONGEST_TRAILER, os.SEEK_END)
        return bool(_TRAILER.search(file.read()))
    return False


def read_label_file(path: Path) -> LabelFile:
    """Raises `DamagedLabels`, `NotLabels`, `NewerFormat`, or `OSError` if it cannot be opened."""
    content = when_free(path.read_bytes)
    trailer = _TRAILER.search(content, max(len(content) - _LONGEST_TRAILER, 0))
    checksum = hashlib.sha256(
        memoryview(content)[: trailer.start() if trailer else None]
    ).hexdigest()
    if trailer and trailer[2].decode() != checksum:
        raise DamagedLabels(path, int(trailer[1]))
    if not trailer and checksum not in _readable:
        if not _survives_reading(content):
            raise DamagedLabels(path)
        _readable.add(checksum)
    try:
        return _parse(path, content, is_verified=bool(trailer))
    except (NotLabels, NewerFormat):
        raise
    except Exception as error:  # h5py fails on damaged files in many ways
        raise DamagedLabels(path) from error


def _parse(path: Path, content: bytes, *, is_verified: bool) -> LabelFile:
    with h5py.File(BytesIO(content)) as file:
        if file.attrs.get("format_version", 0) > FORMAT_VERSION:
            raise NewerFormat(path)
        if "history" not in file and "grader" not in file.attrs:
            raise NotLabels(path)
        history = file["history"]
        labels = map(Label, *(_read_column(history[name]) for name in _LABEL_TYPES))
        events = list(map(Event, *(_read_column(history[name]) for name in _EVENT_TYPES), labels))
        if not is_verified:
            # The root rows repeat the outcome of the history, so each can be checked against the other.
            rows = zip(*(_read_column(file[name]) for name in _VERDICT), strict=True)
            if set(rows) != set(map(attrgetter(*_VERDICT), _graded(events))):
                raise DamagedLabels(path)
            if not all(map(_is_plausible, events)):
                raise DamagedLabels(path)
        scheme = Scheme.from_json(json.loads(file.attrs["scheme"]))
        return LabelFile(grader_key(str(file.attrs["grader"])), scheme, events, is_verified)


def _read_column(dataset: h5py.Dataset) -> list[Any]:
    # h5py's astype("T") leaks a handle at each call, and every later file then closes more slowly.
    values: list[Any] = dataset[:].tolist()
    return list(map(bytes.decode, values)) if dataset.dtype == object else values


def _is_plausible(event: Event) -> bool:
    """Whether an event's text is intact. Damaged text reads as empty, or as cut short."""
    is_lost_mark = pass_number(event.ledger) and event.action == "set" and not event.label.grade
    is_named = event.uid and event.ledger and event.label.id
    return bool(is_named and event.action in ("set", "undo", "redo") and not is_lost_mark)


def _survives_reading(content: bytes) -> bool:
    trial = subprocess.run(
        [sys.executable, "-m", __name__],
        input=content,
        capture_output=True,
        cwd=Path(sys.executable).parent,  # so that no module of the user's is picked up
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    return trial.returncode == 0 or not trial.stdout  # a trial that never began proves nothing


def _trial() -> None:
    content = sys.stdin.buffer.read()
    print("reading", flush=True)
    patience_s = _PATIENCE_S + _PATIENCE_S_PER_MB * len(content) / 1e6
    faulthandler.dump_traceback_later(patience_s, exit=True)  # which can end a loop in C
    with suppress(LensviewError):
        _parse(Path(), content, is_verified=False)
    faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _trial()
