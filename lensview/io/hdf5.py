"""Small HDF5 files, built in memory and read through Python.

HDF5 takes no lock, so a notebook can never lock lensview out, and a full disk is an ordinary error
where the HDF5 library would crash.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import h5py

from lensview.io.atomic import when_free, write_bytes
from lensview.model.errors import LensviewError


class NewerFormat(LensviewError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} was written by a newer lensview; upgrade to open it")


@contextmanager
def writing(path: Path, format_version: int) -> Iterator[h5py.File]:
    buffer = BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs["format_version"] = format_version
        yield file
    write_bytes(path, buffer.getvalue())


@contextmanager
def reading(path: Path, format_version: int) -> Iterator[h5py.File]:
    with when_free(lambda: path.open("rb")) as raw, h5py.File(raw) as file:
        if file.attrs["format_version"] > format_version:
            raise NewerFormat(path)
        yield file
