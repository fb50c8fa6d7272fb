"""Bin a stamp into a grid of cells that widen with distance from the galaxies.

Smooth light needs single pixels only near its centre, so a fit on cells costs about the same for
a stamp of any size. Cells are sums of whole pixels: nothing is interpolated.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lensview.model.arrays import Floats, Ints, Mask, Point
from lensview.model.lazy import lazy
from lensview.science.image.noise import SMOOTHING_PX

_DISTANCE_PER_WIDTH = 5  # a galaxy's light is nearly linear over a fifth of its radius


@dataclass(frozen=True)
class _Axis:
    cell: Ints  # of each pixel
    members: Floats  # (cell, pixel): 1 where the pixel is in the cell
    blur: Floats  # (cell, cell): a blur of fixed width in pixels

    @staticmethod
    @lru_cache(maxsize=64)
    def about(pixels: tuple[int, ...], length: int) -> "_Axis":
        """Cells whose width grows with the distance from the nearest of these pixels."""
        edges = [pixels[0] + 1]
        for direction in (1, -1):
            edge = pixels[0] + 1
            while 0 < edge < length:
                distance = min(abs(edge - pixel - 1) for pixel in pixels)
                edge += direction * max(1, distance // _DISTANCE_PER_WIDTH)
                edges.append(edge)
        offset = np.arange(length)
        signed = np.searchsorted(np.sort(edges), offset, "right")
        cell = signed - signed[0]
        members = (cell == np.arange(cell[-1] + 1)[:, None]).astype(np.float32)
        distance = np.minimum(np.abs(offset[:, None] - offset) / SMOOTHING_PX, 5)
        kernel = np.exp(-0.5 * distance**2, dtype=np.float32) * (distance < 4)
        blur = members @ kernel @ members.T
        return _Axis(cell, members, blur / blur.sum(axis=1, keepdims=True))


class Cells:
    """Inverse-variance means of a (y, x) image about some `centres`, as flat arrays of one value per cell.

    `value` = Σ weight × image / Σ weight, and `x` and `y` are the same mean of the pixels'
    positions. `image` must be finite even where `weight` is zero. A cell with no data has zero
    weight and value.
    """

    def __init__(self, image: Floats, weight: Floats, centres: Sequence[Point]) -> None:
        self._rows = _Axis.about(tuple(int(y) for _, y in centres), image.shape[0])
        self._columns = _Axis.about(tuple(int(x) for x, _ in centres), image.shape[1])
        self.shape = len(self._rows.blur), len(self._columns.blur)
        self.weight = self.total(weight)
        self._per_weight = np.divide(
            1, self.weight, out=np.zeros_like(self.weight), where=self.weight > 0
        )
        self._pixel_weight = weight
        self.value = self.mean(image)
        self.x = self.mean(np.arange(image.shape[1], dtype=np.float32))
        self.y = self.mean(np.arange(image.shape[0], dtype=np.float32)[:, None])

    @lazy
    def area(self) -> Floats:
        """Pixels in each cell that has data."""
        sides = self._rows.members.sum(axis=1), self._columns.members.sum(axis=1)
        return np.outer(*sides).ravel() * (self.weight > 0)

    def total(self, image: Floats | Mask) -> Floats:
        """The sum of a (y, x) image over each cell."""
        return (self._rows.members @ image @ self._columns.members.T).ravel()

    def mean(self, image: Floats) -> Floats:
        """The weighted mean of a (y, x) image over each cell."""
        return self.total(image * self._pixel_weight) * self._per_weight

    def to_pixels(self, values: np.ndarray) -> np.ndarray:
        """An image in which each pixel has the value of its cell."""
        return values.reshape(self.shape)[self._rows.cell][:, self._columns.cell]

    def significance(self, values: Floats) -> Floats:
        """Blurred values over the scatter that uncorrelated noise would give them, as a 2D grid."""
        return self.blurred(values) / self._blurred_noise

    def blurred(self, values: Floats) -> Floats:
        """Values smoothed on the scale of the thinnest arcs, as a 2D grid."""
        weighted = (values * (self.weight > 0)).reshape(self.shape)
        return self._rows.blur @ weighted @ self._columns.blur.T

    @lazy
    def _blurred_noise(self) -> Floats:
        variance = self._per_weight.reshape(self.shape)
        return np.sqrt(self._rows.blur**2 @ variance @ self._columns.blur.T**2 + 1e-12)
