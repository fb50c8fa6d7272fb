"""From an observation to its best lens, and the best rival that has none."""

from dataclasses import dataclass, replace

import numpy as np

from lensview.model.analysis import LensHint
from lensview.model.arrays import Floats
from lensview.model.steps import weighted_sum, weights
from lensview.science.modelling import blobs, mass
from lensview.science.modelling.grid import Grid
from lensview.science.modelling.observation import Observation
from lensview.science.modelling.search import next_blob
from lensview.science.modelling.solver import Checkpoint, Solver, Trial
from lensview.science.modelling.starts import blind_starts, hinted_start, obeys

_REACH_PER_HOST, _LEAST_REACH_PX = 7, 30  # where images are looked for, in half-light radii
_REACH_PER_QUICK_RADIUS, _IMAGE_REACH = 1.5, 2.3  # in Einstein radii
# A first reach of 32 px would be binned, and a quarter quicker, but its radii are less steady.
_REACH_STEP, _SMALL_REACH_PX = 1.4, 24
_CLEAR_GAIN = 300  # beyond this gain in χ², the priors are tightened in proportion
_LEAST_GAIN = 16  # a blob that gains less could be noise
_LENSED_BONUS = 1.5  # a source's first place is rougher than a neighbour's, so it gains less
_FIELD_BLOBS, _MORE_BLOBS = 8, 2
_FINALISTS = 3
_ROUGH_STEPS, _FINE_STEPS = 4, 8
_MOST_OFFSET = 1.25  # Einstein radii; a source that is further out has only one image
_SAME_RADIUS = 0.04  # in its logarithm
_SECTORS_DEG = (0, 45, 110)  # from the brightest image
_WEIGHTS = weights("merits")
_SOFTENING = 10  # gains in χ² count by their logarithm above this
_OTHER_RADIUS = 0.12  # in its logarithm


@dataclass(frozen=True, eq=False)
class Fit:
    solver: Solver
    lens: Trial
    rival: Trial
    margin: float  # the log-odds of its radius against the best other; large if there was none
    strain: float = 0.0  # how far the data would pull the log radius, if a hint let it go


def fit_lens(
    seen: Observation,
    quick_radius_px: float,
    hint: LensHint | None = None,
    checkpoint: Checkpoint = None,
) -> Fit:
    """The best lens that a search finds; or, if that goes against a hint, the fit from the hint."""
    found = _searched(seen, quick_radius_px, checkpoint)
    if hint is None or obeys(seen, found.lens, hint):
        return found
    return _hinted(seen, hint, mass.einstein_radius_px(seen, found.lens.mass), checkpoint)


def finalists(
    seen: Observation, quick_radius_px: float, checkpoint: Checkpoint = None
) -> tuple[Solver, list[Trial]]:
    """Try several starts roughly, and add blobs to the best few."""
    wide = Solver(Grid(seen, _search_reach_px(seen, quick_radius_px)), checkpoint=checkpoint)
    rough = _roughly(wide, blind_starts(wide, _field(wide)))
    ranked = [rough[index] for index in np.argsort(-_merits(wide, rough, quick_radius_px))]
    return wide, [_grown(wide, each, _MORE_BLOBS) for each in _distinct(ranked)[:_FINALISTS]]


def _search_reach_px(seen: Observation, quick_radius_px: float) -> float:
    """One of a few reaches, so that a slightly different cut of the stamp gets the same search."""
    half_px = max(seen.residual.shape) / 2
    if half_px < _SMALL_REACH_PX:
        return half_px
    reaches = _LEAST_REACH_PX * _REACH_STEP ** np.arange(20)
    usual_px = _REACH_PER_HOST * seen.half_light_radius_px / _REACH_STEP**0.5  # the nearest reach
    # A small stamp's rim is not worth binning for. A larger one is binned anyway, and kept whole.
    usual_px = min(usual_px, half_px if half_px > reaches[1] else reaches[0])
    needed_px = min(_REACH_PER_QUICK_RADIUS * quick_radius_px, half_px)
    return float(reaches[np.searchsorted(reaches, max(usual_px, needed_px))])


