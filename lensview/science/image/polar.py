"""Resample an image to radius and angle, where a ring becomes a line."""

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats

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
    x = centre[0] + radii_px[:, None] * np.cos(angles)
    y = centre[1] + radii_px[:, None] * np.sin(angles)
    return ndimage.map_coordinates(image, [y, x], order=1, cval=outside)
