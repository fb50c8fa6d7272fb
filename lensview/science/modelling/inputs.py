"""The noise, mask and PSF that another program needs in order to model a lens."""

import math
from collections.abc import Sequence

import numpy as np

from lensview.model.arrays import Floats, Mask
from lensview.science.image.frame import within
from lensview.science.image.noise import smooth
from lensview.science.modelling.observation import CORE_PER_PSF, FWHM_PER_SIGMA, Observation
from lensview.science.photometry.arcs import grown
from lensview.science.subtraction.base import Subtraction

MASK_BITS = {"no data or defect": 1, "other light": 2, "brushed by hand": 4}
_NO_DATA_SIGMAS = 1e8  # modelling programs take no NaN, and this has no weight
_IMAGE_RADII = 2  # Einstein radii; light within them may be an image
_OTHER_LIGHT_SIGMA, _MARGIN_PX = 4, 3
_PSF_REACH_SIGMAS = 4


def modelling_noise(fit: Subtraction, residual: Floats) -> Floats:
    """In the stamp's unit, with the photon noise of the arc too. `residual` is (y, x) in σ."""
    arc = smooth(np.nan_to_num(residual)).clip(0) * fit.mask
    noise = np.sqrt(fit.noise**2 + fit.basis.photon_noise * arc)
    return np.nan_to_num(noise, nan=_NO_DATA_SIGMAS) * np.float64(fit.frame.sigma)


def modelling_mask(
    fit: Subtraction, peaks: Floats, arc: Mask, circle: Sequence[float], brushed: Mask | None
) -> np.ndarray:
    """`MASK_BITS`. The `arc` is never masked, even where it was brushed to keep it out of the fit.

    `peaks` is the smoothed residual, in its own σ.
    """
    near = arc | within(arc.shape, (circle[0], circle[1]), _IMAGE_RADII * circle[2])
    others = grown((peaks > _OTHER_LIGHT_SIGMA) & ~near, _MARGIN_PX) & ~near & fit.valid
    layers = ~fit.valid, others, ~arc & (False if brushed is None else brushed)
    return np.tensordot(list(MASK_BITS.values()), layers, 1).astype(np.uint8)


def psf_of(seen: Observation, sharpest_core_px: float) -> tuple[Floats, float]:
    """The stamp's own or else a Gaussian, as (y, x) with a sum of 1; and its FWHM in pixels.

    The guess for a very large galaxy comes out too sharp, so the survey's sharpest cores limit it.
    """
    if seen.psf is not None:
        return seen.psf, seen.fwhm_px
    fwhm_px = float(np.fmax(seen.fwhm_px, 2 * sharpest_core_px / CORE_PER_PSF))
    sigma = fwhm_px / FWHM_PER_SIGMA
    reach = math.ceil(_PSF_REACH_SIGMAS * sigma)
    line = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.outer(line, line) / line.sum() ** 2, fwhm_px
