"""An object with what its graders have set by hand, as exports analyse it."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lensview.io.images.stamps import read_stamp
from lensview.model.basis import Basis
from lensview.model.handwork import Handwork, pooled
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp, StampLocation

if TYPE_CHECKING:
    from lensview.workflows.pipeline.analysis import Analysis


@dataclass(frozen=True)
class Candidate:
    location: StampLocation
    works: tuple[Handwork, ...] = ()

    def read(self, band: str) -> tuple[Stamp, Handwork]:
        """Its stamp, and everyone's work on that stamp's pixels. Raises `BadStamp`."""
        stamp = read_stamp(self.location, band)
        return stamp, pooled([work_on(stamp, work) for work in self.works])


def work_on(stamp: Stamp, work: Handwork) -> Handwork:
    """The work may have been done in another band, with other pixels."""
    if work.band == stamp.band or work.band not in stamp.bands or not stamp.read_band:
        return work
    from lensview.science.image.grid_map import GridMap  # slow to load

    grid = GridMap.between(stamp.read_band(work.band), stamp)
    return work.moved(grid.place, math.sqrt(grid.area), stamp.band)


def corrected(
    stamp: Stamp, work: Handwork, basis: Basis, settings: Settings, **more: Any
) -> "Analysis":
    from lensview.workflows.pipeline.analysis import Analysis  # slow to load

    return Analysis.of(stamp, basis, settings, corrections=work.corrections, **more)


def published_position(stamp: Stamp, work: Handwork) -> tuple[float, float]:
    """The RA and Dec that name an object: a centre set by hand, or else the stamp's middle."""
    centre = work.corrections.centre
    return stamp.sky.position(*centre) if centre and stamp.sky.has_wcs else stamp.position
