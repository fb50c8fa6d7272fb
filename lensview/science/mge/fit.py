"""Fit multi-Gaussian expansions, which align galaxies and tell their light from everything else.

A galaxy's Gaussians share a centre and none is negative, so they cannot bend round an arc or a ring.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from lensview.model.arrays import Floats, Ints, Mask, Point
from lensview.model.lazy import lazy
from lensview.science.image.cells import Cells
from lensview.science.image.centre import clip_centre, opposite
from lensview.science.image.frame import Frame, pixel_axes
from lensview.science.image.noise import smooth
from lensview.science.mge.gaussians import Mge
from lensview.science.mge.region import USUAL, Masking, Region, sky_terms
from lensview.science.mge.shape import Family, Shape

_WIDEST_SHARE = 0.6  # of the stamp's side: the σ of the host's widest Gaussian
_WIDEST_COMPANION_SHARE = 0.3  # wider light cannot be told from the host's, and goes to the host
_MODEL_ERROR = 0.03  # the share of the galaxy's light that the MGE may miss
_ASYMMETRY = 0.15  # the share by which one side of a galaxy may outshine the other
# Masked cells keep this small weight, so that a galaxy's own light can be unmasked again.
_MASKED_WEIGHT = 0.02
_MASKED_HALF_CHI2 = 25  # masked light that is 5σ too bright keeps half of that weight
_FAINTEST_LIGHT = 0.1  # σ; fainter wings cannot be told from the sky
_MIRROR_NOISE = 1.1  # subtracting the blurred mirror image adds this much noise
_SETTLED = 0.25  # of the longest step; after a shorter one, the next round changes nothing
_SETTLED_MASK = 0.01  # of the cells, which may still change sides then
_WARM_ROUNDS, _UNMASKED_ROUNDS = 3, 6
# Outweighs the rounding of single precision, as neighbouring Gaussians are much alike.
_RIDGE = 1e-5


@dataclass(frozen=True, eq=False)
class Galaxy:
    """One galaxy of a fit. Its `light` has a value in σ for each of the `cells`."""

    mge: Mge
    centre: Point
    axis_ratio: float
    light: Floats
    cells: Cells
    shape: Shape
    amplitudes: Floats  # of the shape's profiles

    @property
    def is_disc(self) -> bool:
        """Whether it needed a flat top, an edge or a lean."""
        return self.mge.powers is not None

    def restarted(self) -> Shape:
        """Its shape, as the start of another fit."""
        return Shape(self.shape.family, self.centre, self.shape.shear)

    @lazy
    def flux(self) -> float:
        """In σ, of the light on the stamp that stands above a tenth of the noise."""
        return float(self._clear_light.sum())

    @lazy
    def half_light_radius_px(self) -> float:
        """The radius that holds half of `flux`; at least 1."""
        radius = np.hypot(self.cells.x - self.centre[0], self.cells.y - self.centre[1])
        order = np.argsort(radius)
        flux = np.cumsum(self._clear_light[order])
        return max(1.0, float(radius[order][np.searchsorted(flux, flux[-1] / 2)]))

    @lazy
    def peak(self) -> float:
        """In σ, once smoothed."""
        return float(self.cells.blurred(self.light).max())

    @lazy
    def concentration(self) -> float:
        """The radius at a twentieth of the peak over that at half of it; 1 if there is no light."""
        return self.mge.radius_at(1 / 20) / self.mge.radius_at(1 / 2) if self.flux else 1.0

    @property
    def _clear_light(self) -> Floats:
        return np.maximum(self.light - _FAINTEST_LIGHT, 0) * self.cells.area

    def image(self, shape: tuple[int, ...]) -> Floats:
        """The galaxy's light in σ, as (y, x)."""
        return self.at(*pixel_axes(shape))

    def at(self, x: Floats, y: Floats) -> Floats:
        return self.mge.at(x - self.centre[0], y - self.centre[1])


@dataclass(frozen=True, eq=False)
class MgeFit:
    """The main galaxy comes first. `residual` and `mask` have a value for each cell."""

    region: Region
    galaxies: tuple[Galaxy, ...]
    sky: Floats  # the coefficients of `sky_terms` about the region's origin
    residual: Floats
    mask: Mask
    weight: Floats  # that each cell had in the fit, after masking
    ring: Floats | float = 0.0  # the light of an even ring, which `residual` does not hold

    @property
    def light(self) -> Floats:
        return np.sum([galaxy.light for galaxy in self.galaxies], axis=0)

    @property
    def host(self) -> Galaxy:
        return self.galaxies[0]

    def opened(self, pixels: Mask) -> "MgeFit":
        """The start of a fit that may mask nothing in this (y, x) mask but what the user has."""
        unmasked = (self.region.cells.total(pixels) > 0) & ~self.region.ignored
        region = replace(self.region, unmasked=unmasked)
        return replace(self, region=region, mask=self.mask & ~unmasked)

    def sky_image(self, shape: tuple[int, ...]) -> Floats:
        x, y = pixel_axes(shape)
        origin = self.region.origin
        return np.tensordot(self.sky, sky_terms(x - origin[0], y - origin[1]), 1)


