"""Find the galaxy that a stamp was cut around."""

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Point
from lensview.science.image.peaks import peak_offset
from lensview.science.image.polar import to_polar

_SIGNIFICANT_PEAK = 1.0  # about five times the noise of the sharpened image
_LEAST_RING_PX = 2.5  # a peak nearer to the middle than this is the galaxy's own
_RING_GAPS = 0.42  # the share of a circle that may be dark, if it is to count as a ring
_RING_LEVEL = 0.12  # of the peak: what the rest of that circle must reach
_OUTSHINING = 2  # times a peak on a ring; a brighter one in its middle is the galaxy
_SURROUNDINGS_PX = 9  # a few times the width of a PSF
_REACH_PER_RADIUS = 2.5  # Einstein radii seldom exceed this many half-light radii
_REACH_SHARES = np.array([0.2, 0.45])  # of the side; a stamp is cut to hold its arcs


def find_centre(image: Floats) -> tuple[float, float]:
    """The (x, y) of the peak that best combines height with nearness to the middle.

    `image` is (y, x), finite and in σ. The peak with the greatest height / (1 + d²)² wins, where d
    is its distance from the middle in fiftieths of the stamp. Sharpening first keeps a galaxy apart
    from a brighter arc or neighbour. With no significant peak, the answer is the middle of the
    stamp.
    """
    reach_px = centring_px(image.shape)
    top, left = (max(0, int(n / 2 - 12 * reach_px)) for n in image.shape)
    image = image[top : image.shape[0] - top, left : image.shape[1] - left]
    middle = (image.shape[1] - 1) / 2, (image.shape[0] - 1) / 2
    blurred = ndimage.gaussian_filter(image, 1.0, truncate=3)
    sharp = sharpened(blurred)
    is_peak = (sharp == ndimage.maximum_filter(sharp, 3)) & (sharp > _SIGNIFICANT_PEAK)
    y, x = np.nonzero(is_peak[1:-1, 1:-1])
    if not len(x):
        return left + middle[0], top + middle[1]
    y, x = y + 1, x + 1
    distance = np.hypot(x - middle[0], y - middle[1]) / reach_px
    height = np.maximum(blurred[y, x], sharp[y, x])
    best = np.argmax(height / (1 + distance**2) ** 2)
    row, column = int(y[best]), int(x[best])
    highest = int(x[np.argmax(height)]), int(y[np.argmax(height)])
    if height.max() > _OUTSHINING * height[best] and _is_on_a_ring(sharp, highest, (column, row)):
        column, row = highest  # the stamp was cut off centre, so that its middle fell on the ring
    elif _is_on_a_ring(sharp, middle, (column, row)):
        return left + middle[0], top + middle[1]
    return (
        left + column + peak_offset(sharp[row], column),
        top + row + peak_offset(sharp[:, column], row),
    )


def centring_px(shape: tuple[int, ...]) -> float:
    """How far from the middle the galaxy of a well-centred stamp may lie."""
    return max(2.0, min(shape) / 50)


def off_middle_px(place: Point, shape: tuple[int, ...]) -> float:
    return float(np.hypot(place[0] - (shape[1] - 1) / 2, place[1] - (shape[0] - 1) / 2))


def clip_centre(centre: Point, shape: tuple[int, ...]) -> Point:
    """The nearest place that is at least a pixel inside the stamp."""
    return float(np.clip(centre[0], 1, shape[1] - 2)), float(np.clip(centre[1], 1, shape[0] - 2))


def lensing_reach_px(half_light_radius_px: float, shape: tuple[int, ...]) -> float:
    """About the largest radius at which a stamp of this size is meant to hold a galaxy's arc."""
    return float(np.clip(_REACH_PER_RADIUS * half_light_radius_px, *_REACH_SHARES * min(shape)))


def sharpened(blurred: Floats) -> Floats:
    """A finite (y, x) image less its local mean, in which close sources stand apart."""
    return np.asarray(blurred - ndimage.uniform_filter(blurred, _SURROUNDINGS_PX))


def _is_on_a_ring(sharp: Floats, middle: tuple[float, float], peak: tuple[int, int]) -> bool:
    """Whether the peak is part of a ring round the middle, which can outshine its galaxy."""
    distance = np.hypot(peak[0] - middle[0], peak[1] - middle[1])
    if distance < _LEAST_RING_PX:
        return False
    crest = to_polar(sharp, middle, distance * np.array([0.7, 0.85, 1, 1.2, 1.45])).max(axis=0)
    level = max(_RING_LEVEL * sharp[peak[::-1]], _SIGNIFICANT_PEAK / 2)
    return bool(np.quantile(crest, _RING_GAPS) > level)


def opposite(image: Floats, centre: tuple[float, float]) -> Floats:
    """A finite (y, x) image turned by 180° about `centre`; zero where that falls outside it."""
    return _mirrored(_mirrored(image, centre[1]).T, centre[0]).T


def _mirrored(image: Floats, row: float) -> Floats:
    """Reflected in a row, which may lie between two."""
    whole, share = divmod(2 * row, 1)
    mirrored = np.zeros_like(image)
    for total, weight in ((int(whole), 1 - share), (int(whole) + 1, share)):
        first, last = max(total - len(image) + 1, 0), min(total, len(image) - 1)
        if first <= last:
            mirrored[first : last + 1] += np.float32(weight) * image[first : last + 1][::-1]
    return mirrored
