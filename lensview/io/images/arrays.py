"""What every kind of file offers: image arrays, which are read only in the parts that are asked for."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from astropy.io import fits

from lensview.io.images.fits_header import sky_map
from lensview.io.images.names import parse_name
from lensview.model.catalogue import Catalogue
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.quiet import quietly
from lensview.model.sky import SkyMap
from lensview.model.stamp import MIN_SIDE_PX

Index = tuple[int | slice, ...]


@dataclass(eq=False)
class Array:
    key: str  # the extension's number, or the dataset's path
    name: str
    stored_shape: tuple[int, ...]
    fetch: Callable[[Index], np.ndarray]
    header: fits.Header = field(default_factory=fits.Header)
    band_names: tuple[str, ...] = ()  # along its band axis, if the file says
    sky_at: Callable[[int], SkyMap] | None = None  # of each object in a stack
    is_picture: bool = False  # in a format that is made for the eye

    @cached_property
    def _bands_last(self) -> bool:
        *_, height, width, last = (0, *self.stored_shape)
        # A NumPy array of (y, x, object) shows itself by its square first axes.
        is_stack = len(self.stored_shape) == 3 and height == width != last and not len(self.header)
        return (last < MIN_SIDE_PX or is_stack) and min(height, width) >= MIN_SIDE_PX

    @property
    def is_rgb(self) -> bool:
        """Whether it is laid out as a colour picture is: red, green, blue and perhaps alpha, last."""
        is_named = self.band_names and not self.is_picture
        return self._bands_last and self.stored_shape[-1] in (3, 4) and not is_named

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape with y and x last, whichever way the array is stored."""
        shape = self.stored_shape
        return (*shape[:-3], shape[-1], *shape[-3:-1]) if self._bands_last else shape

    def read(
        self, leading: tuple[int, ...], window: tuple[slice, slice] = np.s_[:, :]
    ) -> np.ndarray:
        if self._bands_last:
            return self.fetch((*leading[:-1], *window, leading[-1]))
        return self.fetch((*leading, *window))

    def sky(self, index: int | None) -> SkyMap:
        if index is None:
            return sky_map(self.header)
        # One header cannot place every object of a stack, but it can give the scale.
        return self.sky_at(index) if self.sky_at else SkyMap("", sky_map(self.header).pixel_arcsec)


@dataclass(eq=False)
class Container:
    arrays: list[Array]
    # Returns the table that belongs to a stack, given the stack's length and key.
    columns: Callable[[int, str], Catalogue | None] = lambda count, key: None
    has_table: bool = False


@contextmanager
def explaining_errors() -> Iterator[None]:
    """Libraries fail on damaged files in many ways; each becomes a `BadStamp`."""
    try:
        with quietly():
            yield
    except LensviewError:
        raise
    except Exception as error:
        text = getattr(error, "strerror", None) or str(error)
        if re.search("SIMPLE|Empty or corrupt", text):
            text = "it is not a FITS file, or its header is cut short"
        elif re.search(
            "truncated|too small|cannot reshape|ended before|unexpected end|mmap length", text
        ):
            text = "the file is truncated"
        raise BadStamp(
            f"unreadable: {text.splitlines()[0] if text else type(error).__name__}"
        ) from error


def is_image(array: Any) -> bool:
    return array.dtype.kind in "biuf" and len(array.shape) >= 2 and min(array.shape) > 0


def split_bands(text: str) -> tuple[str, ...]:
    words = re.findall(r"[\w-]+", text)
    return tuple(words[0] if len(words) == 1 and not parse_name(words[0]).band else words)
