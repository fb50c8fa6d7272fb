"""Paint arcs into a survey's own stamps, and measure them like any other."""

from dataclasses import replace
from functools import partial

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.bands import tilt_between
from lensview.model.basis import Basis
from lensview.model.handwork import Handwork
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp
from lensview.science.image.frame import make_frame
from lensview.science.image.grid_map import GridMap
from lensview.science.simulation.arcs import ArcRecipe, random_source_slope
from lensview.science.simulation.painting import ArcRanges, paint_arc
from lensview.workflows.pipeline.analysis import Analysis
from lensview.workflows.pipeline.batches import Row
from lensview.workflows.pipeline.colour import central_fluxes

_USUAL_FWHM_PX = 2.5  # most surveys sample their PSF about this well
_FWHM_RANGE_PX = (1.5, 8)  # a width outside this is a cosmic ray's or a galaxy's
_POINT_LIKE, _LEAST_WIDTHS = 0.3, 10  # the quantile of the widths, and how many it needs
_HOST_SLOPE = 2.3  # the spectral slope of a typical galaxy, young or old


def fwhm_of(values: np.ndarray) -> float:
    """The PSF's width, from the sharpest sources beside the galaxies of these result rows."""
    widths = values["sharpest_px"][np.isfinite(values["sharpest_px"])]
    if len(widths) < _LEAST_WIDTHS:
        return _USUAL_FWHM_PX
    return float(np.clip(np.quantile(widths, _POINT_LIKE), *_FWHM_RANGE_PX))


def arc_ranges_for(stamp: Stamp, fwhm_px: float) -> ArcRanges:
    return ArcRanges.suiting(fwhm_px, min(stamp.image.shape), stamp.sky.pixel_arcsec)


def painted(stamp: Stamp, ranges: ArcRanges, seed: int) -> tuple[Stamp, Floats, ArcRecipe]:
    """The stamp with an arc, the arc alone, and its recipe. The pixels and `seed` decide them.

    Its other bands show the arc too, in a random colour.
    """
    rng = np.random.default_rng([seed, int(stamp.fingerprint or "0", 16)])
    arc, recipe = paint_arc(rng, make_frame(stamp.image, stamp.rms), ranges)
    image = (stamp.image + arc).astype(stamp.image.dtype)
    read_band = partial(_painted_band, stamp, arc, random_source_slope(rng))
    return replace(stamp, image=image, read_band=stamp.read_band and read_band), arc, recipe


def score_painted(
    basis: Basis, settings: Settings, fwhm_px: float, seed: int, host: Stamp, _: Handwork
) -> Row:
    stamp, _arc, recipe = painted(host, arc_ranges_for(host, fwhm_px), seed)
    analysis = Analysis.of(stamp, basis, settings)
    truth = {"painted_snr": recipe.snr, "painted_radius_px": recipe.einstein_radius_px}
    return analysis.row | truth, analysis.first_stage.embedding


def _painted_band(main: Stamp, arc: Floats, slope: float, name: str) -> Stamp:
    """Another band of `main`, with the `arc` that was painted on that, given this spectral slope."""
    assert main.read_band
    other = main.read_band(name)
    grid = GridMap.between(main, other)
    ours, theirs = np.abs(central_fluxes([main, other]))
    colour = np.exp((slope - _HOST_SLOPE) * tilt_between(main.band, other.band))
    light = grid.from_main(arc, other.image.shape) * colour * theirs / (ours * grid.area)
    return replace(other, image=other.image + light * make_frame(other.image, other.rms).has_data)
