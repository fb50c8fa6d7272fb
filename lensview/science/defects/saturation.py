"""Saturated cores: plateaus at the highest level that a stamp has."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from lensview.model.flags import Flag
from lensview.science.image.frame import Frame

_MIN_LEVEL = 10  # σ; in whole counts, a fainter peak can tie by chance
_MIN_TIES, _JUST_BELOW = 3, 1.5  # pixels, in one patch; σ
# Flat-fielding and resampling leave a plateau uneven by so much. It is then told by its sharp rim.
_UNEVEN, _MIN_UNEVEN_LEVEL, _MIN_UNEVEN_PIXELS = 0.04, 100, 9
_MAX_RIM = 0.8  # of the plateau; just outside it, a smooth top has fallen less
_RISE = 0.3  # of the plateau's level, for each pixel inside its rim
_NEIGHBOURS = np.ones((3, 3), bool)


def without_saturation(frame: Frame) -> Frame:
    """The frame with no weight on saturated pixels, and with a peak on each plateau for its centre."""
    image = frame.image
    top = float(image.max())
    if top < _MIN_LEVEL:
        return frame
    plateau = image == top
    ties = np.count_nonzero(plateau)
    # In whole counts a flat top ties too, but then more pixels lie just below it.
    if not (
        is_tied := ties >= _MIN_TIES and np.count_nonzero(image > top - _JUST_BELOW) < 2 * ties
    ):
        plateau = image > (1 - _UNEVEN) * top
        if top < _MIN_UNEVEN_LEVEL or np.count_nonzero(plateau) < _MIN_UNEVEN_PIXELS:
            return frame
    patches = ndimage.label(plateau, _NEIGHBOURS)[0]
    if np.bincount(patches[plateau]).max() < (_MIN_TIES if is_tied else _MIN_UNEVEN_PIXELS):
        return frame
    grown = ndimage.binary_dilation(plateau)
    if not is_tied:
        if np.median(image[grown & ~plateau]) > _MAX_RIM * top:
            return frame
        plateau = grown & (image > _MAX_RIM * top)
    peaks = _RISE * top * ndimage.distance_transform_edt(plateau).astype(np.float32)
    return replace(frame.without(Flag.SATURATED, plateau), peaks=peaks)
