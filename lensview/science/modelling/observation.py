"""What a lens model is fitted to."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats, Point
from lensview.model.errors import BadStamp
from lensview.model.flags import Flag
from lensview.model.stamp import Stamp
from lensview.model.steps import weights
from lensview.science.image.frame import pixel_axes
from lensview.science.subtraction.base import Subtraction

FWHM_PER_SIGMA = 2.355
# A simulated early type's core is this much wider than the PSF, times this power of its
# half-light radius over that core.
CORE_PER_PSF, _CORE_POWER = (weights("psf")[name] for name in ("core per psf", "power"))
_LEAST_FWHM_PX = 1.3
_LEAST_SIDE_PX = 20  # a smaller stamp cannot hold both a resolved ring and some sky
_WIDEST_PSF = 1.3  # times the galaxy's core; a wider one must be sampled on finer pixels


@dataclass(frozen=True, eq=False)
class Observation:
    """Images are (y, x) on the stamp's pixels, and in units of its sky noise.

    Places other than `centre` are x + iy from that centre, in pixels.
    """

    residual: Floats  # zero where it has no weight
    weight: Floats  # its inverse variance, allowing for correlation
    galaxy: Floats
    companion_light: Floats
    centre: Point
    half_light_radius_px: float
    ellipticity: complex  # of the galaxy: (1 − q) / (1 + q) × exp(2i × angle)
    companions: tuple[tuple[complex, float], ...]  # each one's place, and flux over the galaxy's
    psf: Floats | None
    fwhm_px: float  # of that PSF, or else a guess at it
    sigma: float = 1.0  # the sky noise, in the stamp's unit
    pixel_arcsec: float = np.nan  # only for reporting


def observe(fit: Subtraction, residual: Floats, correlation: float, stamp: Stamp) -> Observation:
    """`residual` is (y, x) in σ, and may be NaN. The stamp's PSF is ignored if it cannot be right.

    Raises `BadStamp` for a blank or tiny stamp.
    """
    if Flag.BLANK in fit.flags:
        raise BadStamp("there is no galaxy to be a lens")
    if min(residual.shape) < _LEAST_SIDE_PX:
        raise BadStamp(f"a lens model needs a stamp of {_LEAST_SIDE_PX} px or more")
    companion_light = np.broadcast_to(fit.companion_light, residual.shape)
    core_px = fwhm_of(fit.galaxy)
    psf = stamp.psf
    if psf is not None and not (psf.max() > 0 and fwhm_of(psf) < _WIDEST_PSF * core_px):
        psf = None
    guess_px = core_px / CORE_PER_PSF * (core_px / fit.half_light_radius_px) ** _CORE_POWER
    return Observation(
        residual=np.where(fit.valid, residual, 0),
        weight=np.where(fit.valid, (fit.noise * correlation) ** -2.0, 0),
        galaxy=fit.galaxy,
        companion_light=companion_light,
        centre=fit.centre,
        half_light_radius_px=fit.half_light_radius_px,
        ellipticity=ellipticity_of(fit.axis_ratio, fit.angle),
        companions=_companions(fit, companion_light),
        psf=psf,
        fwhm_px=max(guess_px if psf is None else fwhm_of(psf), _LEAST_FWHM_PX),
        sigma=fit.frame.sigma,
        pixel_arcsec=stamp.sky.pixel_arcsec,
    )


def ellipticity_of(axis_ratio: float, angle: float) -> complex:
    return complex((1 - axis_ratio) / (1 + axis_ratio) * np.exp(2j * angle))


def fwhm_of(image: Floats) -> float:
    """The diameter of a circle with the area that is above half of the peak."""
    above_half = np.clip(4 * image / image.max() - 1.5, 0, 1)  # a ramp, for parts of pixels
    return float(2 * np.sqrt(above_half.sum() / np.pi))


def _companions(fit: Subtraction, light: Floats) -> tuple[tuple[complex, float], ...]:
    if not fit.companions:
        return ()
    x, y = pixel_axes(light.shape)
    places = np.array([complex(*each) for each in fit.companions])
    nearest = np.abs((x + 1j * y)[..., None] - places).argmin(axis=-1)
    fluxes = np.bincount(nearest.ravel(), light.ravel(), len(places)) / fit.galaxy.sum()
    return tuple(
        zip((places - complex(*fit.centre)).tolist(), fluxes.clip(0).tolist(), strict=True)
    )
