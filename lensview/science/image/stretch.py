"""Turn brightness into colours."""

from collections.abc import Callable
from functools import cache

import numpy as np

from lensview.model.arrays import Floats, Point
from lensview.model.colour import ColourImage
from lensview.science.image.frame import within

# Each takes values in units of the noise, and keeps zero and the sign.
STRETCHES: dict[str, Callable[[Floats], Floats]] = {
    "asinh": lambda values: _arcsinh(values / 3),
    "linear": lambda values: values,
    "square root": lambda values: np.sign(values) * np.sqrt(np.abs(values)),
    "log": lambda values: np.sign(values) * np.log1p(np.abs(values)),
}
COLOUR_MAPS = ("grey", "inverted grey", "magma", "viridis")
RESIDUAL_COLOUR_MAPS = ("blue and orange", "grey", "inverted grey")
_OWN_MAPS = {
    "grey": "000000 ffffff",
    "inverted grey": "ffffff 000000",
    "blue and orange": "d5f0ff 4aa3f0 24528c 101114 8c4a1c f09a3a fff3d5",
}
_ZERO_GREY = 56  # of 255, in a colour residual, so that over-subtraction shows as darker
_NO_DATA = (52, 40, 66)
_ARC_QUANTILE = 0.99  # a few pixels at the galaxy's core do not count
_RESIDUAL_LIMITS = (9, 30)  # σ; the noise stays dim, and a neighbour cannot hide an arc
_BRIGHTEST = 1e18  # its square still fits in single precision


def _arcsinh(values: Floats) -> Floats:
    """Four times as quick as numpy's, which is not vectorised on most processors."""
    size = np.abs(values).clip(0, _BRIGHTEST)
    return np.asarray(np.copysign(np.log(size + np.sqrt(size * size + 1)), values))


def to_indices(image: Floats, low: float, high: float, stretch: str = "asinh") -> np.ndarray:
    """A (y, x) image in σ as bytes: 1 to 255 from `low` to `high`, and 0 for NaN."""
    bend = STRETCHES[stretch]
    bent = bend(np.concatenate([image.ravel(), [low, high]], dtype=np.float32))
    bottom, top = bent[-2:]
    gain = 254 / (top - bottom)
    bent *= gain
    bent += 1.5 - gain * bottom
    bent.clip(1, 255, out=bent)
    bent[np.isnan(bent)] = 0
    return bent[:-2].astype(np.uint8).reshape(image.shape)


@cache
def colour_table(name: str) -> np.ndarray:
    """256 rows of RGB, for `to_indices`."""
    steps = np.linspace(0, 1, 255)
    if name in _OWN_MAPS:
        anchors = np.array([list(bytes.fromhex(colour)) for colour in _OWN_MAPS[name].split()])
        colours = np.column_stack(
            [np.interp(steps, np.linspace(0, 1, len(anchors)), channel) for channel in anchors.T]
        )
    else:
        from matplotlib import colormaps

        colours = colormaps[name](steps, bytes=True)[:, :3]
    return np.vstack([_NO_DATA, colours]).astype(np.uint8)


def tinted(image: ColourImage, low: float, high: float, stretch: str = "asinh") -> np.ndarray:
    """(y, x, RGB) bytes, with the brightness from `low` to `high`. NaN gets the colour of no data."""
    indices = to_indices(image.brightness, low, high, stretch)[..., None]
    return np.where(indices > 0, indices * image.tint, _NO_DATA).astype(np.uint8)


def tinted_residual(image: ColourImage, limit: float, stretch: str = "asinh") -> np.ndarray:
    """(y, x, RGB) bytes: grey at zero, the tint at `limit` σ, and darker where too much was subtracted."""
    indices = to_indices(image.brightness, -limit, limit, stretch)[..., None]
    level = indices / np.float32(127.5) - 1
    grey = _ZERO_GREY * (1 - np.abs(level)) * (1 if image.holes is None else 1 - image.holes)
    colours = grey + 255 * np.maximum(level, 0) * image.tint
    return np.where(indices > 0, colours, _NO_DATA).astype(np.uint8)


def inner_peak(image: Floats) -> float:
    """Nearly the top value in the middle third, so that a star further out does not count. NaN is 0."""
    height, width = image.shape
    inner = np.nan_to_num(image[height // 3 : -(height // 3), width // 3 : -(width // 3)])
    return float(np.quantile(inner, 0.998))


def original_levels(image: Floats) -> tuple[float, float]:
    """From the sky to the galaxy's peak, for an image in units of its noise."""
    sky = float(np.quantile(np.nan_to_num(image[::2, ::2]), 0.05))
    return min(sky, 0), max(inner_peak(image), 10)


def residual_limit(significance: Floats, centre: Point, radius_px: float) -> float:
    """The end of the colour scale of a (y, x) residual in σ, from where the arcs of a lens would lie."""
    near = np.nan_to_num(significance[within(significance.shape, centre, radius_px)])
    return float(np.clip(np.quantile(np.abs(near), _ARC_QUANTILE), *_RESIDUAL_LIMITS))
