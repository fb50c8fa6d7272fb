"""Subtract the galaxy from one stamp, and say how well that went."""

from functools import cached_property

import numpy as np

from lensview.model.arrays import Floats, Mask
from lensview.model.basis import Basis
from lensview.science import grid
from lensview.science.align import align
from lensview.science.fit import fit_basis
from lensview.science.frame import Frame, pixel_axes
from lensview.science.guide import sky_terms
from lensview.science.noise import robust_sigma

_APERTURE_PER_RADIUS, _LEAST_APERTURE_PX = 3.5, 10


class Subtraction:
    """One stamp's fit, from which the model and residual for any component count follow cheaply.

    Images lie on the stamp's own pixels, in units of the sky noise `frame.sigma`. A count of None
    means the automatic one. `centre` (x, y) and `ignore` overrule the automatic choices.
    """

    def __init__(
        self,
        frame: Frame,
        basis: Basis,
        *,
        centre: tuple[float, float] | None = None,
        ignore: Mask | None = None,
    ) -> None:
        frame, guide = align(frame, centre=centre, ignore=ignore)
        self.frame, self.basis = frame, basis
        self._fit = fit = fit_basis(guide, basis)
        self.automatic_components = fit.automatic_components
        shift = np.clip(fit.shift_px[:, fit.automatic_components - 1], -1, 1)
        self.centre = guide.centre[0] + float(shift[0]), guide.centre[1] + float(shift[1])
        self.angle = guide.mixture.angle
        self.half_light_radius_px = guide.half_light_radius_px
        self.aperture_px = max(_APERTURE_PER_RADIUS * self.half_light_radius_px, _LEAST_APERTURE_PX)

        x, y = pixel_axes(frame.image.shape)
        dx, dy = x - self.centre[0], y - self.centre[1]
        origin = guide.region.origin
        self._warp = grid.warp(dx, dy, self.angle)
        self._sky_terms = sky_terms(x.ravel() - origin[0], y.ravel() - origin[1])
        self.valid = frame.weight > 0
        self.mask = guide.region.cells.to_pixels(fit.mask) & self.valid
        self._aperture = (dx * dx + dy * dy <= self.aperture_px**2) & self.valid
        self.galaxy = self._galaxy(self.automatic_components)
        # One noise map serves every count, so that q compares like with like.
        photons = basis.photon_noise * np.maximum(self.galaxy, 0)
        self.noise = np.sqrt(1 / np.where(self.valid, frame.weight, np.nan) + photons)
        # With the galaxy and its neighbours gone, the sky can be measured better. The cap keeps
        # a poor fit from passing its errors off as noise.
        left = robust_sigma((self.residual() / self.noise)[~self.mask])
        self.noise *= float(np.clip(np.nan_to_num(left, nan=1), 0.7, 1.1))

    def _galaxy(self, components: int) -> Floats:
        coefficients = self._fit.coefficients[:, components - 1].astype(np.float32)
        return (self._warp @ (self.basis.components @ coefficients)).reshape(self.valid.shape)

    def model(self, components: int | None = None) -> Floats:
        """The galaxy and the sky."""
        count = components or self.automatic_components
        galaxy = self.galaxy if count == self.automatic_components else self._galaxy(count)
        sky = self._fit.sky[:, count - 1].astype(np.float32) @ self._sky_terms
        return galaxy + sky.reshape(galaxy.shape)

    def residual(self, components: int | None = None) -> Floats:
        """Data less model; NaN where there is no data."""
        return np.where(self.valid, self.frame.image - self.model(components), np.nan)

    def quality(self, significance: Floats) -> tuple[float, float]:
        """q and q_fit of a residual divided by `noise`.

        q is its mean square in a circle of `aperture_px`; q_fit leaves out the masked pixels.
        """
        squares = significance[self._aperture] ** 2
        return float(_mean(squares)), float(_mean(squares[~self.mask[self._aperture]]))

    @cached_property
    def quality_curves(self) -> tuple[Floats, Floats]:
        """q and q_fit for 1, 2, ... components."""
        pixels = np.flatnonzero(self._aperture)
        grids = self.basis.components @ self._fit.coefficients.astype(np.float32)
        models = self._warp[pixels] @ grids
        models += self._sky_terms[:, pixels].T @ self._fit.sky.astype(np.float32)
        data, noise = self.frame.image.ravel()[pixels, None], self.noise.ravel()[pixels, None]
        squares = ((data - models) / noise) ** 2
        return _mean(squares), _mean(squares[~self.mask.ravel()[pixels]])

    def verdict(self, q_fit: float) -> str:
        """A plain word for the fit, allowing for the scatter that q_fit has by chance."""
        kept = np.count_nonzero(self._aperture & ~self.mask)
        if kept <= 0.3 * np.count_nonzero(self._aperture):
            return "mostly masked"
        scatter = self.frame.correlation * np.sqrt(2 / kept)
        if q_fit < 1 - max(0.1, 2 * scatter):
            return "overfit"
        return "underfit" if q_fit > 1.5 else "good"


def _mean(values: Floats) -> Floats:
    return values.mean(axis=0) if len(values) else np.full(values.shape[1:], np.nan)
