"""Decide which light is not the galaxy's."""

import numpy as np
from skimage.filters import apply_hysteresis_threshold

from lensview.model.arrays import Floats, Mask


def outliers(significance: Floats, seed_sigma: float, wing_sigma: float) -> Mask:
    """Patches of a (y, x) map in σ that are too bright, with a margin of one cell, flattened.

    A patch needs a cell above `seed_sigma`, and is followed down to `wing_sigma`. NaN is no outlier.
    """
    if not (significance > seed_sigma).any():
        return np.zeros(significance.size, bool)
    patches = apply_hysteresis_threshold(significance, wing_sigma, seed_sigma)
    grown = patches.copy()  # a library's dilation takes seven times as long on so small a map
    grown[1:] |= patches[:-1]
    grown[:-1] |= patches[1:]
    grown[:, 1:] |= patches[:, :-1]
    grown[:, :-1] |= patches[:, 1:]
    return np.ravel(grown)
