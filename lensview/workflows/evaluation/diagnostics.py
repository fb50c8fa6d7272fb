"""Views of the basis, and of how well it fits the whole sample."""

from collections.abc import Sequence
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
from lensview.workflows.parallel.workers import Workers, in_chunks
from lensview.workflows.pipeline.analysis import Analysis
from lensview.workflows.pipeline.learn import sample_of
from lensview.workflows.survey.survey import Survey

_SHOWN_COMPONENTS, _SHOWN_SIDE_PX, _CURVE_STAMPS = 24, 64, 200


def draw_components(basis: Basis) -> Figure:
    """The leading components, with the major axis level; of the middle size bin if there are bins."""
    components = basis.bins[len(basis.bins) // 2].components[:, :_SHOWN_COMPONENTS]
    if basis.recipe != "published":
        y, x = np.indices((_SHOWN_SIDE_PX,) * 2) - (_SHOWN_SIDE_PX - 1) / 2
        components = grid.warp(x, y, 0) @ components
    side = round(len(components) ** 0.5)
    return components_figure(
        [
            column.reshape(side, side) * np.sign(column[np.argmax(np.abs(column))])
            for column in components.T
        ]
    )


def draw_quality(survey: Survey, basis: Basis, results: ResultTable, workers: Workers) -> Figure:
    """q against k for a random part of the sample, and q against size for all of it."""
    locations = sample_of(survey.objects, _CURVE_STAMPS)
    done = workers.map(
        "Fitting every k",
        _curves,
        in_chunks(locations, 20),
        len(locations),
        basis,
        survey.settings.band,
    )
    curves = np.array([pair for _, pairs in done for pair in pairs])
    if not len(curves) or not np.isfinite(results.values["q_fit"]).any():
        raise LensviewError("no stamp has been fitted yet; wait for scoring to begin")
    return quality_figure(curves[:, 0], curves[:, 1], results.values)


def _curves(
    locations: Sequence[StampLocation], basis: Basis, band: str
) -> list[tuple[Floats, Floats]]:
    curves = []
    for location in locations:
        with suppress(BadStamp):
            curves.append(Analysis(read_stamp(location, band), basis).subtraction.quality_curves)
    return curves
