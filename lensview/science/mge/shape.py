"""One galaxy's centre and ellipticity, as a fit varies them."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import linalg, ndimage

from lensview.model.arrays import Floats, Mask, Point
from lensview.science.image.cells import Cells
from lensview.science.mge.gaussians import (
    Lean,
    Mge,
    exponents,
    flat_tops,
    gaussians,
    quadratic_terms,
    rings,
)

_NARROWEST_PX = 0.7  # the σ of the sharpest PSF that is still sampled
_WIDTH_RATIO = 1.45  # between neighbouring Gaussians; close enough to leave no ripple
# Shear varies smoothly with a Gaussian's width, between its values at these widths.
_KNOTS = np.linspace(np.log(1.2), np.log(20), 4)
_STEPS = np.diff(np.eye(len(_KNOTS)), axis=0)
_SHEAR_PRIOR = _STEPS.T @ _STEPS / 0.25**2 + np.eye(len(_KNOTS)) / 2.5**2
_THIN_DISC_SHEAR = 2.5  # times the shear of the rounder Gaussians
_CENTRE_PRIOR = 4.0  # an inverse variance: the peak gives the centre to about half a pixel
_CORE_SHARE = 0.1  # of the peak; the first guess of the shape uses the light above this
_INNER_PX = 8  # wider Gaussians count less in the axis ratio, since they may be sky or neighbours

_LEAN_PRIOR, _MAX_LEAN = 1 / 0.15**2, 0.4  # more than that is no mild lopsidedness
# Of the flat tops with powers 2 and 4, as fractions of a disc's radius; close enough to leave no ripple.
_FLAT_WIDTHS = np.geomspace(0.3, 0.9, 6), np.geomspace(0.45, 0.95, 6)

# The inverse covariance of a shape's parameters.
_PRIOR = linalg.block_diag(
    _CENTRE_PRIOR * np.eye(2), _SHEAR_PRIOR, _SHEAR_PRIOR, _LEAN_PRIOR * np.eye(2)
)
# The model is nearly linear over steps this long.
_LONGEST_STEPS = np.array([0.7] * 2 + [0.6] * 2 * len(_KNOTS) + [0.3] * 2)


@dataclass(frozen=True, eq=False)
class Family:
    """The profiles that a fit may use. They are Gaussians, unless they have `powers` or `thicknesses`."""

    width_px: Floats
    shear_from_knots: Floats  # (knot, profile)
    is_round: Mask
    powers: Floats | None = None  # see `flat_tops`
    thicknesses: Floats | None = None  # see `rings`

    @staticmethod
    @lru_cache(maxsize=32)
    def up_to(widest_px: float) -> "Family":
        """A series of widths, and a flatter series for edge-on discs."""
        count = int(np.log(widest_px / _NARROWEST_PX) / np.log(_WIDTH_RATIO)) + 1
        width = _NARROWEST_PX * _WIDTH_RATIO ** np.arange(count)
        share = _knot_shares(width)
        thin = _THIN_DISC_SHEAR * share[:, 2::2]
        widths = np.concatenate([width, width[2::2]])
        return Family(widths, np.hstack([share, thin]), np.arange(len(widths)) < count)

    def with_flat_tops(self, radius_px: float) -> "Family":
        """For a disc whose light has fallen to a fifth at this radius."""
        is_gaussian = self.is_round if self.powers is None else self.powers == 1
        series = [self.width_px[is_gaussian], *(radius_px * each for each in _FLAT_WIDTHS)]
        powers = np.repeat(np.array([1, 2, 4], np.float32), list(map(len, series)))
        width = np.concatenate(series)
        return Family(width, _knot_shares(width), np.ones(len(width), bool), powers)

    @staticmethod
    def of_rings(radius_px: Floats, thickness_px: Floats) -> "Family":
        share = _knot_shares(np.full(len(radius_px), radius_px.mean()))
        thicknesses = (thickness_px / radius_px).astype(np.float32)
        return Family(radius_px, share, np.ones(len(radius_px), bool), thicknesses=thicknesses)


def _knot_shares(width_px: Floats) -> Floats:
    return np.array([np.interp(np.log(width_px), _KNOTS, knot) for knot in np.eye(len(_KNOTS))])


class Shape:
    """A galaxy's profiles, drawn on cells. `draw` must be called after each `move`.

    The parameters are the centre's x and y, the two parts of the shear at each knot, and any lean.
    """

    def __init__(
        self, family: Family, start: Point, shear: Floats, lean: Lean | None = None
    ) -> None:
        self.family = family
        self._start = np.array(start)
        self._centre = self._start
        self.shear = shear
        self._lean = lean
        count = len(_LONGEST_STEPS) - 2 * (lean is None)
        self.prior = _PRIOR[:count, :count]
        self.longest_steps = _LONGEST_STEPS[:count]

    @classmethod
    def guessed(cls, family: Family, start: Point, symmetric: Floats) -> "Shape":
        """`symmetric` is the (y, x) light in σ that is point-symmetric about `start`."""
        return cls(family, start, _first_shear(symmetric, start))

    @property
    def centre(self) -> Point:
        return float(self._centre[0]), float(self._centre[1])

    @property
    def from_prior(self) -> Floats:
        """The parameters, less the values that the `prior` pulls them to."""
        lean = (self._lean.x, self._lean.y) if self._lean else ()
        return np.concatenate([self._centre - self._start, self.shear.ravel(), lean])

    def move(self, step: Floats) -> None:
        self._centre = self._centre + step[:2]
        self.shear = self.shear + step[2 : 2 + self.shear.size].reshape(self.shear.shape)
        if lean := self._lean:
            x, y = lean.x + float(step[-2]), lean.y + float(step[-1])
            shrink = min(_MAX_LEAN / (math.hypot(x, y) + 1e-9), 1)
            self._lean = replace(lean, x=x * shrink, y=y * shrink)

    def draw(self, cells: Cells) -> Floats:
        """The profiles at unit height, as (profile, cell)."""
        family = self.family
        self._offsets = cells.x - self.centre[0], cells.y - self.centre[1]
        self._terms = quadratic_terms(*self._offsets)
        self._shears = self.shear @ family.shear_from_knots
        self._coefficients = exponents(family.width_px, self._shears)
        if family.powers is not None:
            values, self._rates = flat_tops(self._coefficients, self._terms, family.powers)
        elif family.thicknesses is not None:
            values, self._rates = rings(self._coefficients, self._terms, family.thicknesses)
        else:
            values = self._rates = gaussians(self._coefficients, self._terms)
        self.profiles = self._symmetric = values
        if self._lean:
            factor = self._lean.factor(*self._offsets)
            self.profiles, self._rates = values * factor, self._rates * factor
        return self.profiles

    def slopes(self, amplitudes: Floats) -> Floats:
        """Derivatives of the light by each parameter, as (parameter, cell)."""
        plus, cross = self._shears
        stretch = np.sqrt(1 + plus**2 + cross**2)
        curvature = amplitudes / self.family.width_px**2
        by_knot = self.family.shear_from_knots * curvature / 2
        by_place = np.array([stretch, plus, cross]) * curvature
        factors = by_place, by_knot, by_knot * (plus / stretch), by_knot * (cross / stretch)
        sums = np.concatenate(factors, dtype=np.float32) @ self._rates
        direct, via_plus, via_cross = sums[3:].reshape(3, len(_KNOTS), -1)
        dx, dy = self._offsets
        lean = self._lean
        by_lean = [lean.directions(dx, dy) * (amplitudes @ self._symmetric)] if lean else []
        return np.concatenate(
            [
                [(sums[0] - sums[1]) * dx - sums[2] * dy, (sums[0] + sums[1]) * dy - sums[2] * dx],
                direct * self._terms[1] - via_plus * self._terms[0],
                direct * self._terms[2] - via_cross * self._terms[0],
                *by_lean,
            ]
        )

    def mge(self, amplitudes: Floats) -> tuple[Mge, float]:
        """The expansion with these amplitudes, and the axis ratio of its inner light."""
        width = self.family.width_px
        inner_flux = amplitudes * width**2 / (1 + (width / _INNER_PX) ** 2)
        plus, cross = self._shears @ inner_flux
        used = amplitudes > 0
        powers = None if self.family.powers is None else self.family.powers[used]
        angle = float(np.arctan2(cross, plus) / 2)
        mge = Mge(amplitudes[used], self._coefficients[used], angle, powers, self._lean)
        return mge, float(np.exp(-np.arcsinh(np.hypot(plus, cross) / (inner_flux.sum() + 1e-9))))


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
