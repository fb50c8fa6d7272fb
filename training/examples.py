"""Simulate surveys for the training scripts, and keep what is measured of them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from lensview.model.basis import Basis
from lensview.science.image.frame import make_frame
from lensview.science.simulation.proportions import random_object
from lensview.science.simulation.survey import Simulated, simulate_stamp
from lensview.science.simulation.telescopes import Population, Telescope
from lensview.science.simulation.variety import another_pointing
from lensview.science.subtraction.basis import build_basis, clean_galaxy
from lensview.workflows.parallel.workers import Workers

Measure = Callable[[int], dict[str, Any]]


def measured_surveys(work: Path, surveys: range, measure: Measure) -> list[dict[str, np.ndarray]]:
    """The arrays that `measure` gives for each survey's number. `work` keeps them."""
    return [dict(np.load(file)) for file in kept_files(work, surveys, measure)]


def kept_files(work: Path, numbers: range, measure: Measure) -> list[Path]:
    """The files in `work` with the arrays that `measure` gives for each number."""
    work.mkdir(parents=True, exist_ok=True)
    missing = [[number] for number in numbers if not (work / f"{number}.npz").exists()]
    with Workers() as workers:
        list(workers.map("Simulating", _keep, missing, len(missing), work, measure, is_heavy=True))
    return [work / f"{number}.npz" for number in numbers]


def _keep(numbers: list[int], work: Path, measure: Measure) -> None:
    (number,) = numbers
    partial = work / f"{number}.partial.npz"
    np.savez(partial, **measure(number))
    partial.rename(work / f"{number}.npz")


def random_sample(
    rng: np.random.Generator,
    survey: tuple[Telescope, Population],
    shares: dict[str, float] | None,
    count: int,
    basis_count: int,
) -> tuple[list[Simulated], Basis]:
    """A survey's stamps, and a basis of its own. Without `shares` of each kind, they are the sky's."""
    telescope, population = survey
    stamps = []
    for _ in range(count):
        pointing = another_pointing(rng, telescope)
        if shares:
            kind, part = str(rng.choice(list(shares), p=list(shares.values()))), population
        else:
            kind, part = random_object(rng, pointing, population)
        stamps.append(simulate_stamp(rng, kind, pointing, part))
    basis = build_basis([clean_galaxy(make_frame(each.image)) for each in stamps[:basis_count]])
    return stamps, basis
