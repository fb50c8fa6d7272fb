"""Fit the island finder's default parameters. See `fitting.py`."""

from dataclasses import fields

import numpy as np
from fitting import Arrays, Weights, analysed, train

from lensview.model.analysis import Sources
from lensview.model.settings import IslandParameters
from lensview.science.detectors.island_fit import fit_island_parameters
from lensview.science.detectors.islands import award_points, padded
from lensview.science.evaluation.metrics import area_under_curve
from lensview.science.simulation.survey import ANY_HOST
from lensview.science.simulation.telescopes import Population, Telescope


def measure(number: int) -> Arrays:
    rng = np.random.default_rng([18, number])
    # As in the paper: Euclid-like stamps of smooth galaxies, with arcs down to the noise.
    survey = Telescope(), Population(hosts={"plain": 1})
    stamps = list(analysed(rng, survey, {ANY_HOST: 0.5, "lens": 0.5}, 30))
    sources = padded([analysis.findings.sources for _, analysis in stamps])
    return vars(sources) | {"is lens": np.array([stamp.snr > 0 for stamp, _ in stamps])}


def _sources(arrays: Arrays) -> Sources:
    return Sources(**{field.name: arrays[field.name] for field in fields(Sources)})


def fit(arrays: Arrays) -> Weights:
    return vars(fit_island_parameters(_sources(arrays), arrays["is lens"]))


def merit(arrays: Arrays, by: Weights) -> float:
    points = award_points(_sources(arrays), IslandParameters(**by))
    return area_under_curve(points.sum(axis=1), arrays["is lens"])


if __name__ == "__main__":
    train("islands", 36, measure, fit, merit)
