"""How sure a fitted lens is, and how far its radius may be out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from lensview.model.arrays import Floats
from lensview.model.errors import LensviewError
from lensview.science.modelling import blobs, mass
from lensview.science.modelling.doubts import Checks
from lensview.science.modelling.fit import Fit, agreement, gains, softened, source_offsets

_MOST_MARGIN = 8
_MAX_DEVIATIONS = 5  # standard deviations; the training set has almost nothing further out
_LEAST_LIGHT = 30  # in χ²; shares of less light than this are only noise


@dataclass(frozen=True)
class Gains:
    """Differences in χ², on the cells within about 2.3 Einstein radii."""

    lensed: float  # by the lensed light
    away: float  # by its part that is not next to the brightest image
    counter_image: float  # by its part across the galaxy from the brightest image
    over_unlensed: float  # over as many unlensed blobs as have that number of parameters
    unexplained: float  # what is left, beyond the noise; too low where that is correlated

    @classmethod
    def of(cls, fit: Fit) -> "Gains":
        solver = fit.solver
        lensed, away, across = gains(solver, fit.lens).tolist()
        chi2 = solver.chi2(fit.lens)
        over_unlensed = solver.chi2(fit.rival) - chi2
        return cls(lensed, away, across, over_unlensed, chi2 - solver.grid.noise_chi2)


def describe(fit: Fit, found: Gains, checks: Checks, quick_radius_px: float) -> dict[str, float]:
    """Numbers that need no unit. The last ones tell a galaxy's own rings and arms.

    The factors only bring each to order 1 before it is compressed; training learns the rest.
    """
    solver, lens = fit.solver, fit.lens
    grid = solver.grid
    seen = grid.seen
    radius_px = mass.einstein_radius_px(seen, lens.mass)
    light = max(found.lensed, 0) + _LEAST_LIGHT
    main = lens.main_source
    lensed = solver.lights(lens, is_lensed=True).sum(axis=0)
    unlensed = solver.lights(lens, is_lensed=False).sum(axis=0)
    left = solver.left(lens)
    images = sum(blobs.draw(each, *solver.plane(lens, is_lensed=True)) for each in lens.sources)
    under = np.average(grid.galaxy, weights=images + 1e-30)
    outwards = np.hypot(grid.x, grid.y) / radius_px
    inner, outer = (
        np.average(grid.galaxy, weights=np.exp(-(((outwards - at) / 0.2) ** 2)) + 1e-9)
        for at in (0.5, 1.4)
    )
    terms = {
        "lensed": softened(found.lensed),
        "away": softened(found.away),
        "counter_image": softened(found.counter_image),
        "over_unlensed": softened(found.over_unlensed),
        "over_unlensed_share": np.arcsinh(10 * found.over_unlensed / light),
        "unexplained": softened(found.unexplained),
        "unexplained_share": np.arcsinh(5 * found.unexplained / light),
        "unlensed_share": np.arcsinh(5 * grid.product(unlensed, unlensed) / light),
        "sources": len(lens.sources),
        "margin": min(fit.margin, _MOST_MARGIN),
        "agreement": agreement(radius_px, quick_radius_px),
        "formal_error": np.log(solver.covariance(lens)[mass.RADIUS, mass.RADIUS]) / 2,
        "unusual_mass": np.arcsinh(mass.surprise(seen, lens.mass)),
        "companions": np.arcsinh(3 * sum(flux for _, flux in seen.companions)),
        "source_offset": min(source_offsets(seen, lens)[0], 1.5),
        "source_size": np.log(np.exp(main[blobs.SIZE]) / radius_px + 0.02),
        "source_stretch": np.arcsinh(np.hypot(*main[blobs.STRETCH])),
        "radius_over_psf": np.log(radius_px / seen.fwhm_px),
        "radius_over_host": np.log(radius_px / seen.half_light_radius_px),
        "lensed_symmetry": lensed @ lensed[::-1] / (lensed @ lensed + _LEAST_LIGHT),
        "left_symmetry": np.arcsinh(10 * grid.product(left, left[::-1]) / light),
        "images_over_host": np.log(
            np.average(images, weights=images + 1e-30) / max(under, 0.01) + 1e-3
        ),
        "host_slope": np.log(max(inner, 0.01) / max(outer, 0.01)),
        "host_core": np.log(seen.half_light_radius_px / seen.fwhm_px),
        "host_ellipticity": abs(seen.ellipticity),
        "left_by_disc": np.clip(checks.left_by_disc, 0, 1),
        "peak": np.log(max(checks.peak, 1)),
        "hole": min(checks.hole / max(checks.peak, 1), 1),
    }
    return {name: float(value) for name, value in terms.items()}


def weigh(terms: Mapping[str, float], arrays: Mapping[str, np.ndarray]) -> tuple[float, float]:
    """The log-odds that this is a lens with this radius; and the radius's error, as a share of it.

    The first is a small network, and the second a linear fit to the error's 68th percentile.
    `training/train_evidence.py` makes their `arrays`.
    """
    if list(terms) != arrays["terms"].tolist():
        raise LensviewError("the lens model's evidence was trained on other terms; train it again")
    inputs = standardised(np.fromiter(terms.values(), float), arrays["mean"], arrays["scale"])
    hidden = np.maximum(inputs @ arrays["hidden weights"] + arrays["hidden biases"], 0)
    log_odds = hidden @ arrays["output weights"] + arrays["output bias"]
    log_error = (
        error_inputs(inputs, float(log_odds)) @ arrays["error weights"] + arrays["error bias"]
    )
    return float(log_odds), min(float(np.exp(log_error)), 1.0)


def standardised(terms: Floats, mean: Floats, scale: Floats) -> Floats:
    """(terms − mean) / scale, clipped so that an extreme stamp cannot get extreme evidence."""
    return ((terms - mean) / scale).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)


def error_inputs(inputs: Floats, log_odds: float) -> Floats:
    """The terms twice, since what matters to the error differs between a sure lens and a doubtful one."""
    chance = expit(log_odds)
    return np.concatenate([inputs, chance * inputs, [log_odds, chance]])
