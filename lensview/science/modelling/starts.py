"""Where the fit of a lens begins: the best matches, lenses through compact images, or a user's hint."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from lensview.model.analysis import LensHint
from lensview.model.arrays import Floats
from lensview.science.modelling import blobs, mass
from lensview.science.modelling.grid import Grid
from lensview.science.modelling.observation import Observation
from lensview.science.modelling.search import best_fluxes, best_matches
from lensview.science.modelling.solver import HINT_SCATTER, Solver, Trial

_RADIUS_STEP = 0.06  # in its logarithm
_LEAST_RADIUS_PER_FWHM, _LEAST_RADIUS_CELLS = 0.9, 2  # a smaller ring is a blob
_MOST_RADIUS_PER_REACH = 0.8
_MOST_MATCHES, _MOST_IMAGE_SETS = 6, 3
_PEAK_BONUS = 0.1  # a radius that beats both of its neighbours is tried before a better shoulder
_OVERLAP = 0.25  # a blob of which a start explains more than this may be one of its images
_POSITION_ERROR = 0.035  # Einstein radii, in the source plane
_MOST_IMAGES = 6  # the blobs nearest to the galaxy are tried as images
_IMAGE_RADII = {2: 5, 3: 2, 4: 2.5}  # of so many images: the outermost radius over the innermost
_OPPOSITE = -0.7  # two of them must be about across the galaxy: the cosine of their angle
_SAME_SOURCE = 0.12  # Einstein radii; about what a click that is a pixel out does
_CLICK_REACH = 1.5  # PSF widths


def blind_starts(solver: Solver, rival: Trial) -> list[Trial]:
    """`rival` holds unlensed blobs. Each start keeps those that it does not take for images."""
    grid = solver.grid
    most_px = _MOST_RADIUS_PER_REACH * grid.reach_px
    least_px = max(_LEAST_RADIUS_PER_FWHM * grid.seen.fwhm_px, _LEAST_RADIUS_CELLS * grid.step_px)
    radii = np.exp(np.arange(np.log(min(least_px, most_px / 2)), np.log(most_px), _RADIUS_STEP))
    trials, matches = best_matches(grid, radii)
    padded = np.pad(matches, 1)
    is_peak = (matches >= padded[:-2]) & (matches >= padded[2:])
    chosen: list[int] = []
    for index in np.argsort(-matches * (1 + _PEAK_BONUS * is_peak)):
        if all(abs(index - other) > 2 for other in chosen):
            chosen.append(index)
    starts = [_lit(solver, trials[index], rival) for index in chosen[:_MOST_MATCHES]]
    image_sets = sorted(_image_sets(solver, rival), key=lambda each: each[0])
    return starts + [_with_flux(solver, trial) for _, trial in image_sets[:_MOST_IMAGE_SETS]]


def hinted_start(solver: Solver, rival: Trial, hint: LensHint, radius_px: float) -> Trial:
    """A lens through the hint's images; or else one with its radius, or `radius_px`, and its source."""
    grid = solver.grid
    seen = grid.seen
    if len(hint.images) > 1:
        places = np.array(hint.images) - seen.centre
        trial, _ = _through(grid, places, seen.fwhm_px / 4)
        distances = np.linalg.norm(rival.neighbours[:, None, blobs.PLACE] - places, axis=2)
        is_other = distances.min(axis=1) > _CLICK_REACH * seen.fwhm_px
        return _lit(solver, trial, replace(rival, neighbours=rival.neighbours[is_other]))
    (trial,), _ = best_matches(grid, np.array([hint.radius_px or radius_px]))
    if hint.source:
        trial.sources[0, blobs.PLACE] = np.subtract(hint.source, seen.centre)
    elif hint.images:
        place = np.subtract(hint.images[0], seen.centre)
        trial.sources[0, blobs.PLACE] = mass.lenses(seen, trial.mass).trace(*place)
    return _lit(solver, trial, rival)