def _searched(seen: Observation, quick_radius_px: float, checkpoint: Checkpoint) -> Fit:
    wide, grown = finalists(seen, quick_radius_px, checkpoint)
    merits = _merits(wide, grown, quick_radius_px)
    radii = np.log([mass.einstein_radius_px(seen, each.mass) for each in grown])
    best = int(np.argmax(merits))
    runner_up = merits[np.abs(radii - radii[best]) > _OTHER_RADIUS].max(initial=-np.inf)
    return _polished(wide, grown[best], float(merits[best] - runner_up))


def _hinted(seen: Observation, hint: LensHint, found_px: float, checkpoint: Checkpoint) -> Fit:
    """A hint chooses a model and is no evidence for it, so the result has no margin and no prior."""
    distances = [np.hypot(*np.subtract(each, seen.centre)) for each in hint.images]
    reach_px = _IMAGE_REACH * (hint.radius_px or max(distances, default=found_px))
    solver = Solver(_grid(seen, reach_px), checkpoint=checkpoint)
    start = hinted_start(solver, _field(solver), hint, found_px)
    solver.hinted = start if hint.radius_px or len(hint.images) > 1 else None
    (rough,) = _roughly(solver, [start])
    fit = _polished(solver, _grown(solver, rough, _MORE_BLOBS), margin=0)
    free = Solver(fit.solver.grid, fit.solver.temper)
    strain = (free.refine(fit.lens, _ROUGH_STEPS).mass - fit.lens.mass)[mass.RADIUS]
    return replace(fit, solver=free, strain=abs(strain))


def _field(solver: Solver) -> Trial:
    """All that there is, as unlensed blobs."""
    return _grown(solver, Trial(mass.expected(solver.grid.seen)), _FIELD_BLOBS)


def _roughly(solver: Solver, starts: list[Trial]) -> list[Trial]:
    """Refine each start a little, and temper the solver to what they gain."""
    solver.temper = _temper(solver, starts)
    rough = [solver.refine(each, _ROUGH_STEPS, held=len(each.neighbours)) for each in starts]
    solver.temper = _temper(solver, rough)
    return rough


def _temper(solver: Solver, trials: list[Trial]) -> float:
    return max(1, max(float(gains(solver, each)[0]) for each in trials) / _CLEAR_GAIN)


def gains(solver: Solver, trial: Trial) -> Floats:
    """The χ² that the lensed light gains: in all, away from its brightest image, and across from it."""
    grid = solver.grid
    lensed = solver.lights(trial, is_lensed=True).sum(axis=0)
    places = (grid.x + 1j * grid.y).ravel()
    turns = np.abs(np.angle(places * places[np.argmax(lensed)].conjugate(), deg=True))
    parts = lensed * (turns >= np.array(_SECTORS_DEG)[:, None])
    left = solver.left(trial)
    return np.asarray(grid.product(parts, parts).diagonal() + 2 * grid.product(parts, left))


def _grid(seen: Observation, reach_px: float) -> Grid:
    return Grid(seen, min(reach_px + 2 * seen.fwhm_px, max(seen.residual.shape) / 2))


def _grown(solver: Solver, trial: Trial, count: int) -> Trial:
    """With up to `count` more blobs, each lensed or not, whichever gains more."""
    for _ in range(count):
        kinds = (True, False) if len(trial.sources) else (False,)
        tried = {kind: next_blob(solver, trial, is_lensed=kind) for kind in kinds}
        is_lensed = max(tried, key=lambda kind: tried[kind][1] * _LENSED_BONUS**kind)
        blob, gain = tried[is_lensed]
        if gain < _LEAST_GAIN:
            break
        held = len(trial.neighbours)
        trial = solver.refine(trial.with_blob(blob, is_lensed=is_lensed), 3, held=held)
    return trial


