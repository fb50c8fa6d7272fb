"""Fit the weights with which other bands add to the score. See `fitting.py`."""

from contextlib import suppress

import numpy as np
from fitting import Arrays, Weights, matrix, table, train
from sklearn.linear_model import LogisticRegression

from lensview.model.errors import BadStamp
from lensview.model.stamp import Stamp
from lensview.science.evaluation.metrics import area_under_curve
from lensview.science.image.frame import make_frame
from lensview.science.simulation.survey import ANY_HOST, Simulated, simulate_stamp
from lensview.science.simulation.variety import another_pointing, random_survey
from lensview.science.subtraction.basis import build_basis, clean_galaxy
from lensview.workflows.pipeline.analysis import Analysis

_TERMS = ["depth", "colours"]
_KINDS = [ANY_HOST, ANY_HOST, "lens"] * 8
_LEAST_SCORE = -3  # the other bands are not looked at below it


def _in_colour(stamp: Simulated, band: str) -> Stamp:
    images = {band: stamp.image} | stamp.other_bands

    def read(name: str) -> Stamp:
        return Stamp("", images[name], band=name, bands=tuple(images), read_band=read)

    return read(band)


def measure(number: int) -> dict[str, list[float]]:
    rng = np.random.default_rng([19, number])
    telescope, population = random_survey(rng)
    stamps = [
        simulate_stamp(rng, kind, another_pointing(rng, telescope), population, in_colour=True)
        for kind in _KINDS
    ]
    basis = build_basis([clean_galaxy(make_frame(each.image)) for each in stamps[:10]])
    rows = []
    for stamp in stamps:
        analysis = Analysis(_in_colour(stamp, telescope.band), basis)
        with suppress(BadStamp):
            if (alone := analysis.judgement.log_odds) > _LEAST_SCORE and analysis.colour_terms:
                rows.append(analysis.colour_terms | {"alone": alone, "is lens": stamp.snr > 0})
    return table(rows, [*_TERMS, "alone", "is lens"])


def fit(arrays: Arrays) -> Weights:
    terms = matrix(arrays, ["alone", *_TERMS])
    alone, *slopes = LogisticRegression(max_iter=1000).fit(terms, arrays["is lens"]).coef_[0]
    return {name: slope / alone for name, slope in zip(_TERMS, slopes, strict=True)}


def merit(arrays: Arrays, by: Weights) -> float:
    scores = arrays["alone"] + matrix(arrays, list(by)) @ list(by.values())
    return area_under_curve(scores, arrays["is lens"] > 0)


if __name__ == "__main__":
    train("colour", 45, measure, fit, merit)
