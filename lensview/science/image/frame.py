"""Put a stamp in units of its own noise, so that no later step depends on the flux unit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Mask, Point
from lensview.model.flags import NO_FLAG, Flag
from lensview.model.lazy import lazy
from lensview.science.image.noise import correlation_factor, rough_sigma, smooth, usable_pixels

# A noise-free image is given this share of its peak as noise.
_LEAST_NOISE = 1e-5
_LEAST_RESCALING = 0.2  # a fit of a tiny stamp can absorb the noise itself
_PATCH_WIDTHS_PX = (1, 3)  # the first closes a bad column, and the second a trail
_LEAST_GOOD_SHARE = 0.2  # with less of the kernel on good pixels, the mean is an extrapolation


@dataclass(frozen=True, eq=False)
class Frame:
    image: Floats  # (data - sky) / sigma - background; zero where there is no data
    weight: Floats  # inverse variance of `image`: near 1, and zero on defects and where there is no data
    sky: float  # a first guess; every fit refines it
    sigma: float
    sky_view: Floats  # the image on which the noise was measured, in σ; NaN where it has no weight
    has_data: Mask
    flags: Flag = NO_FLAG  # the defects that have been found
    background: Floats | float = 0.0  # in σ: steps in the sky, and the haloes of bright stars
    peaks: Floats | None = None  # a guess at the light that saturation has cut off

    @property
    def with_gaps(self) -> Floats:
        """`image`, with NaN where there is no data."""
        return np.where(self.has_data, self.image, np.nan)

    @lazy
    def patched(self) -> Floats:
        """`image`, with defects and narrow gaps filled from their surroundings; wide gaps are zero."""
        image, is_good = self.image, self.weight > 0
        if self.peaks is not None:
            image, is_good = image + self.peaks, is_good | (self.peaks > 0)
        return image if is_good.all() else patch(image, is_good)

    @lazy
    def noise(self) -> Floats:
        """The rms of each pixel of `image`; 1 where it has no weight."""
        return 1 / np.sqrt(np.where(self.weight > 0, self.weight, 1))

    @lazy
    def blurred(self) -> Floats:
        return smooth(self.patched)

    @lazy
    def correlation(self) -> float:
        is_plain = np.array_equal(self.sky_view, self.image)
        return correlation_factor(self.sky_view, self.blurred if is_plain else None)

    def without(self, flags: Flag, mask: Mask, background: Floats | float = 0.0) -> "Frame":
        """The frame with no weight on the (y, x) `mask`, and with a `background` in σ subtracted."""
        return replace(
            self,
            image=np.where(self.has_data, self.image - background, 0).astype(np.float32),
            weight=self.weight * ~mask,
            sky_view=np.where(mask, np.nan, self.sky_view),
            flags=self.flags | flags,
            background=self.background + background,
        )


def patch(image: Floats, is_good: Mask) -> Floats:
    """A (y, x) image with each other pixel set to the Gaussian-weighted mean of the good ones near it."""
    patched = np.where(is_good, image, 0)
    is_known = is_good
    for width_px in _PATCH_WIDTHS_PX:
        share = ndimage.gaussian_filter(is_known.astype(np.float32), width_px)
        mean = ndimage.gaussian_filter(patched, width_px) / np.maximum(share, _LEAST_GOOD_SHARE)
        is_reached = ~is_known & (share > _LEAST_GOOD_SHARE)
        patched = np.where(is_reached, mean, patched)
        is_known = is_known | is_reached
        if is_known.all():
            break
    return patched


def make_frame(image: Floats, rms: Floats | None = None) -> Frame:
    """(image − sky) / σ of a (y, x) stamp in any unit. Raises `BadStamp` for a blank image.

    NaN, infinity, zero-filled areas and fill values get no weight. `rms`, of the same shape, sets
    how the noise varies over the stamp. Its scale is taken from the stamp's own sky, because weight
    maps are often relative and resampling lowers the noise of single pixels.
    """
    usable, has_fill = usable_pixels(image, rms)
    values = image[usable]
    sky = float(np.median(values[:: 3 if values.size > 3000 else 1]))
    peak = max(float(values.max()) - sky, sky - float(values.min()))
    scaled = ((np.where(usable, image, np.nan) - sky) / peak).astype(np.float32)
    weight = usable.astype(np.float32)
    whitened = scaled
    if rms is not None:
        weight[usable] = (np.median(rms[usable]) / rms[usable]) ** 2
        whitened = scaled * np.sqrt(weight)
    sigma = max(rough_sigma(whitened), _LEAST_NOISE)
    flags = Flag.FILL_VALUE if has_fill else NO_FLAG
    in_sigmas = np.where(usable, scaled / sigma, 0)
    return Frame(in_sigmas, weight, sky, sigma * peak, whitened / sigma, usable, flags)


def rescaled(frame: Frame, residual: Floats) -> Frame:
    """The frame with its noise measured on a (y, x) `residual`, which is in the frame's units.

    The noise never falls below a fifth of what it was.
    """
    whitened = np.where(frame.weight > 0, residual * np.sqrt(frame.weight), np.nan)
    sigma = max(rough_sigma(whitened), _LEAST_RESCALING)
    return replace(
        frame,
        image=frame.image / sigma,
        sigma=frame.sigma * sigma,
        sky_view=whitened / sigma,
        background=frame.background / sigma,
        peaks=None if frame.peaks is None else frame.peaks / sigma,
    )


def pixel_axes(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """The x and the y of every pixel, as read-only views."""
    x, y = np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32)
    return np.broadcast_to(x, shape), np.broadcast_to(y[:, None], shape)


def within(shape: tuple[int, ...], centre: Point, radius_px: float) -> Mask:
    """The (y, x) mask of a circle, with the pixels on its edge."""
    x, y = pixel_axes(shape)
    return np.asarray((x[:1] - centre[0]) ** 2 + (y[:, :1] - centre[1]) ** 2 <= radius_px**2)


def brushed(discs: Sequence[tuple[float, float, float]], shape: tuple[int, ...]) -> Mask | None:
    """The pixels in any of these discs, each an x, a y and a radius. None if there are no discs."""
    if not discs:
        return None
    pixels = np.zeros(shape, bool)
    for x, y, radius in discs:
        pixels |= within(shape, (x, y), radius)
    return pixels
