"""Relate the pixels of two bands."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, ndimage

from lensview.model.arrays import Floats, Point
from lensview.model.footprint import STEP_PX, Footprint
from lensview.model.stamp import Stamp
from lensview.science.image.frame import make_frame, within
from lensview.science.image.noise import WHITE_SMOOTHED, robust_sigma

_SAME_GRID_PX = 0.05  # a smaller shift is not worth blurring the noise by interpolation
MOST_SHIFT_PX = 3  # between bands whose WCS is right
_CLEAR_MATCH, _BETTER_MATCH = 0.5, 1.5  # a correlation, and its gain, that overrule the WCS
_LEAST_MATCHES = 4  # sources that must then coincide
_CLEAR_SIGMA = 3  # fainter light takes no part in that correlation


@dataclass(frozen=True, eq=False)
class GridMap:
    """From the analysed band's (y, x) to another's."""

    matrix: Floats
    offset: Floats

    @classmethod
    def between(cls, main: Stamp, other: Stamp) -> "GridMap":
        """By the two WCS; failing that, both are taken to be centred on the same place."""
        footprint = Footprint.of(main)
        if main.sky == other.sky:
            footprint = replace(footprint, sky=())
        return cls.from_footprint(footprint, other, other.image.shape[1] / main.image.shape[1])

    @classmethod
    def from_footprint(cls, main: Footprint, other: Stamp, guess: float) -> "GridMap":
        """Where the pixel scales are unknown, a length on `other` is `guess` times as many pixels."""
        middle = main.anchors[0]
        if main.sky and other.sky.has_wcs:
            there = np.array(other.sky.pixels(*np.transpose(main.sky))[::-1])
            if np.isfinite(there).all():
                matrix = (there[:, 1:] - there[:, :1]) / STEP_PX
                return cls(matrix, there[:, 0] - matrix @ middle)
        scale = (main.pixel_arcsec or np.nan) / other.sky.pixel_arcsec
        scale = scale if np.isfinite(scale) else guess
        return cls(scale * np.eye(2), (np.array(other.image.shape) - 1) / 2 - scale * middle)

    @classmethod
    def registered(cls, main: Stamp, other: Stamp) -> "GridMap":
        """Like `between`, unless the sources clearly match at another offset.

        A cutout from the edge of a tile can be padded on the wrong side in one band.
        """
        mapping = cls.between(main, other)
        ours = _sources(main)
        theirs = np.nan_to_num(mapping.onto_main(_sources(other), ours.shape))
        match = fft.irfft2(fft.rfft2(theirs) * np.conj(fft.rfft2(ours)), ours.shape)
        match = fft.fftshift(match) / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-9)
        zero = np.array(match.shape) // 2
        usual = match[within(match.shape, (zero[1], zero[0]), MOST_SHIFT_PX)].max()
        if match.max() < max(_CLEAR_MATCH, _BETTER_MATCH * usual):
            return mapping
        shift = np.array(np.unravel_index(np.argmax(match), match.shape)) - zero
        # One source can match any other, so several must.
        moved = np.roll(theirs, -shift, (0, 1))
        _, count = ndimage.label((ours > 0) & (moved > 0))
        if count < _LEAST_MATCHES:
            return mapping
        return cls(mapping.matrix, mapping.offset + mapping.matrix @ shift)

    def onto_main(self, image: Floats, shape: tuple[int, ...]) -> Floats:
        is_parallel = np.allclose(self.matrix, np.eye(2), atol=1e-3)
        if image.shape == shape and is_parallel and np.abs(self.offset).max() < _SAME_GRID_PX:
            return image
        # Half a pixel beyond the outermost centres is still on the image.
        padded = np.pad(image, 1, "edge")
        offset = self.offset + 1
        return ndimage.affine_transform(padded, self.matrix, offset, shape, order=1, cval=np.nan)

    def from_main(self, image: Floats, shape: tuple[int, ...]) -> Floats:
        inverse = np.linalg.inv(self.matrix)
        return ndimage.affine_transform(image, inverse, -inverse @ self.offset, shape, order=1)

    def place(self, main: Point) -> Point:
        """Where a point of the analysed band lies in the other."""
        y, x = self.matrix @ main[::-1] + self.offset
        return float(x), float(y)

    @property
    def area(self) -> float:
        """Of an analysed pixel, in the other band's."""
        return float(abs(np.linalg.det(self.matrix)))


def _sources(stamp: Stamp) -> Floats:
    """The clear light of a stamp, compressed so that no one source dominates."""
    frame = make_frame(stamp.image, stamp.rms)
    level = max(robust_sigma(frame.blurred), WHITE_SMOOTHED)
    return np.arcsinh(np.maximum(frame.blurred / level - _CLEAR_SIGMA, 0))
