"""Fit a multi-Gaussian expansion, which aligns the galaxy and tells its light from everything else.

The Gaussians share a centre and none is negative, so they cannot bend round an arc or a full ring.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.optimize import nnls

from lensview.model.arrays import Floats, Mask
from lensview.model.lazy import lazy
from lensview.science.image.cells import Cells
from lensview.science.image.centre import find_centre, opposite
from lensview.science.image.frame import Frame
from lensview.science.image.noise import smooth
from lensview.science.image.outliers import outliers
from lensview.science.mge.gaussians import Mge, exponents, gaussians, quadratic_terms

_NARROWEST_PX = 0.7  # the σ of the sharpest PSF that is still sampled
_WIDTH_RATIO = 1.45  # between neighbouring Gaussians; close enough to leave no ripple
_MASKED_HALF_CHI2 = 25  # masked light that is 5σ too bright keeps half of that weight
_FAINTEST_LIGHT = 0.1  # σ; fainter wings cannot be told from the sky
_MIRROR_NOISE = 1.1  # subtracting the blurred mirror image adds this much noise
_CORE_SHARE = 0.1  # of the peak; the first guess of the shape uses the light above this
# Shear varies smoothly with a Gaussian's width, between its values at these widths.
_KNOTS = np.linspace(np.log(1.2), np.log(20), 4)
_STEPS = np.diff(np.eye(len(_KNOTS)), axis=0)
_SHEAR_PRIOR = _STEPS.T @ _STEPS / 0.25**2 + np.eye(len(_KNOTS)) / 2.5**2
_THIN_DISC_SHEAR = 2.5  # times the shear of the rounder Gaussians
_CENTRE_PRIOR = 4.0  # an inverse variance: the peak gives the centre to about half a pixel
CORE_PX = 1.5  # never masked
_MODEL_ERROR = 0.03  # the share of the galaxy's light that the MGE may miss
_ASYMMETRY = 0.15  # the share by which one side of a galaxy may outshine the other
_TYPICAL_PHOTON_NOISE = 0.05  # for weights only; the survey's own is not known until the basis is
# Masked cells keep this small weight, so that a galaxy's own light can be unmasked again.
_MASKED_WEIGHT = 0.02
HALF_TRUST_CHI2 = 9  # a cell that is 3σ too bright counts half
_LONGEST_SHIFT_PX, _LONGEST_SHEAR_STEP = 0.7, 0.6  # over which the model is nearly linear


@dataclass(frozen=True, eq=False)
class Region:
    """The cells of one stamp, and the rules by which both fits weigh and mask them."""

    cells: Cells
    correlation: float
    origin: tuple[float, float]
    plane: Floats  # (3, cell): the sky's level and tilts
    core: Mask
    ignored: Mask  # brushed over by the user

    def weights(self, level: Floats, model_error: float) -> Floats:
        """1 / (noise² + (`model_error` × level)²) of each cell, given the galaxy's `level` in σ."""
        noise = self.correlation**2 * (1 + _TYPICAL_PHOTON_NOISE * level)
        return self.cells.weight / (noise + self.cells.weight * (model_error * level) ** 2)

    def mask(self, residual: Floats, level: Floats, tolerance: float) -> Mask:
        """Cells that are brighter than the galaxy's `level` can explain."""
        excess = (residual - tolerance * level) / np.sqrt(1 + _TYPICAL_PHOTON_NOISE * level)
        found = outliers(self.cells.significance(excess) / self.correlation)
        return found & ~self.core | self.ignored


@dataclass(frozen=True, eq=False)
class MgeFit:
    region: Region
    mge: Mge
    centre: tuple[float, float]
    axis_ratio: float
    sky: Floats  # the coefficients of `sky_terms` about the region's origin
    light: Floats  # this and the next two have a value for each cell
    residual: Floats
    mask: Mask

    @lazy
    def half_light_radius_px(self) -> float:
        """Of the light that stands above a tenth of the noise; 1 if there is none."""
        cells = self.region.cells
        radius = np.hypot(cells.x - self.centre[0], cells.y - self.centre[1])
        order = np.argsort(radius)
        flux = np.cumsum((np.maximum(self.light - _FAINTEST_LIGHT, 0) * cells.area)[order])
        return max(1.0, float(radius[order][np.searchsorted(flux, flux[-1] / 2)]))


def sky_terms(dx: Floats, dy: Floats) -> Floats:
    """1, dx and dy as (3, ...), with the tilts scaled to be of order 1 across a stamp."""
    return np.array([np.ones_like(dx), dx / 50, dy / 50], np.float32)


