"""Resample an image to radius and angle, where a ring becomes a line."""

import numpy as np

from lensview.model.arrays import Floats, Point

SPOKES = 96  # one pixel apart at a radius of 15 px
ANGLES = np.arange(SPOKES) * 2 * np.pi / SPOKES
_MOST_RADII = 160  # bounds the time that a large stamp takes


def search_radii(shape: tuple[int, ...]) -> Floats:
    """Evenly spaced radii in pixels, from zero to half the shorter side."""
    reach = min(shape) / 2
    return np.arange(0, reach, max(0.5, reach / _MOST_RADII))


def to_polar(
    image: Floats,
    centre: tuple[float, float],
    radii_px: Floats,
    *,
    angles: Floats = ANGLES,
    outside: float = 0.0,
) -> Floats:
    """Bilinear samples of a (y, x) image about `centre`, as (radius, angle), in the image's units.

    The sample for r and φ lies at centre + r (cos φ, sin φ). Off the image it is `outside`. NaN
    spreads to the samples that touch it.
    """
    return PolarGrid(image.shape, centre, radii_px, angles).sample(image, outside)


class PolarGrid:
    """The samples of `to_polar`, for several images. It is three times as quick as `map_coordinates`."""

    def __init__(
        self, shape: tuple[int, ...], centre: Point, radii_px: Floats, angles: Floats
    ) -> None:
        height, self._width = shape
        x = (centre[0] + np.outer(radii_px, np.cos(angles))).astype(np.float32)
        y = (centre[1] + np.outer(radii_px, np.sin(angles))).astype(np.float32)
        self._is_off = (x < 0) | (x > self._width - 1) | (y < 0) | (y > height - 1)
        column = np.minimum(np.floor(x), self._width - 2)
        row = np.minimum(np.floor(y), height - 2)
        self._across, self._up = x - column, y - row
        self._first = (row * self._width + column).astype(np.intp)
        self._first[self._is_off] = 0

    def sample(self, image: Floats, outside: float = 0.0) -> Floats:
        pixels = image.ravel()
        a, b, c, d = (pixels[n:].take(self._first) for n in (0, 1, self._width, self._width + 1))
        lower, upper = a + (b - a) * self._across, c + (d - c) * self._across
        samples: Floats = lower + (upper - lower) * self._up
        samples[self._is_off] = outside
        return samples
