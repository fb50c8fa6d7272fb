"""Shift and shrink images by one small matrix for each axis."""

from functools import lru_cache

import numpy as np

from lensview.model.arrays import Floats


@lru_cache(maxsize=512)
def resampler(length: int, count: int, middle: float, step: float = 1.0) -> Floats:
    """The (count, length) matrix of samples that lie `step` pixels apart, centred on `middle`.

    Its kernel is Catmull-Rom's cubic, widened to average over a step. Beyond the edge is zero.
    """
    places = middle + step * (np.arange(count) - (count - 1) / 2)
    distance = np.abs(places[:, None] - np.arange(length)) / step
    near, far = np.polyval([1.5, -2.5, 0, 1], distance), np.polyval([-0.5, 2.5, -4, 2], distance)
    return (np.where(distance < 1, near, far * (distance < 2)) / step).astype(np.float32)


def shrunk(image: Floats, factor: float) -> Floats:
    """A (y, x) image on pixels that are `factor` times as wide, about the same middle. NaN is no data."""
    rows, columns = (
        resampler.__wrapped__(side, int(side / factor), (side - 1) / 2, factor)
        for side in image.shape
    )
    has_data = np.isfinite(image)
    weight = rows @ has_data.astype(np.float32) @ columns.T
    return rows @ np.where(has_data, image, 0) @ columns.T / np.where(weight > 0.5, weight, np.nan)
