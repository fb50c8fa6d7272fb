"""HDF5 files: an array for each dataset that is large enough to be an image."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py

from lensview.io.images.arrays import Container, explaining_errors
from lensview.io.images.datasets import container_of
from lensview.model.errors import BadStamp

SUFFIXES = [".h5", ".hdf5", ".hdf"]
RANK = 0


@contextmanager
def open_file(path: Path) -> Iterator[Container]:
    # Through a Python file, which takes no lock and so never troubles the user's own h5py.
    with path.open("rb") as raw, h5py.File(raw) as file:
        datasets: dict[str, h5py.Dataset] = {}
        file.visititems(
            lambda key, item: datasets.update({key: item} if isinstance(item, h5py.Dataset) else {})
        )
        yield container_of(datasets, file.attrs, path)


def is_exported(path: Path) -> bool:
    """Whether an HDF5 file is a training set, a basis, labels or shape vectors that lensview wrote."""
    with suppress(BadStamp), explaining_errors(), path.open("rb") as raw, h5py.File(raw) as file:
        # Of the files that carry lensview's version, only those of `cut` are made to be graded.
        marks = {"scheme", "photon_noise", "on_residual"}
        return "format_version" in file.attrs and not marks.isdisjoint(file.attrs)
    return False
