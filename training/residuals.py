"""The scorer's second stage: its examples, and the small network that judges their features."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from fitting import analysed
from torch import Tensor, nn

from lensview.science.scoring.network import as_inputs
from lensview.science.simulation.survey import ANY_HOST
from lensview.science.simulation.variety import random_survey

_STAMPS, _BASIS_STAMPS = 100, 20  # of each random telescope
# The first stage has judged the host. So here lenses and others have the same hosts, mostly smooth.
_KINDS = {ANY_HOST: 0.5, "lens": 0.42, "quasar": 0.08}
_HOSTS = {"plain": 0.7, "merger": 0.07, "spiral": 0.09, "ring": 0.04, "edge-on": 0.04}
_HOSTS |= {"irregular": 0.04, "star": 0.02}
_SEED = 14
_WIDTH, _DROPOUT, _EPOCHS, _BATCH = 160, 0.15, 16, 128
_MAX_DEVIATIONS = 5  # so that an extreme stamp cannot get an extreme score
_JITTER = 0.15  # standard deviations; the network must not hang on a feature's exact value


def measure_survey(number: int) -> dict[str, Any]:
    rng = np.random.default_rng([_SEED, number])
    telescope, population = random_survey(rng)
    survey = telescope, replace(population, hosts=_HOSTS, max_arc_share=3)
    found = list(analysed(rng, survey, _KINDS, _STAMPS, _BASIS_STAMPS))
    return {
        "names": list(found[0][1].features),
        "features": [as_inputs(analysis.features) for _, analysis in found],
        "snr": [stamp.snr for stamp, _ in found],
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


def train_on_residuals(features: Tensor, is_lens: Tensor) -> ResidualNetwork:
    """This takes seconds, so it keeps no checkpoint."""
    torch.manual_seed(0)
    network = ResidualNetwork(features)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    steps = _EPOCHS * -(-len(features) // _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, steps)
    for _ in range(_EPOCHS):
        for rows in torch.randperm(len(features)).split(_BATCH):
            optimiser.zero_grad()
            log_odds = network(features[rows])
            nn.functional.binary_cross_entropy_with_logits(log_odds, is_lens[rows]).backward()
            optimiser.step()
            schedule.step()
    return network.eval()