def fit_mge(
    frame: Frame,
    *,
    centre: tuple[float, float] | None = None,
    ignore: Mask | None = None,
    angle: float | None = None,
    rounds: int,
) -> MgeFit:
    """Fit the galaxy nearest the middle, or the one at `centre`, leaving out the (y, x) mask `ignore`.

    It minimises Σ w (data − sky plane − Σ aᵢ Gᵢ)² over cells, with every aᵢ ≥ 0. Each of the
    `rounds` solves for the amplitudes, steps the centre and the shears, and masks what is too
    bright to be the galaxy. An `angle` holds the major axis there. Results are in the frame's σ;
    pixels with no data have no weight.
    """
    image = frame.image if ignore is None else np.where(ignore, 0, frame.image)
    origin = find_centre(image) if centre is None else centre
    cells = Cells(frame.image, frame.weight, origin)
    dx, dy = cells.x - origin[0], cells.y - origin[1]
    ignored = np.zeros(len(dx), bool) if ignore is None else cells.total(ignore) > 0
    core = np.hypot(dx, dy) < CORE_PX
    region = Region(cells, frame.correlation, origin, sky_terms(dx, dy), core, ignored)

    blurred = smooth(image)
    turned = np.maximum(opposite(blurred, origin), 0)
    here, there = cells.mean(blurred), cells.mean(turned)
    mask = region.mask((here - there) / _MIRROR_NOISE, there, _ASYMMETRY / _MIRROR_NOISE)
    shear = _first_shear(np.minimum(blurred, turned), origin)
    level = np.maximum(np.minimum(here, there), 0)
    return _refine(region, _Family.spanning(max(image.shape)), shear, level, mask, rounds, angle)


@dataclass(frozen=True, eq=False)
class _Family:
    """The Gaussians that a fit may use: a series of widths, and a flatter series for edge-on discs."""

    width_px: Floats
    shear_from_knots: Floats  # (knot, gaussian)
    round_count: int

    @classmethod
    def spanning(cls, size_px: int) -> "_Family":
        count = int(np.log(0.6 * size_px / _NARROWEST_PX) / np.log(_WIDTH_RATIO)) + 1
        width = _NARROWEST_PX * _WIDTH_RATIO ** np.arange(count)
        share = np.array([np.interp(np.log(width), _KNOTS, knot) for knot in np.eye(len(_KNOTS))])
        thin = _THIN_DISC_SHEAR * share[:, 2::2]
        return cls(np.concatenate([width, width[2::2]]), np.hstack([share, thin]), count)


def _first_shear(symmetric: Floats, centre: tuple[float, float]) -> Floats:
    """A first guess of the shear, from the moments of the bright, point-symmetric light."""
    peak = round(centre[1]), round(centre[0])
    threshold = max(_CORE_SHARE * symmetric[peak], 1)
    patches, _ = ndimage.label(symmetric > threshold)
    shear = np.zeros((2, len(_KNOTS)))
    if patches[peak]:
        y, x = np.nonzero(patches == patches[peak])
        weight = np.sqrt(symmetric[y, x] - threshold)
        total, plus, cross = quadratic_terms(x - centre[0], y - centre[1]) @ weight / weight.sum()
        shear += np.array([[plus], [cross]]) / np.sqrt((total + 0.2) ** 2 - plus**2 - cross**2)
    return shear


