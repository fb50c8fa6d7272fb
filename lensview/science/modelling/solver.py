"""Refine a lens and its blobs of light by least squares."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from lensview.model.arrays import Floats
from lensview.science.modelling import blobs, mass
from lensview.science.modelling.blur import FOOTPRINT
from lensview.science.modelling.grid import Grid

Checkpoint = Callable[[], None] | None
_PSF_SCATTER = 0.7  # in the logarithm of a guessed PSF's variance
_SIZE_SCATTER, _STRETCH_SCATTER = 1.5, 0.9
HINT_SCATTER = 0.03  # in log radius
_SOURCE_SCATTER = 0.35  # Einstein radii
_USUAL_SIZE = 0.05  # of the grid's reach
_LONGEST_STEP = 0.7  # in any logarithm or shape
_SETTLED = 0.3  # a step that gains less χ² than this, times the temper, ends the fit


@dataclass(frozen=True, eq=False)
class Trial:
    """A lens, the blobs behind it, and those beside it. With no `sources`, there is no lens."""

    mass: Floats
    sources: Floats = field(default_factory=lambda: np.zeros((0, blobs.COUNT)))
    neighbours: Floats = field(default_factory=lambda: np.zeros((0, blobs.COUNT)))
    log_psf_scale: float = 0.0

    @property
    def values(self) -> Floats:
        parts = self.mass, [self.log_psf_scale], self.sources.ravel(), self.neighbours.ravel()
        return np.concatenate(parts)

    @property
    def main_source(self) -> Floats:
        return np.asarray(self.sources[np.argmax(self.sources[:, blobs.FLUX])])

    def with_values(self, values: Floats) -> "Trial":
        lights = values[mass.COUNT + 1 :].reshape(-1, blobs.COUNT)
        sources, neighbours = np.split(lights, [len(self.sources)])
        return Trial(values[: mass.COUNT], sources, neighbours, float(values[mass.COUNT]))

    def with_blob(self, blob: Floats, *, is_lensed: bool) -> "Trial":
        if is_lensed:
            return replace(self, sources=np.vstack([self.sources, blob]))
        return replace(self, neighbours=np.vstack([self.neighbours, blob]))


class Solver:
    """Fits trials to one grid.

    `temper` multiplies the priors. Where the signal is strong, χ² is mostly the simple source's
    failings, and would otherwise leave them no say. The radius stays near that of a `hinted` trial.
    `checkpoint` is called before each refinement, and may raise to end a fit that is no longer wanted.
    """

    def __init__(
        self,
        grid: Grid,
        temper: float = 1.0,
        hinted: Trial | None = None,
        checkpoint: Checkpoint = None,
    ) -> None:
        self.grid = grid
        self.temper = temper
        self.hinted = hinted
        self.checkpoint = checkpoint
        self._lights: dict[object, Floats] = {}
        self._sky = np.array([grid.x, grid.y])
        self._round = np.array([1, 1, 0], np.float32) * (FOOTPRINT * grid.step_px) ** 2

    def plane(self, trial: Trial, *, is_lensed: bool) -> tuple[Floats, Floats]:
        """The places and the footprint with which `blobs.draw` draws a source or a neighbour."""
        if not is_lensed:
            return self._sky, self._round
        places = np.array(mass.lenses(self.grid.seen, trial.mass).trace(*self._sky))
        return places, blobs.footprints(places, FOOTPRINT)

    def lights(self, trial: Trial, *, is_lensed: bool) -> Floats:
        """(blob, cell): the vector of each source, or of each neighbour."""
        chosen = trial.sources if is_lensed else trial.neighbours
        if not len(chosen):
            return np.zeros((0, self.grid.x.size), np.float32)
        lens = is_lensed and trial.mass.tobytes()
        keys = [(blob.tobytes(), lens, trial.log_psf_scale) for blob in chosen]
        if missing := {
            key: blob for key, blob in zip(keys, chosen, strict=True) if key not in self._lights
        }:
            plane = self.plane(trial, is_lensed=is_lensed)
            images = np.array([blobs.draw(blob, *plane) for blob in missing.values()])
            vectors = self.grid.vectors(images, float(np.exp(trial.log_psf_scale)))
            self._lights.update(zip(missing, vectors, strict=True))
        return np.array([self._lights[key] for key in keys])

    def left(self, trial: Trial) -> Floats:
        """The vector of the data less the trial."""
        lensed, direct = (self.lights(trial, is_lensed=each).sum(axis=0) for each in (True, False))
        return np.asarray(self.grid.data - lensed - direct)

    def chi2(self, trial: Trial) -> float:
        left = self.left(trial)
        return float(self.grid.product(left, left))

    def refine(self, trial: Trial, steps: int, *, held: int = 0) -> Trial:
        """At most so many steps of Levenberg-Marquardt. The first `held` neighbours do not move."""
        if self.checkpoint:
            self.checkpoint()
        problem = _Problem(self, trial, held)
        values = problem.start.values
        cost, gradient, curvature = problem.at(values)
        damping = 0.02
        for _ in range(steps):
            damped = curvature + damping * np.diag(curvature.diagonal())
            step = np.linalg.solve(damped, gradient)
            if step @ gradient < _SETTLED * self.temper:
                break
            step /= max(np.abs(step * problem.per_longest).max(), 1)
            tried = problem.at(values + step)
            if tried[0] < cost:
                values, (cost, gradient, curvature) = values + step, tried
                damping /= 4
            else:
                damping = max(8 * damping, 0.1)
        found = problem.start.with_values(values)
        return replace(found, neighbours=np.vstack([trial.neighbours[:held], found.neighbours]))

    def covariance(self, trial: Trial) -> Floats:
        """Of the `mass` parameters, from the curvature of χ²."""
        problem = _Problem(self, trial, len(trial.neighbours))
        curvature = problem.at(problem.start.values)[2]
        return np.linalg.inv(curvature)[: mass.COUNT, : mass.COUNT]


class _Problem:
    """χ² and its derivatives about one trial. The footprints stay those of that trial's lens."""

    def __init__(self, solver: Solver, trial: Trial, held: int) -> None:
        self._grid = grid = solver.grid
        fixed = replace(trial, neighbours=trial.neighbours[:held])
        self._data = grid.data - solver.lights(fixed, is_lensed=False).sum(axis=0)
        self._moves_psf = not held  # the held blobs were fitted with the PSF as it is
        self.start = trial = replace(trial, neighbours=trial.neighbours[held:])
        self._direct = solver.plane(trial, is_lensed=False)
        self._footprint = solver.plane(trial, is_lensed=bool(len(trial.sources)))[1]
        count = len(trial.sources) + len(trial.neighbours)
        blob = [0, 0, np.log(_USUAL_SIZE * grid.reach_px), 0, 0, 0]
        self._mean = np.concatenate([mass.expected(grid.seen), [0], np.tile(blob, count)])
        blob_scatter = [np.inf, np.inf, _SIZE_SCATTER, _STRETCH_SCATTER, _STRETCH_SCATTER, np.inf]
        scatter = np.concatenate([mass.SCATTER, [_PSF_SCATTER], np.tile(blob_scatter, count)])
        self._precision = scatter**-2.0
        self._precision[mass.COUNT] *= self._moves_psf
        if solver.hinted:
            self._mean[mass.RADIUS] = solver.hinted.mass[mass.RADIUS]
            self._precision[mass.RADIUS] = HINT_SCATTER**-2
        self._precision[: mass.COUNT] *= solver.temper
        if len(trial.sources):  # a source that is far from the caustic would have only one image
            middle = mass.caustic_middle(grid.seen, trial.mass)
            scatter_px = _SOURCE_SCATTER * mass.einstein_radius_px(grid.seen, trial.mass)
            means, precisions = (
                each[mass.COUNT + 1 :].reshape(-1, blobs.COUNT)[: len(trial.sources), blobs.PLACE]
                for each in (self._mean, self._precision)
            )
            means[:] = middle
            precisions[:] = solver.temper / scatter_px**2 / len(trial.sources)
        longest = [*[0.15 * grid.reach_px] * 2, *[_LONGEST_STEP] * 4]
        self.per_longest = 1 / np.concatenate([[0.15] * 5, [_LONGEST_STEP] * 2, longest * count])

    def at(self, values: Floats) -> tuple[float, Floats, Floats]:
        """The cost, minus half its gradient, and half its curvature."""
        grid = self._grid
        trial = self.start.with_values(values)
        lensed = len(trial.sources)
        images = np.empty((lensed + len(trial.neighbours), blobs.COUNT, *grid.x.shape), np.float32)
        for blob, out in zip(trial.neighbours, images[lensed:], strict=True):
            blobs.draw(blob, *self._direct, out)
        rows = np.zeros((len(values) + 1, grid.x.size), np.float32)
        psf_scale = float(np.exp(trial.log_psf_scale))
        if lensed:
            places, changes = mass.traced(grid.seen, trial.mass, grid.x, grid.y)
            for blob, out in zip(trial.sources, images, strict=False):
                blobs.draw(blob, places, self._footprint, out)
            slopes = images[:lensed, blobs.PLACE].sum(axis=0)
            by_mass = -(changes[:, 0] * slopes[0] + changes[:, 1] * slopes[1])
            rows[: mass.COUNT] = grid.vectors(by_mass, psf_scale)
        if self._moves_psf:
            rows[mass.COUNT] = grid.by_psf_scale(images[:, blobs.FLUX].sum(axis=0), psf_scale)
        vectors = grid.vectors(images, psf_scale)
        rows[mass.COUNT + 1 : -1] = vectors.reshape(-1, grid.x.size)
        rows[-1] = self._data - vectors[:, blobs.FLUX].sum(axis=0)
        products = grid.product(rows, rows).astype(float)
        pull = self._precision * (values - self._mean)
        cost = products[-1, -1] + pull @ (values - self._mean)
        curvature = products[:-1, :-1] + np.diag(self._precision + 1e-3)
        return float(cost), products[-1, :-1] - pull, curvature