def obeys(seen: Observation, trial: Trial, hint: LensHint) -> bool:
    """Whether a trial has the hint's radius, and a source where the hint and its images put one."""
    radius_px = mass.einstein_radius_px(seen, trial.mass)
    lenses = mass.lenses(seen, trial.mass)
    places = [np.array(lenses.trace(*np.subtract(each, seen.centre))) for each in hint.images]
    places += [np.subtract(hint.source, seen.centre)] if hint.source else []
    return bool(abs(np.log((hint.radius_px or radius_px) / radius_px)) < HINT_SCATTER) and all(
        np.hypot(*(trial.sources[:, blobs.PLACE] - place).T).min() < _SAME_SOURCE * radius_px
        for place in places
    )


def _image_sets(solver: Solver, rival: Trial) -> Iterator[tuple[float, Trial]]:
    """A lens through each set of the rival's blobs that can have one, with the others as neighbours.

    The matched filter is too coarse for point images. Each comes with the log-odds against it.
    """
    seen = solver.grid.seen
    lights = solver.lights(rival, is_lensed=False)
    worths = np.log1p(solver.grid.product(lights, lights).diagonal().clip(0))
    places = rival.neighbours[:, blobs.PLACE]
    nearest = np.argsort(np.hypot(*places.T))[:_MOST_IMAGES].tolist()
    for count in _IMAGE_RADII:
        for chosen in map(list, combinations(nearest, count)):
            if _surround_the_galaxy(places[chosen]):
                size_px = np.exp(rival.neighbours[chosen, blobs.SIZE].min()) / 2
                trial, misfit = _through(solver.grid, places[chosen], size_px)
                size = trial.mass[mass.RADIUS] - np.log(seen.half_light_radius_px)
                others = np.delete(rival.neighbours, chosen, axis=0)
                yield misfit / 2 + size**2 - worths[chosen].sum(), replace(trial, neighbours=others)


def _surround_the_galaxy(places: Floats) -> bool:
    distances = np.hypot(*places.T)
    cosines = places @ places.T / (np.outer(distances, distances) + 1e-9)
    widest = _IMAGE_RADII[len(places)] * distances.min()
    return bool(cosines.min() < _OPPOSITE and distances.max() < widest)


def _through(grid: Grid, places: Sequence[Floats] | Floats, size_px: float) -> tuple[Trial, float]:
    """The lens that brings these (image, xy) places closest to one source, and their χ²."""
    seen = grid.seen
    x, y = np.array(places, np.float32).T
    radius_px = max(float(np.hypot(x, y).mean()), 1)
    values = mass.with_radius(seen, mass.expected(seen), radius_px)
    precision = mass.SCATTER**-2.0
    error_px = _POSITION_ERROR * radius_px
    for _ in range(2):
        source, changes = mass.traced(seen, values, x, y)
        misses = (source - source.mean(axis=1, keepdims=True)).ravel() / error_px
        slopes = (changes - changes.mean(axis=2, keepdims=True)).reshape(mass.COUNT, -1) / error_px
        pull = precision * (values - mass.expected(seen))
        cost = misses @ misses + pull @ (values - mass.expected(seen))
        step = -np.linalg.solve(slopes @ slopes.T + np.diag(precision + 1), slopes @ misses + pull)
        values = values + step.clip(-1 / 2, 1 / 2)
    middle = np.mean(mass.lenses(seen, values).trace(x, y), axis=1)
    return Trial(values, np.array([[*middle, np.log(size_px), 0, 0, 0]])), float(cost)


def _lit(solver: Solver, start: Trial, rival: Trial) -> Trial:
    """The start with a flux, and with those of the rival's blobs that are not its images."""
    grid = solver.grid
    arc = solver.lights(start, is_lensed=True)
    others = solver.lights(rival, is_lensed=False)
    fluxes, _ = best_fluxes(grid, arc, grid.data)
    overlaps = fluxes[0] * grid.product(others, arc[0])
    is_kept = overlaps < _OVERLAP * grid.product(others, others).diagonal()
    return _with_flux(solver, replace(start, neighbours=rival.neighbours[is_kept]))


def _with_flux(solver: Solver, start: Trial) -> Trial:
    left = solver.grid.data - solver.lights(start, is_lensed=False).sum(axis=0)
    fluxes, _ = best_fluxes(solver.grid, solver.lights(start, is_lensed=True), left)
    sources = start.sources.copy()
    sources[:, blobs.FLUX] += np.log(fluxes)
    return replace(start, sources=sources)
