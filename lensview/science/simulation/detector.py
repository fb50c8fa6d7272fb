"""What a camera and its pipeline add to the light: noise and defects."""

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats
from lensview.science.simulation.canvas import log_uniform
from lensview.science.simulation.psf import bell
from lensview.science.simulation.telescopes import Telescope

# Cosmic rays to a pixel: in one exposure from space, and those that a stack has let through.
SHOWER, _STRAY_HITS = (3e-3, 1.2e-2), (1e-4, 4e-3)
_SMEARED_SHARE = 0.3  # of the stamps with cosmic rays have had them blurred by resampling


def with_noise(rng: np.random.Generator, light: Floats, telescope: Telescope) -> Floats:
    """A (y, x) image of electrons with the noise of the sky, of photons and of the flat field; saturated."""
    noise = rng.standard_normal(light.shape)
    if telescope.noise_blur_px:
        noise = ndimage.gaussian_filter(noise, telescope.noise_blur_px, mode="wrap")
        noise /= noise.std()
    variance = telescope.sky_rms**2 + np.maximum(light, 0) + (telescope.flat_error * light) ** 2
    image = np.minimum(light + noise * np.sqrt(variance), telescope.full_well)
    return np.asarray(image, np.float32)


def random_defect(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """One kind of defect, as a (y, x) image to add, in units of the sky noise. NaN is missing data."""
    y, x = np.indices(shape, dtype=np.float32)
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]) + np.pi * rng.integers(2)
    x, y = x - rng.uniform(0, shape[1]), y - rng.uniform(0, shape[0])
    across = x * np.cos(angle) + y * np.sin(angle)
    along = y * np.cos(angle) - x * np.sin(angle)
    match rng.choice(["rays", "rays", "rays", "column", "trail", "step", "ghost", "gap"]):
        case "rays":
            return cosmic_rays(rng, shape, _STRAY_HITS)
        case "column":
            is_hit = (np.abs(x) < rng.uniform(0.5, 1.2)) & (y > rng.choice([0, -np.inf]))
            return np.asarray(is_hit * log_uniform(rng, 1, 50) * rng.choice([-1, 1]))
        case "trail":
            length = rng.choice([rng.uniform(5, 40), np.inf])
            height = log_uniform(rng, 0.5, 40) * (np.abs(along) < length)
            return np.asarray(height * bell(across / rng.uniform(0.8, 3)))
        case "step":
            return np.asarray(log_uniform(rng, 0.3, 8) * (across > 0))
        case "ghost":  # the edge of a bright star's reflection
            radius = rng.uniform(0.3, 2) * shape[0]
            inside = radius - np.hypot(across - radius, along)
            return np.asarray(log_uniform(rng, 0.2, 3) * np.tanh(inside / rng.uniform(1, 6)))
        case _:
            distance = across - across[shape[0] // 2, shape[1] // 2]
            start = rng.uniform(0.08, 0.45) * shape[0]
            end = start + rng.choice([rng.uniform(1, 8), np.inf])
            return np.where((distance > start) & (distance < end), np.nan, 0)


def cosmic_rays(
    rng: np.random.Generator, shape: tuple[int, ...], rates: tuple[float, float]
) -> Floats:
    """Hot pixels and short tracks in units of the sky noise, at a rate per pixel in this range."""
    hits = np.zeros(shape)
    for _ in range(1 + rng.poisson(log_uniform(rng, *rates) * hits.size)):
        step = rng.normal(0, rng.choice([0, 1, 3]), 2)
        track = rng.uniform(0, shape) + np.linspace(0, 1, 8)[:, None] * step
        rows, columns = np.clip(track, 0, np.array(shape) - 1).astype(int).T
        hits[rows, columns] += log_uniform(rng, 4, 200)
    if rng.random() < _SMEARED_SHARE:
        return np.asarray(ndimage.gaussian_filter(hits, rng.uniform(0.35, 0.6)))
    return hits
