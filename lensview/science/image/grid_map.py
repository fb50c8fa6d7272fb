"""Relate the pixels of two bands."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Point
from lensview.model.stamp import Stamp

_SAME_GRID_PX = 0.05  # a smaller shift is not worth blurring the noise by interpolation


@dataclass(frozen=True, eq=False)
class GridMap:
    """From the analysed band's (y, x) to another's."""

    matrix: Floats
    offset: Floats

    @classmethod
    def between(cls, main: Stamp, other: Stamp) -> "GridMap":
        """By the two WCS; failing that, both are taken to be centred on the same place."""
        middle = (np.array(main.image.shape) - 1) / 2
        if main.sky.wcs and other.sky.wcs and main.sky != other.sky:
            y, x = (middle + np.array([[0, 0], [10, 0], [0, 10]])).T
            there = np.array(other.sky.pixels(*main.sky.positions(x, y))[::-1])
            if np.isfinite(there).all():
                matrix = (there[:, 1:] - there[:, :1]) / 10
                return cls(matrix, there[:, 0] - matrix @ middle)
        scale = main.sky.pixel_arcsec / other.sky.pixel_arcsec
        scale = scale if np.isfinite(scale) else other.image.shape[1] / main.image.shape[1]
        return cls(scale * np.eye(2), (np.array(other.image.shape) - 1) / 2 - scale * middle)

    def onto_main(self, image: Floats, shape: tuple[int, ...]) -> Floats:
        is_parallel = np.allclose(self.matrix, np.eye(2), atol=1e-3)
        if image.shape == shape and is_parallel and np.abs(self.offset).max() < _SAME_GRID_PX:
            return image
        # Half a pixel beyond the outermost centres is still on the image.
        padded = np.pad(image, 1, "edge")
        offset = self.offset + 1
        return ndimage.affine_transform(padded, self.matrix, offset, shape, order=1, cval=np.nan)

    def from_main(self, image: Floats, shape: tuple[int, ...]) -> Floats:
        inverse = np.linalg.inv(self.matrix)
        return ndimage.affine_transform(image, inverse, -inverse @ self.offset, shape, order=1)

    def place(self, main: Point) -> Point:
        """Where a point of the analysed band lies in the other."""
        y, x = self.matrix @ main[::-1] + self.offset
        return float(x), float(y)

    @property
    def area(self) -> float:
        """Of an analysed pixel, in the other band's."""
        return float(abs(np.linalg.det(self.matrix)))
