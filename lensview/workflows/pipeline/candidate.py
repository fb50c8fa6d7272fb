"""An object with what its graders have set by hand, as exports analyse it."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lensview.io.images.stamps import read_stamp
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp
from lensview.model.handwork import Handwork, pooled
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp, StampLocation, fingerprint_of

if TYPE_CHECKING:
    from lensview.workflows.pipeline.analysis import Analysis


@dataclass(frozen=True)
class Candidate:
    location: StampLocation
    works: tuple[Handwork, ...] = ()

    def read(self, band: str) -> tuple[Stamp, Handwork]:
        """Its stamp, and everyone's work on that stamp's pixels. Raises `BadStamp`."""
        stamp = read_stamp(self.location, band)
        return stamp, self.work_on(stamp)

    def work_on(self, stamp: Stamp) -> Handwork:
        return pooled([work_on(stamp, work) for work in self.works])


def work_on(stamp: Stamp, work: Handwork) -> Handwork:
    """The work on this stamp's pixels. It may have been done in another band, or on another cut.

    While the pixels that it was done on are still there, it stays with them, even if their WCS is
    corrected. Otherwise it stays at the same place on the sky.
    """
    footprint = work.footprint
    source = stamp
    with suppress(BadStamp):
        if work.band != stamp.band and work.band in stamp.bands and stamp.read_band:
            source = stamp.read_band(work.band)
    is_there = footprint is None or footprint.fingerprint == fingerprint_of(source.image)
    if is_there and source is stamp:
        return work
    from lensview.science.image.grid_map import GridMap  # slow to load

    if footprint is None or is_there:
        grid = GridMap.between(source, stamp)
    else:
        guess = 1 if work.band == stamp.band else stamp.image.shape[1] / footprint.shape[1]
        grid = GridMap.from_footprint(footprint, stamp, guess)
    return work.moved(grid.place, math.sqrt(grid.area), stamp.image.shape)


def corrected(
    stamp: Stamp, work: Handwork, basis: Basis, settings: Settings, **more: Any
) -> "Analysis":
    from lensview.workflows.pipeline.analysis import Analysis  # slow to load

    return Analysis.of(stamp, basis, settings, corrections=work.corrections, **more)


def published_position(stamp: Stamp, work: Handwork) -> tuple[float, float]:
    """The RA and Dec that name an object: a centre set by hand, or else the stamp's middle."""
    centre = work.corrections.centre
    return stamp.sky.position(*centre) if centre and stamp.sky.has_wcs else stamp.position
