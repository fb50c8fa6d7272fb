"""Curvelet denoising, which keeps thin curved features and drops noise."""

from functools import lru_cache

import numpy as np
from curvelets.numpy import UDCT
from scipy import ndimage

from lensview.model.arrays import Floats
from lensview.science.image.noise import WHITE_SMOOTHED, smooth

_SCALES = 4  # the coarsest is then wider than any arc, and is kept whole
_BLOCK_PX = 16  # the transform is silently wrong unless each side is a multiple of this
# Thresholds on power over its mean in noise. Noise passes either about once in 100,000.
_ALONE, _WITH_NEIGHBOURS = 12.0, 3.6
_MOST_MISSING = 0.1  # with a larger share of gaps, their zeros would make the noise seem lower


def denoise(significance: Floats, *, correlation: float = 1.0) -> Floats:
    """Denoise a (y, x) image that is in units of its noise. The result has its shape, units and NaNs.

    A coefficient of the uniform discrete curvelet transform is kept whole if its power, or the mean
    power of its 3 × 3 neighbours, passes a threshold, and is otherwise zero. Each scale's noise is
    measured on the image, between that of white noise and what `correlation` allows, so correlated
    noise does not come out as arcs.
    """
    missing = ~np.isfinite(significance)
    image = np.where(missing, 0, significance).astype(np.float32)
    # Bright light needs no denoising, and in the transform it would ring into false streaks.
    blurred = smooth(image)
    step = 3 * WHITE_SMOOTHED * correlation
    bright = np.clip(np.abs(blurred) / step - 1, 0, 1)
    flattened = image + bright * (blurred.clip(-2 * step, 2 * step) - image)
    faint = _threshold(flattened, correlation, has_gaps=missing.mean() > _MOST_MISSING)
    return np.where(missing, np.nan, faint + bright * (ndimage.gaussian_filter(image, 0.8) - faint))


def _threshold(image: Floats, correlation: float, *, has_gaps: bool) -> Floats:
    height, width = image.shape
    padded = np.pad(image, ((0, -height % _BLOCK_PX), (0, -width % _BLOCK_PX)), "reflect")
    transform, white = _plan(padded.shape)
    coefficients = transform.forward(padded)
    for scale, white_power in zip(coefficients[1:], white, strict=True):
        for wedges, expected in zip(scale, white_power, strict=True):
            stack = np.array(wedges)
            power = (stack.real**2 + stack.imag**2) / expected
            measured = np.median(power[:, ::2, ::2]) / np.log(2)
            least = correlation**2 if has_gaps else 1
            power /= np.clip(measured, least, 2 * correlation**2)
            nearby = ndimage.uniform_filter(power, (1, 3, 3), mode="wrap")
            wedges[:] = stack * ((power > _ALONE) | (nearby > _WITH_NEIGHBOURS))
    return np.asarray(transform.backward(coefficients)[:height, :width])


@lru_cache(maxsize=16)
def _plan(shape: tuple[int, int]) -> tuple[UDCT, list[list[Floats]]]:
    """The transform, and the mean power of unit white noise in each of its wedges."""
    transform = UDCT(shape=shape, num_scales=_SCALES, wedges_per_direction=3)
    # A flat spectrum with random phases has the power of white noise and none of its scatter.
    spectrum = np.fft.rfft2(np.random.default_rng(0).standard_normal(shape))
    flat = np.fft.irfft2(spectrum / np.abs(spectrum), shape, norm="ortho").astype(np.float32)
    white = [
        [(np.abs(np.array(wedges)) ** 2).mean(axis=(1, 2), keepdims=True) for wedges in scale]
        for scale in transform.forward(flat)[1:]
    ]
    return transform, white
