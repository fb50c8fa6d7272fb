"""The pixels as the network sees them: in polar coordinates, about the galaxy.

An arc is then a straight line at any orientation, and a stamp of any size gives the same shape.
"""

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Mask
from lensview.science.detectors.search import SearchImage
from lensview.science.image.polar import PolarGrid

CIRCLES, SPOKES = 40, 64
CHANNELS = ("original", "residual", "data", "radius")
# The circles are 0.6 px apart in the core, and 7% apart far out. The last has a radius of 63 px.
_CORE_PX, _STEP = 8, 0.07
_LARGEST_HOST_PX = 14  # a larger galaxy is seen as if its stamp had been binned
_ORIGINAL_SOFTENING, _RESIDUAL_SOFTENING = 2, 1.5  # σ; the stretch is linear below these
_BLUR_PER_BINNING = 0.35  # the σ of a Gaussian that averages about as a square bin of side 1 does


def circle_radii_px(places: Floats) -> Floats:
    """The radius at each place on the view's first axis, where circle n spans n to n + 1."""
    return _CORE_PX * np.sinh(_STEP * places)


def polar_view(original: Floats, searched: SearchImage, has_data: Mask) -> Floats:
    """(channel, circle, spoke), of order 1, and zero off the stamp.

    `original` is (y, x), finite, free of sky and in σ. Each value is the mean of four samples, and
    light is stretched by arcsinh.
    """
    binning = max(searched.half_light_radius_px / _LARGEST_HOST_PX, 1)
    radii = binning * circle_radii_px(np.arange(0.25, CIRCLES, 0.5))
    angles = np.arange(0.25, SPOKES, 0.5) * 2 * np.pi / SPOKES

    grid = PolarGrid(original.shape, searched.centre, radii, angles)

    def sampled(image: Floats) -> Floats:
        if binning > 1:
            image = ndimage.gaussian_filter(image, _BLUR_PER_BINNING * np.sqrt(binning**2 - 1))
        polar = grid.sample(image)
        return (polar[::2, ::2] + polar[::2, 1::2] + polar[1::2, ::2] + polar[1::2, 1::2]) / 4

    gain = binning / searched.correlation
    return np.array(
        [
            np.arcsinh(sampled(original) * gain / _ORIGINAL_SOFTENING) / 3,
            np.arcsinh(sampled(searched.image) * gain / _RESIDUAL_SOFTENING),
            sampled(has_data.astype(np.float32)),
            np.broadcast_to(np.linspace(-1, 1, CIRCLES)[:, None], (CIRCLES, SPOKES)),
        ],
        np.float32,
    )
