"""One galaxy's centre and ellipticity, as a fit varies them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import linalg, ndimage

from lensview.model.arrays import Floats, Mask, Point
from lensview.science.image.cells import Cells
from lensview.science.mge.gaussians import Mge, exponents, gaussians, quadratic_terms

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

# The inverse covariance of the parameters: the centre's x and y, then the two parts of the shear.
PRIOR = linalg.block_diag(_CENTRE_PRIOR * np.eye(2), _SHEAR_PRIOR, _SHEAR_PRIOR)
# The model is nearly linear over steps this long.
LONGEST_STEPS = np.array([0.7] * 2 + [0.6] * 2 * len(_KNOTS))


@dataclass(frozen=True, eq=False)
class Family:
    """The Gaussians that a fit may use: a series of widths, and a flatter series for edge-on discs."""

    width_px: Floats
    shear_from_knots: Floats  # (knot, gaussian)
    is_round: Mask

    @staticmethod
    @lru_cache(maxsize=32)
    def up_to(widest_px: float) -> "Family":
        count = int(np.log(widest_px / _NARROWEST_PX) / np.log(_WIDTH_RATIO)) + 1
        width = _NARROWEST_PX * _WIDTH_RATIO ** np.arange(count)
        share = np.array([np.interp(np.log(width), _KNOTS, knot) for knot in np.eye(len(_KNOTS))])
        thin = _THIN_DISC_SHEAR * share[:, 2::2]
        widths = np.concatenate([width, width[2::2]])
        return Family(widths, np.hstack([share, thin]), np.arange(len(widths)) < count)


class Shape:
    """A galaxy's Gaussians, drawn on cells. `draw` must be called after each `move`."""

    def __init__(self, family: Family, start: Point, symmetric: Floats) -> None:
        """`symmetric` is the (y, x) light in σ that is point-symmetric about `start`."""
        self.family = family
        self._start = np.array(start)
        self._centre = self._start
        self._shear = _first_shear(symmetric, start)

    @property
    def centre(self) -> Point:
        return float(self._centre[0]), float(self._centre[1])

    @property
    def from_prior(self) -> Floats:
        """The parameters, less the values that `PRIOR` pulls them to."""
        return np.concatenate([self._centre - self._start, self._shear.ravel()])

    def move(self, step: Floats) -> None:
        self._centre = self._centre + step[:2]
        self._shear = self._shear + step[2:].reshape(self._shear.shape)

    def draw(self, cells: Cells) -> Floats:
        """Gaussians of unit height, as (gaussian, cell)."""
        self._offsets = cells.x - self.centre[0], cells.y - self.centre[1]
        self._terms = quadratic_terms(*self._offsets)
        self._shears = self._shear @ self.family.shear_from_knots
        self._coefficients = exponents(self.family.width_px, self._shears)
        self.gaussians = gaussians(self._coefficients, self._terms)
        return self.gaussians

    def slopes(self, amplitudes: Floats) -> Floats:
        """Derivatives of the light by each parameter, as (parameter, cell)."""
        plus, cross = self._shears
        stretch = np.sqrt(1 + plus**2 + cross**2)
        curvature = amplitudes / self.family.width_px**2
        by_knot = self.family.shear_from_knots * curvature / 2
        factors = [curvature * stretch, curvature * plus, curvature * cross]
        factors += [by_knot, by_knot * plus / stretch, by_knot * cross / stretch]
        sums = np.vstack(factors).astype(np.float32) @ self.gaussians
        direct, via_plus, via_cross = sums[3:].reshape(3, len(_KNOTS), -1)
        dx, dy = self._offsets
        return np.vstack(
            [
                (sums[0] - sums[1]) * dx - sums[2] * dy,
                (sums[0] + sums[1]) * dy - sums[2] * dx,
                direct * self._terms[1] - via_plus * self._terms[0],
                direct * self._terms[2] - via_cross * self._terms[0],
            ]
        )

    def mge(self, amplitudes: Floats) -> tuple[Mge, float]:
        """The expansion with these amplitudes, and the axis ratio of its inner light."""
        width = self.family.width_px
        inner_flux = amplitudes * width**2 / (1 + (width / _INNER_PX) ** 2)
        plus, cross = self._shears @ inner_flux
        used = amplitudes > 0
        mge = Mge(amplitudes[used], self._coefficients[used], float(np.arctan2(cross, plus) / 2))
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
