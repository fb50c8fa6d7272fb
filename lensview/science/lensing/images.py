"""Solve the lens equation for a point source."""

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Point
from lensview.science.lensing.deflection import Group, Lens

_GRID = 120  # samples across the search; two images closer than two of them are found as one
_NEWTON_STEPS = 8
_STEP = 1e-4  # for derivatives, in the unit of the lengths
_TOLERANCE = 1e-4  # of the reach


def images_of(lens: Lens | Group, source: Point, reach: float) -> list[tuple[Point, float]]:
    """The (x, y) and signed magnification of each image within `reach` of the origin."""
    axis = np.linspace(-reach, reach, _GRID)
    traced_x, traced_y = lens.trace(axis[None, :], axis[:, None])
    miss = np.hypot(traced_x - source[0], traced_y - source[1])
    rows, columns = np.nonzero(miss == ndimage.minimum_filter(miss, 3))
    x, y = axis[columns], axis[rows]
    for _ in range(_NEWTON_STEPS):
        error = np.array(lens.trace(x, y)).T - source
        step = (np.linalg.pinv(_jacobian(lens, x, y)) @ error[..., None])[..., 0]
        x, y = np.array([x, y]) - step.T.clip(-reach / 20, reach / 20)
    is_image = np.linalg.norm(np.array(lens.trace(x, y)).T - source, axis=1) < _TOLERANCE * reach
    x, y = x[is_image], y[is_image]
    is_close = np.hypot(x - x[:, None], y - y[:, None]) < reach / _GRID
    is_first = ~np.tril(is_close, -1).any(axis=1)
    x, y = x[is_first], y[is_first]
    places = zip(x.tolist(), y.tolist(), strict=True)
    return list(zip(places, (1 / inverse_magnification(lens, x, y)).tolist(), strict=True))


def inverse_magnification(lens: Lens | Group, x: Floats, y: Floats) -> Floats:
    """det(∂source / ∂image) at each of a row of places. It is zero on a critical curve."""
    return np.asarray(np.linalg.det(_jacobian(lens, x, y)))


def _jacobian(lens: Lens | Group, x: Floats, y: Floats) -> Floats:
    """(place, source axis, image axis)."""
    here = np.array(lens.trace(x, y))
    moved = np.array([lens.trace(x + _STEP, y), lens.trace(x, y + _STEP)])
    return np.asarray((moved - here).T / _STEP)
