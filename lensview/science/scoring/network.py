"""The built-in scorer: a few small neural networks, held as plain arrays."""

from collections.abc import Mapping

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.errors import LensviewError

_MOST_DEVIATIONS = 5  # standard deviations; the training set has almost nothing further out


def as_inputs(features: Mapping[str, float]) -> Floats:
    """The values in order, compressed by arcsinh so that no feature has long tails. NaN becomes 0."""
    return np.arcsinh(np.nan_to_num(np.fromiter(features.values(), np.float32)))


def score(features: Mapping[str, float], arrays: Mapping[str, np.ndarray]) -> float:
    """`log_odds` of one stamp. Raises `LensviewError` if the scorer was trained on other features."""
    if list(features) != arrays["features"].tolist():
        raise LensviewError("the built-in scorer was trained on other features; train it again")
    return float(log_odds(as_inputs(features)[None], arrays)[0])


def standardised(features: Floats, mean: Floats, scale: Floats) -> Floats:
    """(features − mean) / scale, clipped so that an extreme stamp cannot get an extreme score."""
    return ((features - mean) / scale).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def log_odds(features: Floats, arrays: Mapping[str, Floats]) -> Floats:
    """The networks' mean log-odds that each row of the finite (stamp, feature) array is a lens.

    Each layer is max(input, 0) · weights + biases, with no max on the first. ``weights<n>`` is
    (network, input, output) and ``biases<n>`` is (network, 1, output).
    """
    values = standardised(features.astype(np.float64), arrays["mean"], arrays["scale"])
    layers = sum(name.startswith("weights") for name in arrays)
    for layer in range(layers):
        values = (np.maximum(values, 0) if layer else values) @ arrays[f"weights{layer}"]
        values += arrays[f"biases{layer}"]
    return values[..., 0].mean(axis=0)
