"""The noise, mask and PSF that another program needs in order to model a lens."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Mask
from lensview.science.image.frame import within
from lensview.science.image.noise import smooth
from lensview.science.modelling.observation import FWHM_PER_SIGMA, Observation
from lensview.science.subtraction.base import Subtraction

MASK_BITS = {"no data or defect": 1, "other source": 2, "brushed by hand": 4}
_NO_DATA_SIGMAS = 1e8  # modelling programs take no NaN, and this has no weight
_IMAGE_RADII = 2  # Einstein radii; a source that reaches within them may be an image
_PSF_REACH_SIGMAS = 4


def modelling_noise(fit: Subtraction, residual: Floats) -> Floats:
    """In the stamp's unit, with the photon noise of the arc too. `residual` is (y, x) in σ."""
    arc = smooth(np.nan_to_num(residual)).clip(0) * fit.mask
    noise = np.sqrt(fit.noise**2 + fit.basis.photon_noise * arc)
    return np.nan_to_num(noise, nan=_NO_DATA_SIGMAS) * np.float64(fit.frame.sigma)


def modelling_mask(
    fit: Subtraction, arc: Mask, circle: Sequence[float], brushed: Mask | None
) -> np.ndarray:
    """`MASK_BITS`. The `arc` is never masked, even where it was brushed to keep it out of the fit."""
    sources, _ = ndimage.label(fit.mask & fit.valid)
    near = arc | within(arc.shape, (circle[0], circle[1]), _IMAGE_RADII * circle[2])
    others = (sources > 0) & ~np.isin(sources, sources[near])
    layers = ~fit.valid, others, ~arc & (False if brushed is None else brushed)
    return np.tensordot(list(MASK_BITS.values()), layers, 1).astype(np.uint8)


def psf_of(seen: Observation) -> Floats:
    """(y, x) with a sum of 1: the stamp's own, or else a Gaussian of the guessed width."""
    if seen.psf is not None:
        return seen.psf
    sigma = seen.fwhm_px / FWHM_PER_SIGMA
    reach = math.ceil(_PSF_REACH_SIGMAS * sigma)
    line = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.outer(line, line) / line.sum() ** 2
