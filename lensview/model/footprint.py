"""Where a stamp's pixels lay on the sky, so that a place on them can be found on other pixels."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lensview.model.arrays import Floats, Point
from lensview.model.stamp import Stamp, fingerprint_of

STEP_PX = 10


@dataclass(frozen=True)
class Footprint:
    shape: tuple[int, ...]
    pixel_arcsec: float | None
    sky: tuple[Point, ...]  # RA and Dec of the `anchors`; empty with no WCS
    fingerprint: str = ""  # of those very pixels

    @classmethod
    def of(cls, stamp: Stamp) -> "Footprint":
        scale = stamp.sky.pixel_arcsec
        own = cls(stamp.image.shape, scale if math.isfinite(scale) else None, ())
        if not stamp.sky.has_wcs:
            return own
        ra, dec = stamp.sky.positions(*own.anchors.T[::-1])
        return replace(own, sky=tuple(zip(ra.tolist(), dec.tolist(), strict=True)))

    @classmethod
    def to_keep(cls, stamp: Stamp) -> "Footprint":
        return replace(cls.of(stamp), fingerprint=fingerprint_of(stamp.image))

    @property
    def anchors(self) -> Floats:
        """The (y, x) of the middle, and of a step from there along each axis."""
        return (np.array(self.shape) - 1) / 2 + STEP_PX * np.array([[0, 0], [1, 0], [0, 1]])
