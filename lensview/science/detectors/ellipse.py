"""Refine a ring: the ellipse of the paper's Eq. 7, and point images on top of it."""

import numpy as np
from scipy import ndimage

from lensview.model.analysis import Ellipse, Sources
from lensview.model.arrays import Floats
from lensview.science.image.polar import ANGLES, to_polar

_LIT = 2.5  # σ; the brightest point of a spoke seldom passes this by chance
_SHARES = np.exp(np.linspace(-0.5, 0.5, 21))  # of the radius, searched for the ring's ridge
_TERMS = np.array([np.ones_like(ANGLES), np.cos(2 * ANGLES), np.sin(2 * ANGLES)]).T
_ROUND_PRIOR = np.diag([0.05, 2.0, 2.0])
_RIDGE_SCATTER = 0.15  # of the radius; a ridge that is this far off the curve counts half
_MOST_MISS = 0.25  # of the radius; a ridge that is further off does not cover the curve
_FULL_TRUST = 6  # σ; the cap keeps one bright image from deciding the whole ellipse
_ROUND, _COMPACT = 1.5, 1.8  # how far noise can raise a point source's elongation and width


def fit_ellipse(peaks: Floats, centre: tuple[float, float], radius_px: float) -> Ellipse:
    """Fit the ridge of light near `radius_px`. `peaks` is a finite, smoothed (y, x) residual in its own σ.

    An ellipse is 1 / r² = a + b cos 2φ + c sin 2φ (Eq. 7), so this is weighted least squares,
    repeated to shed outliers. Where there is too little light to tell, the answer tends to a circle
    of `radius_px`.
    """
    polar = to_polar(peaks, centre, radius_px * _SHARES)
    light = np.maximum(ndimage.uniform_filter1d(polar, 3, axis=1, mode="wrap") - 1, 0) ** 3
    crest = polar.max(axis=0)
    ridge = (_SHARES @ light + 1e-9) / (light.sum(axis=0) + 1e-9)
    trust = np.clip(crest - _LIT + 1, 0, _FULL_TRUST) ** 2 / _FULL_TRUST
    weight = trust
    for _ in range(3):
        normal = (_TERMS.T * weight) @ _TERMS + _ROUND_PRIOR
        from_circle = np.linalg.solve(normal, _TERMS.T @ (weight * (ridge**-2 - 1)))
        mean, plus, cross = from_circle + np.eye(3)[0]
        miss = ridge * np.sqrt(np.maximum(_TERMS @ [mean, plus, cross], 0.05)) - 1
        weight = trust / (1 + (miss / _RIDGE_SCATTER) ** 2)
    swing = min(np.hypot(plus, cross), 0.9 * abs(mean))
    return Ellipse(
        semi_major_px=float(radius_px / np.sqrt(abs(mean) - swing)),
        semi_minor_px=float(radius_px / np.sqrt(abs(mean) + swing)),
        angle=float(np.arctan2(-cross, -plus) / 2),
        coverage=float(np.mean((crest > _LIT) & (np.abs(miss) < _MOST_MISS))),
        scatter=float(np.sqrt(trust @ miss**2 / (trust.sum() + 1e-9))),
    )


def point_images(sources: Sources, einstein_radius_px: float) -> Floats:
    """The compact, round sources where a lens could put them, as rows of x, y and significance.

    x and y are pixels from the galaxy. The PSF is not used, so "compact" is relative to the
    narrowest source.
    """
    chosen = sources.could_be_images(einstein_radius_px) & (sources.elongation < _ROUND)
    if chosen.any():
        chosen &= sources.minor_px < max(_COMPACT * sources.minor_px[chosen].min(), 2.0)
    return np.column_stack([sources.x, sources.y, sources.peak])[chosen]