def _refine(
    region: Region,
    family: _Family,
    shear: Floats,
    level: Floats,
    mask: Mask,
    rounds: int,
    angle: float | None,
) -> MgeFit:
    """Alternate between amplitudes, shape and mask."""
    cells = region.cells
    centre = np.array(region.origin)
    trust = (~mask).astype(np.float32)
    for turn in range(rounds):
        if angle is not None:
            direction = np.array([np.cos(2 * angle), np.sin(2 * angle)])
            shear = np.outer(direction, direction @ shear)
        offsets = cells.x - float(centre[0]), cells.y - float(centre[1])
        terms = quadratic_terms(*offsets)
        coefficients = exponents(family.width_px, shear @ family.shear_from_knots)
        shapes = gaussians(coefficients, terms)
        weight = region.weights(level, _MODEL_ERROR)
        root = np.sqrt(weight * trust, dtype=np.float32)
        offered = len(shapes) if turn else family.round_count
        amplitudes = np.zeros(len(shapes), np.float32)
        amplitudes[:offered], sky = _amplitudes(shapes[:offered], region.plane, cells.value, root)
        light = amplitudes @ shapes
        residual = cells.value - light - sky @ region.plane
        if turn == rounds - 1:
            break

        slopes = _slopes(family, shear, amplitudes, shapes, offsets, terms)
        design = np.vstack([slopes, region.plane, shapes[amplitudes > 0]])
        step = _step(design * root, residual * root, centre - region.origin, shear)
        centre = centre + step[:2]
        shear = shear + step[2 : len(slopes)].reshape(shear.shape)
        residual -= step @ design
        level = np.maximum(light, 0)
        if turn:
            mask = region.mask(residual, level, _MODEL_ERROR)
        excess = np.maximum(residual, 0) ** 2 * weight
        trust = np.where(
            mask,
            _MASKED_WEIGHT / (1 + excess / _MASKED_HALF_CHI2),
            1 / (1 + excess / HALF_TRUST_CHI2),
        )
        trust[region.ignored] = 0

    inner_flux = amplitudes * family.width_px**2 / (1 + (family.width_px / 8) ** 2)
    plus, cross = shear @ family.shear_from_knots @ inner_flux
    used = amplitudes > 0
    mge = Mge(amplitudes[used], coefficients[used], float(np.arctan2(cross, plus) / 2))
    found = float(centre[0]), float(centre[1])
    axis_ratio = float(np.exp(-np.arcsinh(np.hypot(plus, cross) / (inner_flux.sum() + 1e-9))))
    return MgeFit(region, mge, found, axis_ratio, sky, np.maximum(light, 0), residual, mask)


def _amplitudes(shapes: Floats, plane: Floats, data: Floats, root: Floats) -> tuple[Floats, Floats]:
    """Least squares with non-negative Gaussians and a free sky."""
    rows = (np.vstack([plane, shapes, data]) * root).astype(np.float64)
    normal = rows @ rows.T
    np.fill_diagonal(normal, normal.diagonal() * (1 + 1e-9) + 1e-6)
    upper = np.linalg.cholesky(normal).T
    amplitudes, _ = nnls(upper[3:-1, 3:-1], upper[3:-1, -1], maxiter=500)
    sky = np.linalg.solve(upper[:3, :3], upper[:3, -1] - upper[:3, 3:-1] @ amplitudes)
    return amplitudes, sky.astype(np.float32)


def _slopes(
    family: _Family,
    shear: Floats,
    amplitudes: Floats,
    shapes: Floats,
    offsets: tuple[Floats, Floats],
    terms: Floats,
) -> Floats:
    """Derivatives of the MGE by the centre's x and y, then by each part of `shear`."""
    plus, cross = shear @ family.shear_from_knots
    stretch = np.sqrt(1 + plus**2 + cross**2)
    curvature = amplitudes / family.width_px**2
    by_knot = family.shear_from_knots * curvature / 2
    factors = [curvature * stretch, curvature * plus, curvature * cross]
    factors += [by_knot, by_knot * plus / stretch, by_knot * cross / stretch]
    sums = np.vstack(factors).astype(np.float32) @ shapes
    direct, via_plus, via_cross = sums[3:].reshape(3, len(_KNOTS), -1)
    dx, dy = offsets
    return np.vstack(
        [
            (sums[0] - sums[1]) * dx - sums[2] * dy,
            (sums[0] + sums[1]) * dy - sums[2] * dx,
            direct * terms[1] - via_plus * terms[0],
            direct * terms[2] - via_cross * terms[0],
        ]
    )


def _step(design: Floats, residual: Floats, drift: Floats, shear: Floats) -> Floats:
    """A Gauss-Newton step under the priors, short enough for the linearisation to hold."""
    normal = (design @ design.T).astype(np.float64)
    gradient = (design @ residual).astype(np.float64)
    np.fill_diagonal(normal, normal.diagonal() * (1 + 1e-4) + 1e-6)
    normal[:2, :2] += _CENTRE_PRIOR * np.eye(2)
    gradient[:2] -= _CENTRE_PRIOR * drift
    for index, part in enumerate(shear):
        block = slice(2 + index * len(part), 2 + (index + 1) * len(part))
        normal[block, block] += _SHEAR_PRIOR
        gradient[block] -= _SHEAR_PRIOR @ part
    step = np.linalg.solve(normal, gradient)
    shift_px, shearing = np.abs(step[:2]).max(), np.abs(step[2 : 2 + shear.size]).max()
    overshoot = max(1, shift_px / _LONGEST_SHIFT_PX, shearing / _LONGEST_SHEAR_STEP)
    return (step / overshoot).astype(np.float32)
