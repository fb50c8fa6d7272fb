"""How noisy a stamp is, measured on the stamp itself."""

import numpy as np
import scipy  # which loads ndimage on first use; the first picture does without it

from lensview.model.arrays import Floats, Mask
from lensview.model.errors import BadStamp
from lensview.model.fill import fill_values
from lensview.model.stamp import MIN_PIXELS

SMOOTHING_PX = 1.2  # the σ of a typical PSF, and so a matched filter for an unresolved arc
MOST_CORRELATION = 4  # a larger factor comes from structure in the galaxy, not from resampling
_HALF_KERNEL = np.exp(-0.5 * (np.arange(4) / SMOOTHING_PX) ** 2)  # out to 2.5σ
_TAPS = (_HALF_KERNEL / (2 * _HALF_KERNEL.sum() - 1)).tolist()
_MAD_TO_SIGMA = 1.4826
# What smoothing does to the standard deviation of white noise.
WHITE_SMOOTHED = 1 / (2 * np.pi**0.5 * SMOOTHING_PX)
_MOST_RMS_RATIO = 1e3  # to the quietest tenth; surveys flag a bad pixel by a huge rms
_BRIGHT_SIGMA, _LEAST_BRIGHT_PIXELS = 10, 20  # with less light, photon noise is lost in the sky's
VISIBLE_PEAK = 4.5  # σ of a smoothed image; the eye cannot tell a lower peak from the noise
MEDIAN_NOISE = (np.pi / 2) ** 0.5  # the scatter of a median, over that of a mean
TYPICAL_PHOTON_NOISE = 0.05  # see `photon_noise`; it serves until the survey's own is known


def smooth(image: Floats) -> Floats:
    """Blur a (y, x) image on the scale of the thinnest arcs. Beyond the edge is zero; NaN spreads.

    It is scipy's `gaussian_filter`, in a third of the time.
    """
    height, width = image.shape
    reach = len(_TAPS) - 1
    padded = np.zeros((height + 2 * reach + 2, width + reach), np.result_type(image, np.float32))
    padded[reach : reach + height, reach:] = image
    values = padded.ravel()
    for step in (width + reach, 1):  # flattened, both axes are long runs
        size = len(values) - 2 * reach * step
        blurred = values[reach * step :][:size] * _TAPS[0]
        for offset, tap in enumerate(_TAPS[1:], 1):
            pair = (
                values[(reach - offset) * step :][:size] + values[(reach + offset) * step :][:size]
            )
            pair *= tap
            blurred += pair
        values = blurred
    return values[: height * (width + reach)].reshape(height, -1)[:, :width].copy()


def robust_sigma(values: Floats) -> float:
    """1.4826 × median |value|: a standard deviation about zero. It skips NaN; of none, it is NaN."""
    size = np.abs(values[np.isfinite(values)])
    if not size.size:
        return np.nan
    return _MAD_TO_SIGMA * float(np.partition(size, size.size // 2)[size.size // 2])


def high_pass(image: Floats, lag: int) -> Floats:
    """Second differences along both axes, scaled to keep the variance of uncorrelated noise.

    Smooth light cancels. The result is ``2 * lag`` smaller on each axis, and NaN spreads.
    """
    rows = image[2 * lag :] - 2 * image[lag:-lag] + image[: -2 * lag]
    return (rows[:, 2 * lag :] - 2 * rows[:, lag:-lag] + rows[:, : -2 * lag]) / 6


def rough_sigma(image: Floats) -> float:
    """The noise of one pixel of a (y, x) image, in its units, even where the galaxy fills the stamp.

    It is `robust_sigma` of `high_pass`, with a lag that steps over the correlation of resampled
    images. NaN pixels are ignored.
    """
    for lag in (3, 1):
        differences = high_pass(image, lag)
        if np.isfinite(differences).sum() >= MIN_PIXELS:
            return robust_sigma(differences)
    finite = image[np.isfinite(image)]
    return robust_sigma(np.diff(finite)) / 2**0.5


def correlation_factor(image: Floats, blurred: Floats | None = None) -> float:
    """How much noisier a sum of neighbouring pixels is than if they were independent (1 to 4).

    `image` is in units of the noise per pixel, with NaN where there is no data. `blurred` is its
    `smooth` form, if that is at hand.
    """
    if blurred is None:
        missing = np.isnan(image)
        blurred = np.where(missing, np.nan, smooth(np.where(missing, 0, image)))
    differences = high_pass(blurred, 5)
    if np.isfinite(differences).sum() < MIN_PIXELS:
        return 1.0
    return float(np.clip(robust_sigma(differences) / WHITE_SMOOTHED, 1, MOST_CORRELATION))


def sky_correlation(residual: Floats, is_sky: Mask) -> float:
    """The same factor from the sky pixels of a finite (y, x) residual in σ; infinite if they are few."""
    if np.count_nonzero(is_sky) < 4 * MIN_PIXELS:
        return np.inf
    blurred = smooth(np.where(is_sky, residual, 0))[is_sky]
    return max(robust_sigma(blurred) / WHITE_SMOOTHED, 1.0)


def usable_pixels(image: Floats, rms: Floats | None = None) -> tuple[Mask, bool]:
    """The pixels of a (y, x) image that hold data, and whether any held a fill value.

    NaN, infinity, zero-filled areas, fill values and pixels with an absurd `rms` hold none. Raises
    `BadStamp` if too few pixels are left, or if they all have one value.
    """
    usable = np.isfinite(image)
    zero = image == 0
    if zero.any():
        usable &= ~_filled_areas(zero, image)
    if rms is not None:
        usable = trusted_noise(rms, usable)
    filled = fill_values(image, usable)
    usable &= ~filled
    values = image[usable]
    if not values.size or values.min() == values.max():
        raise BadStamp("blank image: no pixel holds data")
    if values.size < MIN_PIXELS:
        raise BadStamp(f"only {values.size} pixels hold data; at least {MIN_PIXELS} are needed")
    return usable, bool(filled.any())


def trusted_noise(rms: Floats, usable: Mask) -> Mask:
    """The `usable` pixels whose rms is positive, and not absurdly high."""
    usable = usable & np.isfinite(rms) & (rms > 0)
    return (
        usable & (rms < _MOST_RMS_RATIO * np.quantile(rms[usable], 0.1)) if usable.any() else usable
    )


def _filled_areas(zero: Mask, image: Floats) -> Mask:
    # In integer counts a lone zero is a measurement; in floats an exact zero never is.
    if np.array_equal(image, np.round(image), equal_nan=True):
        blocks = scipy.ndimage.binary_opening(zero, np.ones((4, 4)))
        return blocks | zero.all(axis=0) | zero.all(axis=1, keepdims=True)
    return zero


def photon_noise(residual: Floats, model: Floats) -> float:
    """The variance that one σ of galaxy light adds: g in variance = 1 + g × model.

    Both images are (y, x) and in σ, and NaN in `residual` is ignored. g is measured from the
    pixel-to-pixel scatter under the galaxy, so no gain is needed. One stamp gives a rough value,
    which may be negative, or NaN if the galaxy is too faint.
    """
    scatter = high_pass(residual, 1)
    level = model[1:-1, 1:-1]
    bright = (level > _BRIGHT_SIGMA) & np.isfinite(scatter)
    faint = level <= np.quantile(level, 0.5)
    on_sky = robust_sigma(scatter[faint])
    if bright.sum() < _LEAST_BRIGHT_PIXELS or not on_sky > 0:
        return np.nan
    variance = (_MAD_TO_SIGMA * scatter[bright] / on_sky) ** 2
    return float(np.median((variance - 1) / level[bright]))
