"""Turn brightness into colour-table indices."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pyqtgraph as pg

from lensview.model.arrays import Floats

# Each takes values in units of the noise, and keeps zero and the sign.
STRETCHES: dict[str, Callable[[Floats], Floats]] = {
    "asinh": lambda values: np.arcsinh(values / 3),
    "linear": lambda values: values,
    "square root": lambda values: np.sign(values) * np.sqrt(np.abs(values)),
    "log": lambda values: np.sign(values) * np.log1p(np.abs(values)),
}
COLOUR_MAPS = ("grey", "inverted grey", "magma", "viridis")
RESIDUAL_COLOUR_MAPS = ("blue and orange", "grey", "inverted grey")
_OWN_MAPS = {
    "grey": ["#000000", "#ffffff"],
    "inverted grey": ["#ffffff", "#000000"],
    "blue and orange": [
        "#d5f0ff",
        "#4aa3f0",
        "#24528c",
        "#101114",
        "#8c4a1c",
        "#f09a3a",
        "#fff3d5",
    ],
}
_NO_DATA = (52, 40, 66)


def to_indices(image: Floats, low: float, high: float, stretch: str) -> np.ndarray:
    """1 to 255 from `low` to `high`; 0 where there is no data."""
    bend = STRETCHES[stretch]
    bottom, top = bend(np.array([low, high], np.float32))
    scaled = np.clip(
        (bend(image.astype(np.float32)) - bottom) * (254 / (top - bottom)) + 1.5, 1, 255
    )
    return np.where(np.isnan(scaled), 0, scaled).astype(np.uint8)


@cache
def colour_table(name: str) -> np.ndarray:
    colours = pg.ColorMap(None, _OWN_MAPS[name]) if name in _OWN_MAPS else pg.colormap.get(name)
    return np.vstack([_NO_DATA, colours.getLookupTable(nPts=255, alpha=False)]).astype(np.uint8)
