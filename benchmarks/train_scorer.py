"""Train the built-in scorer on lensview's own simulations, and write resources/scorer.npz.

    python benchmarks/train_scorer.py WORK

Each of many random telescopes gets its own basis, as a real survey would. WORK keeps the measured
stamps; empty it after any change to the analysis. The script also prints the island finder's
fitted parameters, which are the defaults of `IslandParameters`.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from common import report
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from lensview.model.analysis import Sources
from lensview.model.stamp import Stamp
from lensview.science.detectors.island_fit import fit_island_parameters
from lensview.science.detectors.islands import award_points, padded
from lensview.science.evaluation.metrics import area_under_curve
from lensview.science.image.frame import make_frame
from lensview.science.scoring.network import as_inputs, log_odds, standardised
from lensview.science.simulation.survey import LENSES, simulate_stamp
from lensview.science.simulation.variety import random_kind, random_survey
from lensview.science.subtraction.basis import build_basis, clean_galaxy
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.analysis import Analysis

SURVEYS, STAMPS, HELD_OUT_SURVEYS = 90, 160, 9
NETWORKS = 8


def measure_survey(numbers: list[int], work: Path) -> None:
    rng = np.random.default_rng([11, *numbers])
    telescope, population = random_survey(rng)
    stamps = [simulate_stamp(rng, random_kind(rng), telescope, population) for _ in range(STAMPS)]
    basis = build_basis([clean_galaxy(make_frame(stamp.image)) for stamp in stamps[:60]])
    measured = [Analysis(Stamp("", stamp.image), basis) for stamp in stamps]
    np.savez(
        work / f"{numbers[0]}.npz",
        features=[as_inputs(each.features) for each in measured],
        feature_names=list(measured[0].features),
        ring_score=[each.findings.ring.significance for each in measured],
        kind=[stamp.kind for stamp in stamps],
        snr=[stamp.snr for stamp in stamps],
        **vars(padded([each.findings.sources for each in measured])),
    )


def train(features: np.ndarray, is_lens: np.ndarray) -> dict[str, np.ndarray]:
    arrays = {"mean": features.mean(axis=0), "scale": features.std(axis=0) + 1e-6}
    inputs = standardised(features, arrays["mean"], arrays["scale"])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        networks = [
            MLPClassifier((96, 48), alpha=0.1, max_iter=16, random_state=seed).fit(inputs, is_lens)
            for seed in range(NETWORKS)
        ]
    for layer in range(len(networks[0].coefs_)):
        arrays[f"weights{layer}"] = np.array([each.coefs_[layer] for each in networks])
        arrays[f"biases{layer}"] = np.array([each.intercepts_[layer][None] for each in networks])
    return {name: values.astype(np.float32) for name, values in arrays.items()}


def load(work: Path) -> dict[str, np.ndarray]:
    surveys = [dict(np.load(work / f"{number}.npz")) for number in range(SURVEYS)]
    return {name: np.concatenate([survey[name] for survey in surveys]) for name in surveys[0]}


def main(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    missing = [[number] for number in range(SURVEYS) if not (work / f"{number}.npz").exists()]
    with Workers() as workers:
        list(workers.map("", measure_survey, missing, len(missing) * STAMPS, work))
    data = load(work)
    is_lens, held = np.isin(data["kind"], LENSES), HELD_OUT_SURVEYS * STAMPS
    arrays = train(data["features"][held:], is_lens[held:])
    arrays["features"] = data["feature_names"][: data["features"].shape[1]]

    def sources(part: slice) -> Sources:
        return Sources(*(data[name][part] for name in Sources.__dataclass_fields__))

    islands = fit_island_parameters(sources(slice(held, held + 5000)), is_lens[held:][:5000])
    scores = {
        "score": log_odds(data["features"][:held], arrays),
        "ring_score": data["ring_score"][:held],
        "island_score": award_points(sources(slice(held)), islands).sum(axis=1),
    }
    for name, values in scores.items():
        arrays[f"non-lens {name}"] = np.sort(values[~is_lens[:held]]).astype(np.float32)
    np.savez_compressed(Path(__file__).parents[1] / "resources" / "scorer.npz", **arrays)
    print(islands)
    figures = {name: area_under_curve(values, is_lens[:held]) for name, values in scores.items()}
    report("AUC on telescopes that were held out", figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
