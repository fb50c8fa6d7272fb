"""NumPy archives: named arrays, which can only be read whole."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from astropy.io import fits

from lensview.io.images.arrays import Container
from lensview.io.images.datasets import container_of
from lensview.io.images.names import is_psf
from lensview.model.errors import BadStamp

SUFFIXES = [".npz"]
RANK = 1
_MOST_BYTES = 2**30  # every worker process holds a copy


@contextmanager
def open_file(path: Path) -> Iterator[Container]:
    datasets = {}
    with path.open("rb") as raw, np.load(raw, allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > _MOST_BYTES:
            raise BadStamp("an .npz archive may hold 1 GiB; unzip it into .npy files")
        for name in archive.files:
            with suppress(ValueError):  # pickled objects could run code, and are no pixels
                datasets[name] = archive[name]
    container = container_of(datasets, {k: v for k, v in datasets.items() if not v.ndim}, path)
    arrays = container.arrays
    if len(arrays) == 1 and "PIXSCALE" not in arrays[0].header:  # it is read as a .npy file is
        arrays = [replace(arrays[0], header=fits.Header())]
    if all(len(array.shape) == 2 or is_psf(array.key) for array in arrays):  # one object
        arrays = [replace(array, sky_at=None) for array in arrays]
    unnamed = re.compile(r"arr_\d+")
    arrays = [replace(a, name="") if unnamed.fullmatch(a.name) else a for a in arrays]
    yield replace(container, arrays=arrays)
