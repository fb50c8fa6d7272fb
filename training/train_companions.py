"""Fit the weights that tell a galaxy from a lensed image. See `fitting.py`."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from fitting import Arrays, Weights, matrix, table, train
from sklearn.linear_model import LogisticRegression

from lensview.model.steps import weights
from lensview.science.defects.pixels import without_bad_pixels
from lensview.science.image.centre import find_centre
from lensview.science.image.frame import make_frame
from lensview.science.mge.align import align
from lensview.science.mge.fit import fit_mge
from lensview.science.scene.companions import candidates, galaxy_terms, matters, odds_needed
from lensview.science.simulation.survey import Simulated, simulate_stamp
from lensview.science.simulation.variety import another_pointing, random_survey

_TERMS = list(weights("companions"))
_KINDS = ["lens"] * 20 + ["quasar"] * 8 + ["plain"] * 12
_IMAGE, _GALAXY = 0.5, 0.1  # a source with more lensed light is an image, and with less a galaxy
_LOST_IMAGES = 0.01
_LOSS = 10  # a subtracted image costs this many galaxies that are left


def _rows(stamp: Simulated) -> list[dict[str, float]]:
    frame = without_bad_pixels(make_frame(stamp.image))
    frame, alone = align(frame, find_centre(frame.patched), rounds=4)
    if not (others := candidates(frame, alone)):
        return []
    fit = fit_mge(frame, [alone.host.centre, *others], rounds=4)
    arc = fit.region.cells.mean(stamp.arc / frame.sigma)
    rows = []
    for source in fit.galaxies[1:]:
        lensed = arc @ source.light / (source.light @ source.light + 1e-9)
        if matters(source, fit.host, frame) and not _GALAXY < lensed < _IMAGE:
            rows.append(
                galaxy_terms(source, fit.host, fit)
                | {"is galaxy": lensed < _IMAGE, "needed": odds_needed(source, fit.host)}
            )
    return rows


def measure(number: int) -> dict[str, list[float]]:
    rng = np.random.default_rng([16, number])
    telescope, population = random_survey(rng)
    population = replace(population, hosts={"plain": 1}, group_share=0.6, off_centre_share=0)
    rows = []
    for kind in _KINDS:
        with suppress(ValueError):
            rows += _rows(simulate_stamp(rng, kind, another_pointing(rng, telescope), population))
    return table(rows, [*_TERMS, "is galaxy", "needed"])


def fit(arrays: Arrays) -> Weights:
    names = [name for name in _TERMS if name != "base"]
    terms, is_galaxy = matrix(arrays, names), arrays["is galaxy"] > 0
    slopes = LogisticRegression(C=30, max_iter=1000).fit(terms, is_galaxy).coef_[0]
    base = -np.quantile((terms @ slopes - arrays["needed"])[~is_galaxy], 1 - _LOST_IMAGES)
    return {"base": base} | dict(zip(names, slopes, strict=True))


def merit(arrays: Arrays, by: Weights) -> float:
    is_taken = matrix(arrays, list(by)) @ list(by.values()) > arrays["needed"]
    is_galaxy = arrays["is galaxy"] > 0
    return float(is_taken[is_galaxy].mean() - _LOSS * is_taken[~is_galaxy].mean())


if __name__ == "__main__":
    train("companions", 90, measure, fit, merit)