def _merits(solver: Solver, trials: list[Trial], quick_radius_px: float) -> Floats:
    """The log-odds that each trial has the right radius, less a constant."""
    terms = merit_terms(solver, trials, quick_radius_px)
    return np.array([weighted_sum(each, _WEIGHTS) for each in terms])


def merit_terms(
    solver: Solver, trials: list[Trial], quick_radius_px: float
) -> list[dict[str, float]]:
    """χ² alone would not do: unlensed blobs explain any images, and any lens explains one image."""
    grid = solver.grid
    seen = grid.seen
    least_chi2 = min(map(solver.chi2, trials))
    merits = []
    for trial in trials:
        radius_px = mass.einstein_radius_px(seen, trial.mass)
        neighbours = solver.lights(trial, is_lensed=False)
        terms = {
            "misfit": softened((solver.chi2(trial) - least_chi2) / solver.temper),
            "lensed light": softened(gains(solver, trial).clip(0)).sum(),
            "neighbours": softened(grid.product(neighbours, neighbours).diagonal()).sum(),
            "unusual mass": mass.surprise(seen, trial.mass),
            "source offset": source_offsets(seen, trial)[0] ** 2,
            "unusual radius": np.log(radius_px / seen.half_light_radius_px) ** 2,
            "agreement": agreement(radius_px, quick_radius_px),
        }
        merits.append({name: float(value) for name, value in terms.items()})
    return merits


def softened(chi2: Floats | float) -> Floats:
    return np.arcsinh(np.divide(chi2, _SOFTENING))


def agreement(radius_px: float, other_px: float) -> float:
    """1 for equal radii, falling to 0 as they part."""
    return float(np.exp(-((np.log(radius_px / other_px) / _OTHER_RADIUS) ** 2) / 2))


def source_offsets(seen: Observation, trial: Trial) -> Floats:
    """Each source's distance from the middle of the caustic, in Einstein radii."""
    offsets = trial.sources[:, blobs.PLACE] - mass.caustic_middle(seen, trial.mass)
    return np.asarray(np.hypot(*offsets.T) / mass.einstein_radius_px(seen, trial.mass))


def _distinct(trials: list[Trial]) -> list[Trial]:
    kept: list[Trial] = []
    for trial in trials:
        if all(abs(trial.mass - each.mass)[mass.RADIUS] > _SAME_RADIUS for each in kept):
            kept.append(trial)
    return kept


def _polished(wide: Solver, trial: Trial, margin: float) -> Fit:
    """Fit again on a grid that just holds the images, and fit a rival there."""
    seen = wide.grid.seen
    grid = _grid(seen, _IMAGE_REACH * mass.einstein_radius_px(seen, trial.mass))
    solver = Solver(grid, wide.temper, wide.hinted, wide.checkpoint)
    distances = np.hypot(*trial.neighbours[:, blobs.PLACE].T)
    is_near = distances - 2 * np.exp(trial.neighbours[:, blobs.SIZE]) < grid.reach_px
    lens = solver.refine(replace(trial, neighbours=trial.neighbours[is_near]), _FINE_STEPS)
    lens = _without_strays(solver, lens)
    empty = Trial(mass.expected(seen), log_psf_scale=lens.log_psf_scale)
    count = len(lens.sources) + len(lens.neighbours) + 1  # as many parameters as the lens model has
    rival = _grown(solver, empty, count)
    return Fit(solver, lens, solver.refine(rival, 2) if len(rival.neighbours) else rival, margin)


def _without_strays(solver: Solver, trial: Trial) -> Trial:
    """A source with one image is a neighbour, or hides a bright image where the grid does not look."""
    is_stray = source_offsets(solver.grid.seen, trial) > _MOST_OFFSET
    if is_stray.all() or not is_stray.any():
        return trial
    trial = replace(trial, sources=trial.sources[~is_stray])
    blob, gain = next_blob(solver, trial, is_lensed=False)
    trial = trial.with_blob(blob, is_lensed=False) if gain >= _LEAST_GAIN else trial
    return solver.refine(trial, _ROUGH_STEPS)
