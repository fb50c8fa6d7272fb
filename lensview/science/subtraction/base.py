"""A stamp less its galaxy, and how well that went."""

from abc import ABC, abstractmethod

import numpy as np

from lensview.model.arrays import Floats, Ints, Mask, Point
from lensview.model.basis import Basis
from lensview.model.lazy import lazy
from lensview.science.image.frame import Frame, within

_APERTURE_PER_RADIUS, _LEAST_APERTURE_PX = 3.5, 10  # q looks where the galaxy is, not at bare sky


class Subtraction(ABC):
    """One stamp's fit, from which the residual for any component count follows cheaply.

    Images lie on the stamp's own pixels, in units of the sky noise `frame.sigma`. A recipe sets
    the attributes below, and then calls this constructor.
    """

    centre: tuple[float, float]
    angle: float
    axis_ratio: float
    half_light_radius_px: float
    automatic_components: int
    gains: Floats  # the χ² that each component gains
    mask: Mask
    companions: tuple[Point, ...] = ()  # the centres of the other galaxies that are subtracted
    stars: tuple[Point, ...] = ()  # and of the bright stars
    companion_light: Floats | float = 0.0

    def __init__(self, frame: Frame, basis: Basis) -> None:
        self.frame = frame
        self.basis = basis
        self.flags = frame.flags
        self.valid = frame.weight > 0
        self.aperture_px = max(_APERTURE_PER_RADIUS * self.half_light_radius_px, _LEAST_APERTURE_PX)
        self.aperture = within(frame.image.shape, self.centre, self.aperture_px) & self.valid
        self.galaxy = self._galaxy(self.automatic_components)
        # One noise map serves every count, so that q compares like with like.
        photons = basis.photon_noise * (self.galaxy + self.companion_light).clip(0, None)
        self.noise = np.sqrt(1 / np.where(self.valid, frame.weight, np.nan) + photons)

    @abstractmethod
    def _galaxy(self, components: int) -> Floats: ...

    @abstractmethod
    def _left(self, components: int) -> Floats: ...

    @lazy
    @abstractmethod
    def quality_curves(self) -> tuple[Floats, Floats]:
        """q and q_fit for 1, 2, ... components."""

    def component_images(self, counts: range, pixels: Ints) -> Floats:
        """What each of these components adds to the galaxy at these flat indices, as (component, ...)."""
        models = [
            self._galaxy(k).ravel()[pixels] if k else 0.0 * pixels for k in (counts[0] - 1, *counts)
        ]
        return np.diff(models, axis=0)

    def residual(self, components: int | None = None) -> Floats:
        """Data − galaxy − sky, as (y, x) in σ; NaN where there is no data. None is the automatic count."""
        if not components or components == self.automatic_components:
            return self._automatic_residual.copy()
        return np.where(self.frame.has_data, self._left(components), np.nan)

    @lazy
    def _automatic_residual(self) -> Floats:
        return np.where(self.frame.has_data, self._left(self.automatic_components), np.nan)

    def quality(self, significance: Floats) -> tuple[float, float]:
        """q and q_fit of a (y, x) residual that has been divided by `noise`.

        q = mean(significance²) over the pixels with data within `aperture_px`. q_fit also leaves
        out the masked pixels. With no pixel left, either is NaN.
        """
        q, q_fit = self._mean_squares(significance[self.aperture])
        return float(q), float(q_fit)

    def _mean_squares(self, in_aperture: Floats) -> tuple[Floats, Floats]:
        squares = in_aperture**2
        return _mean(squares), _mean(squares[~self.mask[self.aperture]])


def _mean(values: Floats) -> Floats:
    return values.mean(axis=0) if len(values) else np.full(values.shape[1:], np.nan)
