"""Make colour pictures from several bands."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats
from lensview.model.colour import BandImages, ColourImage
from lensview.science.image.frame import patch
from lensview.science.image.noise import robust_sigma

_GALAXY_RGB = np.array([1.0, 0.66, 0.36])  # what the survey's typical galaxy is made to look like
_FROM_TWO_BANDS = np.array([[1, 0.5, 0], [0, 0.5, 1]])  # green is their mean
_LEAST_VARIANCE_PX2 = 1.4  # of the blur that every band gets, to tame the noise in its hue
_CLEAR_SNR = (2.1, 5.1)  # a pixel is grey below the first, and in full colour above the second
_GREY = 1.5  # times the noise is added to every channel, so that the sky has no hue
_MODEL_ERROR = 0.04  # of the galaxy's light; a real PSF is lopsided by about this much
_SURE_SIGMA = 2  # a smaller difference from the common colour is not drawn
_POOLED_ERROR = 0.1  # of a source's light, so that one bright source does not set the common colour
# A band's residual is drawn as a hole from the first, and fully at the second.
_HOLE_SIGMA = 2.5, 6
_CORE_ERROR = 0.015  # of the galaxy's light; resampling alone leaves holes this deep


def colour_original(
    bands: Mapping[str, BandImages], balance: Mapping[str, float], luminous: Sequence[str]
) -> ColourImage:
    """A colour picture of the originals, whose brightness is NaN where there is no data.

    `balance` is a typical galaxy's flux in the two or three bands of the picture, reddest first.
    Brightness is Σ image / √n over the `luminous` bands, in σ. Hues are taken with every band
    blurred to the widest PSF, and fade to grey in the noise.
    """
    light = _matched(bands, balance, lambda band: band.original)
    noise = _noise(bands, balance, _matched(bands, balance, lambda band: band.residual))
    return ColourImage(
        _brightness([bands[name].original for name in luminous]), _tint(light, noise)
    )


def colour_residual(
    bands: Mapping[str, BandImages], balance: Mapping[str, float], luminous: Sequence[str]
) -> ColourImage:
    """The same for the residuals, with `holes` where a band is over-subtracted.

    A source is drawn in the common colour of the sources near the galaxy, unless its own colour
    differs by more than the noise and the error of the galaxy's fit allow. So a difference in hue
    that shows is a real one.
    """
    light = _matched(bands, balance, lambda band: band.residual)
    noise = _noise(bands, balance, light)
    galaxy = _matched(bands, balance, lambda band: band.original) - light
    variance = noise**2 + (_MODEL_ERROR * galaxy) ** 2
    deepest = int(
        np.argmax(
            np.maximum(light, 0).mean(axis=(0, 1)) / noise * [name in luminous for name in balance]
        )
    )
    source = np.maximum(light[..., deepest, None], 0)
    is_near = (galaxy > noise / 4)[..., deepest, None] & (source > _CLEAR_SNR[1] * noise[deepest])
    weight = is_near * source / (variance + (_POOLED_ERROR * source) ** 2)
    common = (weight * light).sum(axis=(0, 1)) / ((weight * source).sum(axis=(0, 1)) + 1e-30)
    expected = np.maximum(common, 0) * source
    own = light - expected
    kept = np.maximum(1 - _SURE_SIGMA**2 * variance / (own**2 + 1e-30), 0) if is_near.any() else 1
    holes = _as_rgb(
        np.interp(-light / np.hypot(noise, _CORE_ERROR * galaxy), _HOLE_SIGMA, (0, 1))
    ).astype(np.float32)
    brightness = _brightness([bands[name].significance for name in luminous])
    return ColourImage(brightness, _tint(expected + kept * own, noise), holes)


def _matched(
    bands: Mapping[str, BandImages],
    balance: Mapping[str, float],
    image_of: Callable[[BandImages], Floats],
) -> Floats:
    """An image of each band, blurred to the widest PSF and balanced, as (y, x, band)."""
    variances = {name: bands[name].blur_px * abs(bands[name].blur_px) for name in balance}
    unit = max(bands[name].sigma / balance[name] for name in balance)
    channels = []
    for name, flux in balance.items():
        band = bands[name]
        image = image_of(band)
        is_good = np.isfinite(band.significance)
        blur = np.sqrt(_LEAST_VARIANCE_PX2 + max(variances.values()) - variances[name])
        image = np.nan_to_num(image) if is_good.all() else patch(image, is_good)
        channels.append(
            ndimage.gaussian_filter(image, blur, mode="nearest") * (band.sigma / flux / unit)
        )
    return np.stack(channels, axis=-1)


def _noise(
    bands: Mapping[str, BandImages], balance: Mapping[str, float], residuals: Floats
) -> Floats:
    """The scatter of each band of the matched `residuals`."""
    good = (np.isfinite(bands[name].significance) for name in balance)
    scatter = [robust_sigma(residuals[..., number][each]) for number, each in enumerate(good)]
    return np.nan_to_num(scatter) + 1e-12


def _brightness(images: Sequence[Floats]) -> Floats:
    total = np.nan_to_num(images).sum(axis=0) / len(images) ** 0.5
    return np.where(np.isnan(images[0]), np.nan, total)


def _tint(light: Floats, noise: Floats) -> Floats:
    channels = np.maximum(_as_rgb(light), 0)
    floor = _as_rgb(noise)
    snr = np.linalg.norm(channels / floor, axis=-1, keepdims=True)
    tint = (
        np.interp(snr, _CLEAR_SNR, (0, 1)) * channels * _GALAXY_RGB
        + _GREY * (floor * _GALAXY_RGB).max()
    )
    return np.asarray(tint / tint.max(axis=-1, keepdims=True), np.float32)


def _as_rgb(bands: Floats) -> Floats:
    return bands @ _FROM_TWO_BANDS if bands.shape[-1] == 2 else bands
