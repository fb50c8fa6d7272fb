"""The grid on which galaxies are aligned: polar, with rings that spread out with radius.

It resolves the core to a tenth of a pixel and reaches past the corners of any stamp, so the basis
has no edge to print into a residual. It spans half a turn: the basis is point-symmetric.
"""

import numpy as np
from scipy import sparse

from lensview.model.arrays import Floats
from lensview.science.mge.gaussians import Mge, quadratic_terms

RINGS, SPOKES = 128, 48
_CORE_PX, _RING_STEP = 2.0, 0.058
RADII_PX = (_CORE_PX * np.sinh(np.arange(RINGS) * _RING_STEP)).astype(np.float32)
_ANGLES = (np.arange(SPOKES) * np.pi / SPOKES).astype(np.float32)


def aligned(mge: Mge, scale: float = 1.0) -> Floats:
    """The galaxy on the grid, flattened, magnified by `scale`, major axis along the first spoke."""
    angle = _ANGLES + mge.angle
    slopes = mge.coefficients @ quadratic_terms(np.cos(angle), np.sin(angle))
    squares = (RADII_PX / scale) ** 2
    reached = squares <= mge.reach_squared
    values = np.zeros((RINGS, SPOKES), np.float32)
    shapes = mge.profiles(slopes.reshape(-1, 1), squares[None, reached])
    values[reached] = (mge.amplitudes @ shapes.reshape(len(slopes), -1)).reshape(SPOKES, -1).T
    return values.ravel()


def mirrored(rows: Floats) -> Floats:
    """Flattened grids, reflected in the major axis."""
    grids = rows.reshape(-1, RINGS, SPOKES)
    return np.roll(grids[:, :, ::-1], 1, axis=2).reshape(rows.shape)


def warp(dx: Floats, dy: Floats, angle: float) -> sparse.csr_array:
    """The sparse (offset, grid point) matrix that interpolates the grid to a galaxy at this angle."""
    dx, dy = dx.ravel(), dy.ravel()
    radius = np.sqrt(dx * dx + dy * dy)
    outward = np.minimum(np.arcsinh(radius / _CORE_PX) / _RING_STEP, RINGS - 1.001)
    around = (np.arctan2(dy, dx) - angle) * (SPOKES / np.pi) + 2 * SPOKES
    ring, spoke = np.floor(outward), np.floor(around)
    outward -= ring
    around -= spoke
    first = (spoke - SPOKES * np.floor(spoke / SPOKES)).astype(np.int32)  # quicker than %
    to_next = np.where(first == SPOKES - 1, np.int32(1 - SPOKES), np.int32(1))
    first += ring.astype(np.int32) * SPOKES
    columns = [first, first + to_next, first + SPOKES, first + SPOKES + to_next]
    inward, back = 1 - outward, 1 - around
    shares = [inward * back, inward * around, outward * back, outward * around]
    starts = np.arange(0, 4 * len(dx) + 1, 4, dtype=np.int32)
    entries = np.stack(shares, axis=1).ravel(), np.stack(columns, axis=1).ravel(), starts
    return sparse.csr_array(entries, shape=(len(dx), RINGS * SPOKES))
