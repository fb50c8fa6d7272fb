"""Make a colour picture from several bands."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import ndimage

from lensview.model.colour import BandImages, ColourImage
from lensview.science.image.noise import robust_sigma

_GALAXY_RGB = np.array([1.0, 0.66, 0.36])  # what the survey's typical galaxy is made to look like


def compose(
    bands: Mapping[str, BandImages],
    rgb: Sequence[str],
    balance: Mapping[str, float],
    luminous: Sequence[str],
    *,
    residual: bool,
) -> ColourImage:
    """A colour picture of the originals or the residuals; its brightness is NaN where there is no data.

    `balance` is a typical galaxy's flux in each band. Brightness is Σ image / √n over the
    `luminous` bands, in σ. Colours are taken with every band blurred to the widest PSF, and fade to
    grey in the noise.
    """
    images = {
        name: band.significance if residual else band.original for name, band in bands.items()
    }
    brightness = (
        np.nan_to_num([images[name] for name in luminous]).sum(axis=0) / len(luminous) ** 0.5
    )
    brightness[np.isnan(images[luminous[0]])] = np.nan
    variances = {name: np.sign(bands[name].blur_px) * bands[name].blur_px ** 2 for name in rgb}
    light = []
    noise = []
    for name in rgb:
        blur = np.sqrt(1.4 + max(variances.values()) - variances[name])
        scale = bands[name].sigma / balance[name]
        light.append(
            ndimage.gaussian_filter(np.nan_to_num(images[name]), blur, mode="nearest") * scale
        )
        left = ndimage.gaussian_filter(np.nan_to_num(bands[name].residual), blur) * scale
        noise.append(np.nan_to_num(robust_sigma(left[np.isfinite(images[name])])))
    channels = np.stack(light, axis=-1)
    floor = np.array(noise)
    if len(rgb) == 2:
        mixing = np.array([[1, 0.5, 0], [0, 0.5, 1]])
        channels = channels @ mixing
        floor = floor @ mixing
    snr = np.linalg.norm(np.maximum(channels, 0) / (floor + 1e-30), axis=-1, keepdims=True)
    clear = np.clip(snr / 3 - 0.7, 0, 1)  # grey below 2σ, and in full colour above 5σ
    grey = 1.5 * float((floor * _GALAXY_RGB).max())
    tint = clear * np.maximum(channels * _GALAXY_RGB, 0) + grey + 1e-30
    return ColourImage(brightness, (tint / tint.max(axis=-1, keepdims=True)).astype(np.float32))
