"""Put a stamp in units of its own noise, so that no later step depends on the flux unit."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.lazy import lazy
from lensview.science.image.noise import correlation_factor, rough_sigma, smooth, usable_pixels

# A noise-free image is given this share of its peak as noise.
_LEAST_NOISE = 1e-5
_LEAST_RESCALING = 0.2  # a fit of a tiny stamp can absorb the noise itself


@dataclass(frozen=True, eq=False)
class Frame:
    image: Floats  # (data - sky) / sigma; zero where there is no data
    weight: Floats  # inverse variance of `image`: near 1, and zero where there is no data
    sky: float  # a first guess; every fit refines it
    sigma: float
    sky_view: Floats  # the image on which the noise was measured, in σ; NaN where there is no data

    @property
    def with_gaps(self) -> Floats:
        """`image`, with NaN where there is no data."""
        return np.where(self.weight > 0, self.image, np.nan)

    @lazy
    def blurred(self) -> Floats:
        return smooth(self.image)

    @lazy
    def correlation(self) -> float:
        return correlation_factor(self.sky_view)


def make_frame(image: Floats, rms: Floats | None = None) -> Frame:
    """(image − sky) / σ of a (y, x) stamp in any unit. Raises `BadStamp` for a blank image.

    NaN, infinite and zero-filled pixels get no weight. `rms`, of the same shape, sets how the noise
    varies over the stamp. Its scale is taken from the stamp's own sky, because weight maps are
    often relative and resampling lowers the noise of single pixels.
    """
    usable = usable_pixels(image, rms)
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
    return Frame(np.where(usable, scaled / sigma, 0), weight, sky, sigma * peak, whitened / sigma)


def rescaled(frame: Frame, residual: Floats) -> Frame:
    """The frame with its noise measured on a (y, x) `residual`, which is in the frame's units.

    The noise never falls below a fifth of what it was.
    """
    whitened = np.where(frame.weight > 0, residual * np.sqrt(frame.weight), np.nan)
    sigma = max(rough_sigma(whitened), _LEAST_RESCALING)
    return Frame(
        frame.image / sigma, frame.weight, frame.sky, frame.sigma * sigma, whitened / sigma
    )


def pixel_axes(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """The x and the y of every pixel, as read-only views."""
    x, y = np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32)
    return np.broadcast_to(x, shape), np.broadcast_to(y[:, None], shape)