def fit_mge(
    frame: Frame,
    centres: Sequence[Point],
    *,
    ignore: Mask | None = None,
    templates: Sequence[Floats] = (),
    masking: Masking = USUAL,
    rounds: int,
) -> MgeFit:
    """Fit a galaxy at each of the `centres` together, leaving out the (y, x) mask `ignore`.

    It minimises Σ w (data − sky plane − Σ aᵢ Gᵢ)² over cells, with every aᵢ ≥ 0. Each of the
    `rounds` solves for the amplitudes, steps the centres and the shears, and masks what is too
    bright to be the galaxies. Each (y, x) template is fitted too, with any amplitude. Results are
    in the frame's σ; pixels with no data have no weight.
    """
    region = Region.about(frame, centres, ignore, masking, templates)
    blurred = frame.blurred if ignore is None else smooth(np.where(ignore, 0, frame.image))
    side = max(blurred.shape)
    turned = np.maximum(opposite(blurred, centres[0]), 0)
    host = np.minimum(blurred, turned)
    shapes = [Shape.guessed(Family.up_to(_WIDEST_SHARE * side), centres[0], host)]
    # With one galaxy the noise then cancels, where a minimum would keep its negative half.
    symmetric = turned if len(centres) == 1 else np.maximum(host, 0)
    for centre in centres[1:]:
        own = _companion_light(blurred - host, frame, centre, centres[0])
        shapes.append(Shape.guessed(Family.up_to(_WIDEST_COMPANION_SHARE * side), centre, own))
        symmetric = symmetric + np.maximum(own, 0)
    here, there = region.cells.mean(blurred), region.cells.mean(symmetric)
    mask = region.mask((here - there) / _MIRROR_NOISE, there, _ASYMMETRY / _MIRROR_NOISE)
    return refine(region, shapes, np.maximum(np.minimum(here, there), 0), mask, rounds)


def fit_again(
    frame: Frame, earlier: MgeFit, kept: Sequence[Galaxy], ignore: Mask | None, masking: Masking
) -> MgeFit:
    """Fit only the `kept` galaxies of an `earlier` fit, starting from it. The others' light is masked."""
    centres = [clip_centre(galaxy.centre, frame.image.shape) for galaxy in kept]
    region = Region.about(frame, centres, ignore, masking, ())
    cells = region.cells
    level = np.sum([galaxy.at(cells.x, cells.y) for galaxy in kept], axis=0)
    origin = earlier.region.origin
    sky = earlier.sky @ sky_terms(cells.x - origin[0], cells.y - origin[1])
    mask = region.mask(cells.value - level - sky, level, _MODEL_ERROR)
    shapes = [galaxy.restarted() for galaxy in kept]
    return refine(region, shapes, level, mask, _WARM_ROUNDS, is_warm=True)


def fit_unmasked(fit: MgeFit, pixels: Mask) -> MgeFit:
    """Fit again, with all light in this (y, x) mask taken as the galaxies' own."""
    fit = fit.opened(pixels)
    shapes = [galaxy.restarted() for galaxy in fit.galaxies]
    return refine(fit.region, shapes, fit.light, fit.mask, _UNMASKED_ROUNDS, is_warm=True)


def _companion_light(blurred: Floats, frame: Frame, centre: Point, host: Point) -> Floats:
    """The lesser of each pixel and its opposite about a companion's `centre`.

    The companion may lie at the edge. Pixels on its side that have no opposite are taken as its own.
    """
    x, y = pixel_axes(blurred.shape)
    is_own = (x - centre[0]) ** 2 + (y - centre[1]) ** 2 < (x - host[0]) ** 2 + (y - host[1]) ** 2
    has_no_opposite = opposite(frame.has_data.astype(np.float32), centre) < 1 / 2
    turned = np.maximum(opposite(blurred, centre), 0)
    return np.where(is_own & has_no_opposite, blurred, np.minimum(blurred, turned))


