"""What the scripts for the small sets of weights share: their simulations, and the keeping of results.

    python training/train_NAME.py WORK

WORK keeps the measured stamps, apart for each version of the steps that they depend on.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from examples import Measure, measured_surveys, random_sample

from lensview.model.errors import BadStamp
from lensview.model.stamp import Stamp
from lensview.model.steps import STORED, WEIGHTS_FILE, versions_for, weights
from lensview.science.simulation.survey import Simulated
from lensview.science.simulation.telescopes import Population, Telescope
from lensview.workflows.pipeline.analysis import Analysis

T = TypeVar("T")
Arrays = dict[str, np.ndarray]
Weights = dict[str, float]
_BASIS_STAMPS = 10
_HELD_OUT = 3  # one telescope in so many
_RESAMPLINGS, _SURE = 200, 0.95


def analysed(
    rng: np.random.Generator,
    survey: tuple[Telescope, Population],
    shares: dict[str, float] | None,
    count: int,
    basis_count: int = _BASIS_STAMPS,
) -> Iterator[tuple[Simulated, Analysis]]:
    """Each of a survey's stamps that can be fitted."""
    stamps, basis = random_sample(rng, survey, shares, count, basis_count)
    # So small a sample would measure the photon noise far less well than a survey does.
    basis = replace(basis, photon_noise=rng.lognormal(0, 0.2) / survey[0].sky_rms)
    for stamp in stamps:
        analysis = Analysis(Stamp("", stamp.image), basis)
        try:
            _ = analysis.residual
        except BadStamp:
            continue
        yield stamp, analysis


def work_folder(work: Path, name: str) -> Path:
    return work / "-".join(map(str, [name, *versions_for(name).values()]))


def train(
    name: str,
    surveys: int,
    measure: Measure,
    fit: Callable[[Arrays], Weights],
    merit: Callable[[Arrays, Weights], float],
) -> None:
    """Fit the weights, and store those that are `surely_better` with the present versions of their steps."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--surveys", type=int, default=surveys, help="random telescopes")
    parser.add_argument("--output", type=Path, default=Path(str(WEIGHTS_FILE)))
    arguments = parser.parse_args()
    stored = measured_surveys(work_folder(arguments.work, name), range(arguments.surveys), measure)
    held = stored[::_HELD_OUT]
    fitted = fit(_joined([each for n, each in enumerate(stored) if n % _HELD_OUT]))
    new, old = {term: float(f"{value:.3g}") for term, value in fitted.items()}, weights(name)
    for title, each in ("Earlier", old), ("Fitted", new):
        print(f"{title}: merit {merit(_joined(held), each):.4f}, with {each}")
    entry = {"steps": versions_for(name), "weights": surely_better(new, old, held, merit)}
    others = json.loads(arguments.output.read_text()) if arguments.output.exists() else STORED
    arguments.output.write_text(json.dumps(others | {name: entry}, indent=2) + "\n")


def surely_better(new: T, old: T, held: list[Arrays], merit: Callable[[Arrays, T], float]) -> T:
    """The `new` weights if they have a surely higher `merit` on the telescopes that were `held` out.

    Otherwise the `old` ones stay, since any change alters users' results.
    """
    draws = np.random.default_rng(0).integers(len(held), size=(_RESAMPLINGS, len(held)))
    samples = (_joined([held[n] for n in draw]) for draw in draws)
    wins = np.mean([merit(each, new) > merit(each, old) for each in samples])
    print(f"The fitted weights win in {wins:.0%} of resamplings; {_SURE:.0%} is needed.")
    return new if wins >= _SURE else old


def table(rows: list[dict[str, float]], names: list[str]) -> dict[str, list[float]]:
    return {name: [row[name] for row in rows] for name in names}


def matrix(arrays: Arrays, names: list[str]) -> np.ndarray:
    return np.column_stack([arrays[name] for name in names])


def _joined(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}
