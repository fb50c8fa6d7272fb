"""Fit the PCA basis to one stamp, for every component count at once.

The basis is warped to the stamp; the data are never resampled.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from lensview.model.arrays import Floats, Ints, Mask
from lensview.model.basis import MAX_COMPONENTS, Eigenbasis
from lensview.science.mge.fit import Galaxy, MgeFit
from lensview.science.mge.region import Region
from lensview.science.subtraction import grid

_ROUNDS = 3  # of masking and fitting; the mask has settled by then
_SETTLED_CELLS = 8  # if no more than these change sides, another round changes nothing
_SHORTLIST = 200  # training galaxies, which are first compared by a few components
_ROUGH_COMPONENTS = 16
_LOOKALIKES = 40  # training galaxies whose spread is the prior for this one
_MODEL_ERROR, _MASK_TOLERANCE = 0.01, 0.02  # shares of the galaxy's light that the basis may miss
_SHIFT_PRIOR = 25  # an inverse variance: the MGE gives the centre to about 0.2 px
_FILLED_WEIGHT = 0.5  # a filled cell is a guess, so it counts less than a measured one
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
    gains: Floats  # in χ², by each component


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
    among = None
    for turn in range(1, _ROUNDS + 1):
        weight = region.weights(level, _MODEL_ERROR)
        excess = region.excess_chi2(residual, weight)
        trust = ~mask / (1 + excess / region.masking.half_trust_chi2)
        problem = _Problem.of(columns, weight * trust, count)
        among = _shortlist(problem, basis) if among is None else among
        root = _prior_root(problem, basis, among)
        signal = root.T @ problem.matrix @ root
        reference = root @ np.linalg.solve(signal + np.eye(len(root)), root.T @ problem.vector)
        light = columns[:, count:-1] @ reference
        rest = columns[:, :count] @ problem.nuisance_for(reference[:, None])[:, 0]
        level = np.maximum(light + others, 0)
        residual = data - light - rest
        if turn == _ROUNDS:
            break
        earlier, mask = mask, region.mask(residual, level, _MASK_TOLERANCE)
        if np.count_nonzero(mask != earlier) <= _SETTLED_CELLS:
            break

    columns[mask, -1] -= residual[mask]
    problem = _Problem.of(columns, weight * np.where(mask, _FILLED_WEIGHT, 1), count)
    directions = root @ np.linalg.eigh(signal)[1][:, : -MAX_COMPONENTS - 1 : -1]
    normal = directions.T @ problem.matrix @ directions
    np.fill_diagonal(normal, normal.diagonal() * (1 + 1e-9) + 1e-6)
    # The leading blocks of one Cholesky factor solve every k.
    inverse, _ = lapack.dtrtri(np.linalg.cholesky(normal), lower=True)
    gain = inverse @ (directions.T @ problem.vector)
    coefficients = directions @ np.cumsum(inverse.T * gain, axis=1)
    nuisance = problem.nuisance_for(coefficients)
    automatic = 1 + int(np.argmax(np.cumsum(gain**2 - _CHI2_PER_COMPONENT)))
    light = columns[:, count:-1] @ coefficients[:, automatic - 1]
    light += columns[:, count - 2 : count] @ nuisance[-2:, automatic - 1]
    return Fit(coefficients, nuisance[:3], nuisance[-2:], mask, automatic, light, gain**2)


def _columns(region: Region, galaxy: Galaxy, basis: Eigenbasis, scale: float) -> Floats:
    cells = region.cells
    dx, dy = cells.x - galaxy.centre[0], cells.y - galaxy.centre[1]
    count = len(region.plane) + 2
    columns = np.empty((len(dx), count + basis.components.shape[1] + 1))
    columns[:, : count - 2] = region.plane.T
    columns[:, count - 2 : count] = galaxy.shape.slopes(galaxy.amplitudes)[:2].T
    warp = grid.warp(dx * scale, dy * scale, galaxy.mge.angle)
    columns[:, count:-1] = warp @ basis.components
    if lean := galaxy.mge.lean:
        columns[:, count:-1] *= lean.factor(dx, dy)[:, None]
    return columns


def _likeness(examples: Floats, problem: _Problem) -> tuple[Floats, Floats]:
    """The χ² that each example gains, and its amplitude. It may have only the leading components."""
    used = slice(examples.shape[1])
    overlap = examples @ problem.vector[used]
    norm = np.einsum("ij,ij->i", examples @ problem.matrix[used, used], examples)
    amplitude = overlap / (norm + 1e-12)
    return overlap * np.abs(amplitude), amplitude


def _shortlist(problem: _Problem, basis: Eigenbasis) -> Ints:
    gains, _ = _likeness(basis.examples[:, :_ROUGH_COMPONENTS], problem)
    return np.argpartition(-gains, min(_SHORTLIST, len(gains) - 1))[:_SHORTLIST]


def _prior_root(problem: _Problem, basis: Eigenbasis, among: Ints) -> Floats:
    """A square root of the covariance of the stamp's lookalikes, which are `among` these examples."""
    examples = basis.examples[among]
    gains, amplitude = _likeness(examples, problem)
    ranked = np.argsort(-gains)
    # The best match is usually the stamp's own MGE. It is left out, or the prior would allow its errors.
    owners = basis.owners[among[ranked]]
    nearest = ranked[(owners != owners[0]) | (owners < 0)][:_LOOKALIKES]
    scaled = examples[nearest] * amplitude[nearest, None]
    prior = 2 * scaled.T @ scaled / len(nearest)
    floor = 1e-3 * np.mean(amplitude[nearest] ** 2) * basis.variances + 1e-12
    np.fill_diagonal(prior, (prior.diagonal() + floor) * (1 + 1e-12))
    return np.linalg.cholesky(prior)
