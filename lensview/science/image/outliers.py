"""Decide which light is not the galaxy's."""

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Mask

_SEED_SIGMA = 3.5
_WING_SIGMA = 2.2
_NEIGHBOURS = ndimage.generate_binary_structure(2, 1)


def outliers(significance: Floats) -> Mask:
    """Significant positive patches of a 2D map, with their faint wings and a margin, flattened."""
    patches, count = ndimage.label(significance > _WING_SIGMA, _NEIGHBOURS)
    seeded = np.zeros(count + 1, bool)
    seeded[patches[significance > _SEED_SIGMA]] = True
    found = seeded[patches]
    grown = found.copy()
    grown[1:] |= found[:-1]
    grown[:-1] |= found[1:]
    grown[:, 1:] |= found[:, :-1]
    grown[:, :-1] |= found[:, 1:]
    return grown.ravel()
