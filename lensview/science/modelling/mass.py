"""The lens as a vector of parameters."""

import numpy as np

from lensview.model.arrays import Floats
from lensview.science.lensing.deflection import Group, Lens
from lensview.science.modelling.observation import Observation

# ln(the main galaxy's Einstein radius in px), its ellipticity, the shear, and ln(the companions'
# Einstein radii over those that their light suggests).
RADIUS, ELLIPTICITY, SHEAR, COMPANIONS = 0, slice(1, 3), slice(3, 5), 5
COUNT = 6
_ROUNDER = 0.7  # the mass's ellipticity, over the light's
SCATTER = np.array([np.inf, 0.06, 0.06, 0.03, 0.03, 0.6])
_MOST_ELLIPTICITY = 0.6
_COMPANION_SHARE = 0.5  # of the Faber-Jackson radius: some are stripped, or at another redshift
_STEP = 5e-3  # for derivatives in single precision
_CIRCLE = np.exp(2j * np.pi * (np.arange(48) + 0.5) / 48)


def expected(seen: Observation) -> Floats:
    """The parameters that the light suggests, with a radius of one pixel."""
    shape = _ROUNDER * seen.ellipticity
    return np.array([0, shape.real, shape.imag, 0, 0, 0])


def surprise(seen: Observation, mass: Floats) -> float:
    """The χ² of its shape, shear and companions against their priors."""
    return float(np.sum(((mass - expected(seen)) / SCATTER) ** 2))


def lenses(seen: Observation, mass: Floats) -> Group:
    """An isothermal ellipsoid with shear at the origin, and a sphere on each companion."""
    shape = complex(*mass[ELLIPTICITY])
    size = min(abs(shape), _MOST_ELLIPTICITY)
    radius = float(np.exp(mass[RADIUS]))
    plus, cross = mass[SHEAR].tolist()
    main = Lens(radius, (1 - size) / (1 + size), float(np.angle(shape)) / 2, (plus, cross))
    unit = _COMPANION_SHARE * radius * float(np.exp(mass[COMPANIONS]))
    others = [((at.real, at.imag), Lens(unit * flux**0.5)) for at, flux in seen.companions]
    return Group((((0.0, 0.0), main), *others))


def einstein_radius_px(seen: Observation, mass: Floats) -> float:
    """The main galaxy's, widened by the companions' mass inside it, as the images' separation is."""
    (_, main), *others = lenses(seen, mass).members
    radius = main.einstein_radius
    for _ in range(4 if others else 0):
        circle = radius * _CIRCLE
        x, y = Group(tuple(others)).trace(circle.real, circle.imag)
        radius = main.einstein_radius + float(np.mean((circle - x - 1j * y) / _CIRCLE).real)
    return radius


def caustic_middle(seen: Observation, mass: Floats) -> Floats:
    """The (x, y) of a source that would make a ring. Companions move it from the origin."""
    if not seen.companions:
        return np.zeros(2)
    circle = einstein_radius_px(seen, mass) * _CIRCLE
    return np.asarray(np.mean(lenses(seen, mass).trace(circle.real, circle.imag), axis=1))


def with_radius(seen: Observation, mass: Floats, radius_px: float) -> Floats:
    """The same lens, scaled to this `einstein_radius_px`."""
    scaled = mass.copy()
    scaled[RADIUS] = np.log(radius_px)
    for _ in range(3 if seen.companions else 0):
        scaled[RADIUS] += np.log(radius_px / einstein_radius_px(seen, scaled))
    return scaled


def traced(seen: Observation, mass: Floats, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Where rays meet the source plane, as (axis, ...), and its derivatives as (parameter, axis, ...)."""
    source = np.array(lenses(seen, mass).trace(x, y))
    changes = np.zeros((COUNT, *source.shape), np.float32)
    changes[SHEAR] = [[-x, y], [-y, -x]]
    shear = np.tensordot(mass[SHEAR].astype(np.float32), changes[SHEAR], 1)
    changes[RADIUS] = source - [x, y] - shear
    for index in (1, 2, COMPANIONS)[: 2 + bool(seen.companions)]:
        moved = lenses(seen, mass + _STEP * (np.arange(COUNT) == index))
        changes[index] = (np.array(moved.trace(x, y)) - source) / _STEP
    return source, changes
