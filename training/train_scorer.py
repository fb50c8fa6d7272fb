"""Train the built-in scorer on lensview's own simulations, and write resources/scorer.npz.

    pip install -e ".[train]"
    python training/train_scorer.py WORK

WORK keeps the measured stamps; empty it after any change to the simulator or the analysis.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from examples import examples
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch_network import Network, SecondOpinion

from lensview.model.analysis import Sources
from lensview.model.settings import IslandParameters
from lensview.science.detectors.islands import award_points
from lensview.science.evaluation.metrics import area_under_curve
from lensview.science.scoring.network import judge, standardised
from lensview.science.scoring.view import CHANNELS, CIRCLES, SPOKES, circle_radii_px
from lensview.science.simulation.survey import LENSES
from lensview.science.simulation.telescopes import HOSTS

_HELD_OUT_SURVEYS = 20
_BATCH, _LEARNING_RATE, _WEIGHT_DECAY = 96, 3e-3, 0.05
_MOST_ZOOM = 1.18
_CONTRAST_JITTER = 0.08
_FEATURE_JITTER = 0.15  # standard deviations; the network must not hang on a feature's exact value
_HOST_LOSS = 0.15  # the weight of also naming the host, which teaches it about galaxies


def augmented(views: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """A batch turned, mirrored, zoomed and a little changed in contrast."""
    views = views.float().roll(int(rng.integers(SPOKES)), -1)
    views = views.flip(-1) if rng.random() < 1 / 2 else views
    radii = circle_radii_px(np.arange(CIRCLES) + 0.5)
    zoomed = radii * _MOST_ZOOM ** rng.uniform(-1, 1)
    resampling = np.array([np.interp(zoomed, radii, each) for each in np.eye(CIRCLES)]).T
    images = slice(CHANNELS.index("radius"))
    views[:, images] = torch.tensor(resampling, dtype=torch.float32) @ views[:, images]
    light = slice(CHANNELS.index("data"))
    views[:, light] *= 1 + _CONTRAST_JITTER * torch.randn(len(views), light.stop, 1, 1)
    return views


def train(data: dict[str, np.ndarray], features: np.ndarray, epochs: int) -> Network:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # decayed weights would slow the processor down
    rng = np.random.default_rng(0)
    views, inputs = torch.from_numpy(data["view"]), torch.from_numpy(features)
    is_lens = torch.tensor(np.isin(data["kind"], LENSES), dtype=torch.float32)
    hosts = torch.tensor([list(HOSTS).index(each) for each in data["host"]])
    network = Network(features.shape[1]).to(memory_format=torch.channels_last)
    # The pixels must give the answer alone too, or the features would spare them learning it.
    pixels_alone = nn.LazyLinear(1 + len(HOSTS))
    pixels_alone(network.pooled(views[:2].float()))
    parameters = [*network.parameters(), *pixels_alone.parameters()]

    def loss_of(rows: torch.Tensor) -> torch.Tensor:
        pooled = network.pooled(augmented(views[rows], rng))
        log_odds = network.output(network.embedding(pooled, _jittered(inputs[rows])))[:, 0]
        alone = pixels_alone(pooled)
        return (
            binary_cross_entropy_with_logits(log_odds, is_lens[rows])
            + binary_cross_entropy_with_logits(alone[:, 0], is_lens[rows])
            + _HOST_LOSS * nn.functional.cross_entropy(alone[:, 1:], hosts[rows])
        )

    _minimise(loss_of, parameters, len(views), epochs)
    return network.eval()


def train_second(data: dict[str, np.ndarray], features: np.ndarray, epochs: int) -> SecondOpinion:
    torch.manual_seed(0)
    inputs = torch.from_numpy(features)
    is_lens = torch.tensor(np.isin(data["kind"], LENSES), dtype=torch.float32)
    second = SecondOpinion(features.shape[1])

    def loss_of(rows: torch.Tensor) -> torch.Tensor:
        return binary_cross_entropy_with_logits(second(_jittered(inputs[rows])), is_lens[rows])

    _minimise(loss_of, list(second.parameters()), len(inputs), epochs)
    return second.eval()


def _jittered(features: torch.Tensor) -> torch.Tensor:
    return features + _FEATURE_JITTER * torch.randn_like(features)


def _minimise(
    loss_of: Callable[[torch.Tensor], torch.Tensor],
    parameters: list[nn.Parameter],
    count: int,
    epochs: int,
) -> None:
    """`loss_of` takes the rows of a batch."""
    optimiser = torch.optim.AdamW(parameters, weight_decay=_WEIGHT_DECAY, fused=True)
    steps = count // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, epochs * steps, pct_start=0.15
    )
    for epoch in range(epochs):
        total = 0.0
        for rows in torch.randperm(count)[: steps * _BATCH].split(_BATCH):
            loss = loss_of(rows)
            total += loss.item()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        print(f"epoch {epoch + 1}: loss {total / steps:.4f}", flush=True)


@torch.no_grad()
def log_odds_of(
    network: Network, second: SecondOpinion, views: np.ndarray, features: np.ndarray
) -> np.ndarray:
    batches = (torch.from_numpy(each).split(_BATCH) for each in (views, features))
    return torch.cat(
        [(network(a.float(), b) + second(b)) / 2 for a, b in zip(*batches, strict=True)]
    ).numpy()


def _check_export(
    arrays: dict[str, np.ndarray], data: dict[str, np.ndarray], expected: np.ndarray
) -> None:
    """The plain arrays must give what PyTorch gives."""
    for row in range(_BATCH):
        features = dict(
            zip(arrays["features"].tolist(), np.sinh(data["features"][row]), strict=True)
        )
        found = judge(data["view"][row].astype(np.float32), features, arrays)
        np.testing.assert_allclose(found.log_odds, expected[row], atol=1e-3)


def main(work: Path, surveys: int, epochs: int, output: Path) -> None:
    held = examples(work, range(_HELD_OUT_SURVEYS))
    data = examples(work, range(_HELD_OUT_SURVEYS, _HELD_OUT_SURVEYS + surveys))
    scaling = {"mean": data["features"].mean(axis=0), "scale": data["features"].std(axis=0) + 1e-6}
    features = standardised(data["features"], **scaling)
    network, second = train(data, features, epochs), train_second(data, features, epochs)
    arrays = network.arrays() | second.arrays() | scaling | {"features": data["feature_names"]}
    sources = Sources(*(held[name] for name in Sources.__dataclass_fields__))
    scores = {
        "score": log_odds_of(
            network, second, held["view"], standardised(held["features"], **scaling)
        ),
        "ring_score": held["ring_score"],
        "island_score": award_points(sources, IslandParameters()).sum(axis=1),
    }
    _check_export(arrays, held, scores["score"])
    is_lens = np.isin(held["kind"], LENSES)
    for name, values in scores.items():
        arrays[f"non-lens {name}"] = np.sort(values[~is_lens]).astype(np.float32)
        print(f"{name}: AUC {area_under_curve(values, is_lens):.4f} on telescopes held out")
    np.savez_compressed(output, **arrays)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--surveys", type=int, default=420, help="random telescopes to train on")
    parser.add_argument("--epochs", type=int, default=16)
    parser.add_argument(
        "--output", type=Path, default=Path(__file__).parents[1] / "resources" / "scorer.npz"
    )
    main(**vars(parser.parse_args()))
