"""Paint arcs into a survey's own stamps, and measure them like any other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.bands import wavelength_order
from lensview.model.basis import Basis
from lensview.model.results import ResultBatch
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp, StampLocation
from lensview.science.image.frame import make_frame
from lensview.science.image.grid_map import GridMap
from lensview.science.scoring.network import as_inputs
from lensview.science.simulation.arcs import ArcRecipe
from lensview.science.simulation.painting import ArcRanges, paint_arc
from lensview.workflows.pipeline.analysis import Analysis
from lensview.workflows.pipeline.measure import Row, feature_count, measure_each

_USUAL_FWHM_PX = 2.5  # most surveys sample their PSF about this well
_FWHM_RANGE_PX = (1.5, 8)  # a width outside this is a cosmic ray's or a galaxy's
_POINT_LIKE, _LEAST_WIDTHS = 0.3, 10  # the quantile of the widths, and how many it needs
_BLUE_SHARE, _RED_SHARE = 1.3, 0.5  # of an arc's signal-to-noise; lensed sources are mostly blue


def fwhm_of(values: np.ndarray) -> float:
    """The PSF's width, from the sharpest sources beside the galaxies of these result rows."""
    widths = values["sharpest_px"][np.isfinite(values["sharpest_px"])]
    if len(widths) < _LEAST_WIDTHS:
        return _USUAL_FWHM_PX
    return float(np.clip(np.quantile(widths, _POINT_LIKE), *_FWHM_RANGE_PX))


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
    """Measure a painted copy for each host and seed. Each row keeps its host's fingerprint."""

    def measure(index: int, host: Stamp) -> Row:
        stamp, _, recipe = painted(host, arc_ranges_for(host, fwhm_px), jobs[index][1])
        analysis = Analysis.of(stamp, basis, settings)
        truth = {"painted_snr": recipe.snr, "painted_radius_px": recipe.einstein_radius_px}
        return analysis.row | truth, as_inputs(analysis.features)

    hosts = [replace(host, signature=painted_signature(host, seed)) for host, seed in jobs]
    return measure_each(hosts, settings.band, feature_count(), measure)


def painted_in_band(other: Stamp, main: Stamp, arc: Floats) -> Stamp:
    """Another band with the `arc` that was painted on `main`, so that colour does not give it away."""
    is_bluer = wavelength_order(other.band) < wavelength_order(main.band)
    share = _BLUE_SHARE if is_bluer else _RED_SHARE
    sigmas = arc / make_frame(main.image, main.rms).sigma * share
    light = GridMap.between(main, other).from_main(sigmas, other.image.shape)
    return replace(other, image=other.image + light * make_frame(other.image, other.rms).sigma)
