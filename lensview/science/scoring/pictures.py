"""Undo what publishing does to a picture, as far as the network needs: its frame, size and polarity."""

import numpy as np

from lensview.model.arrays import Floats, Mask
from lensview.science.image.peaks import peak_offset
from lensview.science.image.resample import shrunk

_FLAT = 0.04  # of the picture's range: what compression leaves in a frame of one colour
_MAX_FRAME = 0.35  # of a side
_MIN_NATIVE_PX = 36  # no one cuts a smaller stamp
_MIN_ENLARGEMENT = 2.05  # a coadd's noise can look like this much; the network knows such pictures
_SMOOTHING = 1.1  # interpolation makes the grain about this much coarser than the original pixels
_SAMPLE_PX = 320  # along a side; enough to measure the grain of the noise


def native(planes: Floats) -> Floats:
    """A (band, y, x) picture with bright sources on a dark sky, at about the telescope's own pixels."""
    planes = _unframed(planes)
    grey = planes.mean(axis=0)
    # The sky covers most of a stamp, so it lies at the dark end of the range, except in a negative.
    low, median, high = np.quantile(grey[::2, ::2], [0.003, 0.5, 0.997])
    rows, columns = (slice(side * 3 // 8, side * 5 // 8) for side in grey.shape)
    if median - low > high - median and grey[rows, columns].mean() < median:
        planes = planes.max() - planes
    factor = enlargement(grey)
    return planes if factor == 1 else np.array([shrunk(plane, factor) for plane in planes])


def _unframed(planes: Floats) -> Floats:
    """Without the rows and columns of one colour at its edges, unless they are only empty sky."""
    grey = planes.mean(axis=0)
    tolerance = _FLAT * np.ptp(grey)
    spans = np.ptp(grey, axis=1), np.ptp(grey, axis=0)
    if not all((span > tolerance).any() for span in spans):
        return planes
    sky = np.median(grey[np.ix_(*(span > tolerance for span in spans))][::2, ::2])
    kept = []
    for span, level in zip(spans, (grey.min(axis=1), grey.min(axis=0)), strict=True):
        ends = _margins((span > tolerance) | (np.abs(level - sky) < 4 * tolerance))
        # A frame of the sky's colour shows itself by having no noise, and one width on both sides.
        if not any(ends) and (exact := _margins(span > 0))[0] == exact[1]:
            ends = exact
        # One more line goes, since the edge of a frame is seldom sharp.
        first, last = (end + 1 if 0 < end < _MAX_FRAME * len(span) else 0 for end in ends)
        kept.append(slice(first, len(span) - last))
    return planes[:, kept[0], kept[1]]


def _margins(is_inside: Mask) -> tuple[int, int]:
    return int(np.argmax(is_inside)), int(np.argmax(is_inside[::-1]))


def enlargement(grey: Floats) -> float:
    """How many pixels of a (y, x) picture stand for one of the telescope's; 1 if that is about 2 or less.

    Where noise rises into one original pixel, it tends to fall into the next. So the picture's
    slopes disagree most when they are one original pixel apart.
    """
    longest = min(min(grey.shape) // _MIN_NATIVE_PX, _SAMPLE_PX // 10)
    if longest < 2:
        return 1.0
    top, left = (max((side - _SAMPLE_PX) // 2, 0) for side in grey.shape)
    sample = grey[top : top + _SAMPLE_PX, left : left + _SAMPLE_PX]
    lags = range(longest + 2)
    agreement = np.zeros(len(lags))
    step = longest // 2 + 1  # a second difference across the slopes cancels a galaxy's own
    for slopes in (np.diff(sample, axis=0), np.diff(sample.T, axis=0)):
        slopes = slopes[:, 2 * step :] - 2 * slopes[:, step:-step] + slopes[:, : -2 * step]
        limit = 2 * np.abs(slopes).mean()  # so that bright sources count little
        slopes = slopes.clip(-limit, limit)
        agreement += [np.mean(slopes[lag:] * slopes[: len(slopes) - lag]) for lag in lags]
    lag = int(np.argmin(agreement))
    if not 1 < lag <= longest or agreement[lag] > 0:
        return 1.0
    factor = float(lag + peak_offset(-agreement, lag)) / _SMOOTHING
    return factor if factor > _MIN_ENLARGEMENT else 1.0
