"""How well the basis fits the whole sample."""

from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure

from lensview.io.images.stamps import read_stamp
from lensview.io.plots.figures import quality_figure
from lensview.model.arrays import Floats, Ints
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.results import ResultTable
from lensview.model.stamp import StampLocation
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.analysis import Analysis
from lensview.workflows.pipeline.learn import sample_of
from lensview.workflows.survey.survey import Survey

_CURVE_STAMPS = 200
_SUITED_SHARE, _TOLERANCE = 0.9, 1.05


def draw_quality(
    survey: Survey, basis: Basis, results: ResultTable, workers: Workers
) -> tuple[Figure, int]:
    """q against k for a random part of the sample, and against size for all; and the count to use."""
    locations = sample_of(survey.objects, _CURVE_STAMPS)
    done = workers.each("Fitting every k", _curves, locations, basis, survey.settings.band)
    if not any(done) or not np.isfinite(results.values["q_fit"]).any():
        raise LensviewError("no stamp has been fitted yet; wait for scoring to begin")
    q, q_fit, automatic = map(np.array, zip(*filter(None, done), strict=True))
    count = recommended_count(q_fit, automatic)
    return quality_figure(q, q_fit, results.values, count), count


def recommended_count(q_fit: Floats, automatic: Ints) -> int:
    """The fewest components with which 9 galaxies in 10 come within 5% of their automatic fit's q_fit.

    `q_fit` is (galaxy, count). More would gain little, and take more of an arc.
    """
    own = q_fit[np.arange(len(q_fit)), automatic - 1, None]
    suited = np.mean(~(q_fit > _TOLERANCE * own), axis=0)
    return 1 + int(np.argmax(suited >= min(_SUITED_SHARE, suited.max())))


def _curves(location: StampLocation, basis: Basis, band: str) -> tuple[Floats, Floats, int] | None:
    with suppress(BadStamp):
        fit = Analysis(read_stamp(location, band), basis).subtraction
        return *fit.quality_curves, fit.automatic_components
    return None
