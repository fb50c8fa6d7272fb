"""Whether a residual can be trusted."""

import numpy as np

from lensview.model.analysis import FitVerdict
from lensview.model.arrays import Floats, Mask
from lensview.model.flags import Flag
from lensview.science.image.frame import pixel_axes, within
from lensview.science.image.noise import WHITE_SMOOTHED, smooth
from lensview.science.subtraction.base import Subtraction

# Of the aperture. A whole Einstein ring can cover nearly this much, round a well-fitted galaxy.
_MOST_MASKED_AREA = 0.9
_MOST_MASKED_GALAXY = 0.7  # of its light; with more, its model is mostly a guess
_MOST_MASKED_LIGHT = 1  # times the galaxy's; brighter light on one side may be the real host
_MODEL_ERROR = 0.02  # of the galaxy's light; the PSF's own structure leaves this in any bright core
_UNDERFIT_Q = 1.4  # a residual this far above the noise is plain to the eye
_UNDERFIT_SMOOTHED_Q = 2.5  # the same once it is smoothed, which shows broad and faint errors
_LEAST_OVERFIT = 0.1  # below 1; the noise itself is known no better
_ANNULI = np.array([0.6, 1.2, 2.1])  # their edges, in half-light radii
_LEAST_RADIUS_PX = 3  # narrower annuli would hold too few pixels
_HARMONICS = 4  # a dipole, a butterfly, a trefoil and a box
_PATTERN_SIGMA = 4.7  # a fainter pattern is not plain to the eye


def verdict_on(fit: Subtraction, residual: Floats, q_fit: float) -> FitVerdict:
    """`residual` is the fit's at some component count, as (y, x) in units of the sky noise."""
    if Flag.BLANK in fit.flags:
        return FitVerdict.NO_GALAXY
    near = within(fit.mask.shape, fit.centre, fit.aperture_px)
    kept = fit.aperture & ~fit.mask
    light = np.maximum(fit.galaxy, 0)
    total = light[near].sum()
    if (
        kept.sum() <= (1 - _MOST_MASKED_AREA) * near.sum()
        or light[kept].sum() < (1 - _MOST_MASKED_GALAXY) * total
        or _one_sided_light(fit) > _MOST_MASKED_LIGHT * total
    ):
        return FitVerdict.MOSTLY_MASKED
    correlation = fit.frame.correlation
    allowed = _MODEL_ERROR * (light + fit.companion_light)[kept]
    variance = fit.noise[kept] ** 2
    smoothed = smooth(np.where(kept, residual, 0))[kept]
    smoothed_variance = variance * (WHITE_SMOOTHED * correlation) ** 2
    if (
        np.mean(residual[kept] ** 2 / (variance + allowed**2)) > _UNDERFIT_Q
        or np.mean(smoothed**2 / (smoothed_variance + allowed**2)) > _UNDERFIT_SMOOTHED_Q
        or _has_pattern(fit, kept, residual[kept], allowed)
    ):
        return FitVerdict.UNDERFIT
    # By chance, q_fit scatters by about √(2 / N) over N independent pixels.
    chance = 2 * correlation * np.sqrt(2 / kept.sum())
    return FitVerdict.OVERFIT if q_fit < 1 - max(_LEAST_OVERFIT, chance) else FitVerdict.GOOD


def _one_sided_light(fit: Subtraction) -> float:
    """The masked light near the galaxy that nothing across it balances, as a ring's own does."""
    y, x = np.nonzero(fit.aperture & fit.mask)
    directions = np.exp(1j * np.arctan2(y - fit.centre[1], x - fit.centre[0]))
    return float(abs(fit.residual()[y, x] @ directions))


def _has_pattern(fit: Subtraction, kept: Mask, values: Floats, allowed: Floats) -> bool:
    """Whether any harmonic stands out, in one of the galaxy's elliptical annuli or in two neighbours.

    A butterfly that is plain to the eye can cover too little of the aperture to raise its mean square.
    """
    x, y = pixel_axes(kept.shape)
    place = (x[kept] - fit.centre[0] + 1j * (y[kept] - fit.centre[1])) * np.exp(-1j * fit.angle)
    squeeze = np.sqrt(fit.axis_ratio)
    place = place.real * squeeze + 1j * place.imag / squeeze + 1e-9
    radius = np.abs(place)
    annulus = np.searchsorted(_ANNULI * max(fit.half_light_radius_px, _LEAST_RADIUS_PX), radius)
    weights = (annulus == np.arange(len(_ANNULI) + 1)[:, None]) / fit.noise[kept] ** 2
    weights = np.vstack([weights, weights[1:] + weights[:-1]])
    waves = np.vander(place / radius, _HARMONICS + 1, increasing=True)
    totals = weights.sum(axis=1, keepdims=True) + 1e-9
    # The rms of each wave round its annulus.
    heights = np.abs((weights * values) @ waves) / totals * np.sqrt([1] + [2] * _HARMONICS)
    is_clear = heights * np.sqrt(totals) > _PATTERN_SIGMA * fit.frame.correlation
    return bool(np.any(is_clear & (heights > (weights @ allowed)[:, None] / totals)))
