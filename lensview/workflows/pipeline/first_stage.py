"""The score of a stamp's pixels. It needs no basis and no fit, so pictures get one too."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from lensview.io.resources import resource_path
from lensview.model.arrays import Floats
from lensview.model.bands import colour_bands, tilt_between
from lensview.model.errors import BadStamp
from lensview.model.stamp import Stamp
from lensview.science.image.grid_map import GridMap
from lensview.science.image.noise import trusted_noise
from lensview.science.scoring.network import Networks, needs_residual
from lensview.science.scoring.view import OtherBand, views_of


@cache
def networks() -> Networks:
    return Networks(resource_path("scorer"))


@dataclass(frozen=True, eq=False)
class FirstStage:
    alone: float  # the log-odds from the analysed band
    colour_score: float  # what the other bands add
    morphology: int
    embedding: Floats

    @classmethod
    def of(cls, stamp: Stamp) -> "FirstStage":
        """Raises `BadStamp` for a blank stamp."""
        image, others = _with_gaps(stamp), _other_bands(stamp)
        alone, *more = map(networks().judge, views_of(image, others, is_picture=stamp.is_stretched))
        best = more[0] if more else alone
        return cls(alone.log_odds, best.log_odds - alone.log_odds, best.morphology, best.embedding)

    @property
    def needs_residual(self) -> bool:
        return needs_residual(self.alone)

    @property
    def may_be_lens(self) -> bool:
        """In the analysed band, or with the others."""
        return needs_residual(self.alone + max(self.colour_score, 0))

    def row(self, residual_evidence: float = 0.0) -> dict[str, float]:
        """Its numbers in the table, to the table's precision."""
        score = float(np.float32(self.alone + residual_evidence + self.colour_score))
        return {"score": score, "colour_score": self.colour_score, "morphology": self.morphology}


def _with_gaps(stamp: Stamp) -> Floats:
    if stamp.rms is None:
        return stamp.image
    return np.where(trusted_noise(stamp.rms, np.isfinite(stamp.image)), stamp.image, np.nan)


def _other_bands(stamp: Stamp) -> list[OtherBand]:
    """The bluest and the reddest of the other bands that the colour picture shows."""
    if not (stamp.read_band and stamp.bands[1:]):
        return []
    shown = stamp.channels or colour_bands(stamp.bands)
    names = [name for name in shown if name != stamp.band]
    others = []
    for name in dict.fromkeys(names[-1:] + names[:1]):
        with suppress(BadStamp):  # the flags tell of a band that is damaged
            band = stamp.read_band(name)
            image = _with_gaps(band)
            if band.sky != stamp.sky or image.shape != stamp.image.shape:
                image = GridMap.between(stamp, band).onto_main(image, stamp.image.shape)
            if stamp.band in stamp.channels:
                is_redder = shown.index(name) < shown.index(stamp.band)
            else:
                is_redder = tilt_between(stamp.band, name) > 0
            # A grey picture is often saved as three equal channels.
            if not np.array_equal(image, stamp.image, equal_nan=True):
                others.append(OtherBand(image, is_redder))
    return others
