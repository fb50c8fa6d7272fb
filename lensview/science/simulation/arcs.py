"""Lensed images of a background source."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats
from lensview.science.lensing.deflection import Halo, Lens
from lensview.science.simulation.canvas import Canvas, along_axes, sersic

_HALO_SCALE, _HALO_SHARE = 8.0, 0.3  # in Einstein radii; of the deflection at that radius


@dataclass(frozen=True)
class ArcRecipe:
    einstein_radius_px: float
    snr: float
    point_source: bool = False
    halo: bool = False
    source_offset: float | None = None  # in Einstein radii; None for a random one


def draw_arc(
    rng: np.random.Generator,
    canvas: Canvas,
    recipe: ArcRecipe,
    *,
    axis_ratio: float,
    angle: float,
) -> Floats:
    """A noise-free lensed source about the canvas's centre, in units of the sky noise.

    The mass roughly follows a galaxy of this shape.
    """
    radius = recipe.einstein_radius_px
    lens = _random_lens(rng, recipe, axis_ratio, angle)
    offset = radius * (0.3 * rng.random() ** 0.5 if rng.random() < 0.75 else rng.uniform(0.2, 0.6))
    offset = offset if recipe.source_offset is None else radius * recipe.source_offset
    direction = rng.uniform(0, 2 * np.pi)
    part, x, y = canvas.near(0, 0, 2.6 * radius + 3)
    source_x, source_y = lens.trace(x, y)
    source_x -= float(offset * np.cos(direction))
    source_y -= float(offset * np.sin(direction))
    light = canvas.blank()
    if recipe.point_source:
        # Just wide enough that no image falls between the canvas's samples.
        light[part] = _spot(source_x, source_y, 0.6 / canvas.oversampling)
    else:
        light[part] = _source_galaxy(rng, source_x, source_y, radius)
    arc = canvas.observe(light)
    return arc * (recipe.snr / signal_to_noise(arc))


def signal_to_noise(arc: Floats) -> float:
    """S / sqrt(N) over the N brightest pixels that hold 90% of the flux, S, for unit noise."""
    flux = np.cumsum(np.sort(np.maximum(arc, 0), axis=None)[::-1], dtype=np.float64)
    count = int(np.searchsorted(flux, 0.9 * flux[-1])) + 1
    return max(float(flux[count - 1] / np.sqrt(count)), 1e-30)


def _random_lens(
    rng: np.random.Generator, recipe: ArcRecipe, axis_ratio: float, angle: float
) -> Lens:
    radius = recipe.einstein_radius_px
    halo = None
    if recipe.halo:
        # The halo takes over part of the deflection, so the Einstein radius stays as asked.
        unit, _ = Halo(_HALO_SCALE * radius, 1.0).deflection(np.array([radius]), np.zeros(1))
        halo = Halo(_HALO_SCALE * radius, _HALO_SHARE * radius / float(unit[0]))
        radius *= 1 - _HALO_SHARE
    mass_ratio = float(np.clip(axis_ratio + rng.normal(0.12, 0.12), 0.5, 0.99))
    shear = rng.normal(0, 0.035), rng.normal(0, 0.035)
    return Lens(radius, mass_ratio, angle + rng.normal(0, 0.3), shear, halo)


def _source_galaxy(rng: np.random.Generator, x: Floats, y: Floats, einstein_px: float) -> Floats:
    size = max(einstein_px * float(np.exp(rng.uniform(np.log(0.04), np.log(0.35)))), 0.3)
    u, v = along_axes(x, y, rng.uniform(0.35, 1), rng.uniform(0, np.pi))
    light = sersic(u, v, size, rng.uniform(0.6, 1.6))
    for _ in range(rng.poisson(1)):
        clump_x, clump_y = rng.normal(0, 0.8 * size), rng.normal(0, 0.8 * size)
        light += rng.uniform(0.1, 0.7) * _spot(x - clump_x, y - clump_y, max(0.2 * size, 0.25))
    return light


def _spot(x: Floats, y: Floats, sigma: float) -> Floats:
    return np.exp(np.maximum(-0.5 * (x * x + y * y) / sigma**2, -40))
