"""Train the lens model's evidence and error on lensview's own simulations, into resources/evidence.npz.

    python training/train_evidence.py WORK

WORK keeps the fitted stamps, apart for each version of the steps that they depend on.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from examples import measured_surveys
from fitting import Arrays, analysed, surely_better, work_folder
from scipy.special import logit
from sklearn.linear_model import QuantileRegressor
from sklearn.neural_network import MLPClassifier

from lensview.io.resources import evidence_weights
from lensview.model.errors import BadStamp
from lensview.model.steps import versions_for
from lensview.science.evaluation.metrics import area_under_curve
from lensview.science.modelling.doubts import SURE_EVIDENCE, doubt
from lensview.science.modelling.evidence import error_inputs, standardised, weigh
from lensview.science.simulation.psf import Psf
from lensview.science.simulation.survey import ANY_HOST
from lensview.science.simulation.variety import random_survey, tidied

_STAMPS, _BASIS_STAMPS = 30, 12  # of each random telescope
_KINDS = {ANY_HOST: 0.5, "lens": 0.43, "quasar": 0.07}
# Of five surveys, one has lenses that the model can fit exactly, where the error must be right too.
# Another has only the hosts that fill a shortlist, since those are what a model is asked about.
# Two have the sky's proportions, with massive lenses, groups and small clumpy discs.
_CYCLE, _TIDY, _IMPOSTORS, _AS_THE_SKY = 5, 0, 1, (2, 3)
_IMPOSTOR_HOSTS = {"spiral": 0.45, "ring": 0.35, "merger": 0.1, "irregular": 0.1}
_SEED = 15
_HELD_OUT_SHARE = 0.15
_RIGHT = 0.1  # a radius within this share of the true one
_NETWORKS, _WIDTH, _PENALTY = 6, 24, 0.3  # several, so that no one's start matters
_LEAST_ERROR = 1e-4  # keeps the logarithm finite


def _fit_survey(number: int) -> dict[str, list]:
    rng = np.random.default_rng([_SEED, number])
    telescope, population = random_survey(rng)
    turn = number % _CYCLE
    if turn == _IMPOSTORS:
        population = replace(population, hosts=_IMPOSTOR_HOSTS)
    elif turn == _TIDY:
        simple = replace(population, hosts={"plain": 1}, regular_share=1, halo=False)
        telescope, population = tidied(replace(telescope, psf=Psf(telescope.psf.fwhm_px)), simple)
    rows, vetoes = [], []
    kinds = None if turn in _AS_THE_SKY else _KINDS
    for stamp, analysis in analysed(rng, (telescope, population), kinds, _STAMPS, _BASIS_STAMPS):
        try:
            model = analysis.lens_model
        except BadStamp:
            continue
        miss = np.nan
        if truth := stamp.einstein_radius_px:  # of the circle with a mean convergence of 1
            miss = abs(np.log(abs(model.lenses.with_einstein_radius(truth).strength)))
        rows.append([miss, *model.terms.values()])
        vetoes.append(bool(doubt(model.checks, np.inf)))
    return {"rows": rows, "vetoes": vetoes, "terms": list(model.terms)}


def trained(values: np.ndarray, misses: np.ndarray) -> dict[str, np.ndarray]:
    """`misses` are the errors in log radius, and NaN for a non-lens."""
    mean, scale = values.mean(axis=0), values.std(axis=0)
    inputs = standardised(values, mean, scale)
    networks = [
        MLPClassifier([_WIDTH], alpha=_PENALTY, learning_rate_init=0.005, random_state=seed).fit(
            inputs, misses < _RIGHT
        )
        for seed in range(_NETWORKS)
    ]
    is_lens = np.isfinite(misses)
    to_even_odds = -logit(is_lens.mean())  # as if half of the stamps were lenses
    # Side by side, they are one wider network that gives their mean.
    arrays = {
        "hidden weights": np.hstack([each.coefs_[0] for each in networks]),
        "hidden biases": np.hstack([each.intercepts_[0] for each in networks]),
        "output weights": np.vstack([each.coefs_[1] for each in networks])[:, 0] / _NETWORKS,
        "output bias": np.mean([each.intercepts_[1] for each in networks]) + to_even_odds,
    }
    log_odds = np.mean([np.diff(each.predict_log_proba(inputs))[:, 0] for each in networks], axis=0)
    log_odds += to_even_odds
    error = QuantileRegressor(quantile=0.68, alpha=0.001).fit(
        np.array(list(map(error_inputs, inputs, log_odds)))[is_lens],
        np.log(misses[is_lens] + _LEAST_ERROR),
    )
    return arrays | {
        "error weights": error.coef_,
        "error bias": error.intercept_,
        "mean": mean,
        "scale": scale,
    }


def _weighed(rows: np.ndarray, arrays: Arrays) -> np.ndarray:
    """The evidence of each row, and the errors."""
    names = arrays["terms"].tolist()
    return np.array([weigh(dict(zip(names, row, strict=True)), arrays) for row in rows[:, 1:]]).T


def _merit(held: Arrays, arrays: Arrays) -> float:
    return area_under_curve(_weighed(held["rows"], arrays)[0], held["rows"][:, 0] < _RIGHT)


def main(work: Path, surveys: int, output: Path) -> None:
    stored = measured_surveys(work_folder(work, "evidence"), range(surveys), _fit_survey)
    count = int(_HELD_OUT_SHARE * surveys)
    held, rest = (
        np.concatenate([each["rows"] for each in part]) for part in (stored[:count], stored[count:])
    )
    arrays = trained(rest[:, 1:], rest[:, 0]) | {"terms": stored[0]["terms"]}
    if np.array_equal((old := dict(evidence_weights()))["terms"], arrays["terms"]):
        arrays = surely_better(arrays, old, stored[:count], _merit)
    np.savez_compressed(output, **arrays | {"steps": json.dumps(versions_for("evidence"))})
    evidence, errors = _weighed(held, arrays)
    is_lens = np.isfinite(held[:, 0])
    print(f"AUC on telescopes held out: {area_under_curve(evidence, held[:, 0] < _RIGHT):.3f}")
    is_vetoed = np.concatenate([each["vetoes"] for each in stored])[: len(held)]
    is_called = (evidence > SURE_EVIDENCE) & ~is_vetoed
    print(
        f"Called lens: {is_called[is_lens].mean():.3f} of lenses, {is_called[~is_lens].mean():.3f} of others"
    )
    print(f"Radii within their error: {np.mean((held[:, 0] < errors)[is_lens]):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--surveys", type=int, default=320, help="random telescopes")
    parser.add_argument(
        "--output", type=Path, default=Path(__file__).parents[1] / "resources" / "evidence.npz"
    )
    main(**vars(parser.parse_args()))
