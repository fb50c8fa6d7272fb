"""Fit the island finder's six parameters to labelled stamps."""

from dataclasses import astuple

import numpy as np
from scipy.optimize import differential_evolution

from lensview.model.analysis import Sources
from lensview.model.arrays import Floats, Mask
from lensview.model.settings import IslandParameters
from lensview.science.detectors.islands import award_points
from lensview.science.evaluation.metrics import area_under_curve

_LOG_BOUNDS = np.log([(1, 100), (0.2, 5), (1.05, 4), (1, 300), (0.1, 10), (0.5, 7)])


def fit_island_parameters(sources: Sources, is_lens: Mask) -> IslandParameters:
    """The parameters with the greatest AUC on `padded` stamps; `is_lens` has one value for each."""

    def loss(logs: Floats) -> float:
        points = award_points(sources, IslandParameters(*np.exp(logs)))
        return -area_under_curve(points.sum(axis=1), is_lens)

    start = np.clip(np.log(astuple(IslandParameters())), *(_LOG_BOUNDS + np.array([1e-6, -1e-6])).T)
    best = differential_evolution(
        loss, _LOG_BOUNDS, x0=start, popsize=6, maxiter=20, tol=1e-4, rng=0, polish=False
    )
    return IslandParameters(*(float(f"{value:.3g}") for value in np.exp(best.x)))
