"""Galaxies that are not lensed: the host, the features that mimic arcs, and neighbours."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats
from lensview.science.simulation.canvas import Canvas, along_axes, sersic, with_flux


@dataclass(frozen=True)
class Host:
    flux: float
    radius_px: float
    axis_ratio: float
    angle: float
    irregular: bool  # twisted and lopsided, as real galaxies are


def draw_host(rng: np.random.Generator, canvas: Canvas, host: Host, kind: str) -> Floats:
    """A bulge and a disc; for a "spiral", "ring" or "merger", also what goes with that."""
    late = kind == "spiral" or (host.irregular and rng.random() < 0.3)
    bulge_share = rng.uniform(0.03, 0.8) if late else rng.uniform(0.4, 1)
    u, v = along_axes(canvas.x, canvas.y, max(host.axis_ratio, 0.45), host.angle)
    bulge = sersic(u, v, host.radius_px * rng.uniform(0.4, 0.9), rng.uniform(1.5, 4.5))

    disc_ratio = float(np.clip(host.axis_ratio + rng.normal(-0.08, 0.08), 0.15, 1))
    twist = rng.normal(0, 0.2 if host.irregular else 0.08)
    u, v = along_axes(canvas.x, canvas.y, disc_ratio, host.angle + twist)
    disc_radius = host.radius_px * rng.uniform(1.1, 1.6)
    disc = sersic(u, v, disc_radius, rng.uniform(0.5, 1.2) if host.irregular else 1)
    if host.irregular:
        tilt = u * rng.normal() + v * rng.normal()
        disc *= 1 + rng.uniform(0, 0.35 if late else 0.12) * np.tanh(tilt / disc_radius)
    light = with_flux(bulge, host.flux * bulge_share) + with_flux(
        disc, host.flux * (1 - bulge_share)
    )

    flux = host.flux * float(np.exp(rng.uniform(np.log(0.04), np.log(0.4))))
    if kind == "spiral":
        light += with_flux(_arms(rng, u / disc_radius, v / disc_radius), flux)
    elif kind == "ring":
        radius = host.radius_px * rng.uniform(1.5, 3.5)
        from_ring = (np.hypot(u, v) / radius - 1) / rng.uniform(0.14, 0.28)
        light += with_flux(np.exp(np.maximum(-0.5 * from_ring**2, -40)), flux)
    elif kind == "merger":
        for _ in range(1 if rng.random() < 0.8 else 2):
            distance = max(host.radius_px * rng.uniform(0.8, 5), 1.2 * canvas.psf.fwhm_px)
            direction = rng.uniform(0, 2 * np.pi)
            place = distance * np.cos(direction), distance * np.sin(direction)
            radius = host.radius_px * rng.uniform(0.2, 0.9)
            add_galaxy(rng, canvas, light, place, radius, flux * rng.uniform(0.3, 2))
    return light


def _arms(rng: np.random.Generator, u: Floats, v: Floats) -> Floats:
    radius = np.hypot(u, v)
    angle = np.arctan2(v, u)
    pitch = float(np.tan(np.radians(rng.uniform(10, 35))) * rng.choice([-1, 1]))
    phase = angle - np.log(radius + 0.1) / pitch + rng.uniform(0, 2 * np.pi)
    count = int(rng.choice([1, 2, 3], p=[0.1, 0.75, 0.15]))
    arms = (1 + np.cos(count * phase)) ** int(rng.integers(1, 4))
    arms *= 1 + rng.uniform(0, 0.4) * np.cos(phase + rng.uniform(0, 2 * np.pi))
    envelope = np.exp(-np.minimum(radius / rng.uniform(0.6, 1.1), 40))
    return arms * envelope * np.tanh((radius / rng.uniform(0.5, 1)) ** 2)


def add_galaxy(
    rng: np.random.Generator,
    canvas: Canvas,
    light: Floats,
    place: tuple[float, float],
    radius_px: float,
    flux: float,
) -> None:
    """Add a galaxy's light to an oversampled image, in place."""
    part, x, y = canvas.near(*place, 10 * radius_px + 1)
    u, v = along_axes(x, y, rng.uniform(0.25, 1), rng.uniform(0, np.pi))
    light[part] += with_flux(sersic(u, v, radius_px, rng.uniform(0.7, 2)), flux)
