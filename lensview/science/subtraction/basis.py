"""Learn a PCA basis from cleaned, aligned galaxies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

from lensview.model.arrays import Floats, Ints
from lensview.model.basis import RESCALED_RADIUS_PX, Basis, Eigenbasis
from lensview.science.defects.pixels import without_bad_pixels
from lensview.science.image.centre import find_centre
from lensview.science.image.frame import Frame, pixel_axes
from lensview.science.image.noise import TYPICAL_PHOTON_NOISE, photon_noise
from lensview.science.mge.align import align
from lensview.science.mge.fit import Galaxy
from lensview.science.mge.gaussians import Mge, exponents
from lensview.science.scene.discs import as_disc
from lensview.science.scene.flags import core_radius_px, sharpest_core_px
from lensview.science.subtraction import grid

_COMPONENTS = 48  # more than a fit uses, so that each stamp can choose among them
_GENERIC_GALAXIES = 200  # enough to make a usable basis by themselves
_LEAST_PER_BIN, _MOST_BINS = 100, 4  # a bin needs about twice as many galaxies as components
_CORNER_SHARE = 0.7  # of a stamp's side: from its middle to a corner
_PHOTON_REACH_PX = (16, 48)  # holds the bright pixels and some sky, in little time
_CLEANING_ROUNDS = 4  # a fifth gains nothing once many galaxies are pooled
# On the grid, a disc has fallen to this share of its peak at this radius.
_EDGE_LEVEL, _DISC_RADIUS_PX = 0.2, 8.0
_DISC_FIELD = 6  # such radii, across
_SMALL_SAMPLE = 400  # so few galaxies leave gaps in size, which stretched copies fill
_SMALL_SAMPLE_SCALES = (1.0, 0.88, 1.14)


@dataclass(frozen=True, eq=False)
class CleanGalaxy:
    """All that the basis needs from one stamp: no noise, no neighbours, no arcs."""

    mge: Mge
    half_light_radius_px: float
    stamp_size_px: int
    photon_noise: float
    core_radius_px: float = np.nan


def clean_galaxy(frame: Frame) -> CleanGalaxy:
    """Fit an MGE to a stamp, in its σ, and measure its photon noise; that is NaN for a faint galaxy."""
    frame = without_bad_pixels(frame)
    frame, mge_fit = align(frame, find_centre(frame.patched), rounds=_CLEANING_ROUNDS)
    host = (as_disc(mge_fit) or mge_fit).host
    reach = round(np.clip(4 * host.half_light_radius_px, *_PHOTON_REACH_PX))
    column, row = (round(value) for value in mge_fit.region.origin)
    near = np.s_[max(row - reach, 0) : row + reach, max(column - reach, 0) : column + reach]
    x, y = pixel_axes(frame.image.shape)
    model = host.mge.at(x[near] - host.centre[0], y[near] - host.centre[1])
    weight = frame.weight[near]
    residual = np.where(weight > 0, (frame.image[near] - model) * np.sqrt(weight), np.nan)
    return CleanGalaxy(
        host.mge,
        host.half_light_radius_px,
        max(frame.image.shape),
        photon_noise(residual, model),
        core_radius_px(host),
    )


def build_basis(galaxies: Sequence[CleanGalaxy], sizes: str = "one") -> Basis:
    """Learn a basis from galaxies in any order. `sizes` is one of `SIZE_HANDLINGS`.

    Each galaxy is laid on the polar `grid` with its major axis along the first spoke, and scaled to
    unit norm. The components, (grid point, component), are the leading right singular vectors of
    those rows. They have no unit.
    """
    size_px = float(np.median([galaxy.stamp_size_px for galaxy in galaxies]))
    usable = [galaxy for galaxy in galaxies if len(galaxy.mge.amplitudes)]
    usable.sort(key=lambda g: (g.half_light_radius_px, float(g.mge.amplitudes.sum())))
    total = len(usable)
    discs = [galaxy for galaxy in usable if galaxy.mge.powers is not None]
    sharpest = sharpest_core_px([galaxy.core_radius_px for galaxy in usable])
    usable = [galaxy for galaxy in usable if galaxy.mge.powers is None]
    count = int(np.clip(len(usable) // _LEAST_PER_BIN, 1, _MOST_BINS)) if sizes == "bins" else 1
    starts = [len(usable) * number // count for number in range(count + 1)]
    rescales = sizes == "rescale"
    bins = tuple(_eigenbasis(usable[a:b], size_px, rescales) for a, b in pairwise(starts))
    edges = np.array([usable[start].half_light_radius_px for start in starts[1:-1]])
    photons = typical_photon_noise(galaxies)
    own_discs = _disc_basis(discs) if discs else None
    return Basis(bins, edges, "lensview", rescales, photons, total, sharpest, own_discs)


def components_for(galaxy: Galaxy, basis: Basis) -> tuple[Eigenbasis, float]:
    """The components that suit a galaxy, and the factor by which to magnify it."""
    if galaxy.is_disc:
        return basis.discs or _built_in_discs(), _disc_scale(galaxy.mge)
    return basis.for_size(galaxy.half_light_radius_px)


def _disc_scale(mge: Mge) -> float:
    """Every disc's edge is put at one radius, since a few components cannot put an edge anywhere."""
    return _DISC_RADIUS_PX / mge.radius_at(_EDGE_LEVEL)


@cache
def _built_in_discs() -> Eigenbasis:
    return _disc_basis([])


def _disc_basis(discs: Sequence[CleanGalaxy]) -> Eigenbasis:
    mges = [*(disc.mge for disc in discs), *_generic_discs()]
    rows = [grid.aligned(mge, _disc_scale(mge)) for mge in mges]
    owners = np.array([*range(len(discs))] + [-1] * _GENERIC_GALAXIES)
    return _leading_components(rows, owners, _DISC_FIELD * _DISC_RADIUS_PX)


