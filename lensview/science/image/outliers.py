"""Decide which light is not the galaxy's."""

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Mask

_SIDES = ndimage.generate_binary_structure(2, 1)


def seeded_patches(significance: Floats, seed_sigma: float, wing_sigma: float) -> Mask:
    """The patches above `wing_sigma` that rise above `seed_sigma` somewhere."""
    patches, count = ndimage.label(significance > wing_sigma, _SIDES)
    is_seeded = np.zeros(count + 1, bool)
    is_seeded[patches[significance > seed_sigma]] = True
    return np.asarray(is_seeded.take(patches))


def outliers(significance: Floats, seed_sigma: float, wing_sigma: float) -> Mask:
    """`seeded_patches` of a (y, x) map in σ, with a margin of one cell, flattened. NaN is no outlier."""
    if not (significance > seed_sigma).any():
        return np.zeros(significance.size, bool)
    patches = seeded_patches(significance, seed_sigma, wing_sigma)
    grown = patches.copy()  # a library's dilation takes seven times as long on so small a map
    grown[1:] |= patches[:-1]
    grown[:-1] |= patches[1:]
    grown[:, 1:] |= patches[:, :-1]
    grown[:, :-1] |= patches[:, 1:]
    return grown.ravel()
