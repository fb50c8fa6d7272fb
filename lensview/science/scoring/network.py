"""The built-in scorer: a small convolutional network and a second opinion, run from plain arrays.

`training/torch_network.py` has the same two in PyTorch.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.errors import LensviewError

# The stride of each 3 × 3 convolution. Their product divides a quarter turn of the view, which
# therefore leaves the result exactly as it is.
STRIDES = (2, 1, 2, 1, 2, 1)
_MOST_DEVIATIONS = 5  # standard deviations; the training set has almost nothing further out


@dataclass(frozen=True, eq=False)
class Judgement:
    log_odds: float  # that this is a lens, were half of all galaxies lenses
    embedding: Floats  # the last hidden layer: what the network has seen, for others to learn from


def as_inputs(features: Mapping[str, float]) -> Floats:
    """The values in order, compressed by arcsinh so that no feature has long tails. NaN becomes 0."""
    return np.arcsinh(np.nan_to_num(np.fromiter(features.values(), np.float32)))


def standardised(features: Floats, mean: Floats, scale: Floats) -> Floats:
    """(features − mean) / scale, clipped so that an extreme stamp cannot get an extreme score."""
    return ((features - mean) / scale).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def judge(
    view: Floats, features: Mapping[str, float], arrays: Mapping[str, np.ndarray]
) -> Judgement:
    """The mean of two log-odds: the network's for a `polar_view` and its mirror image, and a second
    opinion's from the features alone. That one is weaker, but less misled where the sky's fine
    detail is unlike the simulator's.

    Raises `LensviewError` if the scorer was trained on other features.
    """
    if list(features) != arrays["features"].tolist():
        raise LensviewError("the built-in scorer was trained on other features; train it again")

    def layer(name: str, values: Floats) -> Floats:
        return np.asarray(values @ arrays[f"{name} weights"] + arrays[f"{name} biases"])

    maps = np.moveaxis(np.array([view, view[..., ::-1]]), 1, -1)  # (mirror, circle, spoke, channel)
    for number, stride in enumerate(STRIDES):
        if number == len(STRIDES) - 1:  # a counter-image lies across the galaxy from its arc
            maps = np.concatenate([maps, np.roll(maps, maps.shape[2] // 2, axis=2)], axis=-1)
        windows = _windows(maps, stride)
        maps = np.maximum(layer(f"convolution {number}", windows.reshape(-1, windows.shape[-1])), 0)
        maps = maps.reshape(*windows.shape[:-1], -1)
    inputs = standardised(as_inputs(features), arrays["mean"], arrays["scale"])
    described = np.maximum(layer("features", inputs), 0)
    seen = np.hstack([maps.mean(axis=(1, 2)), maps.max(axis=(1, 2)), [described, described]])
    embedding = np.maximum(layer("hidden", seen), 0).mean(axis=0)
    second = np.maximum(layer("second hidden", np.maximum(layer("second features", inputs), 0)), 0)
    log_odds = (layer("output", embedding) + layer("second output", second)) / 2
    return Judgement(float(log_odds[0]), embedding)


def _windows(maps: Floats, stride: int) -> Floats:
    """Each cell's 3 × 3 neighbours along the last axis. Spokes wrap round, and circles end in zeros."""
    count, circles, spokes, channels = maps.shape
    padded = np.zeros((count, circles + 2, spokes + 2, channels), np.float32)
    padded[:, 1:-1] = maps.take(np.arange(-1, spokes + 1), axis=2, mode="wrap")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    windows = np.moveaxis(windows[:, ::stride, ::stride], 3, -1)
    return windows.reshape(*windows.shape[:3], -1)
