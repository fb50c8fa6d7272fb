"""Keep an even Einstein ring out of the galaxy's model.

Mirroring the galaxy does not reveal such a ring. If it makes only a shoulder on the galaxy's profile,
the fit takes in most of it and masks nothing. So it is looked for, and fitted beside the galaxy.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from lensview.model.arrays import Floats
from lensview.science.mge.fit import MgeFit, refine
from lensview.science.mge.gaussians import Lean, exponents, quadratic_terms
from lensview.science.mge.shape import Family, Shape

_RADII_PX = np.geomspace(4, 64, 36)
_ANNULUS_PX = 0.5
_REACH = 4.5  # half-light radii; further out, the galaxy is too faint to take a ring in
_THICKNESSES_PX = np.array([1.1, 1.9])  # σ: as thin as a PSF, and that of a large source
_THICKENING = 0.06  # of the radius; cells grow outwards, and so do rings
_FLATTENING = 0.3  # of the light's shear; mass is rounder, and its ring rounder still
_MIN_GAIN_AT_FIRST, _MIN_GAIN = 14, 25  # in χ²
# By its radius in pixels, the least height of a ring over the galaxy's light under it. A diffraction
# ring round a sharp nucleus is small and faint.
_MIN_CONTRAST = (4.5, 7), (0.55, 0.25)
_MAX_UNDER = 0.2  # of the galaxy's peak; so far up its core, a ripple is the galaxy's own
_MIN_TAKEN = 0.06  # of its height; if the galaxy had taken less, the mask does the job better
_MIN_HEIGHT = 1.0  # σ
_MASKED_LEVEL = 0.5  # of the ring's height
_MODEL_ERROR = 0.03
_ROUNDS = 4


def with_ring(fit: MgeFit) -> MgeFit | None:
    """The fit with the host's ring set apart, if it has one."""
    host, region = fit.host, fit.region
    shear = _FLATTENING * host.shape.shear.mean(axis=1, keepdims=True)
    gain, radius_px = _best_ring(fit, shear)
    if gain < _MIN_GAIN_AT_FIRST:
        return None
    radii = np.repeat(radius_px + np.array([-0.8, 0, 0.8]) * (1 + _THICKENING * radius_px / 2), 2)
    family = Family.of_rings(radii, _thickness_px(radii, np.tile(_THICKNESSES_PX, 3)))
    shapes = [galaxy.restarted() for galaxy in fit.galaxies]
    ring = Shape(family, host.centre, shear + 0 * host.shape.shear, Lean(0, 0, 0.1))
    both = refine(region, [*shapes, ring], fit.light, fit.mask, _ROUNDS, is_warm=True)
    *galaxies, ringlike = both.galaxies
    light = ringlike.light
    crest = light > _MASKED_LEVEL * light.max()
    if not crest.any() or np.mean(crest & region.unmasked) > crest.mean() / 2:
        return None
    height = light[crest].mean()
    weight = np.minimum(fit.weight, both.weight)
    gain = float(weight @ (fit.residual**2 - both.residual**2))
    under = galaxies[0].light[crest].mean()
    if host.light[crest].mean() - under < _MIN_TAKEN * height:
        return None
    needed = max(_MIN_HEIGHT, float(np.interp(radius_px, *_MIN_CONTRAST) * under))
    if gain <= _MIN_GAIN or height <= needed or under > _MAX_UNDER * galaxies[0].light.max():
        return None
    return replace(both, galaxies=tuple(galaxies), ring=light)


def _thickness_px(radius_px: Floats, own_px: Floats) -> Floats:
    return np.hypot(own_px, _THICKENING * radius_px)


def _best_ring(fit: MgeFit, shear: Floats) -> tuple[float, float]:
    """The χ² that the best ring would gain, were the galaxy fitted again with it; and its radius."""
    host, cells = fit.host, fit.region.cells
    terms = quadratic_terms(cells.x - host.centre[0], cells.y - host.centre[1])
    radius = np.sqrt(np.maximum(-2 * exponents(np.ones(1), shear)[0] @ terms, 0))
    radii, templates = _templates()
    # A ring depends on the radius alone, so every sum over cells is taken by annulus first.
    annulus = np.minimum(radius / _ANNULUS_PX, templates.shape[1] - 1).astype(int)
    free = np.vstack([host.shape.profiles[host.amplitudes > 0], fit.region.plane], dtype=float)
    weighted = free * fit.weight
    rows = *weighted, fit.residual * fit.weight, fit.weight
    *sums, pull, weight = (np.bincount(annulus, row, templates.shape[1]) for row in rows)
    overlaps = np.array(sums) @ templates.T
    normal = weighted @ free.T
    np.fill_diagonal(normal, normal.diagonal() * (1 + 1e-9) + 1e-6)
    absorbed = (overlaps * np.linalg.solve(normal, overlaps)).sum(axis=0)
    gains = np.maximum(templates @ pull, 0) ** 2 / np.maximum(
        templates**2 @ weight - absorbed, 1e-2
    )
    gains *= radii < max(_REACH * host.half_light_radius_px, 2 * _RADII_PX[0])
    return float(gains.max()), float(radii[np.argmax(gains)])


@cache
def _templates() -> tuple[Floats, Floats]:
    """The radius of each ring that is tried, and its profile as (ring, annulus)."""
    radii = np.repeat(_RADII_PX, len(_THICKNESSES_PX))
    thicknesses = _thickness_px(radii, np.resize(_THICKNESSES_PX, len(radii)))
    middles = np.arange(_ANNULUS_PX / 2, 1.3 * _RADII_PX[-1], _ANNULUS_PX)
    return radii, np.exp(
        -np.minimum(((middles - radii[:, None]) / thicknesses[:, None]) ** 2 / 2, 30)
    )
