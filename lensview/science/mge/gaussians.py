"""A galaxy's smooth light, as a sum of concentric elliptical Gaussians."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.lazy import lazy

# Cutting the wings here keeps float32 clear of denormal numbers, which are very slow.
_LEAST_EXPONENT = np.float32(-15)
RADII_PX = np.geomspace(0.3, 300, 100, dtype=np.float32)  # at which a profile is traced
_LEAST_VALUE = np.exp(_LEAST_EXPONENT)
_MOST_EXPONENT = np.float32(1)  # only rounding takes it above zero


def quadratic_terms(dx: Floats, dy: Floats) -> Floats:
    """dx² + dy², dx² − dy² and 2 dx dy, as (3, ...), of offsets in pixels."""
    return np.array([dx * dx + dy * dy, dx * dx - dy * dy, 2 * dx * dy], np.float32)


def exponents(width_px: Floats, shear: Floats) -> Floats:
    """Each Gaussian's coefficients of `quadratic_terms`, as (gaussian, 3).

    `shear` is (2, gaussian): the cosine and sine parts of an elongation that keeps the area.
    """
    plus, cross = shear
    stretch = np.sqrt(1 + plus * plus + cross * cross)
    return (np.array([-stretch, plus, cross]) / (2 * width_px**2)).T.astype(np.float32)


def gaussians(coefficients: Floats, terms: Floats) -> Floats:
    """exp(coefficients · terms): Gaussians of unit height, as (gaussian, point)."""
    values = np.dot(coefficients, terms)
    np.exp(values.clip(_LEAST_EXPONENT, _MOST_EXPONENT, out=values), out=values)
    values -= _LEAST_VALUE
    return values


def flat_tops(coefficients: Floats, terms: Floats, powers: Floats) -> tuple[Floats, Floats]:
    """exp(−uᵖ), where a Gaussian is exp(−u); and its derivative by −u. Both are (profile, point).

    A power p of 2 is a Sérsic profile of index 1/4, and one of 4 has a sharper edge still.
    """
    u = np.clip(-np.dot(coefficients, terms), 1e-6, -_LEAST_EXPONENT)
    raised = u.copy()
    for power in (2, 4):
        raised[powers >= power] **= 2
    values = np.exp(-np.minimum(raised, -_LEAST_EXPONENT)) - _LEAST_VALUE
    return values, values * raised / u * powers[:, None]


def rings(coefficients: Floats, terms: Floats, thicknesses: Floats) -> tuple[Floats, Floats]:
    """Like `flat_tops`, for rings at each Gaussian's σ. A thickness is a fraction of that radius."""
    radius = np.sqrt(np.maximum(-2 * np.dot(coefficients, terms), 1e-6))
    across = (radius - 1) / thicknesses[:, None]
    values = np.exp(np.maximum(-(across**2) / 2, _LEAST_EXPONENT)) - _LEAST_VALUE
    return values, values * across / (radius * thicknesses[:, None])


@dataclass(frozen=True)
class Lean:
    """Lopsidedness: far from its centre, a galaxy is brighter by (`x`, `y`) · its direction."""

    x: float
    y: float
    scale_px: float  # over which that sets in

    def directions(self, dx: Floats, dy: Floats) -> Floats:
        return np.array([dx, dy]) / np.sqrt(dx * dx + dy * dy + np.float32(self.scale_px**2))

    def factor(self, dx: Floats, dy: Floats) -> Floats:
        along_x, along_y = self.directions(dx, dy)
        return np.asarray(1 + np.float32(self.x) * along_x + np.float32(self.y) * along_y)


@dataclass(frozen=True, eq=False)
class Mge:
    """A multi-Gaussian expansion. No amplitude is negative, so it falls outwards and holds no ring.

    That of a disc also has `flat_tops`, and may `lean`.
    """

    amplitudes: Floats
    coefficients: Floats  # see `exponents`
    angle: float  # of the major axis
    powers: Floats | None = None
    lean: Lean | None = None

    def profiles(self, coefficients: Floats, terms: Floats) -> Floats:
        """Its profiles at unit height. Each may have several rows of `coefficients` in turn."""
        if self.powers is None:
            return gaussians(coefficients, terms)
        powers = np.repeat(self.powers, len(coefficients) // max(len(self.powers), 1))
        return flat_tops(coefficients, terms, powers)[0]

    @property
    def reach_squared(self) -> float:
        """The square of the radius, in pixels, beyond which there is no light."""
        isotropic, plus, cross = self.coefficients.T
        slowest = isotropic + np.hypot(plus, cross)
        return float(_LEAST_EXPONENT / min(slowest.max(), -1e-12))

    def at(self, dx: Floats, dy: Floats) -> Floats:
        """Brightness at offsets from the centre, in the shape of `dx`."""
        terms = quadratic_terms(dx.ravel(), dy.ravel())
        light = (self.amplitudes @ self.profiles(self.coefficients, terms)).reshape(dx.shape)
        return light * self.lean.factor(dx, dy) if self.lean else light

    @lazy
    def profile(self) -> Floats:
        """The light at `RADII_PX`, with each Gaussian made round."""
        isotropic, plus, cross = self.coefficients.T
        rates = np.sqrt(isotropic**2 - plus**2 - cross**2)
        return self.amplitudes @ self.profiles(-rates[:, None], RADII_PX[None] ** 2)

    def radius_at(self, share: float) -> float:
        """Where the light falls to this share of its peak, in pixels."""
        return float(np.interp(-share * self.amplitudes.sum(), -self.profile, RADII_PX))

    def core_elongation(self, angle: float) -> float:
        """(a² − b²) / (a² + b²) of the peak if its major axis has this angle, and minus that across it."""
        isotropic, plus, cross = self.coefficients.T
        along = (plus * np.cos(2 * angle) + cross * np.sin(2 * angle)) / -isotropic
        return float(self.amplitudes @ along / (self.amplitudes.sum() + 1e-9))
