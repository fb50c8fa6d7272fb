"""Simulate the scorer's examples, and put each through the real subtraction and detectors."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lensview.model.basis import Basis
from lensview.model.errors import BadStamp
from lensview.model.stamp import Stamp
from lensview.science.detectors.islands import padded
from lensview.science.image.frame import make_frame
from lensview.science.scoring.network import as_inputs
from lensview.science.simulation.proportions import random_object
from lensview.science.simulation.survey import ANY_HOST, Simulated, simulate_stamp
from lensview.science.simulation.telescopes import Population, Telescope
from lensview.science.simulation.variety import another_pointing, random_survey
from lensview.science.subtraction.basis import build_basis, clean_galaxy
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.analysis import Analysis

STAMPS = 160  # of each random telescope
_KINDS = {ANY_HOST: 0.5, "lens": 0.36, "quasar": 0.14}
_BASIS_STAMPS = 24
_SEED = 14
Measure = Callable[[int], dict[str, Any]]


def examples(work: Path, surveys: range) -> dict[str, np.ndarray]:
    """Arrays with a row for each stamp of these random telescopes. `work` keeps them."""
    stored = measured_surveys(work, surveys, _measure_survey)
    joined = {name: np.concatenate([each[name] for each in stored]) for name in stored[0]}
    return joined | {"feature_names": stored[0]["feature_names"]}


def measured_surveys(work: Path, surveys: range, measure: Measure) -> list[dict[str, np.ndarray]]:
    """The arrays that `measure` gives for each survey's number. `work` keeps them."""
    work.mkdir(parents=True, exist_ok=True)
    missing = [[number] for number in surveys if not (work / f"{number}.npz").exists()]
    with Workers() as workers:
        list(workers.map("Simulating", _keep, missing, len(missing), work, measure))
    return [dict(np.load(work / f"{number}.npz")) for number in surveys]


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
) -> tuple[list[str], list[Simulated], Basis]:
    """A survey's stamps with their kinds, and a basis of its own. Without `shares`, they are the sky's."""
    telescope, population = survey
    kinds, stamps = [], []
    for _ in range(count):
        pointing = another_pointing(rng, telescope)
        if shares:
            kind, part = str(rng.choice(list(shares), p=list(shares.values()))), population
        else:
            kind, part = random_object(rng, pointing, population)
        kinds.append(kind)
        stamps.append(simulate_stamp(rng, kind, pointing, part))
    basis = build_basis([clean_galaxy(make_frame(each.image)) for each in stamps[:basis_count]])
    return kinds, stamps, basis


def _measure_survey(number: int) -> dict[str, Any]:
    rng = np.random.default_rng([_SEED, number])
    kinds, stamps, basis = random_sample(rng, random_survey(rng), _KINDS, STAMPS, _BASIS_STAMPS)
    rows, sources = [], []
    for kind, stamp in zip(kinds, stamps, strict=True):
        # A sample may mix exposures, for which one photon noise is then wrong.
        photon_noise = basis.photon_noise * rng.lognormal(-0.1, 0.4)
        analysis = Analysis(Stamp("", stamp.image), replace(basis, photon_noise=photon_noise))
        try:
            features = analysis.evidence.features
        except BadStamp:
            continue
        sources.append(analysis.findings.sources)
        rows.append(
            {
                "view": analysis.evidence.view.astype(np.float16),
                "features": as_inputs(features),
                "ring_score": analysis.findings.ring.significance,
                "kind": kind,
                "host": stamp.host,
                "snr": stamp.snr,
            }
        )
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return {"feature_names": list(features)} | columns | vars(padded(sources))
