"""Colour as evidence: an arc differs from its host, and shares one colour with its counter-image.

A colour here is the logarithm of a source's flux in another band over its flux in the analysed one,
less the same for the host. So no zero point is needed, and dust in our own galaxy cancels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Mask
from lensview.model.colour import BandImages
from lensview.science.detectors.search import SearchImage
from lensview.science.image.frame import pixel_axes
from lensview.science.image.noise import MOST_CORRELATION, sky_correlation

_IMAGE_RADII = (0.3, 1.8)  # Einstein radii
_CLEAR_PEAK = 2  # σ of the smoothed residual; fainter light gets no weight
_SELECTION_ERROR = 1.5  # times the analysed band's noise, whose peaks chose the weights
_FLUX_ERROR, _GALAXY_ERROR = 0.1, 0.015  # shares of the source's light, and of the host's under it
_COLOURS = np.linspace(-3, 3, 49)
_CURVATURE = 0.15  # the scatter of a colour about a power-law spectrum

# Each is a sum of Gaussians, as (share, mean, scatter), in a spectral slope less the host's.
Prior = Sequence[tuple[float, float, float]]
_SOURCES = (0.65, -2.5, 1.3), (0.35, 0.6, 2.0)  # star-forming; and dusty or old
_OWN_LIGHT = ((1.0, -0.6, 1.2),)  # arms, rings and companions
_NEIGHBOURS = (0.4, -0.6, 1.2), (0.6, -0.7, 1.9)
_ARTEFACT_SHARE = 0.12  # of neighbours are noise or defects, which no other band shows
_OWN_SHARE = 0.5  # of doubtful non-lenses owe both sides of their residual to the host
_SPOILT_SHARE = 0.5  # of doubtful lenses have other light on one side that outshines the image
_MOST_EVIDENCE = 3  # the priors are not known well enough to say more


@dataclass(frozen=True, eq=False)
class OtherBand:
    images: BandImages
    tilt: float  # see `lensview.model.bands.tilt_between`
    correlation: float  # of its noise

    @classmethod
    def of(cls, images: BandImages, tilt: float, is_sky: Mask) -> "OtherBand":
        significance = images.significance
        correlation = sky_correlation(significance, is_sky & np.isfinite(significance))
        return cls(images, tilt, min(correlation, MOST_CORRELATION))


def colour_evidence(
    searched: SearchImage, radius_px: float, main: BandImages, others: Sequence[OtherBand]
) -> float:
    """The log-odds that colours add: ln P(colours | lens) − ln P(colours | no lens), within ±3.

    The residual about the Einstein radius is split into the side of its brightest peak, and the
    other. Each is measured in one or two `others`. Where the noise hides the colours, this is 0.
    """
    others = [each for each in others if each.images.galaxy_flux > 0 and main.galaxy_flux > 0]
    if not others:
        return 0.0
    colours = np.array(np.meshgrid(*[_COLOURS] * len(others))).reshape(len(others), -1)
    tilts = np.array([each.tilt for each in others])
    sources, own, neighbours = (
        _prior(each, colours, tilts) for each in (_SOURCES, _OWN_LIGHT, _NEIGHBOURS)
    )
    sides, as_neighbour = [], []
    for weights in _sides(searched, radius_px):
        measured = [_ratio(weights, searched, main, each) for each in others]
        ratio, error = np.array(measured).T[..., None]
        likelihood = _likelihood(ratio, error, np.exp(colours))
        unseen = _likelihood(ratio, error, np.zeros((len(others), 1)))[0]
        sides.append(likelihood)
        as_neighbour.append(
            (1 - _ARTEFACT_SHARE) * neighbours @ likelihood + _ARTEFACT_SHARE * unseen
        )
    arc, counter = sides
    spoilt = (sources @ arc * as_neighbour[1] + sources @ counter * as_neighbour[0]) / 2
    lens = (1 - _SPOILT_SHARE) * sources @ (arc * counter) + _SPOILT_SHARE * spoilt
    other = _OWN_SHARE * own @ (arc * counter) + (1 - _OWN_SHARE) * np.prod(as_neighbour)
    return float(np.clip(np.log(lens / other), -_MOST_EVIDENCE, _MOST_EVIDENCE))


def _sides(searched: SearchImage, radius_px: float) -> list[Floats]:
    """The (y, x) weights of the arc and of its counter-image; either may be zero everywhere."""
    x, y = pixel_axes(searched.image.shape)
    place = (x - searched.centre[0] + 1j * (y - searched.centre[1])) / radius_px
    is_near = (np.abs(place) > _IMAGE_RADII[0]) & (np.abs(place) < _IMAGE_RADII[1])
    weights = np.maximum(searched.peaks - _CLEAR_PEAK, 0) * is_near
    is_arc = (place * place.flat[np.argmax(weights)].conjugate()).real > 0
    return [weights * is_arc, weights * ~is_arc]


def _ratio(
    weights: Floats, searched: SearchImage, main: BandImages, other: OtherBand
) -> tuple[float, float]:
    """exp(colour) of the light under the weights, and its error, which is huge if there is none."""
    band = other.images
    weights = weights * np.isfinite(main.significance + band.significance)
    fluxes, errors = [], []
    for images, blur_px, correlation in (
        (main, band.blur_px, _SELECTION_ERROR * searched.correlation),
        (band, -band.blur_px, other.correlation),
    ):
        # The sharper band gets the wider weights, so that both measure the same light.
        matched = ndimage.gaussian_filter(weights, max(blur_px, 0))
        unit = images.sigma / images.galaxy_flux
        noise = correlation * np.sqrt(np.nansum((matched * images.noise) ** 2))
        galaxy = np.nansum(matched * (images.original - images.residual))
        fluxes.append(unit * np.nansum(matched * images.residual))
        errors.append(unit * np.hypot(noise, _GALAXY_ERROR * galaxy))
    if not fluxes[0] > errors[0]:
        return 1.0, 1e3
    ratio = fluxes[1] / fluxes[0]
    return ratio, float(np.hypot(errors[1], ratio * errors[0]) / fluxes[0])


def _likelihood(ratio: Floats, error: Floats, expected: Floats) -> Floats:
    """Of the (band, 1) measurements, for each of the (band, colour) `expected` ratios.

    It is Student's t with four degrees of freedom, so that one bad measurement decides nothing.
    """
    error = np.hypot(error, _FLUX_ERROR * expected)
    return np.asarray(np.prod((1 + ((ratio - expected) / error) ** 2 / 4) ** -2.5 / error, axis=0))


def _prior(terms: Prior, colours: Floats, tilts: Floats) -> Floats:
    """The probability of each of the (band, colour) `colours`."""
    total = np.zeros(colours.shape[1])
    for share, mean, scatter in terms:
        covariance = scatter**2 * np.outer(tilts, tilts) + _CURVATURE**2 * np.eye(len(tilts))
        offsets = colours - mean * tilts[:, None]
        density = np.exp(-np.sum(offsets * np.linalg.solve(covariance, offsets), axis=0) / 2)
        total += share * density / density.sum()
    return total
