"""Elliptical blobs of light, from points to discs, seen directly or through a lens."""

import numpy as np

from lensview.model.arrays import Floats

# A blob is its x and y, ln(its rms size in px), the two components of its stretch, and ln(flux).
PLACE, SIZE, STRETCH, FLUX = slice(0, 2), 2, slice(3, 5), 5
COUNT = 6
# The profile is exp(−√(core² + steepness × r²)): an exponential disc with a smooth centre. These
# give it unit variance along each axis, and unit flux.
_CORE = 2.0
_STEEPNESS = 13 / 3
_PEAK = _STEEPNESS * float(np.exp(_CORE)) / (6 * np.pi)
_FAINTEST = 30  # e-folds; fainter light would only slow the processor down
_HALF_LIGHT = 1.058  # the profile's half-light radius
EXPONENTIAL_AT_HALF_LIGHT = 0.0837  # the brightness there of a disc of unit flux and radius


def half_light_radius_px(blob: Floats) -> float:
    """The geometric mean of its two axes."""
    return _HALF_LIGHT * float(np.exp(blob[SIZE]))


def shape(blob: Floats) -> tuple[float, float]:
    """Its axis ratio, and the angle of its major axis from +x."""
    stretch = complex(*blob[STRETCH])
    return float(np.exp(-np.arcsinh(abs(stretch)))), float(np.angle(stretch)) / 2


def covariance(blob: Floats) -> Floats:
    """Its xx, yy and xy, in px²."""
    plus, cross = blob[STRETCH]
    mean = np.sqrt(1 + plus**2 + cross**2)
    return np.asarray(np.exp(2 * blob[SIZE]) * np.array([mean + plus, mean - plus, cross]))


def footprints(places: Floats, width_cells: float) -> Floats:
    """The (xx, yy, xy) of a round spot on each cell, carried to its (axis, row, column) `places`.

    Added to a blob's covariance, it blurs each image alike, and so gives a point source round
    images of the right magnification.
    """
    down, across = np.gradient(places * width_cells, axis=(1, 2))
    return np.array([*(down**2 + across**2), down[0] * down[1] + across[0] * across[1]])


def draw(blob: Floats, places: Floats, footprint: Floats, out: Floats | None = None) -> Floats:
    """Its light per px² at (axis, ...) `places`. `out` gets the derivative by each parameter."""
    own = covariance(blob)
    xx, yy, xy = (each + size for each, size in zip(footprint, own.tolist(), strict=True))
    per_area = 1 / np.maximum(xx * yy - xy * xy, 1e-6)
    x, y = places[0] - float(blob[0]), places[1] - float(blob[1])
    towards_x, towards_y = (yy * x - xy * y) * per_area, (xx * y - xy * x) * per_area
    depth = np.sqrt(_CORE**2 + _STEEPNESS * np.abs(x * towards_x + y * towards_y))
    light = np.exp(float(blob[FLUX]) - np.minimum(depth, _FAINTEST)) * (_PEAK * np.sqrt(per_area))
    if out is not None:
        slope = light * _STEEPNESS / depth
        out[0], out[1], out[FLUX] = slope * towards_x, slope * towards_y, light
        dilution = light * per_area
        by_covariance = [
            (out[0] * towards_x - dilution * yy) / 2,
            (out[1] * towards_y - dilution * xx) / 2,
            out[0] * towards_y + dilution * xy,
        ]
        area = np.exp(2 * blob[SIZE])
        plus, cross = blob[STRETCH] * area / ((own[0] + own[1]) / 2)
        chain = [
            2 * own,
            area * np.array([plus + 1, plus - 1, 0]),
            area * np.array([cross, cross, 1]),
        ]
        out[SIZE:FLUX] = np.tensordot(np.array(chain, np.float32), by_covariance, 1)
    return np.asarray(light)
