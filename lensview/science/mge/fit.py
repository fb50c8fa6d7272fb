"""Fit multi-Gaussian expansions, which align galaxies and tell their light from everything else.

A galaxy's Gaussians share a centre and none is negative, so they cannot bend round an arc or a ring.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from lensview.model.arrays import Floats, Mask, Point
from lensview.model.lazy import lazy
from lensview.science.image.cells import Cells
from lensview.science.image.centre import opposite
from lensview.science.image.frame import Frame, pixel_axes
from lensview.science.image.noise import smooth
from lensview.science.mge.gaussians import Mge
from lensview.science.mge.region import USUAL, Masking, Region, sky_terms
from lensview.science.mge.shape import LONGEST_STEPS, PRIOR, Family, Shape

_WIDEST_SHARE = 0.6  # of the stamp's side: the σ of the host's widest Gaussian
_WIDEST_COMPANION_SHARE = 0.3  # wider light cannot be told from the host's, and goes to the host
_MODEL_ERROR = 0.03  # the share of the galaxy's light that the MGE may miss
_ASYMMETRY = 0.15  # the share by which one side of a galaxy may outshine the other
# Masked cells keep this small weight, so that a galaxy's own light can be unmasked again.
_MASKED_WEIGHT = 0.02
_MASKED_HALF_CHI2 = 25  # masked light that is 5σ too bright keeps half of that weight
_FAINTEST_LIGHT = 0.1  # σ; fainter wings cannot be told from the sky
_MIRROR_NOISE = 1.1  # subtracting the blurred mirror image adds this much noise
_SETTLED = 0.1  # of the longest step; after a shorter one, the next round changes nothing
_SETTLED_MASK = 0.01  # of the cells, which may still change sides then
_BLOCK_VALUES = 32_000


@dataclass(frozen=True, eq=False)
class Galaxy:
    """One galaxy of a fit. Its `light` has a value in σ for each of the `cells`."""

    mge: Mge
    centre: Point
    axis_ratio: float
    light: Floats
    cells: Cells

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

    @property
    def host(self) -> Galaxy:
        return self.galaxies[0]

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
    shapes = [Shape(Family.up_to(_WIDEST_SHARE * side), centres[0], host)]
    # With one galaxy the noise then cancels, where a minimum would keep its negative half.
    symmetric = turned if len(centres) == 1 else np.maximum(host, 0)
    for centre in centres[1:]:
        own = _companion_light(blurred - host, frame, centre, centres[0])
        shapes.append(Shape(Family.up_to(_WIDEST_COMPANION_SHARE * side), centre, own))
        symmetric = symmetric + np.maximum(own, 0)
    here, there = region.cells.mean(blurred), region.cells.mean(symmetric)
    mask = region.mask((here - there) / _MIRROR_NOISE, there, _ASYMMETRY / _MIRROR_NOISE)
    return _refine(region, shapes, np.maximum(np.minimum(here, there), 0), mask, rounds)


def _companion_light(blurred: Floats, frame: Frame, centre: Point, host: Point) -> Floats:
    """The lesser of each pixel and its opposite about a companion's `centre`.

    The companion may lie at the edge. Pixels on its side that have no opposite are taken as its own.
    """
    x, y = pixel_axes(blurred.shape)
    is_own = (x - centre[0]) ** 2 + (y - centre[1]) ** 2 < (x - host[0]) ** 2 + (y - host[1]) ** 2
    has_no_opposite = opposite(frame.has_data.astype(np.float32), centre) < 1 / 2
    turned = np.maximum(opposite(blurred, centre), 0)
    return np.where(is_own & has_no_opposite, blurred, np.minimum(blurred, turned))


def _refine(region: Region, shapes: list[Shape], level: Floats, mask: Mask, rounds: int) -> MgeFit:
    """Alternate between amplitudes, shapes and mask."""
    cells = region.cells
    is_round = np.concatenate([shape.family.is_round for shape in shapes])
    starts = np.cumsum([len(shape.family.is_round) for shape in shapes[:-1]], dtype=int)
    trust = (~mask).astype(np.float32)
    is_settled = False
    for turn in range(rounds):
        drawn = np.vstack([shape.draw(cells) for shape in shapes])
        weight = region.weights(level, _MODEL_ERROR)
        root = np.sqrt(weight * trust, dtype=np.float32)
        offered = slice(None) if turn else is_round
        amplitudes = np.zeros(len(drawn), np.float32)
        amplitudes[offered], sky = _amplitudes(drawn[offered], region.plane, cells.value, root)
        light = amplitudes @ drawn
        residual = cells.value - light - sky @ region.plane
        fitted = list(zip(shapes, np.split(amplitudes, starts), strict=True))
        if is_settled or turn == rounds - 1:
            break

        slopes = [shape.slopes(own) for shape, own in fitted]
        design = np.vstack([*slopes, region.plane, drawn[amplitudes > 0]])
        step, length = _step(design * root, residual * root, shapes)
        residual -= step @ design
        level = np.maximum(light, 0)
        if turn:
            earlier = mask
            mask = region.mask(residual, level, _MODEL_ERROR)
            is_settled = length < _SETTLED and np.mean(mask != earlier) < _SETTLED_MASK
        excess = np.maximum(residual, 0) ** 2 * weight
        masked = _MASKED_WEIGHT / (1 + excess / _MASKED_HALF_CHI2)
        trust = np.where(mask, masked, 1 / (1 + excess / region.masking.half_trust_chi2))
        trust[region.ignored] = 0

    galaxies = []
    for shape, own in fitted:
        mge, axis_ratio = shape.mge(own)
        own_light = np.maximum(own @ shape.gaussians, 0)
        galaxies.append(Galaxy(mge, shape.centre, axis_ratio, own_light, cells))
    return MgeFit(region, tuple(galaxies), sky[:3], residual, mask)


def _amplitudes(shapes: Floats, plane: Floats, data: Floats, root: Floats) -> tuple[Floats, Floats]:
    """Least squares with non-negative Gaussians and a free sky."""
    normal = weighted_products(np.vstack([plane, shapes, data]), root)
    np.fill_diagonal(normal, normal.diagonal() * (1 + 1e-9) + 1e-6)
    upper = np.linalg.cholesky(normal).T
    free, own = slice(len(plane)), slice(len(plane), -1)
    amplitudes, _ = nnls(upper[own, own], upper[own, -1], maxiter=500)
    sky = np.linalg.solve(upper[free, free], upper[free, -1] - upper[free, own] @ amplitudes)
    return amplitudes, sky.astype(np.float32)


def weighted_products(rows: Floats, root: Floats) -> Floats:
    """Σ root² × rowᵢ × rowⱼ in double precision, in blocks that stay in the processor's cache."""
    step = _BLOCK_VALUES // len(rows)
    products = np.zeros((len(rows), len(rows)))
    for start in range(0, len(root), step):
        block = (rows[:, start : start + step] * root[start : start + step]).astype(np.float64)
        products += block @ block.T
    return products


def _step(design: Floats, residual: Floats, shapes: list[Shape]) -> tuple[Floats, float]:
    """Move the shapes by a Gauss-Newton step under their priors. Returns it, and its relative length."""
    normal = (design @ design.T).astype(np.float64)
    gradient = (design @ residual).astype(np.float64)
    np.fill_diagonal(normal, normal.diagonal() * (1 + 1e-4) + 1e-6)
    blocks = [slice(n * len(PRIOR), (n + 1) * len(PRIOR)) for n in range(len(shapes))]
    for shape, block in zip(shapes, blocks, strict=True):
        normal[block, block] += PRIOR
        gradient[block] -= PRIOR @ shape.from_prior
    step = np.linalg.solve(normal, gradient)
    length = max(float(np.abs(step[block] / LONGEST_STEPS).max()) for block in blocks)
    step = (step / max(length, 1)).astype(np.float32)
    for shape, block in zip(shapes, blocks, strict=True):
        shape.move(step[block])
    return step, length
