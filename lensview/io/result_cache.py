"""Finished batches, so that no stamp is analysed twice. Safe to delete at any time."""

import uuid
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from lensview.io.atomic import replacing
from lensview.model.results import Measurements


class ResultCache:
    """A folder holds the batches of one basis and one set of settings."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, batch: Measurements) -> None:
        path = self.folder / f"{uuid.uuid4().hex}.npz"
        with replacing(path, durable=False) as temporary, temporary.open("wb") as file:
            np.savez(file, **vars(batch))

    def __iter__(self) -> Iterator[Measurements]:
        for path in sorted(self.folder.glob("*.npz")):
            try:
                with path.open("rb") as file, np.load(file) as stored:
                    batch = Measurements(*(stored[field.name] for field in fields(Measurements)))
            except (OSError, ValueError, KeyError, EOFError, BadZipFile):
                continue  # cut short by a power failure; its stamps are analysed again
            yield batch

    def write_scores(self, key: str, scores: np.ndarray) -> None:
        """The final scores of one whole list of objects."""
        with replacing(self.folder / f"{key}.npy") as temporary, temporary.open("wb") as file:
            np.save(file, scores)

    def read_scores(self, key: str) -> np.ndarray | None:
        path = self.folder / f"{key}.npy"
        return np.load(path) if path.exists() else None
