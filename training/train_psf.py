"""Fit the guess of a PSF's width from an early type's core. See `fitting.py`."""

from dataclasses import replace

import numpy as np
from fitting import Arrays, Weights, analysed, table, train
from sklearn.linear_model import QuantileRegressor

from lensview.science.modelling.observation import fwhm_of
from lensview.science.simulation.variety import random_survey


def measure(number: int) -> dict[str, list[float]]:
    rng = np.random.default_rng([17, number])
    telescope, population = random_survey(rng)
    survey = replace(telescope, is_steady=True), replace(population, hosts={"plain": 1})
    rows = []
    for _, analysis in analysed(rng, survey, {"lens": 1}, 10):
        fit = analysis.subtraction
        core_px = fwhm_of(fit.galaxy)
        rows.append(
            {
                "over psf": core_px / telescope.psf.fwhm_px,
                "size": fit.half_light_radius_px / core_px,
            }
        )
    return table(rows, ["over psf", "size"])


def fit(arrays: Arrays) -> Weights:
    line = QuantileRegressor(alpha=0).fit(
        np.log(arrays["size"])[:, None], np.log(arrays["over psf"])
    )
    return {"core per psf": np.exp(line.intercept_), "power": line.coef_[0]}


def merit(arrays: Arrays, by: Weights) -> float:
    guess = by["core per psf"] * arrays["size"] ** by["power"]
    return -float(np.mean(np.abs(np.log(guess / arrays["over psf"]))))


if __name__ == "__main__":
    train("psf", 60, measure, fit, merit)
