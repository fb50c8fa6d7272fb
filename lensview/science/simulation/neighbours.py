"""What lies round a galaxy: the members of its group, tidal debris, and the field."""

from dataclasses import replace

import numpy as np

from lensview.science.simulation.canvas import Canvas, at_distance, log_uniform
from lensview.science.simulation.discs import draw_disc
from lensview.science.simulation.galaxies import Galaxy, draw_sersic, draw_star

_TAILED_SHARE, _SHELL_SHARE = 0.6, 0.15  # of mergers
_SAME_AGE_SHARE = 0.7  # of a group's members; the others still form stars
_STREAM_SPOTS = 60  # enough to overlap along the longest tail
FIELD_SLOPE = 1.7, 1.3  # the mean and scatter of field galaxies' spectral slopes


def draw_companion(
    rng: np.random.Generator,
    canvas: Canvas,
    host: Galaxy,
    flux_shares: tuple[float, float],
    spread: float = 1.0,
) -> Galaxy:
    """A galaxy at the host's redshift and within a few of its radii, with a share of its flux."""
    share = log_uniform(rng, *flux_shares)
    distance = spread * host.radius_px * rng.uniform(0.4, 4.5) + canvas.psf.fwhm_px * rng.uniform(
        1, 3
    )
    if distance > 0.6 * canvas.side_px:
        distance = rng.uniform(0.15, 0.6) * canvas.side_px
    is_old = rng.random() < _SAME_AGE_SHARE
    companion = Galaxy(
        flux=host.flux * share,
        radius_px=max(host.radius_px * share**0.35 * rng.lognormal(-0.15, 0.35), 0.4),
        axis_ratio=rng.uniform(0.3, 1),
        angle=rng.uniform(0, np.pi),
        slope=host.slope + (rng.normal(0, 0.25) if is_old else rng.normal(-1.2, 0.8)),
        place=at_distance(rng, distance),
    )
    if not is_old and companion.radius_px > canvas.psf.fwhm_px / 2:
        draw_disc(rng, canvas, companion, str(rng.choice(["spiral", "irregular"])))
    else:
        draw_sersic(canvas, companion, rng.uniform(1, 4) if is_old else rng.uniform(0.6, 1.5))
    return companion


def draw_debris(rng: np.random.Generator, canvas: Canvas, host: Galaxy, other: Galaxy) -> None:
    """The tails that two merging galaxies pull out of each other, and sometimes a shell."""
    along = np.linspace(0, 1, _STREAM_SPOTS)
    for galaxy in (host, other):
        if rng.random() < _TAILED_SHARE:
            distance = galaxy.radius_px * (0.6 + along * rng.uniform(2, 7))
            direction = rng.uniform(0, 2 * np.pi) + rng.normal(0, 1.1) * along**0.6
            fluxes = np.exp(-along * rng.uniform(0, 3)) * rng.lognormal(0, 0.5, len(along))
            widths = galaxy.radius_px * rng.uniform(0.15, 0.5) * (1 + along)
            fluxes *= galaxy.flux * log_uniform(rng, 0.03, 0.3) / fluxes.sum()
            places = complex(*galaxy.place) + distance * np.exp(1j * direction)
            canvas.add_spots(places, widths, fluxes, galaxy.slope - rng.uniform(0, 1.5))
    if rng.random() < _SHELL_SHARE:
        radius = host.radius_px * rng.uniform(1.5, 4)
        inwards = rng.exponential(0.12, len(along))
        direction = rng.uniform(0, 2 * np.pi) + along * rng.uniform(0.7, 2)
        fluxes = np.full(len(along), host.flux * log_uniform(rng, 0.005, 0.05) / len(along))
        places = radius * (1 - inwards) * np.exp(1j * direction)
        canvas.add_spots(places, radius * (0.08 + inwards / 2), fluxes, host.slope)


def draw_field_object(
    rng: np.random.Generator, canvas: Canvas, flux: float, radius_px: float, reach_px: float
) -> None:
    """An unrelated galaxy, or a star if it has no radius, anywhere in a square of this half-side."""
    x, y = rng.uniform(-reach_px, reach_px, 2)
    slope = rng.normal(*FIELD_SLOPE)
    if not radius_px:
        draw_star(rng, canvas, (x, y), flux, slope)
        return
    galaxy = Galaxy(flux, radius_px, rng.uniform(0.22, 1), rng.uniform(0, np.pi), slope, (x, y))
    draw_sersic(canvas, galaxy, log_uniform(rng, 0.6, 2.5))
    if rng.random() < 1 / 4:  # faint galaxies are often lumpy
        dx, dy = rng.normal(0, radius_px, 2)
        lump = replace(galaxy, flux=flux / 3, radius_px=radius_px / 2, place=(x + dx, y + dy))
        draw_sersic(canvas, lump, 1)
