"""NumPy files: one array, mapped into memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lensview.io.images.arrays import Array, Container, is_image

SUFFIXES = [".npy"]
RANK = 0


@contextmanager
def open_file(path: Path) -> Iterator[Container]:
    stack = np.load(path, mmap_mode="r", allow_pickle=False)
    array = Array("0", "", stack.shape, lambda at: np.array(stack[at]))
    yield Container([array] if is_image(stack) else [], has_table=True)
