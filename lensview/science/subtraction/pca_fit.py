"""Fit the PCA basis to one stamp, for every component count at once.

The basis is warped to the stamp; the data are never resampled.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from lensview.model.arrays import Floats, Mask
from lensview.model.basis import MAX_COMPONENTS, Eigenbasis
from lensview.science.mge.fit import Galaxy, MgeFit
from lensview.science.mge.region import Region
from lensview.science.subtraction import grid

_ROUNDS = 3  # of masking and fitting; the mask has settled by then
_LOOKALIKES = 40  # training galaxies whose spread is the prior for this one
_MODEL_ERROR, _MASK_TOLERANCE = 0.01, 0.02  # shares of the galaxy's light that the basis may miss
_SHIFT_PRIOR = 25  # an inverse variance: the MGE gives the centre to about 0.2 px
_FILLED_WEIGHT = 0.5  # a filled cell is a guess, so it counts less than a measured one
_GRADIENT_STEP_PX = 0.1  # far below the narrowest Gaussian, and far above rounding
_CHI2_PER_COMPONENT = 3  # that a component must gain; one that fits noise gains 1


@dataclass(frozen=True, eq=False)
class Fit:
    """Column k - 1 of each array is the solution with k components."""

    coefficients: Floats  # (component of the basis, k)
    sky: Floats  # (3, k)
    shift_px: Floats  # (2, k)
    mask: Mask  # on the cells
    automatic_components: int
    light: Floats  # of the galaxy on the cells, with the automatic count


@dataclass(frozen=True, eq=False)
class _Problem:
    """Normal equations for the basis, with the nuisance parameters solved out."""

    matrix: Floats
    vector: Floats
    nuisance: Floats

    @classmethod
    def of(cls, columns: Floats, weight: Floats, count: int) -> "_Problem":
        """`columns` is (cell, n): `count` nuisance terms, the components, then the data."""
        weighted = columns * np.sqrt(weight)[:, None]
        full = weighted.T @ weighted
        own = full[:count, :count]
        cross = full[:count, count:]
        nuisance = np.linalg.solve(own + np.diag([1e-6] * (count - 2) + [_SHIFT_PRIOR] * 2), cross)
        rest = full[count:, count:] - cross.T @ nuisance
        return cls(rest[:-1, :-1], rest[:-1, -1], nuisance)

    def nuisance_for(self, coefficients: Floats) -> Floats:
        return self.nuisance[:, -1:] - self.nuisance[:, :-1] @ coefficients


def fit_basis(
    mge_fit: MgeFit, galaxy: Galaxy, others: Floats, basis: Eigenbasis, scale: float
) -> Fit:
    """Solve for 1 to `MAX_COMPONENTS` components, with the galaxy magnified by `scale`.

    Each solution minimises Σ w (data − sky plane − shift · gradient − Σ cᵢ Eᵢ)² over the MGE fit's
    cells, in its σ. The automatic count is the one with the least χ² + 3k.

    The components Eᵢ are first rotated among themselves so that those which matter for galaxies
    like this one come first. A regularised fit then says what lies under the mask. Filling the mask
    with it keeps a fit with many components from swinging freely beneath an arc.
    """
    region = mge_fit.region
    columns = _columns(region, galaxy, basis, scale)
    count = len(region.plane) + 2  # with two shifts of the centre
    columns[:, -1] = data = region.cells.value - others
    level = np.maximum(galaxy.light + others, 0)  # the fit of another galaxy can dip below zero
    residual = mge_fit.residual
    mask = mge_fit.mask
    for turn in range(_ROUNDS):
        if turn:
            mask = region.mask(residual, level, _MASK_TOLERANCE)
        weight = region.weights(level, _MODEL_ERROR)
        excess = np.maximum(residual, 0) ** 2 * weight
        trust = ~mask / (1 + excess / region.masking.half_trust_chi2)
        problem = _Problem.of(columns, weight * trust, count)
        directions, signal = _ordered_directions(problem, basis)
        reference = directions @ (directions.T @ problem.vector / (signal + 1))
        light = columns[:, count:-1] @ reference
        rest = columns[:, :count] @ problem.nuisance_for(reference[:, None])[:, 0]
        level = np.maximum(light + others, 0)
        residual = data - light - rest

    columns[mask, -1] -= residual[mask]
    problem = _Problem.of(columns, weight * np.where(mask, _FILLED_WEIGHT, 1), count)
    directions = directions[:, :MAX_COMPONENTS]
    normal = directions.T @ problem.matrix @ directions
    np.fill_diagonal(normal, normal.diagonal() * (1 + 1e-9) + 1e-6)
    # The leading blocks of one Cholesky factor solve every k.
    lower = np.linalg.cholesky(normal)
    gain = linalg.solve_triangular(lower, directions.T @ problem.vector, lower=True)
    nested = np.triu(np.tile(gain[:, None], MAX_COMPONENTS))
    coefficients = directions @ linalg.solve_triangular(lower.T, nested)
    nuisance = problem.nuisance_for(coefficients)
    automatic = 1 + int(np.argmax(np.cumsum(gain**2 - _CHI2_PER_COMPONENT)))
    light = columns[:, count:-1] @ coefficients[:, automatic - 1]
    light += columns[:, count - 2 : count] @ nuisance[-2:, automatic - 1]
    return Fit(coefficients, nuisance[:3], nuisance[-2:], mask, automatic, light)


def _columns(region: Region, galaxy: Galaxy, basis: Eigenbasis, scale: float) -> Floats:
    cells = region.cells
    dx, dy = cells.x - galaxy.centre[0], cells.y - galaxy.centre[1]
    count = len(region.plane) + 2
    columns = np.empty((len(dx), count + basis.components.shape[1] + 1))
    columns[:, : count - 2] = region.plane.T
    half = _GRADIENT_STEP_PX / 2
    moved = np.array([dx - half, dx, dx + half, dx]), np.array([dy, dy - half, dy, dy + half])
    light = galaxy.mge.at(*moved)
    columns[:, count - 2 : count] = (light[:2] - light[2:]).T / _GRADIENT_STEP_PX
    warp = grid.warp(dx * scale, dy * scale, galaxy.mge.angle)
    columns[:, count:-1] = warp @ basis.components
    return columns


def _ordered_directions(problem: _Problem, basis: Eigenbasis) -> tuple[Floats, Floats]:
    """Combinations of components, by falling signal-to-noise among the stamp's lookalikes."""
    examples = basis.examples
    overlap = examples @ problem.vector
    amplitude = overlap / (np.einsum("ij,ij->i", examples @ problem.matrix, examples) + 1e-12)
    ranked = np.argsort(-overlap * np.abs(amplitude))
    # The best match is usually the stamp's own MGE. It is left out, or the prior would allow its errors.
    if (best := basis.owners[ranked[0]]) >= 0:
        ranked = ranked[basis.owners[ranked] != best]
    nearest = ranked[:_LOOKALIKES]
    scaled = examples[nearest] * amplitude[nearest, None]
    prior = 2 * scaled.T @ scaled / len(nearest)
    prior += np.diag(1e-3 * np.mean(amplitude[nearest] ** 2) * basis.variances + 1e-12)
    np.fill_diagonal(prior, prior.diagonal() * (1 + 1e-12))
    root = np.linalg.cholesky(prior)
    signal, rotation = np.linalg.eigh(root.T @ problem.matrix @ root)
    return root @ rotation[:, ::-1], np.maximum(signal[::-1], 0)
