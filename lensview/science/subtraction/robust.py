"""lensview's own subtraction: a cleaned basis, fitted on the stamp's pixels with arcs masked."""

import numpy as np

from lensview.model.arrays import Floats, Ints
from lensview.model.basis import Basis
from lensview.model.lazy import lazy
from lensview.science.image.frame import pixel_axes
from lensview.science.image.noise import robust_sigma
from lensview.science.mge.fit import Galaxy, MgeFit
from lensview.science.mge.region import sky_terms
from lensview.science.scene.fit import Scene
from lensview.science.scene.flags import object_flags
from lensview.science.subtraction import grid
from lensview.science.subtraction.base import Subtraction
from lensview.science.subtraction.basis import components_for
from lensview.science.subtraction.pca_fit import fit_basis

_RING_LEVEL = 0.1  # of an even ring's height; q_fit leaves out what is above it
_NOISE_RESCALINGS = (0.7, 1.1)  # the cap keeps a poor fit from passing its errors off as noise


class _Model:
    """One galaxy's PCA fit, given the light of the `others` on the cells."""

    def __init__(
        self, scene: MgeFit, galaxy: Galaxy, others: Floats, basis: Basis, shape: tuple[int, ...]
    ) -> None:
        eigenbasis, scale = components_for(galaxy, basis)
        self.components = eigenbasis.components
        self.fit = fit = fit_basis(scene, galaxy, others, eigenbasis, scale)
        shift = np.clip(fit.shift_px[:, fit.automatic_components - 1], -1, 1)
        self.centre = galaxy.centre[0] + float(shift[0]), galaxy.centre[1] + float(shift[1])
        x, y = pixel_axes(shape)
        dx, dy = x - self.centre[0], y - self.centre[1]
        self.warp = grid.warp(dx * scale, dy * scale, galaxy.mge.angle)
        if lean := galaxy.mge.lean:
            self.warp.data *= np.repeat(lean.factor(dx, dy).ravel(), 4)
        self._shape = shape

    def image(self, components: int) -> Floats:
        coefficients = self.fit.coefficients[:, components - 1].astype(np.float32)
        return (self.warp @ (self.components @ coefficients)).reshape(self._shape)


class RobustSubtraction(Subtraction):
    """The default recipe: `fit_basis` for each galaxy of a `scene`, warped to the stamp's pixels.

    The component count is the main galaxy's; each companion keeps its automatic one.
    """

    def __init__(self, whole: Scene, basis: Basis) -> None:
        frame = whole.frame
        self.scene = scene = whole.fit
        self.stars = whole.stars
        host = scene.host
        shape = frame.image.shape
        lights = [galaxy.light for galaxy in scene.galaxies]
        companions = []
        for number, galaxy in enumerate(scene.galaxies[1:], 1):
            model = _Model(scene, galaxy, sum(lights) + scene.ring - lights[number], basis, shape)
            lights[number] = model.fit.light
            self.companion_light = self.companion_light + model.image(
                model.fit.automatic_components
            )
            companions.append(model.centre)
        self.companions = tuple(companions)
        self._host = _Model(scene, host, sum(lights) + scene.ring - host.light, basis, shape)
        self._fit = fit = self._host.fit
        self.half_light_radius_px = host.half_light_radius_px
        self.automatic_components = fit.automatic_components
        self.gains = fit.gains
        self.centre = self._host.centre
        self.angle = host.mge.angle
        self.axis_ratio = host.axis_ratio
        is_ring = scene.ring > _RING_LEVEL * np.max(scene.ring)
        self.mask = scene.region.cells.to_pixels(fit.mask | is_ring) & (frame.weight > 0)

        x, y = pixel_axes(frame.image.shape)
        origin = scene.region.origin
        self._sky_terms = sky_terms(x.ravel() - origin[0], y.ravel() - origin[1])
        super().__init__(frame, basis)
        self.flags |= object_flags(frame, host, basis.sharpest_core_px)
        # With the galaxy and its neighbours gone, the sky can be measured better.
        left = robust_sigma((self.residual() / self.noise)[~self.mask & self.valid])
        self.noise *= float(np.clip(np.nan_to_num(left, nan=1), *_NOISE_RESCALINGS))

    def _galaxy(self, components: int) -> Floats:
        return self._host.image(components)

    def _left(self, components: int) -> Floats:
        is_automatic = components == self.automatic_components
        galaxy = self.galaxy if is_automatic else self._galaxy(components)
        sky = self._fit.sky[:, components - 1].astype(np.float32) @ self._sky_terms
        return self.frame.image - self.companion_light - galaxy - sky.reshape(galaxy.shape)

    def component_images(self, counts: range, pixels: Ints) -> Floats:
        steps = np.diff(self._fit.coefficients, prepend=0)[:, np.array(counts) - 1]
        images = self._host.warp[pixels.ravel()] @ (
            self._host.components @ steps.astype(np.float32)
        )
        return np.asarray(images.T.reshape(-1, *pixels.shape))

    @lazy
    def quality_curves(self) -> tuple[Floats, Floats]:
        pixels = np.flatnonzero(self.aperture)
        models = self._host.warp[pixels] @ (
            self._host.components @ self._fit.coefficients.astype(np.float32)
        )
        models += self._sky_terms[:, pixels].T @ self._fit.sky.astype(np.float32)
        data = (self.frame.image - self.companion_light).ravel()[pixels, None]
        noise = self.noise.ravel()[pixels, None]
        return self._mean_squares((data - models) / noise)
