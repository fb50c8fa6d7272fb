"""Which arcs could convince a grader. The scorer learns from these, and is misled by the others.

A faint galaxy has little mass, so a blob beside it is a neighbour; beside a giant it may be an image.
"""

import numpy as np

from lensview.model.arrays import Floats
from lensview.science.simulation.canvas import log_uniform
from lensview.science.simulation.galaxies import Galaxy
from lensview.science.simulation.psf import bell
from lensview.science.simulation.telescopes import Telescope

_CLEAR_HOST_SNR, _MOST_DOUBT = 200, 2.6
_FAINT_SHARE, _FAINT_RANGE = 0.55, 7  # so many arcs lie within this factor of the faintest
_MODEL_ERROR = 0.015  # of a galaxy's light; an arc must stand above this as well as the noise
_BLUR_TO_CORRELATION = 3.5  # with its square, about what blurring the noise does to a small sum
_BLOB_ANGLE = np.radians(40)  # from the brightest pixel; light beyond is a bend or an image
_CORE_FWHMS = 1.0  # light nearer the centre is mostly subtracted with the galaxy
# The share of an arc's signal-to-noise that must lie outside its brightest blob, by the host's.
_HOST_SNRS, _LEAST_SPREADS = (70, 600), (0.45, 0)
_LEAST_QUASAR_SPREAD = 0.2  # a lone point says nothing beside any host


def is_more_than_a_blob(
    arc: Floats, places: np.ndarray, host: Galaxy, telescope: Telescope, *, is_quasar: bool
) -> bool:
    """Whether a (y, x) arc shows as much of a bend or of a second image as its host calls for.

    `places` has each pixel's offset from the host, as x + iy.
    """
    turn = np.abs(np.angle(places * places.flat[np.argmax(arc)].conjugate()))
    is_apart = (turn > _BLOB_ANGLE) & (np.abs(places) > _CORE_FWHMS * telescope.psf.fwhm_px)
    least = np.interp(np.log(_host_snr(host, telescope)), np.log(_HOST_SNRS), _LEAST_SPREADS)
    spread = np.linalg.norm(arc[is_apart]) / np.linalg.norm(arc)
    return bool(spread >= max(float(least), _LEAST_QUASAR_SPREAD * is_quasar))


def convincing_snr(
    rng: np.random.Generator,
    arc: Floats,
    seen: float,
    host: Galaxy,
    telescope: Telescope,
    snr_range: tuple[float, float],
    flux_shares: tuple[float, float],
) -> float:
    """A signal-to-noise for a (y, x) arc that now has one of 1, and of which the share `seen` shows.

    It keeps to `snr_range`, and its flux to `flux_shares` of the host's, as far as showing allows.
    """
    doubt = np.clip((_CLEAR_HOST_SNR / _host_snr(host, telescope)) ** 0.5, 1, _MOST_DOUBT)
    faintest, brightest = (share * host.flux / arc.sum() for share in flux_shares)
    least = max(snr_range[0] * doubt / seen, faintest)
    most = max(min(snr_range[1], brightest), 2 * least)
    is_faint = rng.random() < _FAINT_SHARE
    return log_uniform(rng, least, min(most, _FAINT_RANGE * least) if is_faint else most)


def _host_snr(host: Galaxy, telescope: Telescope) -> float:
    width_px = np.hypot(host.radius_px, telescope.psf.fwhm_px / 2)
    return float(host.flux / telescope.sky_rms / (4 * width_px))


def visibility(arc: Floats, galaxies: Floats, places: np.ndarray, telescope: Telescope) -> float:
    """The share of an arc's signal-to-noise that the galaxies, their subtraction and the noise leave."""
    kept = arc * (1 - bell(np.abs(places) / (_CORE_FWHMS * telescope.psf.fwhm_px)))
    variance = telescope.sky_rms**2 + np.maximum(galaxies, 0) + (_MODEL_ERROR * galaxies) ** 2
    dimming = telescope.sky_rms * np.sqrt(np.sum(kept**2 / variance) / np.sum(arc**2))
    return float(dimming / np.hypot(1, _BLUR_TO_CORRELATION * telescope.noise_blur_px**2))
