"""Bright stars and their spikes, told from the images of a lensed quasar."""

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Mask, Point
from lensview.model.lazy import lazy
from lensview.model.quiet import quietly
from lensview.science.image.centre import sharpened
from lensview.science.image.frame import Frame, pixel_axes
from lensview.science.image.noise import WHITE_SMOOTHED, smooth
from lensview.science.mge.fit import Galaxy, MgeFit

_BRIGHT = 80  # σ at the peak; a fainter star has no spikes to speak of, and is only a neighbour
_ROUND = 0.7  # the least axis ratio of a star, whose saturated core may bleed
STAR_CONCENTRATION = 2.9  # a PSF has fewer wings than this, and nearly every bright galaxy has more
STAR_AXIS_RATIO = 0.8  # a PSF is rounder than this
_SHARPER = 0.85  # of the host's core radius; a narrower source may be a point
_MOST_WINGS = 3.5  # the concentration that a point can reach on the host's light
_OUTER_IMAGE = 4  # times the inner one's distance; an outer image is the brighter of the two
_CORE_FALL = 20  # a source's core ends where it has fallen by this factor
_FAINTEST_COUNTER_IMAGE = 0.03  # of the brighter image; real doubles are rarely past 1 in 20
_AS_COMPACT = 0.7  # of the star's sharpness, which a second image would share
_CLEAR_COUNTER_IMAGE = 5  # σ of the blurred image
_FAINTEST_NEIGHBOUR_IMAGE = 0.15  # the same, for an image on the same side, as in a quad
_IMAGE_RADII = (0.6, 1.6)  # the images on one side lie at about one radius
_HOST_CORE_PX = 2  # what is left there is the fit's error
_MASKED_LEVEL = 8  # σ; the fit of a real PSF errs by over a tenth, which shows above this
_SPIKE_ANGLES = np.linspace(0, 2 * np.pi, 180, endpoint=False)
_SPIKE_PX, _FLANK_PX = 8, 3.5  # the length over which a spike is sought, and its half-width
_CLEAR_SPIKE = 2  # σ of the blurred image, in the median along each spike
_SPIKE_COUNTS = (4, 6)  # evenly spaced, as the supports of a mirror make them
_SPIKE_WING = 1.5  # σ of the blurred image above its flanks, down to which a spike is masked
_OUTSHINING = 10  # times the host's flux; with no spikes, a fainter point may be a lone image


class PointSource:
    """A source of a joint fit, as a star or a lensed quasar's image would be judged."""

    def __init__(
        self, frame: Frame, fit: MgeFit, source: Galaxy, lens: Point | None = None
    ) -> None:
        """A `lens` is the place of an unseen host, where the fit has taken this source for the host."""
        shape = frame.image.shape
        self.source = source
        self.lens = lens or fit.host.centre
        self.noise = WHITE_SMOOTHED * frame.correlation
        self.light = source.image(shape)
        self.host_light = np.zeros(shape) if lens else fit.host.image(shape)
        # Smoothed, and without the source, the host or the sky.
        self.left = smooth(frame.patched - self.light - self.host_light - fit.sky_image(shape))

    @lazy
    def spikes(self) -> Floats:
        is_bright = self.light.max() > _BRIGHT
        return _spike_angles(self.left / self.noise, self.source) if is_bright else np.zeros(0)

    @lazy
    def has_counter_image(self) -> bool:
        """Whether a point as sharp as this one lies where another image would."""
        core = self.light > self.light.max() / _CORE_FALL
        whole = self.left + smooth(self.light)
        peak = whole[core].max()
        least = max(_FAINTEST_COUNTER_IMAGE * peak, _CLEAR_COUNTER_IMAGE * self.noise)
        is_peak = (self.left == ndimage.maximum_filter(self.left, 3)) & (self.left > least) & ~core
        is_peak &= (
            sharpened(self.left) > _AS_COMPACT * self.left * sharpened(whole)[core].max() / peak
        )
        y, x = np.nonzero(is_peak)
        places = x + 1j * y - complex(*self.lens)
        ratios = places / (complex(*self.source.centre) - complex(*self.lens))
        is_near = (np.abs(places) > _HOST_CORE_PX) & (
            np.abs(ratios) < np.where(self.left[y, x] > peak, _OUTER_IMAGE, _IMAGE_RADII[1])
        )
        is_beside = (np.abs(ratios) > _IMAGE_RADII[0]) & (
            self.left[y, x] > _FAINTEST_NEIGHBOUR_IMAGE * peak
        )
        return bool((is_near & ((ratios.real < 0) | is_beside)).any())


