"""Views of the basis, and of how well it fits the whole sample."""

from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure

from lensview.io.images.stamps import read_stamp
from lensview.io.plots.figures import components_figure, quality_figure
from lensview.model.arrays import Floats
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.results import ResultTable
from lensview.model.stamp import StampLocation
from lensview.science.subtraction import grid
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.analysis import Analysis
from lensview.workflows.pipeline.learn import sample_of
from lensview.workflows.survey.survey import Survey

_SHOWN_COMPONENTS, _SHOWN_SIDE_PX, _CURVE_STAMPS = 24, 64, 200


def draw_components(basis: Basis) -> Figure:
    """Draw the leading components with the major axis level. With size bins, it draws the middle one."""
    components = basis.bins[len(basis.bins) // 2].components[:, :_SHOWN_COMPONENTS]
    if basis.recipe != "published":
        y, x = np.indices((_SHOWN_SIDE_PX,) * 2) - (_SHOWN_SIDE_PX - 1) / 2
        components = grid.warp(x, y, 0) @ components
    side = round(len(components) ** 0.5)
    signs = np.sign(components[np.abs(components).argmax(axis=0), range(components.shape[1])])
    return components_figure(list((components * signs).T.reshape(-1, side, side)))


def draw_quality(survey: Survey, basis: Basis, results: ResultTable, workers: Workers) -> Figure:
    """q against k for a random part of the sample, and q against size for all of it."""
    locations = sample_of(survey.objects, _CURVE_STAMPS)
    done = workers.each("Fitting every k", _curves, locations, basis, survey.settings.band)
    curves = np.array([pair for pair in done if pair])
    if not len(curves) or not np.isfinite(results.values["q_fit"]).any():
        raise LensviewError("no stamp has been fitted yet; wait for scoring to begin")
    return quality_figure(curves[:, 0], curves[:, 1], results.values)


def _curves(location: StampLocation, basis: Basis, band: str) -> tuple[Floats, Floats] | None:
    with suppress(BadStamp):
        return Analysis(read_stamp(location, band), basis).subtraction.quality_curves
    return None