def refine(
    region: Region,
    shapes: list[Shape],
    level: Floats,
    mask: Mask,
    rounds: int,
    *,
    is_warm: bool = False,
) -> MgeFit:
    """Alternate between amplitudes, shapes and mask. The shapes are changed in place.

    A fit that `is_warm` starts from an earlier one, and so need not feel its way in the first round.
    """
    cells = region.cells
    count = len(region.plane)
    ends = list(accumulate(len(shape.family.is_round) for shape in shapes))
    parts = [slice(start, end) for start, end in pairwise([0, *ends])]
    is_round = np.concatenate([shape.family.is_round for shape in shapes])
    rows = np.empty((count + ends[-1] + 1, len(cells.value)), np.float32)
    rows[:count], rows[-1] = region.plane, cells.value
    drawn = rows[count:-1]
    trust = (~mask).astype(np.float32)
    is_settled = False
    for turn in range(rounds):
        for shape, part in zip(shapes, parts, strict=True):
            drawn[part] = shape.draw(cells)
        weight = region.weights(level, _MODEL_ERROR)
        root = np.sqrt(weight * trust, dtype=np.float32)
        weighted = rows * root
        normal = (weighted @ weighted.T).astype(np.float64)
        normal.flat[:: len(normal) + 1] = normal.diagonal() * (1 + _RIDGE) + 1e-6
        offered = np.arange(ends[-1]) if turn or is_warm else np.flatnonzero(is_round)
        amplitudes = np.zeros(len(drawn), np.float32)
        amplitudes[offered], sky = _amplitudes(normal, count, offered)
        light = amplitudes @ drawn
        residual = cells.value - light - sky @ region.plane
        fitted = [(shape, amplitudes[part]) for shape, part in zip(shapes, parts, strict=True)]
        if is_settled or turn == rounds - 1:
            break

        slopes = [shape.slopes(own) for shape, own in fitted]
        design = np.concatenate([*slopes, region.plane, drawn[amplitudes > 0]])
        step, length = _step(design * root, residual * root, shapes)
        residual -= step @ design
        level = np.maximum(light, 0)
        if turn or is_warm:
            earlier = mask
            mask = region.mask(residual, level, _MODEL_ERROR)
            is_settled = length < _SETTLED and np.mean(mask != earlier) < _SETTLED_MASK
        excess = region.excess_chi2(residual, weight)
        masked = _MASKED_WEIGHT / (1 + excess / _MASKED_HALF_CHI2)
        trust = np.where(mask, masked, 1 / (1 + excess / region.masking.half_trust_chi2))
        trust[region.ignored] = 0

    galaxies = []
    for shape, own in fitted:
        mge, axis_ratio = shape.mge(own)
        own_light = np.maximum(own @ shape.profiles, 0)
        galaxies.append(Galaxy(mge, shape.centre, axis_ratio, own_light, cells, shape, own))
    return MgeFit(region, tuple(galaxies), sky[:3], residual, mask, root**2)


def _amplitudes(normal: Floats, count: int, offered: Ints) -> tuple[Floats, Floats]:
    """Least squares with a free sky, and with the `offered` profiles not negative.

    `normal` holds the products of `count` terms of the sky, every profile, and the data.
    """
    if count + len(offered) + 1 < len(normal):
        kept = np.concatenate([np.arange(count), count + offered, [-1]])
        normal = normal[kept][:, kept]
    # On matrices this small, numpy's checks would take longer than LAPACK does.
    upper, failure = lapack.dpotrf(normal)
    if failure:
        raise ValueError("its profiles cannot be told apart")
    free, own = slice(count), slice(count, -1)
    amplitudes, _ = nnls(upper[own, own], upper[own, -1], maxiter=500)
    sky, _ = lapack.dtrtrs(upper[free, free], upper[free, -1] - upper[free, own] @ amplitudes)
    return amplitudes, sky.astype(np.float32)


def _step(design: Floats, residual: Floats, shapes: list[Shape]) -> tuple[Floats, float]:
    """Move the shapes by a Gauss-Newton step under their priors. Returns it, and its relative length."""
    normal = (design @ design.T).astype(np.float64)
    gradient = (design @ residual).astype(np.float64)
    normal.flat[:: len(normal) + 1] = normal.diagonal() * (1 + 1e-4) + 1e-6
    ends = list(accumulate(len(shape.prior) for shape in shapes))
    blocks = [slice(start, end) for start, end in pairwise([0, *ends])]
    for shape, block in zip(shapes, blocks, strict=True):
        normal[block, block] += shape.prior
        gradient[block] -= shape.prior @ shape.from_prior
    step = lapack.dgesv(normal, gradient)[2]
    longest = np.concatenate([shape.longest_steps for shape in shapes])
    length = float(np.abs(step[: ends[-1]] / longest).max())
    step = (step / max(length, 1)).astype(np.float32)
    for shape, block in zip(shapes, blocks, strict=True):
        shape.move(step[block])
    return step, length
