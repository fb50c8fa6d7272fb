"""Smooth galaxies and stars."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Point
from lensview.science.simulation.canvas import (
    WHOLE,
    Canvas,
    along_axes,
    log_uniform,
    random_field,
    sersic,
)
from lensview.science.simulation.psf import bell

# Shares of the early types that are not regular.
_NUCLEUS_SHARE, _DUSTY_SHARE, _MOTTLED_SHARE = 0.15, 0.15, 0.3
_SHELF_SHARE = 0.45  # likewise; a bar or a flat-topped disc makes a shoulder, much as a ring does
_SATURATED_SHARE = 0.3  # of stars; they keep less of their core than their halo implies
_HALO_REACH = 100  # FWHMs


@dataclass(frozen=True)
class Galaxy:
    flux: float
    radius_px: float  # of the circle with the area of its half-light ellipse
    axis_ratio: float
    angle: float
    slope: float  # of its spectrum; see `Canvas`
    place: Point = (0.0, 0.0)


def draw_early_type(
    rng: np.random.Generator, canvas: Canvas, galaxy: Galaxy, *, is_regular: bool
) -> None:
    """A bulge and an envelope. Unless regular, it is boxy or discy, twisted, and a little lopsided."""
    untidiness = 0.0 if is_regular else rng.uniform(0.3, 1.5)
    _, x, y = canvas.near(galaxy.place, np.inf)
    bulge_share = rng.uniform(0.35, 1)
    ratio = np.clip(galaxy.axis_ratio + untidiness * rng.normal(0.04, 0.07), 0.35, 1)
    u, v = along_axes(x, y, ratio, galaxy.angle)
    radius = galaxy.radius_px * rng.uniform(0.45, 1)
    bulge = sersic(u, v, radius, rng.uniform(1.8, 5), untidiness * rng.normal(0, 0.012))
    if not is_regular and rng.random() < _DUSTY_SHARE:
        u, v = along_axes(x, y, rng.uniform(0.15, 0.6), rng.uniform(0, np.pi))
        size = radius * rng.uniform(0.15, 0.7)
        bulge *= 1 - rng.uniform(0.05, 0.4) * bell(u / size) * bell(v / size - rng.normal(0, 0.6))

    ratio = np.clip(galaxy.axis_ratio + rng.normal(-0.07, 0.09), 0.2, 1)
    twist = rng.normal(0, 0.08 + 0.12 * untidiness)
    radius = galaxy.radius_px * rng.uniform(1.1, 1.7)
    shift_x, shift_y = rng.normal(0, 0.02 * untidiness * radius, 2).tolist()
    u, v = along_axes(x - shift_x, y - shift_y, ratio, galaxy.angle + twist)
    index = 1 if is_regular else log_uniform(rng, 0.45, 2)
    envelope = sersic(u, v, radius, index, untidiness * rng.normal(0, 0.02))
    if not is_regular and rng.random() < _MOTTLED_SHARE:
        envelope *= np.exp(log_uniform(rng, 0.01, 0.12) * random_field(rng, x, y, radius))
    canvas.add(WHOLE, galaxy.flux * bulge_share * bulge, galaxy.slope)
    envelope_slope = galaxy.slope - rng.uniform(0, 0.5)
    canvas.add(WHOLE, galaxy.flux * (1 - bulge_share) * envelope, envelope_slope)
    if not is_regular and rng.random() < _SHELF_SHARE:
        radius = galaxy.radius_px * log_uniform(rng, 0.5, 2.5)
        ratio = np.clip(galaxy.axis_ratio + rng.normal(0, 0.15), 0.25, 1)
        shift_x, shift_y = rng.normal(0, 0.04 * untidiness * radius, 2).tolist()
        u, v = along_axes(x - shift_x, y - shift_y, ratio, galaxy.angle + rng.normal(0, 0.3))
        shelf = sersic(u, v, radius, rng.uniform(0.3, 0.6))
        canvas.add(WHOLE, galaxy.flux * log_uniform(rng, 0.03, 0.35) * shelf, envelope_slope)
    if not is_regular and rng.random() < _NUCLEUS_SHARE:
        flux = galaxy.flux * log_uniform(rng, 0.005, 0.2)
        draw_star(rng, canvas, galaxy.place, flux, galaxy.slope - rng.uniform(0, 2))


def draw_sersic(canvas: Canvas, galaxy: Galaxy, index: float) -> None:
    """One profile, lowered so that it ends without an edge where it has become faint."""
    reach = galaxy.radius_px * (3 + 3 * index) + 1
    part, x, y = canvas.near(galaxy.place, reach / galaxy.axis_ratio**0.5)
    light = sersic(*along_axes(x, y, galaxy.axis_ratio, galaxy.angle), galaxy.radius_px, index)
    at_reach = sersic(
        np.full(1, reach, np.float32), np.zeros(1, np.float32), galaxy.radius_px, index
    )
    canvas.add(part, galaxy.flux * np.maximum(light - at_reach, 0), galaxy.slope)


def draw_star(
    rng: np.random.Generator, canvas: Canvas, place: Point, flux: float, slope: float
) -> None:
    """A point, with the halo and spikes that reach beyond the PSF's kernel."""
    psf = canvas.psf
    core = flux * (rng.uniform(0.2, 1) if rng.random() < _SATURATED_SHARE else 1)
    canvas.add_spots(np.array([complex(*place)]), np.zeros(1), np.array([core]), slope)
    part, x, y = canvas.near(place, _HALO_REACH * psf.fwhm_px)
    scale = 3 * psf.fwhm_px
    falloff = 1 / (1 + (x * x + y * y) / scale**2)
    light = falloff**1.5 * (psf.wings / 4 / (2 * np.pi * scale**2))
    strength = rng.uniform(0.001, 0.006) / scale
    for spike in range(psf.spikes // 2):
        _, across = along_axes(x, y, 1, psf.angle + 2 * np.pi * spike / psf.spikes)
        light += strength * falloff * bell(across * canvas.oversampling)
    canvas.add(part, flux * light, slope)
