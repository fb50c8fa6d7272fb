"""The part of an observation that one fit looks at, binned so that any stamp costs about the same."""

import numpy as np
from astropy.nddata import extract_array
from scipy import fft, linalg, ndimage

from lensview.model.arrays import Floats
from lensview.science.modelling.blur import Blur
from lensview.science.modelling.observation import Observation

_MOST_CELLS = 60  # across
_CELLS_PER_FWHM = 2  # finer cells show nothing more
_MARGIN_CELLS = 2  # so that little light wraps round in the Fourier transforms
# So much of a smoothed copy is taken off both data and model, so that a glow counts less.
_DIFFUSE_SHARE = 0.5
_DIFFUSE_PER_FWHM, _DIFFUSE_PER_REACH = 0.85, 0.12  # the least σ of that smoothing
_SOURCE_ERROR, _GALAXY_ERROR = 0.08, 0.02  # shares of their light that no simple model gets right
_SHARP_FWHM_PX = 2  # a wider PSF smooths the galaxy's errors away
_HARMONICS = {0: 0.15, 2: 0.08, 4: 0.03}  # how far each may be wrong in the subtracted galaxy
_KNOTS = 7  # in log radius, for those corrections
_CENTRE_ERROR_PX = 0.15


class Grid:
    """Square cells within `reach_px` of the galaxy. `x` and `y` are in stamp pixels from its centre.

    Images are (row, column), of light per stamp pixel. Vectors are those images blurred, filtered,
    divided by their errors and flattened, so that χ² is a `product`.
    """

    def __init__(self, seen: Observation, reach_px: float) -> None:
        self.seen = seen
        self.reach_px = reach_px
        self.step_px = step = max(
            int(np.ceil(2 * reach_px / _MOST_CELLS)), int(seen.fwhm_px / _CELLS_PER_FWHM)
        )
        self.side = side = fft.next_fast_len(int(2 * reach_px / step) + 2 * _MARGIN_CELLS, True)
        self._middle = np.floor(seen.centre[::-1]) + (1 - side * step % 2) / 2
        axis = (np.arange(side) - (side - 1) / 2) * step
        rows, columns = (axis + offset for offset in self._middle - seen.centre[::-1])
        self.x, self.y = np.meshgrid(columns.astype(np.float32), rows.astype(np.float32))
        self.blur = Blur(seen, self.x.shape, step)
        diffuse_px = max(_DIFFUSE_PER_FWHM * seen.fwhm_px, _DIFFUSE_PER_REACH * reach_px)
        self._high_pass = 1 - _DIFFUSE_SHARE * self.blur.gaussian(diffuse_px)

        weight = self._totals(seen.weight)
        residual = self._totals(seen.residual * seen.weight) / np.maximum(weight, 1e-20)
        galaxy, others = (
            self._totals(each) / step**2 for each in (seen.galaxy, seen.companion_light)
        )
        nearby = fft.irfft2(fft.rfft2(residual) * (1 - self._high_pass), residual.shape)
        floor = _SOURCE_ERROR**2 * (ndimage.gaussian_filter(residual, 0.7) ** 2 + nearby**2)
        galaxy_error = _GALAXY_ERROR * min(_SHARP_FWHM_PX / seen.fwhm_px, 1) ** 2
        floor += (galaxy_error * (galaxy + others)) ** 2
        weight *= np.hypot(self.x, self.y) < reach_px
        self.root_weight = np.sqrt(weight / (1 + weight * floor)).ravel()
        self.data = self._filtered(fft.rfft2(residual * (weight > 0)) * self._high_pass)
        self.galaxy = galaxy
        # What noise alone would leave, where the floors do not weigh it down.
        self.noise_chi2 = float(np.sum((weight > 0) / (1 + weight * floor)))
        corrections = self._galaxy_corrections(galaxy)
        corrections = self._filtered(fft.rfft2(corrections) * self._high_pass)
        overlaps = corrections @ corrections.T + np.eye(len(corrections))
        whitening = linalg.inv(linalg.cholesky(overlaps, lower=True)).astype(np.float32)
        self._absorbed = whitening @ corrections

    def vectors(self, images: Floats, psf_scale: float = 1.0) -> Floats:
        """Of (..., row, column) unblurred images. `psf_scale` multiplies a guessed PSF's variance."""
        return self._filtered(fft.rfft2(images) * self._transfer(psf_scale))

    def by_psf_scale(self, image: Floats, psf_scale: float) -> Floats:
        """The derivative of an image's vector by ln `psf_scale`."""
        change = self._transfer(psf_scale) * self.blur.log_guess * psf_scale
        return self._filtered(fft.rfft2(image) * change)

    def product(self, first: Floats, second: Floats) -> Floats:
        """Dot products of (..., cell) vectors, less what a correction to the galaxy could explain."""
        absorbed = first @ self._absorbed.T
        other = absorbed if second is first else second @ self._absorbed.T
        return np.asarray(first @ second.T - absorbed @ other.T)

    def matched(self, vector: Floats) -> Floats:
        """The image whose sum with any unblurred image is the `product` of that with `vector`."""
        left = (vector - vector @ self._absorbed.T @ self._absorbed) * self.root_weight
        spectrum = fft.rfft2(left.reshape(self.x.shape)) * self._transfer(1.0).conj()
        return np.asarray(fft.irfft2(spectrum, self.x.shape))

    def _transfer(self, psf_scale: float) -> np.ndarray:
        return np.asarray(self.blur.transfer(psf_scale) * self._high_pass)

    def _filtered(self, spectra: np.ndarray) -> Floats:
        images = fft.irfft2(spectra, self.x.shape, overwrite_x=True)
        return np.asarray(images.reshape(*images.shape[:-2], -1) * self.root_weight)

    def _totals(self, image: Floats) -> Floats:
        size = self.side * self.step_px
        part = extract_array(
            image.astype(np.float32), (size, size), tuple(self._middle), fill_value=0
        )
        return np.asarray(part.reshape(self.side, self.step_px, self.side, -1).sum(axis=(1, 3)))

    def _galaxy_corrections(self, galaxy: Floats) -> Floats:
        """(term, row, column): changes to the subtracted galaxy, each of one standard deviation."""
        place = self.x + 1j * self.y
        core_px = max(self.seen.fwhm_px, self.step_px)
        outwards = np.arcsinh(np.abs(place) / core_px) / np.arcsinh(self.reach_px / core_px)
        knots = np.arange(_KNOTS, dtype=np.float32)[:, None, None]
        annuli = galaxy * np.maximum(1 - np.abs(outwards * (_KNOTS - 1) - knots), 0)
        terms = [np.array(np.gradient(galaxy)) * (_CENTRE_ERROR_PX / self.step_px)]
        for order, error in _HARMONICS.items():
            wave = error * np.exp(1j * order * np.angle(place))
            terms += [annuli * wave.real, annuli * wave.imag] if order else [annuli * error]
        return np.concatenate(terms, dtype=np.float32)
