"""Fit a host whose top is too flat, or whose edge is too sharp, for a sum of Gaussians.

The Gaussians would follow its centre and its outskirts, and leave its shoulder as a false ring. The
rival is a smooth disc with nothing masked. It is safe, because a lens galaxy has a cusp and wings.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Mask
from lensview.science.mge.fit import MgeFit, refine
from lensview.science.mge.gaussians import RADII_PX, Lean, Mge
from lensview.science.mge.region import Masking
from lensview.science.mge.shape import Shape

_BODY_LEVEL = 0.12  # of the peak; a ring that is fainter than this is never taken for a shoulder
_MIN_PEAK = 4  # σ; the shoulder of a fainter disc is lost in the noise
_MIN_RADIUS_PX = 3.5  # of the body; a smaller one has the shape of the PSF
_MODEL_ERROR = 0.02  # of the galaxy's light
_MIN_EXCESS, _MIN_GAIN = 0.5, 30  # χ² above the noise's: as a fraction of that, and in all
# Rounds of fitting, and the fraction of that excess which may be left after them.
_STAGES = (2, 0.7), (4, 0.35)
_MAX_LEFT = 2  # times the noise's χ²; a small ring on a faint galaxy passes the rest, but not this
_ROUNDS = 5
_MAX_CUSP, _CUSP_LEVEL = 0.3, 0.08
# Clumps that add less than a fifth to a disc's light are its own.
_CLUMPY = Masking(tolerance=10, half_trust_chi2=36)


def as_disc(fit: MgeFit, with_ring: MgeFit | None = None) -> MgeFit | None:
    """The fit with its host as a smooth disc, if that explains what the Gaussians could not.

    The disc must leave little more than noise, or than the fit `with_ring` does if there is one.
    """
    region, host = fit.region, fit.host
    if _cusp(host.mge) > _MAX_CUSP:
        return None
    light, peak, body, radius_px = _outline(fit)
    if peak < _MIN_PEAK or radius_px < _MIN_RADIUS_PX:
        return None
    level = np.maximum(light, 0)
    weight = region.weights(level, _MODEL_ERROR) * body
    # Correlated noise is weighed down, so that single cells expect less than 1.
    best = noise = float(np.count_nonzero(weight)) / region.correlation**2
    needed = max(_MIN_GAIN, _MIN_EXCESS * best)
    if with_ring:
        if np.sum(with_ring.ring * body) < np.sum(with_ring.ring) / 2:
            return None
        best, needed = float(weight @ with_ring.residual**2), 0
    before = float(weight @ fit.residual**2) - best
    if before <= needed:
        return None
    shapes = _disc_shapes(fit, radius_px)
    unmasked = replace(region, core=region.core | body)
    level = np.where(body, level, fit.light)
    disc = replace(fit, mask=fit.mask & ~body)
    for rounds, max_left in _STAGES:
        disc = refine(unmasked, shapes, level, disc.mask, rounds, is_warm=True)
        if float(weight @ disc.residual**2) - best > max_left * before:
            return None
    if _cusp(disc.host.mge) > _MAX_CUSP or weight @ disc.residual**2 > _MAX_LEFT * noise:
        return None
    return replace(disc, region=replace(region, masking=_CLUMPY))


def with_disc_host(fit: MgeFit) -> MgeFit:
    """Fit again, with flat tops and a lean open to the host, whether or not it needs them."""
    shapes = _disc_shapes(fit, max(_outline(fit)[3], _MIN_RADIUS_PX))
    return refine(fit.region, shapes, fit.light, fit.mask, _ROUNDS, is_warm=True)


def _disc_shapes(fit: MgeFit, radius_px: float) -> list[Shape]:
    host = fit.host
    family = host.shape.family.with_flat_tops(radius_px)
    disc = Shape(family, host.centre, host.shape.shear, Lean(0, 0, radius_px / 2))
    return [disc, *(galaxy.restarted() for galaxy in fit.galaxies[1:])]


def _outline(fit: MgeFit) -> tuple[Floats, float, Mask, float]:
    """The host's observed light on the cells; its peak; its bright body; and that body's radius."""
    region, host = fit.region, fit.host
    light = region.cells.blurred(host.light + fit.residual).ravel()
    peak = float(light[region.core & (host.light > host.light.max() / 2)].max(initial=0))
    body = _body(fit, light > _BODY_LEVEL * peak)
    return light, peak, body, float(np.sqrt(region.cells.area @ body / np.pi))


def _body(fit: MgeFit, is_bright: Mask) -> Mask:
    """The bright cells that join the host's centre, without any that the user has masked."""
    region = fit.region
    patches = ndimage.label(is_bright.reshape(region.cells.shape))[0].ravel()
    return np.asarray((patches == patches[np.argmax(fit.host.light)]) & is_bright & ~region.ignored)


def _cusp(mge: Mge) -> float:
    """How far the logarithm of the light ends up above where it would, had its slope never eased.

    The slope of a disc's profile only steepens outwards. That of a cusp eases, and more so at a ring.
    """
    profile = mge.profile
    falls = -np.diff(np.log(profile[profile > _CUSP_LEVEL * profile[0]]))
    steps = np.diff(RADII_PX[: len(falls) + 1])
    return float(np.maximum.accumulate(falls / steps) @ steps - falls.sum())


def share_left_by_disc(fit: MgeFit, light: Floats, pixels: Mask) -> float:
    """How much of this (y, x) light stays in the residual if a smooth disc may take all in `pixels`."""
    disc = with_disc_host(fit.opened(pixels))
    pull = fit.region.cells.mean(light) * disc.weight * disc.region.unmasked
    return float(pull @ disc.residual / max(float(pull @ (fit.residual + fit.ring)), 1e-9))
