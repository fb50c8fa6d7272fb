"""Choose the pixels of a lensed source, and sum them."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from skimage.morphology import h_maxima
from skimage.segmentation import watershed

from lensview.model.arrays import Floats, Ints, Mask, Point
from lensview.science.image.frame import pixel_axes, within
from lensview.science.image.noise import WHITE_SMOOTHED, smooth

_EDGE_SIGMA = 3  # of the smoothed residual
_DIP_SIGMA, _FLOOR_SIGMA = 3, 1.5  # how far a peak must stand above a dip, or above this floor
_WINGS_PX = 2  # beyond that edge lies the rest of its light, under the noise
_PEAK_RADII, _REACH_RADII = (0.3, 1.7), 2.5  # times the circle's; a counter-image lies well inside
_MARK_PX = 3  # about a PSF's width


def arc_pixels(
    significance: Floats, correlation: float, circle: Sequence[float], images: Sequence[Point]
) -> Mask:
    """The sources that peak near a `circle` of (x, y, radius); or those at the `images`, if any.

    `significance` is the (y, x) residual in σ, and 0 where there is no data.
    """
    shape = significance.shape
    x, y = pixel_axes(shape)
    radii = np.hypot(x - circle[0], y - circle[1]) / circle[2]
    smoothed = smooth(significance) / (WHITE_SMOOTHED * correlation)
    sources = _sources(smoothed)
    marked = np.zeros(shape, bool)
    for place in images:
        marked |= within(shape, place, _MARK_PX)
    if images:
        own = np.isin(sources, sources[marked & (sources > 0)])
    else:
        numbers = np.unique(sources[sources > 0])
        peaks = ndimage.maximum_position(smoothed, sources, numbers) if len(numbers) else []
        chosen = [sources[peak] for peak in peaks if _PEAK_RADII[0] < radii[peak] < _PEAK_RADII[1]]
        own = np.isin(sources, chosen) & (radii < _REACH_RADII)
    return grown(own, _WINGS_PX) & (own | (sources == 0)) | marked


def _sources(smoothed: Floats) -> Ints:
    """Each pixel's source, or 0. Two that touch are parted where there is a dip between them."""
    is_lit = smoothed > _EDGE_SIGMA
    tops = h_maxima(np.where(is_lit, smoothed, _FLOOR_SIGMA), _DIP_SIGMA)
    return watershed(-smoothed, ndimage.label(tops, np.ones((3, 3)))[0], mask=is_lit)


def grown(pixels: Mask, by_px: float) -> Mask:
    return np.asarray(ndimage.distance_transform_edt(~pixels) <= by_px) if pixels.any() else pixels


def flux_and_error(
    image: Floats, noise: Floats, correlation: float, pixels: Mask
) -> tuple[float, float]:
    """The sum over the `pixels` that have data, and its noise. Both are NaN if there are none."""
    used = pixels & np.isfinite(image + noise)
    if not used.any():
        return np.nan, np.nan
    return float(image[used].sum()), float(correlation * np.sqrt(np.sum(noise[used] ** 2)))
