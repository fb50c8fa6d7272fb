"""Matched filters: the lenses and the blobs that best match what is not yet explained."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats
from lensview.science.modelling import blobs, mass
from lensview.science.modelling.grid import Grid
from lensview.science.modelling.observation import FWHM_PER_SIGMA
from lensview.science.modelling.solver import Solver, Trial

_UNSEEN = 0.02  # of the whole variance is added to each side, which may have almost no cells
_SHAPES = np.array([0, *(0.13 * np.exp(2j * np.pi * np.arange(6) / 6))])  # about the expected one
_SOURCE_REACH = 0.9  # Einstein radii
_AXIS = np.linspace(-_SOURCE_REACH, _SOURCE_REACH, 57, dtype=np.float32)[1::2]
_SOURCE_SIZES = (0.055, 0.15)  # in Einstein radii
_BLOB_SIZES = (0.3, 1.2, 3)  # in cells


def best_matches(grid: Grid, radii_px: Floats) -> tuple[list[Trial], Floats]:
    """For each Einstein radius, the lens and source that best match the data, and how well.

    Every cell is traced back to the source plane, where a matched filter tries all places at once.
    The match is √(signal-to-noise) in all, plus the same for the weaker side of the critical curve.
    The source has no flux yet.
    """
    seen = grid.seen
    radii = radii_px.astype(np.float32)
    masses = np.tile(mass.expected(seen), (len(_SHAPES), 1))
    masses[:, mass.ELLIPTICITY] += np.column_stack([_SHAPES.real, _SHAPES.imag])
    images = grid.matched(grid.data), grid.root_weight**2
    totals = np.array([_traced_back(grid, each, radii, images) for each in masses], np.float32)
    signal, weight = totals.swapaxes(0, 1)  # (lens, side, radius, row, column)

    blur_px = max(seen.fwhm_px / FWHM_PER_SIGMA, grid.step_px / 2)
    matches = []
    for size in _SOURCE_SIZES:
        sizes = np.maximum(size, blur_px / 2 / radii)[:, None, None]
        kernel = np.exp(-np.minimum(((_AXIS[:, None] - _AXIS) / sizes) ** 2 / 2, 15))
        dimming = sizes / np.hypot(sizes, blur_px / radii[:, None, None])  # the PSF spreads an arc
        light = kernel @ signal @ kernel
        variance = (kernel**2 * dimming) @ weight @ kernel**2
        variance += _UNSEEN * variance.sum(axis=1, keepdims=True) + 1e-6
        weaker = (light / np.sqrt(variance)).min(axis=1)
        together = light.sum(axis=1) / np.sqrt(variance.sum(axis=1))
        matches.append(np.sqrt(together.clip(0)) + np.sqrt(weaker.clip(0)))
    starts = []
    by_radius = np.moveaxis(np.array(matches), 2, 0)
    for radius, match in zip(radii.tolist(), by_radius, strict=True):
        kind, lens, row, column = np.unravel_index(np.argmax(match), match.shape)
        lens_mass = mass.with_radius(seen, masses[lens], radius)
        source = radius * _AXIS[[column, row]] + mass.caustic_middle(seen, lens_mass)
        blob = [*source, np.log(max(_SOURCE_SIZES[kind] * radius, blur_px / 2)), 0, 0, 0]
        starts.append(Trial(lens_mass, np.array([blob])))
    return starts, by_radius.max(axis=(1, 2, 3, 4))


def _traced_back(grid: Grid, shape: Floats, radii: Floats, images: Sequence[Floats]) -> Floats:
    """Each image summed on the source plane, as (image, inside or outside, radius, row, column)."""
    used = np.flatnonzero(grid.root_weight)
    places = np.array([grid.x.ravel()[used], grid.y.ravel()[used]])
    bends = np.array(mass.lenses(grid.seen, shape).members[0][1].deflection(*places))
    sources = places[:, None] / radii[:, None] - bends[:, None]
    is_kept = np.abs(sources).max(axis=0) < 0.9999 * _SOURCE_REACH
    radius, cell = np.nonzero(is_kept)
    column, row = ((each[is_kept] + _SOURCE_REACH) / (_AXIS[1] - _AXIS[0]) for each in sources)
    critical_radii = np.sum(places**2, axis=0) / (np.sum(places * bends, axis=0) + 1e-6)
    is_outside = critical_radii[cell] > radii[radius]
    size = 2, len(radii), len(_AXIS), len(_AXIS)
    bins = np.ravel_multi_index((is_outside, radius, row.astype(int), column.astype(int)), size)
    totals = [np.bincount(bins, image.ravel()[used][cell], np.prod(size)) for image in images]
    return np.reshape(totals, (len(images), *size))


def next_blob(solver: Solver, trial: Trial, *, is_lensed: bool) -> tuple[Floats, float]:
    """The round source or neighbour that best explains the peak of what is left, and its gain in χ²."""
    grid = solver.grid
    left = solver.left(trial)
    signal = ndimage.gaussian_filter(grid.matched(left), 1)
    weight = ndimage.gaussian_filter(grid.root_weight.reshape(signal.shape) ** 2, 1)
    peak = np.argmax(signal / np.sqrt(weight + 1e-3 * weight.max()))
    places, footprint = solver.plane(trial, is_lensed=is_lensed)
    x, y = places.reshape(2, -1)[:, peak]
    tried = np.array([[x, y, np.log(size * grid.step_px), 0, 0, 0] for size in _BLOB_SIZES])
    images = np.array([blobs.draw(blob, places, footprint) for blob in tried])
    fluxes, gains = best_fluxes(
        grid, grid.vectors(images, float(np.exp(trial.log_psf_scale))), left
    )
    tried[:, blobs.FLUX] = np.log(fluxes)
    return tried[np.argmax(gains)], float(gains.max())


def best_fluxes(grid: Grid, vectors: Floats, left: Floats) -> tuple[Floats, Floats]:
    """The positive factor by which each of the `vectors` alone best explains `left`, and its gain."""
    norms = np.maximum(grid.product(vectors, vectors).diagonal(), 1e-12)
    signal = np.maximum(grid.product(vectors, left), 0.1 * np.sqrt(norms))
    return signal / norms, signal**2 / norms
