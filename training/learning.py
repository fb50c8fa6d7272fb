"""Teach one network from stored examples. It carries on from its last checkpoint."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from networks import Network
from torch import Tensor
from torch.nn import functional

from lensview.science.scoring.network import HOSTS_FROM, LENS, RADIUS
from lensview.science.scoring.view import SPOKES
from lensview.science.simulation.discs import DISCS
from lensview.science.simulation.telescopes import HOSTS

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
Examples = dict[str, Tensor]
_BATCH, _FILES_A_ROUND = 128, 10
_RATE, _MATRIX_RATE, _WEIGHT_DECAY, _MOMENTUM = 2.5e-3, 0.015, 0.03, 0.9
_WARM_UP_ROUNDS, _COOLING_SHARE = 1, 0.7
# Learning these too teaches it about galaxies and lenses, from far fewer examples.
_HOST_LOSS, _RADIUS_LOSS, _ARC_LOSS = 0.15, 0.3, 8
_ARC_SNR = 6  # a part of the map with this much lensed light is half an arc
_GAIN_JITTER = 0.12  # the noise of a real stamp is not measured as that of a simulated one is
_MIN_CHANCE, _HARD_LOSS = 0.15, 0.3  # an example whose loss was less last time is used less often
# The examples have lenses round hosts of every brightness, so that all are learnt. On the sky, the
# log-odds of a lens fall with each magnitude, since faint galaxies are many and have little mass.
_RARITY_PER_MAGNITUDE, _USUAL_BRIGHTNESS, _BRIGHTNESSES = 0.5, 10, (8.5, 12.5)
# Some simulated arcs cannot be seen. They must not teach it that a bare galaxy may be a lens.
_HIDDEN_ARC_SHARE = 0.03
# Arms and clumps may be arcs of a kind that the simulator lacks, so they rank above a bare galaxy.
_DISC_DOUBT = 0.02
_DISC_HOSTS = [list(HOSTS).index(kind) for kind in DISCS]


class Muon(torch.optim.Optimizer):
    """Steps each convolution along its orthogonalised momentum (Jordan et al. 2024).

    PyTorch's own takes only 2D weights, and works in bfloat16, which most processors lack.
    """

    def __init__(self, kernels: Sequence[Tensor]) -> None:
        super().__init__(kernels, {"lr": _MATRIX_RATE})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            momentum.mul_(_MOMENTUM).add_(kernel.grad)
            ahead = (kernel.grad + _MOMENTUM * momentum).flatten(1)
            values, vectors = torch.linalg.eigh(ahead @ ahead.T)
            scales = (values.clamp_min(0) + 1e-4 * values[-1] + 1e-20).rsqrt()
            direction = ((vectors * scales) @ vectors.T @ ahead).view(kernel.shape)
            kernel.mul_(1 - group["lr"] * _WEIGHT_DECAY).sub_(direction, alpha=group["lr"])


def load(files: Sequence[Path]) -> Examples:
    stored = [dict(np.load(file)) for file in files]
    return {
        name: torch.from_numpy(np.concatenate([each[name] for each in stored])).to(DEVICE)
        for name in stored[0]
    }


@torch.no_grad()
def outputs_of(network: Network, examples: Examples) -> Tensor:
    network.eval()
    batches = zip(examples["polar"].split(_BATCH), examples["facts"].split(_BATCH), strict=True)
    return torch.cat([network(polar.float(), facts)[0] for polar, facts in batches])


def train(size: str, files: Sequence[Path], epochs: float, checkpoint: Path) -> Network:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # decayed weights would slow the processor down
    network = Network(size).to(DEVICE, memory_format=torch.channels_last)
    kernels = [each for each in network.parameters() if each.ndim == 4]
    others = [each for each in network.parameters() if each.ndim != 4]
    optimisers = Muon(kernels), torch.optim.AdamW(others, weight_decay=_WEIGHT_DECAY)
    parts = network, *optimisers
    done, chances = 0, {}
    if checkpoint.exists():
        done, states, chances = torch.load(checkpoint, DEVICE)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    groups = max(len(files) // _FILES_A_ROUND, 1)
    rounds = int(epochs * groups)
    for number in range(done, rounds):
        torch.manual_seed(number)
        examples = load(files[number % groups :: groups])
        own = chances.setdefault(number % groups, torch.ones_like(examples["snr"]))
        losses = []
        for share, rows, batch in _batches(examples, own):
            network.train()
            now = number + share
            pace = min(now / _WARM_UP_ROUNDS, 1, (1 - now / rounds) / _COOLING_SHARE)
            for optimiser, rate in zip(optimisers, (_MATRIX_RATE, _RATE), strict=True):
                optimiser.param_groups[0]["lr"] = rate * pace
            network.zero_grad()
            loss, lens_losses = _loss(network, batch)
            own[rows] = (lens_losses.detach() / _HARD_LOSS).clamp(_MIN_CHANCE, 1)
            loss.backward()
            for optimiser in optimisers:
                optimiser.step()
            losses.append(loss.detach())
        partial = checkpoint.with_suffix(".partial")
        torch.save((number + 1, [part.state_dict() for part in parts], chances), partial)
        partial.replace(checkpoint)
        print(
            f"{size}, round {number + 1} of {rounds}: {torch.stack(losses).mean():.4f}", flush=True
        )
    return network.eval()


def _batches(examples: Examples, chances: Tensor) -> Iterator[tuple[float, Tensor, Examples]]:
    """Each with how far through the examples it is, and its rows. Its weights undo the `chances`."""
    kept = torch.nonzero(torch.rand_like(chances) < chances)[:, 0]
    kept = kept[torch.randperm(len(kept), device=DEVICE)]
    examples = examples | {"weight": chances.mean() / chances}
    count = len(kept) // _BATCH
    for number, rows in enumerate(kept[: count * _BATCH].split(_BATCH)):
        yield (number + 0.5) / count, rows, {name: each[rows] for name, each in examples.items()}


def _loss(network: Network, batch: Examples) -> tuple[Tensor, Tensor]:
    """The batch's whole loss; and each example's loss for being a lens or not."""
    spokes = torch.arange(SPOKES).roll(int(torch.randint(SPOKES, ())))
    spokes = spokes.flip(0) if torch.rand(()) < 0.5 else spokes
    polar = batch["polar"][..., spokes].float()
    arc_snr = batch["arc"][..., spokes.roll(2)].unflatten(-1, (-1, 4)).sum(-1).sqrt()
    polar[:, [0, 2, 3]] *= (_GAIN_JITTER * torch.randn_like(polar[:, :1, :1, :1])).exp()
    outputs, _, arc = network(polar, batch["facts"])
    is_lens = (batch["snr"] > 0).float()
    log_radius = (batch["radius_px"].clamp_min(1) / 10).log()
    miss = functional.smooth_l1_loss(outputs[:, RADIUS], log_radius, reduction="none", beta=0.05)
    is_arc = arc_snr**2 / (arc_snr**2 + _ARC_SNR**2)
    arc_misses = functional.binary_cross_entropy_with_logits(arc - 3, is_arc, reduction="none")
    hosts = functional.cross_entropy(outputs[:, HOSTS_FROM:], batch["host"], reduction="none")
    lens_losses = _lens_losses(outputs[:, LENS], batch)
    losses = (
        lens_losses
        + _HOST_LOSS * hosts
        + _RADIUS_LOSS * miss * is_lens
        + _ARC_LOSS * arc_misses.mean((1, 2))
    )
    return (losses * batch["weight"]).mean(), lens_losses


def _lens_losses(log_odds: Tensor, batch: Examples) -> Tensor:
    rarity = _RARITY_PER_MAGNITUDE * (_USUAL_BRIGHTNESS - batch["brightness"].clamp(*_BRIGHTNESSES))
    log_odds = log_odds + rarity  # among the examples, where lenses are not so rare
    if_lens = -(_HIDDEN_ARC_SHARE + (1 - _HIDDEN_ARC_SHARE) * log_odds.sigmoid()).log()
    doubt = _DISC_DOUBT * torch.isin(batch["host"], torch.tensor(_DISC_HOSTS).to(batch["host"]))
    if_not = functional.binary_cross_entropy_with_logits(log_odds, doubt, reduction="none")
    # Without the loss that a right answer has too.
    if_not = if_not + doubt.xlogy(doubt) + (1 - doubt).xlogy(1 - doubt)
    return torch.where(batch["snr"] > 0, if_lens, if_not)
