"""The scorer's second stage: its examples, and the small network that judges their features."""

from typing import Any

import numpy as np
import torch
from fitting import analysed
from learning import Examples, losses_of_log_odds
from torch import Tensor, nn
from views import by_column, truth_of

from lensview.science.scoring.network import as_inputs
from lensview.science.simulation.variety import random_survey

_STAMPS, _BASIS_STAMPS = 100, 20  # of each random telescope
_SEED = 14
_WIDTH, _DROPOUT, _EPOCHS, _BATCH = 160, 0.15, 16, 128
_MAX_DEVIATIONS = 5  # so that an extreme stamp cannot get an extreme score
_JITTER = 0.15  # standard deviations; the network must not hang on a feature's exact value


def measure_survey(number: int) -> dict[str, Any]:
    rng = np.random.default_rng([_SEED, number])
    survey = random_survey(rng)
    found = list(analysed(rng, survey, None, _STAMPS, _BASIS_STAMPS))
    return by_column([truth_of(stamp, survey[0]) for stamp, _ in found]) | {
        "names": list(found[0][1].features),
        "features": [as_inputs(analysis.features) for _, analysis in found],
    }


class ResidualNetwork(nn.Module):
    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", examples.mean(0))
        self.register_buffer("scale", examples.std(0) + 1e-6)
        self.hidden = nn.Sequential(
            *(nn.Linear(examples.shape[1], _WIDTH), nn.ReLU(), nn.Dropout(_DROPOUT)),
            *(nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Dropout(_DROPOUT)),
        )
        self.output = nn.Linear(_WIDTH, 1)

    def forward(self, features: Tensor) -> Tensor:
        """The log-odds of a lens."""
        inputs = ((features - self.mean) / self.scale).clamp(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
        if self.training:
            inputs = inputs + _JITTER * torch.randn_like(inputs)
        return self.output(self.hidden(inputs))[:, 0]


def train_on_residuals(examples: Examples) -> ResidualNetwork:
    """This takes seconds, so it keeps no checkpoint."""
    torch.manual_seed(0)
    features = examples["features"]
    network = ResidualNetwork(features)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    steps = _EPOCHS * -(-len(features) // _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, steps)
    for _ in range(_EPOCHS):
        for rows in torch.randperm(len(features)).split(_BATCH):
            optimiser.zero_grad()
            batch = {name: each[rows] for name, each in examples.items()}
            losses_of_log_odds(network(batch["features"]), batch).mean().backward()
            optimiser.step()
            schedule.step()
    return network.eval()
