"""HDF5 files: an array for each dataset that is large enough to be an image."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py

from lensview.io.images.arrays import Container, explaining_errors
from lensview.io.images.datasets import container_of
from lensview.model.errors import BadStamp

SUFFIXES = [".h5", ".hdf5", ".hdf"]
RANK = 0
_MAX_CACHE_BYTES = 600_000_000  # enough for h5py's own choice of chunks for a million stamps


@contextmanager
def open_file(path: Path) -> Iterator[Container]:
    # Through a Python file, which takes no lock and so never troubles the user's own h5py.
    with path.open("rb") as raw, h5py.File(raw) as file:
        blocks: dict[str, tuple[int, int]] = {}
        file.visititems(
            lambda key, item: blocks.update(
                {key: _block(item)} if isinstance(item, h5py.Dataset) else {}
            )
        )
        datasets = {key: _with_cache(file, key, *block) for key, block in blocks.items()}
        yield container_of(datasets, file.attrs, path)


def _block(dataset: h5py.Dataset) -> tuple[int, int]:
    """The number and the bytes of the chunks that one object of a stack lies in."""
    if not (chunks := dataset.chunks):
        return 0, 0
    count = math.prod(-(-n // size) for n, size in zip(dataset.shape[1:], chunks[1:], strict=True))
    return count, count * math.prod(chunks) * dataset.dtype.itemsize


def _with_cache(file: h5py.File, key: str, count: int, size: int) -> h5py.Dataset:
    """A compressed chunk often holds a piece of hundreds of objects. Kept, it is unpacked only once."""
    access = h5py.h5p.create(h5py.h5p.DATASET_ACCESS)
    if 0 < size <= _MAX_CACHE_BYTES:
        access.set_chunk_cache(100 * count + 1, size, 0)
    return h5py.Dataset(h5py.h5d.open(file.id, key.encode(), access), readonly=True)


def is_exported(path: Path) -> bool:
    """Whether an HDF5 file is a training set, a basis, labels or shape vectors that lensview wrote."""
    with suppress(BadStamp), explaining_errors(), path.open("rb") as raw, h5py.File(raw) as file:
        # Of the files that carry lensview's version, only those of `cut` are made to be graded.
        marks = {"scheme", "photon_noise", "on_residual"}
        return "format_version" in file.attrs and not marks.isdisjoint(file.attrs)
    return False
