"""The subtraction exactly as Joseph et al. (2014) describe it, as a baseline.

It resamples the data, masks nothing and cleans nothing, so it smooths the noise and eats arcs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats
from lensview.model.basis import MAX_PUBLISHED_COMPONENTS, Basis, Eigenbasis
from lensview.model.errors import LensviewError
from lensview.model.lazy import lazy
from lensview.science.image.centre import find_centre
from lensview.science.image.frame import Frame, pixel_axes
from lensview.science.image.noise import smooth
from lensview.science.subtraction.base import Subtraction

_COMPONENTS = 50  # as in the paper
_COMPANION_PX, _COMPANION_SHARE = 10, 0.5  # the paper's cut on the training sample
_LARGEST_SIDE_PX = 256  # bounds the memory of the basis
_WINDOW_PX = 4.0  # the σ of the weight on the moments: about a galaxy's radius


@dataclass(frozen=True, eq=False)
class Moments:
    centre: tuple[float, float]
    angle: float
    axis_ratio: float
    radius_px: float


def moments_of(image: Floats, start: tuple[float, float] | None = None) -> Moments:
    """Centre and shape, from the moments of a finite (y, x) image in σ within a Gaussian window."""
    x, y = pixel_axes(image.shape)
    centre = start or find_centre(image)
    for _ in range(3):
        dx, dy = x - centre[0], y - centre[1]
        window = np.exp(-np.minimum((dx * dx + dy * dy) / (2 * _WINDOW_PX**2), 30))
        weight = (np.maximum(image, 0) + 1e-6) * window
        weight /= weight.sum()
        centre = centre[0] + float((weight * dx).sum()), centre[1] + float((weight * dy).sum())
    spread = float((weight * (dx * dx + dy * dy)).sum()) + 1e-6
    shape = complex((weight * (dx + 1j * dy) ** 2).sum()) / spread
    ratio = ((1 - abs(shape)) / (1 + abs(shape))) ** 0.5
    return Moments(centre, float(np.angle(shape)) / 2, ratio, max(spread**0.5, 1))


def _turn(
    image: Floats,
    angle: float,
    source: Sequence[float],
    target: Sequence[float],
    shape: tuple[int, ...],
) -> Floats:
    """Bilinear and zero-padded: the point `source` lands on `target`, and `angle` on the rows."""
    matrix = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    offset = np.array(source[::-1]) - matrix @ target[::-1]
    return ndimage.affine_transform(image, matrix, offset, shape, order=1)


def _aligned(image: Floats, moments: Moments, side: int) -> Floats:
    return _turn(image, moments.angle, moments.centre, [(side - 1) / 2] * 2, (side, side))


def published_basis(images: Sequence[Floats], photon_noise: float) -> Basis:
    """The eigenvectors of finite (y, x) images in σ, each centred and turned to its major axis.

    The components are (pixel, component), on a square of the images' typical side. A galaxy with a
    bright companion is left out; raises `LensviewError` if that is all of them.
    """
    side = min(int(np.median([max(image.shape) for image in images])), _LARGEST_SIDE_PX)
    rows = []
    for image in sorted(images, key=lambda image: float(image.sum())):
        moments = moments_of(image)
        if not _has_companion(image, moments.centre):
            rows.append(_aligned(image, moments, side).ravel())
    if not rows:
        raise LensviewError(
            "every training galaxy has a companion, so the published recipe has none"
        )
    stack = np.array(rows, np.float64)
    variances, mixing = np.linalg.eigh(stack @ stack.T)
    leading = np.flatnonzero(variances > 1e-12 * variances[-1])[::-1][:MAX_PUBLISHED_COMPONENTS]
    components = (stack.T @ (mixing[:, leading] / np.sqrt(variances[leading]))).astype(np.float32)
    only = Eigenbasis(components, np.zeros((0, len(leading))), np.zeros(0, int))
    return Basis((only,), np.zeros(0), "published", False, photon_noise, len(rows))


def _has_companion(image: Floats, centre: tuple[float, float]) -> bool:
    blurred = smooth(image)
    x, y = pixel_axes(image.shape)
    distance = np.hypot(x - centre[0], y - centre[1])
    is_peak = blurred == ndimage.maximum_filter(blurred, 3)
    others = blurred[is_peak & (distance > 2) & (distance < _COMPANION_PX)]
    return bool((others > _COMPANION_SHARE * blurred[distance <= 2].max()).any())


class PublishedSubtraction(Subtraction):
    """The aligned image less its projection on the first k components, turned back."""

    def __init__(
        self, frame: Frame, basis: Basis, *, centre: tuple[float, float] | None = None
    ) -> None:
        moments = moments_of(frame.image, centre)
        self._components = basis.bins[0].components
        self._side = round(len(self._components) ** 0.5)
        self._data = _aligned(frame.image, moments, self._side).ravel()
        self._coefficients = self._data @ self._components
        self.gains = self._coefficients**2
        self.centre = moments.centre
        self.angle = moments.angle
        self.axis_ratio = moments.axis_ratio
        self.half_light_radius_px = moments.radius_px
        self.automatic_components = min(_COMPONENTS, basis.most_components)
        self.mask = np.zeros(frame.image.shape, bool)
        super().__init__(frame, basis)

    def _back(self, aligned: Floats) -> Floats:
        square = aligned.reshape(self._side, -1)
        middle = [(self._side - 1) / 2] * 2
        return _turn(square, -self.angle, middle, self.centre, self.frame.image.shape)

    def _projection(self, components: int) -> Floats:
        return self._components[:, :components] @ self._coefficients[:components]

    def _galaxy(self, components: int) -> Floats:
        return self._back(self._projection(components))

    def _left(self, components: int) -> Floats:
        return self._back(self._data - self._projection(components))

    @lazy
    def quality_curves(self) -> tuple[Floats, Floats]:
        counts = range(1, self.basis.most_components + 1)
        curve = np.array([self.quality(self.residual(count) / self.noise)[0] for count in counts])
        return curve, curve
