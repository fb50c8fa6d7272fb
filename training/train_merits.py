"""Fit the weights that choose among a stamp's lens models. See `fitting.py`."""

from contextlib import suppress
from itertools import product

import numpy as np
from fitting import Arrays, Weights, analysed, matrix, table, train
from sklearn.linear_model import LogisticRegression

from lensview.model.errors import BadStamp
from lensview.model.steps import weights
from lensview.science.modelling import mass
from lensview.science.modelling.fit import finalists, merit_terms
from lensview.science.modelling.observation import observe
from lensview.science.simulation.variety import random_survey
from lensview.workflows.pipeline.analysis import Analysis

_TERMS = list(weights("merits"))
_RIGHT = 0.1  # in log radius


def _contests(analysis: Analysis, true_px: float) -> list[dict[str, float]]:
    """The terms of each finalist with the true radius, less those of each with another."""
    residual, correlation = analysis.residual.in_sky_sigmas, analysis.search_image.correlation
    seen = observe(analysis.subtraction, residual, correlation, analysis.stamp)
    quick_px = analysis.findings.einstein_radius_px
    solver, trials = finalists(seen, quick_px)
    right, wrong = [], []
    for trial, terms in zip(trials, merit_terms(solver, trials, quick_px), strict=True):
        strength = mass.lenses(seen, trial.mass).with_einstein_radius(true_px).strength
        (right if abs(np.log(abs(strength))) < _RIGHT else wrong).append(terms)
    return [{name: a[name] - b[name] for name in _TERMS} for a, b in product(right, wrong)]


def measure(number: int) -> dict[str, list[float]]:
    rng = np.random.default_rng([20, number])
    rows = []
    for stamp, analysis in analysed(rng, random_survey(rng), {"lens": 0.85, "quasar": 0.15}, 16):
        with suppress(BadStamp, ValueError):
            rows += _contests(analysis, stamp.einstein_radius_px)
    return table(rows, _TERMS)


def fit(arrays: Arrays) -> Weights:
    ahead = matrix(arrays, _TERMS)
    regression = LogisticRegression(fit_intercept=False, max_iter=1000)
    regression.fit(np.vstack([ahead, -ahead]), np.repeat([1, 0], len(ahead)))
    return dict(zip(_TERMS, regression.coef_[0], strict=True))


def merit(arrays: Arrays, by: Weights) -> float:
    """The share of the contests that the right model wins."""
    return float(np.mean(matrix(arrays, list(by)) @ list(by.values()) > 0))


if __name__ == "__main__":
    train("merits", 45, measure, fit, merit)
