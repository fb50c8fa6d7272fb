"""lensview's own subtraction: a cleaned basis, fitted on the stamp's pixels with arcs masked."""

import numpy as np

from lensview.model.arrays import Floats, Mask
from lensview.model.basis import Basis
from lensview.model.lazy import lazy
from lensview.science.image.centre import find_centre
from lensview.science.image.frame import Frame, pixel_axes
from lensview.science.image.noise import robust_sigma
from lensview.science.mge.align import align
from lensview.science.mge.region import sky_terms
from lensview.science.subtraction import grid
from lensview.science.subtraction.base import Subtraction
from lensview.science.subtraction.pca_fit import fit_basis

_NOISE_RESCALINGS = (0.7, 1.1)  # the cap keeps a poor fit from passing its errors off as noise


class RobustSubtraction(Subtraction):
    """The default recipe: `align`, then `fit_basis`, then the basis warped to the stamp's pixels.

    `centre` (x, y) and the (y, x) mask `ignore` overrule the automatic choices.
    """

    def __init__(
        self,
        frame: Frame,
        basis: Basis,
        *,
        centre: tuple[float, float] | None = None,
        ignore: Mask | None = None,
    ) -> None:
        frame, mge_fit = align(
            frame,
            centre
            or find_centre(frame.image if ignore is None else np.where(ignore, 0, frame.image)),
            ignore=ignore,
        )
        host = mge_fit.host
        self.half_light_radius_px = host.half_light_radius_px
        eigenbasis, scale = basis.for_size(self.half_light_radius_px)
        self._components = eigenbasis.components
        self._fit = fit = fit_basis(mge_fit, host, 0 * host.light, eigenbasis, scale)
        self.automatic_components = fit.automatic_components
        shift = np.clip(fit.shift_px[:, fit.automatic_components - 1], -1, 1)
        self.centre = host.centre[0] + float(shift[0]), host.centre[1] + float(shift[1])
        self.angle = host.mge.angle
        self.axis_ratio = host.axis_ratio
        self.mask = mge_fit.region.cells.to_pixels(fit.mask) & (frame.weight > 0)

        x, y = pixel_axes(frame.image.shape)
        dx, dy = x - self.centre[0], y - self.centre[1]
        self._warp = grid.warp(dx * scale, dy * scale, self.angle)
        origin = mge_fit.region.origin
        self._sky_terms = sky_terms(x.ravel() - origin[0], y.ravel() - origin[1])
        super().__init__(frame, basis)
        # With the galaxy and its neighbours gone, the sky can be measured better.
        left = robust_sigma((self.residual() / self.noise)[~self.mask])
        self.noise *= float(np.clip(np.nan_to_num(left, nan=1), *_NOISE_RESCALINGS))

    def _galaxy(self, components: int) -> Floats:
        coefficients = self._fit.coefficients[:, components - 1].astype(np.float32)
        return (self._warp @ (self._components @ coefficients)).reshape(self.mask.shape)

    def _left(self, components: int) -> Floats:
        is_automatic = components == self.automatic_components
        galaxy = self.galaxy if is_automatic else self._galaxy(components)
        sky = self._fit.sky[:, components - 1].astype(np.float32) @ self._sky_terms
        return self.frame.image - galaxy - sky.reshape(galaxy.shape)

    @lazy
    def quality_curves(self) -> tuple[Floats, Floats]:
        pixels = np.flatnonzero(self.aperture)
        models = self._warp[pixels] @ (self._components @ self._fit.coefficients.astype(np.float32))
        models += self._sky_terms[:, pixels].T @ self._fit.sky.astype(np.float32)
        data = self.frame.image.ravel()[pixels, None]
        noise = self.noise.ravel()[pixels, None]
        return self._mean_squares((data - models) / noise)