def could_be_quasar_image(frame: Frame, fit: MgeFit, source: Galaxy) -> bool:
    """Whether a source may be a lensed point, whose spikes or halo pass for a galaxy's wings."""
    is_wingless = source.concentration < STAR_CONCENTRATION
    if is_wingless and source.axis_ratio > STAR_AXIS_RATIO:
        return True
    is_sharper = source.mge.radius_at(1 / 2) < _SHARPER * fit.host.mge.radius_at(1 / 2)
    is_compact = is_wingless or (is_sharper and source.concentration < _MOST_WINGS)
    if not (is_compact or source.light.max() > _BRIGHT):
        return False
    point = PointSource(frame, fit, source)
    return bool(is_compact or len(point.spikes)) and point.has_counter_image


def bright_star(frame: Frame, fit: MgeFit, source: Galaxy) -> tuple[Mask, Floats] | None:
    """If a source of the fit is a bright star: the (y, x) mask of its core and spikes, and its light in σ.

    A star has spikes, or is a point that far outshines the host. One with a counter-image is no star.
    """
    if source.light.max() < _BRIGHT or source.axis_ratio < _ROUND:
        return None
    point = PointSource(frame, fit, source)
    outshines = (
        source.concentration < STAR_CONCENTRATION and source.flux > _OUTSHINING * fit.host.flux
    )
    if not (len(point.spikes) or outshines) or point.has_counter_image:
        return None
    shape = frame.image.shape
    core = point.light > np.maximum(_MASKED_LEVEL, point.host_light / 2)
    x, y = pixel_axes(shape)
    is_lit = core.copy()
    for angle in point.spikes:
        across = (y - source.centre[1]) * np.cos(angle) - (x - source.centre[0]) * np.sin(angle)
        step = _FLANK_PX * np.array([np.cos(angle), -np.sin(angle)])
        flanks = [
            ndimage.shift(point.left, side * step, order=1, mode="nearest") for side in (1, -1)
        ]
        # An arc that crosses the spike is on its flanks too, and so does not prolong it.
        is_ridge = point.left - np.mean(flanks, axis=0) > _SPIKE_WING * point.noise
        is_lit |= ndimage.binary_dilation(is_ridge & (np.abs(across) < _FLANK_PX / 2), iterations=2)
    return ndimage.binary_propagation(core, mask=is_lit), point.light


def _spike_angles(blurred: Floats, star: Galaxy) -> Floats:
    """The directions of a cross of thin ridges about the star, if it has one. `blurred` is in its own σ."""
    radii = star.mge.radius_at(1 / 20) + 1 + np.arange(_SPIKE_PX)[:, None]
    cos, sin = np.cos(_SPIKE_ANGLES), np.sin(_SPIKE_ANGLES)
    on, left, right = (
        ndimage.map_coordinates(
            blurred,
            [
                star.centre[1] + radii * sin + offset * cos,
                star.centre[0] + radii * cos - offset * sin,
            ],
            order=1,
            cval=np.nan,
        )
        for offset in (0, _FLANK_PX, -_FLANK_PX)
    )
    with quietly():  # a direction may leave the stamp at once
        ridges = np.nanmedian(on - (left + right) / 2, axis=0)
    for count in _SPIKE_COUNTS:
        arms = ridges.reshape(count, -1)
        # One arm may lie off the stamp, or be spoilt by the host.
        strength = np.sort(np.nan_to_num(arms), axis=0)[1]
        if strength.max() > _CLEAR_SPIKE:
            return _SPIKE_ANGLES.reshape(count, -1)[: count // 2, np.argmax(strength)]
    return np.zeros(0)
