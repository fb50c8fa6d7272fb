"""Find the other galaxies in a stamp, and tell them from lensed images."""

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from lensview.model.arrays import Floats, Point
from lensview.model.steps import weighted_sum, weights
from lensview.science.image.centre import lensing_reach_px, sharpened
from lensview.science.image.frame import Frame
from lensview.science.mge.fit import Galaxy, MgeFit

MOST_CANDIDATES = 5  # each adds about the time of the host's own fit
_LEAST_SHARE = 0.2  # of the host's flux; a fainter neighbour does no harm, and may be an image
# The further log-odds that a source needs if its flux or its peak is a small share of the host's.
_ODDS_BY_FLUX = (_LEAST_SHARE, 0.3), (1, 0)
_ODDS_BY_PEAK = (0.15, 0.4), (2.5, 0)
_ROUGH_SHARE = 0.13  # the same before a joint fit, when the host has taken part of its light
_LEAST_PEAK = 0.8  # σ in the sharpened image, which is about four times its noise
_LEAST_DISTANCE_PX = 3  # nearer peaks cannot be fitted apart
_LEAST_REACH_PX = 24  # in a small stamp, every neighbour is near

_WEIGHTS = weights("companions")
_MOST_CONCENTRATION, _MOST_CROWDING, _MOST_ON_HOST = 4.5, 0.4, 1.5
_CLEAR_PEAK = 12  # σ; the wings of a fainter source are lost in the noise
_WINGED = 2.72  # most galaxies' concentration is higher; a Gaussian has 2.08, an exponential 4.3
_POINT_LIKE = 3.4  # the concentration that the wings of a real PSF can reach
_SMALL_SIZES = (0.35, 0.55)  # of the host's radius; a source this small may be a point with wings
_CORE_LEVEL = 0.1  # of a source's peak; other light is compared with its own above this
_ACROSS = np.radians(100)  # round the host from a source; its counter-image lies further round
_FURTHEST_IMAGE = 5  # times the source's distance, since it may itself be the inner image


def candidates(frame: Frame, fit: MgeFit) -> list[Point]:
    """The (x, y) of the peaks that the fit has masked and that may be galaxies, brightest first."""
    host = fit.host
    cells = fit.region.cells
    light = (fit.residual * cells.area)[fit.mask]
    places = np.array([cells.x[fit.mask], cells.y[fit.mask]]).T
    patches = ndimage.label(fit.mask.reshape(cells.shape))[0].ravel()[fit.mask]
    by_patch = np.bincount(patches, light * _nearness(places, host, frame))
    if by_patch.max(initial=0) < _ROUGH_SHARE * host.flux:
        return []
    sharp = sharpened(frame.blurred)
    is_peak = (sharp == ndimage.maximum_filter(sharp, 3)) & (sharp > _LEAST_PEAK)
    y, x = np.nonzero(is_peak & cells.to_pixels(fit.mask & ~fit.region.ignored))
    is_apart = np.hypot(x - host.centre[0], y - host.centre[1]) > _LEAST_DISTANCE_PX
    peaks = np.array([x, y], float).T[is_apart]
    if not len(peaks):
        return []
    # A cell's light goes to the nearest peak, with higher peaks reaching further.
    reach = sharp[y, x][is_apart] ** 0.25
    owners = np.argmin(cdist(places, peaks) / reach, axis=1)
    flux = np.bincount(owners, light, len(peaks)) * _nearness(peaks, host, frame)
    best = np.argsort(-flux)[:MOST_CANDIDATES]
    return [(float(x), float(y)) for x, y in peaks[best[flux[best] > _ROUGH_SHARE * host.flux]]]


def _nearness(places: Floats, host: Galaxy, frame: Frame) -> Floats:
    """1 within the reach of the host's arcs, and falling as 1 / r³ beyond it."""
    distance = np.linalg.norm(places - host.centre, axis=-1)
    reach = max(lensing_reach_px(host.half_light_radius_px, frame.image.shape), _LEAST_REACH_PX)
    return np.asarray(1 / np.maximum(distance / reach, 1) ** 3)


def matters(source: Galaxy, host: Galaxy, frame: Frame) -> bool:
    share = source.flux / (host.flux + 1e-3)
    return bool(share * _nearness(np.array(source.centre), host, frame) >= _LEAST_SHARE)


def is_companion(source: Galaxy, fit: MgeFit, frame: Frame) -> bool:
    """Whether a source of a joint fit is bright enough to matter, and surely enough a galaxy."""
    host = fit.host
    return matters(source, host, frame) and galaxy_odds(source, host, fit) > odds_needed(
        source, host
    )


def odds_needed(source: Galaxy, host: Galaxy) -> float:
    """The fainter a source is, the less is gained by subtracting it, and the surer that must be."""
    flux, peak = source.flux / (host.flux + 1e-3), source.peak / (host.peak + 1e-3)
    return float(np.interp(flux, *_ODDS_BY_FLUX) + np.interp(peak, *_ODDS_BY_PEAK))


def galaxy_odds(galaxy: Galaxy, host: Galaxy, fit: MgeFit) -> float:
    """The log-odds that one source of a joint fit is a galaxy, and not light that `host` has lensed.

    Its zero is set where 99 in 100 simulated images are left alone.
    """
    return weighted_sum(galaxy_terms(galaxy, host, fit), _WEIGHTS)


def galaxy_terms(galaxy: Galaxy, host: Galaxy, fit: MgeFit) -> dict[str, float]:
    """What `galaxy_odds` weighs.

    A galaxy has a cusp and wings, and is not stretched round the host. Lensing keeps surface
    brightness, so light as bright across the host counts against it. So does whatever could fake
    its wings: the rest of an arc, the host's light, and noise.
    """
    cells = fit.region.cells
    offset = complex(*galaxy.centre) - complex(*host.centre) + 1e-6
    peak = galaxy.peak + 1e-3
    size = galaxy.half_light_radius_px / host.half_light_radius_px
    wings = min(galaxy.concentration, _MOST_CONCENTRATION)
    wings /= np.interp(size, _SMALL_SIZES, (_POINT_LIKE, _WINGED))
    stretch = -galaxy.mge.core_elongation(float(np.angle(offset)))

    others = fit.residual + sum(each.light for each in fit.galaxies if each not in (galaxy, host))
    others = np.maximum(cells.blurred(others).ravel(), 0)
    turn = (cells.x + 1j * cells.y - complex(*host.centre)) / offset
    is_across = (np.abs(np.angle(turn)) > _ACROSS) & (np.abs(turn) < _FURTHEST_IMAGE)
    core = cells.area * (galaxy.light >= _CORE_LEVEL * galaxy.light.max())
    core = core / (galaxy.light @ core + 1e-9)
    return {
        "base": 1,
        "wings": np.log(wings),
        "stretch": max(stretch, 0),
        "counter-image": min(others[is_across].max(initial=0) / peak, 1),
        "crowding": min(float(others @ core), _MOST_CROWDING),
        "on host": min(float(host.light @ core), _MOST_ON_HOST),
        "faintness": max(np.log(_CLEAR_PEAK / peak), 0),
    }
