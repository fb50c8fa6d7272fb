"""Lensed images of a background source."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats, Point
from lensview.science.lensing.deflection import Group, Halo, Lens
from lensview.science.lensing.images import images_of, inverse_magnification
from lensview.science.simulation.canvas import Canvas, along_axes, at_distance, log_uniform, sersic
from lensview.science.simulation.galaxies import Galaxy, draw_star
from lensview.science.simulation.psf import bell

_HALO_SCALE, _HALO_SHARE = 8.0, 0.3  # in Einstein radii; of the deflection at that radius
_ALIGNED_SHARE, _CUSP_SHARE = 0.54, 0.09  # rings and quads; naked cusps. The rest are doubles
_SOURCE_SIZES = (0.015, 0.17, 0.42)  # the least, the commonest and the most, in Einstein radii
_LEAST_SIZE_PX = 0.22  # a smaller source would fall between the canvas's samples
_COMPANIONS = 0.35  # the mean number beside a source, since distant galaxies often merge
_RED_SHARE = 0.25  # of sources: dusty or quiescent ones
_BLUE_SLOPE, _RED_SLOPE = (0.5, 0.9), (3.5, 1.5)  # the mean and scatter of their spectral slopes
_MOST_MAGNIFICATION = 60  # a quasar's own size sets a limit
_MICROLENSING = 0.2  # the scatter in the logarithm of an image's flux
_SEEN_HOST_SHARE = 0.5  # of quasars show the galaxy that they lie in
_REACH = 2.8  # Einstein radii; no image lies further out


@dataclass(frozen=True)
class ArcRecipe:
    einstein_radius_px: float
    snr: float
    point_source: bool = False
    halo: bool = False
    source_offset: float | None = None  # in Einstein radii; None for a random one
    widest_offset: float = 0.65  # of a random one; further out, the counter-image is hard to see


def draw_lensed_source(
    rng: np.random.Generator, canvas: Canvas, recipe: ArcRecipe, galaxies: Sequence[Galaxy]
) -> None:
    """Draw a source of arbitrary flux, lensed by the `galaxies`, of which the first is the host."""
    radius = recipe.einstein_radius_px
    configuration = rng.random()
    is_cusp = configuration < _CUSP_SHARE and recipe.source_offset is None
    lens = _random_lens(rng, recipe, galaxies, is_cusp)
    if is_cusp:
        source = _near_cusp(rng, lens, radius)
    else:
        is_aligned = configuration < _CUSP_SHARE + _ALIGNED_SHARE
        offset = 0.3 * rng.random() ** 0.5 if is_aligned else rng.uniform(0.2, recipe.widest_offset)
        offset = offset if recipe.source_offset is None else recipe.source_offset
        circle = radius * np.exp(2j * np.pi * np.arange(32) / 32)
        middle = np.mean(lens.trace(circle.real, circle.imag), axis=1)
        source = tuple(middle + at_distance(rng, offset * radius))
    slope = random_source_slope(rng)

    part, x, y = canvas.near((0, 0), _REACH * radius + 3)
    x, y = lens.trace(x, y)
    x, y = x - float(source[0]), y - float(source[1])
    if not recipe.point_source:
        size = max(radius * math.exp(rng.triangular(*np.log(_SOURCE_SIZES))), _LEAST_SIZE_PX)
        canvas.add(part, _source_galaxy(rng, x, y, size), slope)
        for _ in range(rng.poisson(_COMPANIONS)):
            dx, dy = at_distance(rng, rng.uniform(0.12, 0.7) * radius)
            own = max(size * rng.uniform(0.4, 1.5), _LEAST_SIZE_PX)
            light = log_uniform(rng, 0.1, 1.5) * _source_galaxy(rng, x - dx, y - dy, own)
            canvas.add(part, light, slope + rng.normal(0, 0.5))
        return
    for place, magnification in images_of(lens, source, _REACH * radius):
        flux = min(abs(magnification), _MOST_MAGNIFICATION) * rng.lognormal(0, _MICROLENSING)
        draw_star(rng, canvas, place, flux, slope)
    share = log_uniform(rng, 0.03, 0.7) if rng.random() < _SEEN_HOST_SHARE else 1e-3
    size = max(radius * log_uniform(rng, 0.04, 0.2), _LEAST_SIZE_PX)
    canvas.add(part, share * sersic(x, y, size, 1), slope + rng.uniform(0, 2))


def random_source_slope(rng: np.random.Generator) -> float:
    """The spectral slope of a background galaxy; see `Canvas`."""
    return rng.normal(*(_RED_SLOPE if rng.random() < _RED_SHARE else _BLUE_SLOPE))


def signal_to_noise(arc: Floats) -> float:
    """S / sqrt(N) over the N brightest pixels that hold 90% of the flux, S, for unit noise."""
    flux = np.cumsum(np.sort(np.maximum(arc, 0), axis=None)[::-1], dtype=np.float64)
    count = int(np.searchsorted(flux, 0.9 * flux[-1])) + 1
    return max(float(flux[count - 1] / np.sqrt(count)), 1e-30)


def _random_lens(
    rng: np.random.Generator, recipe: ArcRecipe, galaxies: Sequence[Galaxy], is_cusp: bool
) -> Group:
    """Mass that roughly follows the light, scaled so that the whole has the Einstein radius asked for."""
    radius = recipe.einstein_radius_px
    host = galaxies[0]
    ratio = float(np.clip(host.axis_ratio + rng.normal(0.12, 0.12), 0.45, 0.99))
    angle = host.angle + rng.normal(0, 0.25)
    shear = complex(*rng.normal(0, 0.04, 2))
    if is_cusp:  # flat mass and a shear that adds to it push the cusps out through the cut
        ratio = min(ratio, rng.uniform(0.3, 0.6))
        shear = -rng.uniform(0.08, 0.22) * np.exp(2j * angle)
    halo = None
    if recipe.halo:
        unit, _ = Halo(_HALO_SCALE * radius, 1.0).deflection(np.array([radius]), np.zeros(1))
        halo = Halo(_HALO_SCALE * radius, _HALO_SHARE * radius / float(unit[0]))
    own = radius * (1 - _HALO_SHARE * recipe.halo)
    members = [(host.place, Lens(own, ratio, angle, (float(shear.real), float(shear.imag)), halo))]
    for other in galaxies[1:]:
        # By the Faber-Jackson relation, an Einstein radius goes as the root of the luminosity.
        size = own * (other.flux / host.flux) ** 0.5 * rng.uniform(0.3, 0.8)
        members.append((other.place, Lens(size, max(other.axis_ratio, 0.5), other.angle)))
    return Group(tuple(members)).with_einstein_radius(radius)


def _near_cusp(rng: np.random.Generator, lens: Group, radius: float) -> Point:
    """A source by a cusp on the long axis of the caustic, whose three images merge into one arc."""
    direction = lens.members[0][1].angle + np.pi * rng.integers(2)
    ray = radius * np.linspace(0.7, _REACH, 80) * np.exp(1j * direction)
    is_inside = inverse_magnification(lens, ray.real, ray.imag) < 0
    critical = ray[np.flatnonzero(is_inside).max(initial=0)]
    image = np.array([critical * rng.uniform(0.88, 1.08) * np.exp(1j * rng.normal(0, 0.15))])
    x, y = lens.trace(image.real, image.imag)
    return float(x[0]), float(y[0])


def _source_galaxy(rng: np.random.Generator, x: Floats, y: Floats, size: float) -> Floats:
    """A disc and its clumps, of about unit flux, at these offsets in the source plane."""
    ratio = rng.uniform(0.3, 1)
    u, v = along_axes(x, y, ratio, rng.uniform(0, np.pi))
    light = sersic(u, v, size, log_uniform(rng, 0.5, 2.5))
    count = rng.poisson(rng.choice([0.3, 2, 5]))
    total = log_uniform(rng, 0.1, 1.5)
    for share in rng.dirichlet(np.ones(count)).tolist() if count else ():
        along, across = (rng.normal(0, size, 2) * [ratio**-0.5, ratio**0.5]).tolist()
        sigma = max(size * rng.uniform(0.08, 0.45), _LEAST_SIZE_PX)
        clump = bell(np.hypot(x - along, y - across) / sigma)
        light += total * share / (2 * np.pi * sigma**2) * clump
    return light
