"""Tell an image of the sky from the maps and models that come with one."""

import numpy as np
import scipy

from lensview.model.arrays import Floats, Mask
from lensview.science.image.noise import robust_sigma

_MOST_FLAG_VALUES = 8  # a mask or a count of exposures has no more
_LEAST_NEGATIVE = 0.02  # of the pixels, once the sky has been subtracted
_SMOOTH = 0.05  # of the image's noise; another band in the same unit is never so much quieter
_MODEL_OFFSET, _MODEL_LEFT = 0.3, 0.5  # of the noise; of the image's spread
_BRIGHT_SIGMA, _LEAST_SOURCE_PX = 5, 6
_MIDDLE_SHARE = 1 / 3  # of a stamp's side, in which its galaxy lies


def _noise(image: Floats) -> float:
    return robust_sigma(np.diff(image)) / np.sqrt(2)


def is_unlike_the_sky(plane: Floats, image: Floats) -> bool:
    """Whether a (y, x) `plane` is of another kind than `image`. A blank one is just a missing band."""
    ours, theirs = plane[np.isfinite(plane)], image[np.isfinite(image)]
    if not (ours.any() and theirs.any()):
        return False
    if len(np.unique(ours)) <= _MOST_FLAG_VALUES < len(np.unique(theirs)):
        return True
    if np.mean(theirs < 0) > _LEAST_NEGATIVE:
        return bool(ours.min() >= 0)
    return bool(ours.min() >= 0) and _noise(plane) < _SMOOTH * _noise(image)


def is_model_of(plane: Floats, image: Floats) -> bool:
    """Whether `plane` is `image` without its noise. A variance follows it too, but with an offset."""
    left = image - plane
    return bool(
        abs(np.nanmedian(left)) < _MODEL_OFFSET * _noise(image)
        and np.nanstd(left) < _MODEL_LEFT * np.nanstd(image)
    )


def share_of_galaxy(image: Floats, flagged: Mask, *, is_tile: bool) -> float:
    """How much of the galaxy is `flagged`: of the largest in the middle, or of a tile's typical one."""
    bright = image > np.nanmedian(image) + _BRIGHT_SIGMA * _noise(image)
    if not is_tile:
        margins = [round(length * (1 - _MIDDLE_SHARE) / 2) for length in image.shape]
        middle = tuple(slice(margin, -margin) for margin in margins)
        bright, flagged = bright[middle], flagged[middle]
    sources = scipy.ndimage.label(bright)[0][bright]
    areas = np.bincount(sources, minlength=1)
    if areas.max() < _LEAST_SOURCE_PX:
        return float(flagged.mean())
    shares = np.bincount(sources, flagged[bright]) / np.maximum(areas, 1)
    return float(
        np.median(shares[areas >= _LEAST_SOURCE_PX]) if is_tile else shares[areas.argmax()]
    )
