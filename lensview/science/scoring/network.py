"""The built-in scorer: a few small neural networks, held as plain arrays."""

from collections.abc import Mapping

import numpy as np

from lensview.model.arrays import Floats

_MOST_DEVIATIONS = 5


def standardised(features: Floats, mean: Floats, scale: Floats) -> Floats:
    """Clipped, so that an unheard-of stamp cannot get an unheard-of score."""
    return ((features - mean) / scale).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def log_odds(features: Floats, arrays: Mapping[str, Floats]) -> Floats:
    """The networks' mean log-odds that each row of `features` is a lens.

    ``weights<n>`` is (network, input, output) and ``biases<n>`` is (network, 1, output).
    """
    values = standardised(features.astype(np.float64), arrays["mean"], arrays["scale"])
    layers = sum(name.startswith("weights") for name in arrays)
    for layer in range(layers):
        values = (np.maximum(values, 0) if layer else values) @ arrays[f"weights{layer}"]
        values += arrays[f"biases{layer}"]
    return values[..., 0].mean(axis=0)
