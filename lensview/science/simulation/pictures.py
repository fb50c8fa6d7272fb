"""Turn linear images into the pictures that surveys hand out."""

import io

import numpy as np
from matplotlib import colormaps
from PIL import Image

from lensview.model.arrays import Floats
from lensview.science.simulation.canvas import log_uniform

_LINEAR_SHARE, _COLOUR_MAP_SHARE, _ENLARGED_SHARE, _JPEG_SHARE = 0.33, 0.04, 0.1, 0.2
_OWN_SKY_SHARE = 0.7
_ENLARGERS = Image.Resampling.NEAREST, Image.Resampling.BILINEAR, Image.Resampling.LANCZOS


def display_levels(rng: np.random.Generator, bands: Floats) -> Floats:
    """One band, or red, green and blue, as (band, y, x): stretched, and clipped to 0 and 1.

    `bands` are in units of the noise, and balanced against each other.
    """
    bands = np.nan_to_num(bands)
    if rng.random() < _OWN_SKY_SHARE:  # a galaxy that fills its stamp then loses its outskirts
        bands = bands - np.maximum(np.quantile(bands, 0.1, axis=(1, 2), keepdims=True), 0)
    levels = _clipped(rng, bands) if rng.random() < _LINEAR_SHARE else _stretched(rng, bands)
    return levels.clip(0, 1)


def as_picture(rng: np.random.Generator, levels: Floats) -> np.ndarray:
    """`display_levels` in 8 bits, and perhaps in false colour, enlarged or compressed."""
    levels = np.moveaxis(levels, 0, -1)
    if levels.shape[-1] == 1 and rng.random() < _COLOUR_MAP_SHARE:
        name = rng.choice(["viridis", "magma", "inferno", "hot", "cividis"])
        levels = colormaps[name](levels[..., 0])[..., :3]
    picture = Image.fromarray((255 * levels).round().astype(np.uint8).squeeze())
    if rng.random() < _ENLARGED_SHARE:
        factor = rng.choice([2, 3, 4, rng.uniform(1.3, 5)])
        size = round(picture.width * factor), round(picture.height * factor)
        picture = picture.resize(size, _ENLARGERS[rng.integers(len(_ENLARGERS))])
    if rng.random() < _JPEG_SHARE:
        picture.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(60, 97)))
        picture = Image.open(file)
    return np.moveaxis(np.atleast_3d(np.asarray(picture)), -1, 0)


def _clipped(rng: np.random.Generator, bands: Floats) -> Floats:
    """Linear between two percentiles."""
    fractions = log_uniform(rng, 1e-3, 0.03), 1 - log_uniform(rng, 1.5e-3, 0.05)
    black, white = np.quantile(bands, fractions)
    black = max(black, -4) if rng.random() < 0.75 else rng.uniform(-2, 0.3)
    return np.asarray((bands - black) / np.clip(white - black, 4, 900))


def _stretched(rng: np.random.Generator, bands: Floats) -> Floats:
    """By arcsinh, or by the midtone function of Euclid's pictures; of each band, or of their mean."""
    softening = log_uniform(rng, 1, 90)
    is_midtone = rng.random() < 0.25

    def stretch(light: Floats) -> Floats:
        light = light / softening
        return light / (3 + np.abs(light)) if is_midtone else np.arcsinh(light)

    mean = np.abs(bands.mean(axis=0)) + 1e-3
    levels = bands * stretch(mean) / mean if rng.random() < 0.6 else stretch(bands)
    rows, columns = (slice(side // 2 - 4, side // 2 + 4) for side in mean.shape)
    white = levels[:, rows, columns].max() * log_uniform(rng, 0.5, 1.8)
    least, most, black = stretch(np.array([15, 1e5, rng.triangular(-2.8, -0.8, 0.6)]))
    white = np.clip(white, least, min(most, 400 / softening))
    return np.asarray((levels - black) / (white - black))
