"""Deflection of light by a galaxy. All lengths share one unit, and are relative to its centre."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats, Point


@dataclass(frozen=True)
class Halo:
    """A spherical NFW halo."""

    scale_radius: float
    deflection_at_scale_radius: float

    def deflection(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The x and y of the deflection, in the shape of `x`: projected mass within r, over r."""
        radius = np.maximum(np.hypot(x, y), 1e-6 * self.scale_radius)
        size = _enclosed(radius / self.scale_radius) / (1 + np.log(0.5))
        per_radius = self.deflection_at_scale_radius * size * self.scale_radius / radius**2
        return per_radius * x, per_radius * y


def _enclosed(radius: Floats) -> Floats:
    """Projected NFW mass within a radius that is in scale radii, up to a constant."""
    radius = radius.astype(np.float64)
    root = np.maximum(np.sqrt(np.abs(1 - radius**2)), 1e-6)
    inside = np.arcsinh(root / radius)
    return np.log(radius / 2) + np.where(radius < 1, inside, np.arctan(root)) / root


@dataclass(frozen=True)
class Lens:
    """A singular isothermal ellipsoid, with external shear and an optional halo.

    `einstein_radius` is the geometric mean of the axes of the ellipsoid's own critical curve.
    """

    einstein_radius: float
    axis_ratio: float = 1.0
    angle: float = 0.0
    shear: tuple[float, float] = (0.0, 0.0)
    halo: Halo | None = None

    def deflection(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The x and y of the deflection, in the shape of `x`.

        Along and across the major axis it is θE √q / e × (arctan(e x / ψ), artanh(e y / ψ)), where
        e = √(1 − q²) and ψ = √(q²x² + y²) (Kormann et al. 1994). The shear adds (γ₁x + γ₂y, γ₂x −
        γ₁y).
        """
        cos, sin = float(np.cos(self.angle)), float(np.sin(self.angle))
        along, across = x * cos + y * sin, y * cos - x * sin
        ratio = min(float(self.axis_ratio), 1 - 1e-6)
        flattening = (1 - ratio**2) ** 0.5
        reach = flattening / (np.sqrt((ratio * along) ** 2 + across**2) + 1e-9)
        strength = float(self.einstein_radius * ratio**0.5 / flattening)
        along, across = strength * np.arctan(along * reach), strength * np.arctanh(across * reach)
        plus, cross = self.shear
        dx = along * cos - across * sin + plus * x + cross * y
        dy = along * sin + across * cos + cross * x - plus * y
        if self.halo is None:
            return dx, dy
        halo_dx, halo_dy = self.halo.deflection(x, y)
        return dx + halo_dx, dy + halo_dy

    def trace(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Where rays through these points meet the source plane: position − deflection."""
        dx, dy = self.deflection(x, y)
        return x - dx, y - dy


@dataclass(frozen=True)
class Group:
    """Several lenses in one plane, each at its own (x, y), with all deflections times `strength`."""

    members: tuple[tuple[Point, Lens], ...]
    strength: float = 1.0

    def trace(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Where rays through these points meet the source plane."""
        source_x, source_y = x, y
        for (at_x, at_y), lens in self.members:
            dx, dy = lens.deflection(x - float(at_x), y - float(at_y))
            source_x = source_x - self.strength * dx
            source_y = source_y - self.strength * dy
        return source_x, source_y

    def with_einstein_radius(self, radius: float) -> "Group":
        """Scaled so that the mean convergence is 1 within a circle of this radius about the origin."""
        circle = radius * np.exp(2j * np.pi * np.arange(64) / 64)
        x, y = self.trace(circle.real, circle.imag)
        convergence = float(np.mean(1 - (x + 1j * y) / circle).real)
        return Group(self.members, self.strength / convergence)
