"""The HDF5 file of one grader's labels. docs/formats.md describes it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, fields
from operator import attrgetter
from pathlib import Path

import h5py
import numpy as np

from lensview.io import hdf5
from lensview.model.grades import GRADES, Event, Label, Scheme, replay

FORMAT_VERSION = 1
_TYPES = {str: h5py.string_dtype(), float: np.float64, int: np.int64}
_LABEL_TYPES = {field.name: _TYPES[field.type] for field in fields(Label)}  # type: ignore[index]
_EVENT_TYPES = {field.name: _TYPES[field.type] for field in fields(Event)[:-1]}  # type: ignore[index]
_ROWS_AT_ONCE = 4000  # h5py holds up every other thread while it writes


def write_label_file(path: Path, grader: str, scheme: Scheme, events: Sequence[Event]) -> None:
    graded = [label for label in replay(events)[GRADES].values() if label.grade]
    with hdf5.writing(path, FORMAT_VERSION) as file:
        file.attrs["grader"] = grader
        file.attrs["scheme"] = json.dumps(asdict(scheme))
        _write_columns(file, graded, _LABEL_TYPES)
        history = file.create_group("history")
        _write_columns(history, events, _EVENT_TYPES)
        _write_columns(history, [event.label for event in events], _LABEL_TYPES)


def _write_columns(group: h5py.Group, rows: Sequence[object], types: dict[str, object]) -> None:
    for name, dtype in types.items():
        dataset = group.create_dataset(name, (len(rows),), dtype)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            dataset[part] = np.array(list(map(attrgetter(name), rows[part])), dataset.dtype)


def read_label_file(path: Path) -> tuple[str, list[Event]]:
    """The grader's name, and every event."""
    with hdf5.reading(path, FORMAT_VERSION) as file:
        history = file["history"]
        labels = map(Label, *(_read_column(history[name]) for name in _LABEL_TYPES))
        columns = [_read_column(history[name]) for name in _EVENT_TYPES]
        return str(file.attrs["grader"]), list(map(Event, *columns, labels))


def _read_column(dataset: h5py.Dataset) -> list:  # type: ignore[type-arg]
    return list((dataset.astype("T") if dataset.dtype == object else dataset)[:].tolist())
