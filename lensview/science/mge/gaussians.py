"""A galaxy's smooth light, as a sum of concentric elliptical Gaussians."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats

# Cutting the wings here keeps float32 clear of denormal numbers, which are very slow.
_LEAST_EXPONENT = np.float32(-15)
_RADII_PX = np.geomspace(0.3, 300, 100, dtype=np.float32)  # at which a profile is traced
_LEAST_VALUE = np.exp(_LEAST_EXPONENT)
_MOST_EXPONENT = np.float32(1)  # only rounding takes it above zero


def quadratic_terms(dx: Floats, dy: Floats) -> Floats:
    """dx² + dy², dx² − dy² and 2 dx dy, as (3, ...), of offsets in pixels."""
    return np.array([dx * dx + dy * dy, dx * dx - dy * dy, 2 * dx * dy], np.float32)


def exponents(width_px: Floats, shear: Floats) -> Floats:
    """Each Gaussian's coefficients of `quadratic_terms`, as (gaussian, 3).

    `shear` is (2, gaussian): the cosine and sine parts of an elongation that keeps the area.
    """
    stretch = np.sqrt(1 + (shear**2).sum(axis=0))
    return (np.array([-stretch, *shear]) / (2 * width_px**2)).T.astype(np.float32)


def gaussians(coefficients: Floats, terms: Floats) -> Floats:
    """exp(coefficients · terms): Gaussians of unit height, as (gaussian, point)."""
    values = np.dot(coefficients, terms)
    np.exp(values.clip(_LEAST_EXPONENT, _MOST_EXPONENT, out=values), out=values)
    values -= _LEAST_VALUE
    return values


@dataclass(frozen=True, eq=False)
class Mge:
    """A multi-Gaussian expansion. No amplitude is negative, so it falls outwards and holds no ring."""

    amplitudes: Floats
    coefficients: Floats  # see `exponents`
    angle: float  # of the major axis

    @property
    def reach_squared(self) -> float:
        """The square of the radius, in pixels, beyond which there is no light."""
        isotropic, plus, cross = self.coefficients.T
        slowest = isotropic + np.hypot(plus, cross)
        return float(_LEAST_EXPONENT / min(slowest.max(), -1e-12))

    def at(self, dx: Floats, dy: Floats) -> Floats:
        """Brightness at offsets from the centre, in the shape of `dx`."""
        terms = quadratic_terms(dx.ravel(), dy.ravel())
        return (self.amplitudes @ gaussians(self.coefficients, terms)).reshape(dx.shape)

    def radius_at(self, share: float) -> float:
        """Where the light falls to this share of its peak, in pixels, with each Gaussian made round."""
        isotropic, plus, cross = self.coefficients.T
        rates = np.sqrt(isotropic**2 - plus**2 - cross**2)
        profile = self.amplitudes @ gaussians(-rates[:, None], _RADII_PX[None] ** 2)
        return float(np.interp(-share * self.amplitudes.sum(), -profile, _RADII_PX))

    def core_elongation(self, angle: float) -> float:
        """(a² − b²) / (a² + b²) of the peak if its major axis has this angle, and minus that across it."""
        isotropic, plus, cross = self.coefficients.T
        along = (plus * np.cos(2 * angle) + cross * np.sin(2 * angle)) / -isotropic
        return float(self.amplitudes @ along / (self.amplitudes.sum() + 1e-9))
