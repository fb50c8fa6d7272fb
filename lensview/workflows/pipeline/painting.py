"""Paint arcs into a survey's own stamps, and measure them like any other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lensview.io.images.stamps import read_stamp
from lensview.model.arrays import Floats
from lensview.model.basis import Basis
from lensview.model.results import ResultBatch
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp, StampLocation
from lensview.science.image.frame import make_frame
from lensview.science.simulation.arcs import ArcRecipe
from lensview.science.simulation.painting import ArcRanges, paint_arc
from lensview.workflows.pipeline.measure import Batch, cause_of, measure_stamp

_USUAL_FWHM_PX = 2.5


def fwhm_of(values: np.ndarray) -> float:
    """The PSF's width, from the sharpest sources beside the galaxies of these result rows."""
    widths = values["sharpest_px"][np.isfinite(values["sharpest_px"])]
    return float(np.clip(np.quantile(widths, 0.3), 1.5, 8)) if len(widths) >= 10 else _USUAL_FWHM_PX


def arc_ranges_for(stamp: Stamp, fwhm_px: float) -> ArcRanges:
    return ArcRanges.suiting(fwhm_px, min(stamp.image.shape), stamp.sky.pixel_arcsec)


def painted(stamp: Stamp, ranges: ArcRanges, seed: int) -> tuple[Stamp, Floats, ArcRecipe]:
    """The stamp with an arc, the arc alone, and its recipe. The pixels and `seed` decide them."""
    rng = np.random.default_rng([seed, int(stamp.fingerprint or "0", 16)])
    arc, recipe = paint_arc(rng, make_frame(stamp.image, stamp.rms), ranges)
    return replace(stamp, image=(stamp.image + arc).astype(stamp.image.dtype)), arc, recipe


def painted_signature(location: StampLocation, seed: int) -> int:
    return location.signature ^ (seed * 0x9E3779B97F4A7C15 % 2**64)


def measure_painted(
    jobs: Sequence[tuple[StampLocation, int]], basis: Basis, settings: Settings, fwhm_px: float
) -> ResultBatch:
    """Each job is a host and a seed. A row keeps its host's fingerprint."""
    batch = Batch(len(jobs))
    for index, (location, seed) in enumerate(jobs):
        batch.signatures[index] = painted_signature(location, seed)
        try:
            host = read_stamp(location, settings.band)
            batch.fingerprints[index] = location.fingerprint or host.fingerprint
            stamp, _, recipe = painted(host, arc_ranges_for(host, fwhm_px), seed)
            truth = {"painted_snr": recipe.snr, "painted_radius_px": recipe.einstein_radius_px}
            batch.put(index, measure_stamp(stamp, basis, settings), **truth)
        except Exception as error:
            batch.statuses[index] = cause_of(error)
    return batch.finished()
