"""The scorer's networks. Each takes a batch of `View`s, as they are."""

import numpy as np
import torch
from torch import Tensor, nn

from lensview.science.scoring.network import EMBEDDING
from lensview.science.scoring.view import CELL_AREAS, CIRCLES, FACTS, SPOKES
from lensview.science.simulation.telescopes import HOSTS

_SLACKS = 3.0, 0.9, 0.6  # σ above the galaxy's model at which light is cut off, round by round
# Where the hardware has it, it trains the convolutions half as fast again.
_HAS_BFLOAT16 = torch.cuda.is_available() or torch.cpu.get_capabilities().get("avx512_bf16", False)
_DERIVED = 7  # channels
# The width and stride of each layer. One that keeps both is added to its input.
LAYERS = {
    "small": ((32, 2), (48, 2), (48, 1), "across", (64, 2), (64, 1)),
    "large": ((32, 2), (32, 1), (64, 2), (64, 1), (64, 1), "across", (128, 2), (128, 1)),
}


def _soft(values: Tensor) -> Tensor:
    """Much like arcsinh, which onnxruntime is slow at."""
    return values.sign() * (1 + values.abs()).log()


class Channels(nn.Module):
    """What is worth computing by hand: a stretch, the colours, and the light less a smooth galaxy."""

    def __init__(self) -> None:
        super().__init__()
        angles = torch.arange(SPOKES) * 2 * np.pi / SPOKES
        waves = torch.stack([wave(m * angles) for m in (2, 4) for wave in (torch.cos, torch.sin)])
        self.register_buffer("even", (1 + 2 * waves.T @ waves) / SPOKES)
        self.register_buffer("depth", torch.tensor(CELL_AREAS + 1.5).sqrt()[:, None] / 1.2)

    def forward(self, polar: Tensor) -> Tensor:
        light, coverage, colours = polar[:, :1], polar[:, 1:2], polar[:, 2:]
        level = _soft(light / 2)
        # The even harmonics of each circle are the galaxy's, once arcs and neighbours are cut off.
        model = (level * coverage).sum(-1, keepdim=True) / (coverage.sum(-1, keepdim=True) + 1e-3)
        for slack in _SLACKS:
            room = slack * (0.5 * (-model.abs()).exp() / self.depth + 0.05)
            model = (model + coverage * torch.minimum(level - model, room)) @ self.even
        galaxy = 2 * model.sign() * (model.abs().exp() - 1)
        noise = ((1 + 0.02 * galaxy.abs()) / self.depth**2 + (0.01 * galaxy) ** 2).sqrt()
        left = (light - galaxy) * coverage / noise
        tint = colours.sum(1, keepdim=True) / (light.abs() + 3 / self.depth)
        faint = (light * self.depth / 4).clamp(-1, 2)
        parts = level / 2, faint, _soft(left / 2), _soft(colours / noise) * 0.7, tint, coverage - 1
        return torch.cat(parts, 1)


class Layer(nn.Module):
    """A convolution that wraps round the spokes."""

    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self._is_added = before == after and stride == 1
        self.convolution = nn.Conv2d(before, after, 3, stride, (1, 0), bias=False)
        self.norm = nn.BatchNorm2d(after)

    def forward(self, maps: Tensor, bias: Tensor | None = None) -> Tensor:
        first, rest, last = maps.split([1, maps.shape[-1] - 2, 1], -1)  # slices train more slowly
        found = self.norm(self.convolution(torch.cat([last, first, rest, last, first], -1)))
        found = found if bias is None else found.add_(bias.to(found.dtype))
        return (found.add_(maps) if self._is_added else found).relu_()


class Across(nn.Module):
    """Sets each place beside the one across the galaxy, where a counter-image would be."""

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([maps, maps.roll(maps.shape[-1] // 2, -1)], 1)


class Network(nn.Module):
    def __init__(self, size: str) -> None:
        super().__init__()
        (width, stride), *rest = LAYERS[size]
        self.channels = Channels()
        self.first = Layer(_DERIVED, width, stride)
        # Convolutions cannot tell which circle they are on, or what kind of image this is.
        self.by_circle = nn.Parameter(
            torch.linspace(-1, 1, CIRCLES // stride)[:, None] * torch.randn(width, 1, 1) / 2
        )
        self.by_facts = nn.Linear(len(FACTS), width, bias=False)
        self.near, self.across = nn.Sequential(), nn.Sequential()
        layers = self.near
        for layer in rest:
            if layer == "across":
                self.arc = nn.Linear(width, 1)
                layers, width = self.across.append(Across()), 2 * width
            else:
                layers.append(Layer(width, *layer))
                width = layer[0]
        self.hidden = nn.Linear(2 * width + len(FACTS), EMBEDDING)
        self.output = nn.Linear(EMBEDDING, 2 + len(HOSTS))

    def forward(self, polar: Tensor, facts: Tensor) -> tuple[Tensor, ...]:
        """The log-odds of a lens, its log radius and the log-odds of each host; and the embedding.

        In training there follows a map of the lensed light, on every fourth circle and spoke.
        """
        maps = self.channels(polar).contiguous(memory_format=torch.channels_last)
        bias = self.by_circle + self.by_facts(facts)[..., None, None]
        with torch.autocast(polar.device.type, torch.bfloat16, self.training and _HAS_BFLOAT16):
            near = self.near(self.first(maps, bias))
            near, maps = near.float(), self.across(near).float()
        embedding = self.hidden(torch.cat([maps.mean((2, 3)), maps.amax((2, 3)), facts], 1)).relu()
        arc = [self.arc(near.movedim(1, -1))[..., 0]] if self.training else []
        return self.output(embedding), embedding, *arc