@lru_cache(maxsize=2)
def built_in_basis(side_px: int) -> Basis:
    """A basis of simulated galaxies alone, for stamps of this size. It takes a tenth of a second."""
    bins = (_eigenbasis([], side_px, rescales=False),)
    return Basis(bins, np.zeros(0), "lensview", False, TYPICAL_PHOTON_NOISE, 0, is_built_in=True)


def typical_photon_noise(galaxies: Sequence[CleanGalaxy]) -> float:
    """The median of the galaxies' `noise.photon_noise`, skipping NaN; never below zero."""
    measured = [galaxy.photon_noise for galaxy in galaxies if np.isfinite(galaxy.photon_noise)]
    return max(float(np.median(measured)), 0.0) if measured else 0.0


def _eigenbasis(galaxies: Sequence[CleanGalaxy], size_px: float, rescales: bool) -> Eigenbasis:
    """The leading eigenvectors of the galaxies and their mirror images, with no mean removed.

    Simulated smooth galaxies are always added, so one stamp is enough.
    """

    def on_grid(galaxy: CleanGalaxy, stretch: float = 1) -> Floats:
        scale = RESCALED_RADIUS_PX / galaxy.half_light_radius_px if rescales else 1
        return grid.aligned(galaxy.mge, scale * stretch)

    stretches = _SMALL_SAMPLE_SCALES if len(galaxies) <= _SMALL_SAMPLE else (1.0,)
    rows = [on_grid(galaxy, stretch) for stretch in stretches for galaxy in galaxies]
    rows += map(on_grid, _generic_galaxies(size_px))
    owners = np.array([*range(len(galaxies))] * len(stretches) + [-1] * _GENERIC_GALAXIES)
    if rescales and galaxies:
        size_px *= RESCALED_RADIUS_PX / galaxies[len(galaxies) // 2].half_light_radius_px
    return _leading_components(rows, owners, size_px)


def _leading_components(rows: Sequence[Floats], owners: Ints, size_px: float) -> Eigenbasis:
    # Weighting by area and by radius gives the faint outskirts, where arcs lie, their due.
    radii = grid.RADII_PX
    by_ring = (radii + 0.1) * np.gradient(radii) * (1 + radii) * (radii < _CORNER_SHARE * size_px)
    metric = np.repeat(by_ring, grid.SPOKES)
    stack = np.array(rows, np.float32)
    stack /= np.sqrt(stack**2 @ metric)[:, None]
    stack = np.concatenate([stack, grid.mirrored(stack)])
    inside = np.count_nonzero(metric)
    left, singular = _leading_vectors(stack[:, :inside] * np.sqrt(metric[:inside]))
    components = np.ascontiguousarray(((left / singular).T.astype(np.float32) @ stack).T)
    return Eigenbasis(components, left * singular, np.tile(owners, 2))


def _leading_vectors(stack: Floats) -> tuple[Floats, Floats]:
    """Left singular vectors and singular values, by a seeded randomised SVD.

    scikit-learn's would draw other probes, and so change every basis, and takes a second to import.
    """
    probes = np.random.default_rng(0).standard_normal((stack.shape[1], 72), dtype=np.float32)
    span, _ = np.linalg.qr(stack @ probes)
    span, _ = np.linalg.qr(stack @ (stack.T @ span))
    left, singular, _ = np.linalg.svd((span.T @ stack).astype(np.float64), full_matrices=False)
    return span @ left[:, :_COMPONENTS], singular[:_COMPONENTS]


def _generic_galaxies(size_px: float) -> list[CleanGalaxy]:
    rng = np.random.default_rng(0)
    galaxies = []
    for _ in range(_GENERIC_GALAXIES):
        psf_px = rng.uniform(0.7, 1.8)
        radius_px = np.exp(rng.uniform(np.log(1.5), np.log(max(size_px / 3, 3))))
        axis_ratio = rng.uniform(0.3, 1)
        width = radius_px * np.exp(np.linspace(-3.5, 2, 14))
        flux = np.exp(-0.5 * (np.log(1.2 * width / radius_px) / rng.uniform(0.4, 1.3)) ** 2)
        along = 1 / (width**2 / axis_ratio + psf_px**2)
        across = 1 / (width**2 * axis_ratio + psf_px**2)
        coefficients = np.array([-along - across, across - along, 0 * along], np.float32).T / 4
        mge = Mge((flux * np.sqrt(along * across)).astype(np.float32), coefficients, 0)
        galaxies.append(CleanGalaxy(mge, float(np.hypot(radius_px, 1.2 * psf_px)), 0, np.nan))
    return galaxies


def _generic_discs() -> list[Mge]:
    """A flat top or two, with a Gaussian core and wings. Blurring has made the inner light rounder."""
    rng = np.random.default_rng(0)
    powers = np.array([1, 1, 1, 1, 2, 2, 4, 4], np.float32)
    usual_widths = np.array([1.6, 3.2, 6, 12, 3.5, 4.6, 4.6, 5.4])
    most_heights = np.array([0.2, 1, 0.2, 0.02, 0.5, 1, 0.4, 0.4])
    count = len(powers)
    discs = []
    for _ in range(_GENERIC_GALAXIES):
        width = usual_widths * rng.lognormal(0, 0.12, count)
        heights = most_heights * rng.random(count) ** 2
        shear = rng.triangular(0, 0, 1.2) * rng.lognormal(0, 0.15, count)
        shears = np.array([shear + rng.normal(0, 0.03, count), rng.normal(0, 0.03, count)])
        discs.append(Mge(heights.astype(np.float32), exponents(width, shears), 0, powers))
    return discs
