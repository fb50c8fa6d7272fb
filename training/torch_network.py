"""The scorer's two networks in PyTorch, and their export to the arrays that `lensview` runs."""

import numpy as np
import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from lensview.science.scoring.network import STRIDES
from lensview.science.scoring.view import CHANNELS

_WIDTHS = (24, 32, 64, 64, 80, 80)
_FEATURE_WIDTH, _HIDDEN_WIDTH, _SECOND_WIDTH = 48, 48, 192
_DROPOUT = 0.15


class Network(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        inputs = [len(CHANNELS), *_WIDTHS[:-2], 2 * _WIDTHS[-2]]
        self.convolutions = nn.ModuleList(
            nn.Conv2d(before, after, 3, stride, padding=(1, 0), bias=False)
            for before, after, stride in zip(inputs, _WIDTHS, STRIDES, strict=True)
        )
        self.norms = nn.ModuleList(map(nn.BatchNorm2d, _WIDTHS))
        self.features = nn.Linear(features, _FEATURE_WIDTH)
        self.dropout = nn.Dropout(_DROPOUT)
        self.hidden = nn.Linear(2 * _WIDTHS[-1] + _FEATURE_WIDTH, _HIDDEN_WIDTH)
        self.output = nn.Linear(_HIDDEN_WIDTH, 1)

    def pooled(self, views: torch.Tensor) -> torch.Tensor:
        """What the convolutions find anywhere in each (channel, circle, spoke) view."""
        maps = views.contiguous(memory_format=torch.channels_last)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            if convolution is self.convolutions[-1]:
                maps = torch.cat([maps, maps.roll(maps.shape[-1] // 2, -1)], 1)
            wrapped = torch.cat([maps[..., -1:], maps, maps[..., :1]], -1)
            maps = norm(convolution(wrapped)).relu_()
        return torch.cat([maps.mean((2, 3)), maps.amax((2, 3))], 1)

    def embedding(self, pooled: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        seen = torch.cat([pooled, self.features(features).relu()], 1)
        return self.hidden(self.dropout(seen)).relu()

    def forward(self, views: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        """The log-odds as `lensview` gives them: the mean for each view and its mirror image."""
        both = [self.embedding(self.pooled(each), features) for each in (views, views.flip(-1))]
        return self.output(sum(both) / 2)[:, 0]

    def arrays(self) -> dict[str, np.ndarray]:
        """The batch norms are folded into the convolutions."""
        self.eval()
        layers = {"features": self.features, "hidden": self.hidden, "output": self.output}
        for number, pair in enumerate(zip(self.convolutions, self.norms, strict=True)):
            layers[f"convolution {number}"] = fuse_conv_bn_eval(*pair)
        return _arrays(layers)


class SecondOpinion(nn.Module):
    """Sees the features alone."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.features = nn.Linear(features, _SECOND_WIDTH)
        self.hidden = nn.Linear(_SECOND_WIDTH, _SECOND_WIDTH)
        self.output = nn.Linear(_SECOND_WIDTH, 1)
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        hidden = self.hidden(self.dropout(self.features(features).relu())).relu()
        return self.output(self.dropout(hidden))[:, 0]

    def arrays(self) -> dict[str, np.ndarray]:
        names = "features", "hidden", "output"
        return _arrays({f"second {name}": getattr(self, name) for name in names})


def _arrays(layers: dict[str, nn.Module]) -> dict[str, np.ndarray]:
    """Each layer as (input, output) weights, and its biases."""
    arrays = {}
    for name, layer in layers.items():
        weights = layer.weight.detach().movedim(1, -1).flatten(1).T
        arrays[f"{name} weights"] = weights.contiguous().numpy()
        arrays[f"{name} biases"] = layer.bias.detach().numpy()
    return arrays
