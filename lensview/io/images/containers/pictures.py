"""PNG and JPEG pictures, in grey or in colour."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from lensview.io.images.arrays import Array, Container

SUFFIXES = [".png", ".jpg", ".jpeg"]
RANK = 2
_GREY_MODES = ("L", "I", "I;16")


@contextmanager
def open_file(path: Path) -> Iterator[Container]:
    from PIL import Image

    with Image.open(path, formats=["PNG", "JPEG"]) as picture:
        is_grey = picture.mode in _GREY_MODES

        @cache
        def pixels() -> np.ndarray:
            """Turned over, since a picture's first row is its top, and a stamp's its bottom."""
            return np.asarray(picture if is_grey else picture.convert("RGB"))[::-1]

        shape = (picture.height, picture.width, *(() if is_grey else (3,)))
        bands = () if is_grey else ("red", "green", "blue")
        array = Array("0", "", shape, lambda at: pixels()[at], band_names=bands, is_picture=True)
        yield Container([array])
