"""Write one HDF5 file of many stamps, a piece at a time. docs/formats.md describes it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from lensview.io.atomic import check_writable, replacing
from lensview.model.errors import LensviewError
from lensview.model.text import is_ragged, storable

_FORMAT_VERSION = 1


def check_stack_path(path: Path) -> None:
    if path.suffix.lower() not in (".h5", ".hdf5"):
        raise LensviewError(f"end the name of {path} in .h5")
    check_writable(path)


@contextmanager
def writing_stack(path: Path, bands: Sequence[str]) -> Iterator[h5py.File]:
    """Write a stack, whole or not at all. A Python file object makes a full disk an ordinary error."""
    check_stack_path(path)
    with (
        replacing(path, is_large=True) as temporary,
        temporary.open("w+b") as raw,
        h5py.File(raw, "w") as file,
    ):
        file.attrs["format_version"] = _FORMAT_VERSION
        file.attrs["bands"] = list(bands)
        yield file


def add_images(file: h5py.File, name: str, shape: tuple[int, ...]) -> h5py.Dataset:
    """Add a dataset of images with one chunk for each object, for random access."""
    return file.create_dataset(name, shape, np.float32, chunks=(1, *shape[1:]), fillvalue=np.nan)


def add_columns(group: h5py.Group, columns: Mapping[str, np.ndarray]) -> None:
    for name, values in columns.items():
        key = name.replace("/", "_")
        if values.dtype.kind in "OUT":
            cells = values.filled("") if np.ma.isMaskedArray(values) else values
            texts = [storable(str(cell)) for cell in cells.tolist()]
            if is_ragged(texts):
                group[key] = np.array(texts, h5py.string_dtype())
                continue
            text = np.array([each.encode() for each in texts], "S")
            group.create_dataset(
                key, data=text.astype(h5py.string_dtype(length=text.itemsize)), compression="gzip"
            )
        else:
            group[key] = (
                np.ma.filled(values.astype(float), np.nan) if np.ma.is_masked(values) else values
            )
