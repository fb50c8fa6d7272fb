"""The PSF on square cells of one or more pixels, in Fourier space."""

import numpy as np
from scipy import fft, ndimage

from lensview.model.arrays import Floats
from lensview.science.modelling.observation import FWHM_PER_SIGMA, Observation

FOOTPRINT = 0.6  # cells; light is drawn this blurred, so that a point never falls between samples


class Blur:
    """Takes light that was drawn with the `FOOTPRINT` to what the cells would record.

    With no PSF, it is a Gaussian of the guessed width, whose variance a fit may scale.
    """

    def __init__(self, seen: Observation, shape: tuple[int, ...], step_px: int) -> None:
        down = 2 * np.pi * fft.fftfreq(shape[0], step_px).astype(np.float32)
        across = 2 * np.pi * fft.rfftfreq(shape[1], step_px).astype(np.float32)
        self._log_gaussian = -(down[:, None] ** 2 + across**2) / 2  # of unit variance
        # The variance that binning adds, less what the drawing has added already.
        binning = (step_px**2 - 1) / 12 - (FOOTPRINT * step_px) ** 2
        self._own_variance = (seen.fwhm_px / FWHM_PER_SIGMA) ** 2
        self._guess = max(self._own_variance + binning, 0) if seen.psf is None else 0
        self.log_guess = self._log_gaussian * self._guess
        self._known: np.ndarray | float = 1.0
        if seen.psf is not None:
            middle = ndimage.center_of_mass(np.maximum(seen.psf - seen.psf.max() / 4, 0))
            rows = np.exp(-1j * np.outer(down, np.arange(seen.psf.shape[0]) - middle[0]))
            columns = np.exp(-1j * np.outer(across, np.arange(seen.psf.shape[1]) - middle[1]))
            known = rows @ seen.psf @ columns.T * np.exp(self._log_gaussian * binning)
            self._known = (known / np.maximum(np.abs(known), 1)).astype(np.complex64)

    def transfer(self, psf_scale: float = 1.0) -> np.ndarray:
        """In the layout of `rfft2`."""
        return np.asarray(self._known * np.exp(self.log_guess * psf_scale))

    def gaussian(self, sigma_px: float) -> Floats:
        return np.asarray(np.exp(self._log_gaussian * sigma_px**2))

    def fwhm_px(self, psf_scale: float) -> float:
        """The PSF's width once a fit has scaled the guess."""
        return float(FWHM_PER_SIGMA * np.sqrt(self._own_variance + self._guess * (psf_scale - 1)))
