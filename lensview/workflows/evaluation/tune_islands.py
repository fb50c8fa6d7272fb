"""Refit the island finder's parameters to a user's own labelled stamps."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lensview.io.images.stamps import read_stamp
from lensview.model.analysis import Sources
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.settings import IslandParameters, Settings
from lensview.model.stamp import StampLocation
from lensview.science.detectors.island_fit import fit_island_parameters
from lensview.science.detectors.islands import award_points, padded
from lensview.science.evaluation.metrics import area_under_curve
from lensview.workflows.evaluation.evaluate import check_enough
from lensview.workflows.evaluation.truth import Truth
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.analysis import Analysis
from lensview.workflows.pipeline.learn import learn_basis
from lensview.workflows.survey.survey import Survey

_MOST_OF_EACH = 2000


@dataclass(frozen=True)
class Refit:
    parameters: IslandParameters
    auc_before: float
    auc_after: float

    def __str__(self) -> str:
        listed = ", ".join(f"{name} = {value:g}" for name, value in vars(self.parameters).items())
        change = f"{self.auc_before:.3f} before, {self.auc_after:.3f} after"
        return f"{listed}\nAUC on the stamps used for the fit: {change}"


def tune_islands(survey: Survey, truth: Truth, workers: Workers) -> Refit:
    """Fit, and store the parameters in the survey's workspace."""
    if survey.workspace is None:
        raise LensviewError(
            "the fitted parameters need a workspace to be kept in; name one with -w"
        )
    check_enough(truth)
    lenses = truth.rows[truth.is_lens][:_MOST_OF_EACH].tolist()
    others = truth.rows[~truth.is_lens][:_MOST_OF_EACH].tolist()
    locations = [survey.objects[row] for row in lenses + others]
    basis = learn_basis(survey, workers)
    found = workers.each("Finding islands", _sources, locations, basis, survey.settings)
    sources = padded([each for each in found if each is not None])
    is_lens = np.flatnonzero([each is not None for each in found]) < len(lenses)
    check_enough(replace(truth, is_lens=is_lens))
    fitted = workers.call(fit_island_parameters, sources, is_lens)
    survey.registry.save()
    survey.workspace.change_settings(islands=fitted)
    before, after = (
        area_under_curve(award_points(sources, p).sum(axis=1), is_lens)
        for p in (survey.settings.islands, fitted)
    )
    return Refit(fitted, before, after)


def _sources(location: StampLocation, basis: Basis, settings: Settings) -> Sources | None:
    with suppress(BadStamp):
        return Analysis.of(read_stamp(location, settings.band), basis, settings).findings.sources
    return None
