"""Small HDF5 files, handled in memory.

No file stays open, so a notebook can never lock lensview out, and a full disk is an ordinary error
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
    with h5py.File(BytesIO(when_free(path.read_bytes))) as file:
        if file.attrs["format_version"] > format_version:
            raise NewerFormat(path)
        yield file
