"""Finished batches, so that no stamp is analysed twice. Safe to delete at any time."""

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from lensview.io.atomic import replacing
from lensview.model.results import ResultBatch

Arrays = dict[str, Any]


def save_arrays(path: Path, arrays: Arrays) -> None:
    with replacing(path, durable=False) as temporary, temporary.open("wb") as file:
        np.savez(file, **arrays)


def load_arrays(path: Path) -> Arrays | None:
    """None if the file is missing, or was cut short by a power failure."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, BadZipFile):
        return None


class ResultCache:
    """A folder holds the batches of one basis and one set of settings.

    Batches in a second, `read_only` folder are used too. New ones also go to `copy_to`.
    """

    def __init__(
        self, folder: Path, read_only: Path | None = None, *, copy_to: "ResultCache | None" = None
    ) -> None:
        self.folder = folder
        self._copy_to = copy_to
        self._read_only = read_only

    def within(self, name: str) -> "ResultCache":
        return ResultCache(self.folder / name, self._read_only and self._read_only / name)

    def add(self, batch: ResultBatch) -> None:
        save_arrays(self.folder / f"{uuid.uuid4().hex}.npz", vars(batch))
        if self._copy_to:
            self._copy_to.add(batch)

    def __iter__(self) -> Iterator[ResultBatch]:
        for folder in filter(None, (self.folder, self._read_only)):
            for path in sorted(folder.glob("*.npz")):
                if arrays := load_arrays(path):
                    yield ResultBatch(**arrays)

    def write_scores(self, key: str, scores: np.ndarray) -> None:
        """The final scores of one whole list of objects."""
        save_arrays(self.folder / f"{key}.scores", {"scores": scores})

    def read_scores(self, key: str) -> np.ndarray | None:
        folders = filter(None, (self.folder, self._read_only))
        stored = filter(None, (load_arrays(folder / f"{key}.scores") for folder in folders))
        return next((arrays["scores"] for arrays in stored), None)
