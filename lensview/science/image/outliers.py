"""Decide which light is not the galaxy's."""

import numpy as np
from skimage.filters import apply_hysteresis_threshold

from lensview.model.arrays import Floats, Mask

_SEED_SIGMA = 3.5  # noise passes this in about one cell of 4,000
_WING_SIGMA = 2.2  # a patch that has a seed is followed down to this


def outliers(significance: Floats) -> Mask:
    """Patches of a (y, x) map in σ that are too bright, with a margin of one cell, flattened.

    NaN is never an outlier.
    """
    if not (significance > _SEED_SIGMA).any():
        return np.zeros(significance.size, bool)
    patches = apply_hysteresis_threshold(significance, _WING_SIGMA, _SEED_SIGMA)
    grown = patches.copy()  # a library's dilation takes seven times as long on so small a map
    grown[1:] |= patches[:-1]
    grown[:-1] |= patches[1:]
    grown[:, 1:] |= patches[:, :-1]
    grown[:, :-1] |= patches[:, 1:]
    return np.ravel(grown)
