"""Train the built-in scorer from nothing, on lensview's own simulations, into resources/scorer.

    pip install -e ".[train]"
    python training/train_scorer.py WORK

WORK keeps the examples, some 12 GB of them, and a checkpoint of each network. If the script is
stopped, the same command carries on. It uses a GPU if there is one.
"""

import argparse
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from examples import kept_files, measured_surveys
from fitting import analysed, work_folder
from learning import load, outputs_of, train
from networks import LAYERS
from residuals import measure_survey, train_on_residuals
from views import simulate_batch

from lensview.io.resources import resource_path, scorer_digest
from lensview.model.results import DETECTORS
from lensview.model.steps import VERSIONS, versions_for
from lensview.science.evaluation.metrics import area_under_curve
from lensview.science.scoring.network import LENS
from lensview.science.simulation.survey import ANY_HOST
from lensview.science.simulation.variety import random_survey

_HELD_OUT_BATCHES = 4
_NON_LENS_SURVEYS, _NON_LENSES_A_SURVEY = 21, 100  # enough for a purity of 99.9%


def export(
    network: torch.nn.Module,
    inputs: dict[str, torch.Tensor],
    outputs: list[str],
    name: str,
    **notes: str,
) -> None:
    program = torch.onnx.export(
        network.cpu().eval(),
        tuple(each[:1].float().cpu() for each in inputs.values()),
        input_names=list(inputs),
        output_names=outputs,
        verbose=False,
    )
    model = program.model_proto
    # PyTorch notes the source file and line of every step, which only makes the file larger.
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.initializer,
        *graph.value_info,
    ):
        del part.metadata_props[:]
    onnx.helper.set_model_props(model, notes | {"steps": json.dumps(versions_for("scorer"))})
    onnx.save(model, resource_path("scorer") / f"{name}.onnx")


@torch.no_grad()
def balance(network: torch.nn.Module, is_lens: torch.Tensor) -> None:
    """Make its log-odds those of a sample in which half of the galaxies are lenses."""
    share = float(is_lens.float().mean())
    network.output.bias[LENS] -= math.log(share / (1 - share))


def train_first_stage(work: Path, batches: int, epochs: tuple[float, float]) -> None:
    folder = work / f"views-{VERSIONS['simulator']}-{VERSIONS['view']}"
    files = kept_files(folder, range(_HELD_OUT_BATCHES + batches), simulate_batch)
    held, files = load(files[:_HELD_OUT_BATCHES]), files[_HELD_OUT_BATCHES:]
    is_lens = held["snr"] > 0
    for name, own in zip(LAYERS, epochs, strict=True):
        network = train(name, files, own, folder / f"{name}-{batches}-{own:g}.pt")
        auc = area_under_curve(
            outputs_of(network, held)[:, LENS].cpu().numpy(), is_lens.cpu().numpy()
        )
        print(f"{name}: AUC {auc:.4f} on telescopes held out")
        balance(network, is_lens)
        export(
            network, {key: held[key] for key in ("polar", "facts")}, ["outputs", "embedding"], name
        )


def train_second_stage(work: Path, surveys: int) -> None:
    stored = measured_surveys(work_folder(work, "scorer"), range(surveys), measure_survey)
    features, snr = (
        torch.tensor(np.concatenate([each[name] for each in stored]), dtype=torch.float32)
        for name in ("features", "snr")
    )
    network = train_on_residuals(features, (snr > 0).float())
    balance(network, snr > 0)
    names = " ".join(stored[0]["names"])
    export(network, {"features": features}, ["log_odds"], "residual", features=names)


def _score_non_lenses(number: int) -> dict[str, Any]:
    rng = np.random.default_rng([21, number])
    found = analysed(rng, random_survey(rng), {ANY_HOST: 1}, _NON_LENSES_A_SURVEY)
    rows = [analysis.row for _, analysis in found]
    return {name: [row[name] for row in rows] for name in DETECTORS}


def keep_non_lens_scores(work: Path, surveys: int) -> None:
    """They set the thresholds for a sample that is too small, or too rich in lenses, to set its own."""
    folder = work_folder(work, "scorer") / scorer_digest()[:12]
    stored = measured_surveys(folder, range(surveys), _score_non_lenses)
    scores = {
        name: np.sort(np.concatenate([each[name] for each in stored]), axis=None).astype(np.float32)
        for name in DETECTORS
    }
    np.savez_compressed(resource_path("scorer") / "non_lenses.npz", **scores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("work", type=Path)
    add("--batches", type=int, default=400, help="of 1,000 stamps, for the first stage")
    add("--epochs", type=float, nargs=2, default=(9, 13), help="of the small and the large network")
    add("--surveys", type=int, default=200, help="of 100 stamps, for the second stage")
    options = parser.parse_args()
    resource_path("scorer").mkdir(exist_ok=True)
    train_first_stage(options.work, options.batches, options.epochs)
    train_second_stage(options.work, options.surveys)
    keep_non_lens_scores(options.work, _NON_LENS_SURVEYS)
