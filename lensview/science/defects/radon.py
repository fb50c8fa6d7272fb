"""Propose straight lines that stand out all the way across a stamp."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import ndimage, sparse

from lensview.model.arrays import Floats
from lensview.science.image.frame import Frame, pixel_axes
from lensview.science.image.noise import robust_sigma
from lensview.science.mge.fit import Galaxy

_CELLS, _MOST_CELLS = 32, 96  # along a side: the usual number, and the most for a large stamp
_CELL_PX = (3, 4)  # about the width of a trail
_LEAST_CELLS = 8  # a smaller stamp cannot tell a line from a galaxy
_BACKGROUND_CELLS = 5  # wider than any trail
_CLIP = 2  # σ of a cell; so clipped, a bright source adds little to a line through it
_PARTS = 3  # of a line; both outer ones must show it, and the galaxy may hide the middle one
_WORTH_CHECKING = 3.1  # σ in both; noise passes this in under one stamp in a hundred
_PROPOSALS = 3  # the strongest may be a galaxy's major axis
_SHORTEST_CHORD = 0.5  # of the side; a corner could be crossed by anything


@dataclass(frozen=True)
class Line:
    angle: float  # of its normal
    distance: float  # in pixels along that normal, from the stamp's middle

    def across(self, shape: tuple[int, ...]) -> Floats:
        """Each pixel's signed distance from the line, as (y, x)."""
        x, y = pixel_axes(shape)
        x, y = x - (shape[1] - 1) / 2, y - (shape[0] - 1) / 2
        return np.asarray(x * np.cos(self.angle) + y * np.sin(self.angle) - self.distance)


def propose_lines(frame: Frame, host: Galaxy | None = None) -> Iterator[tuple[Line, float]]:
    """The likeliest lines first, each with the uncertainty of its angle."""
    side = max(frame.image.shape)
    size = max(int(np.clip(side // _CELLS, *_CELL_PX)), -(-side // _MOST_CELLS))
    rows, columns = (length // size for length in frame.image.shape)
    if min(rows, columns) < _LEAST_CELLS:
        return

    def binned(image: Floats) -> Floats:
        by_row = image[: rows * size, : columns * size].reshape(rows, size, -1).sum(axis=1)
        return np.asarray(by_row.reshape(rows, columns, size) @ np.ones(size, np.float32))

    x, y = (size * axis + (size - 1) / 2 for axis in pixel_axes((rows, columns)))
    cells = binned(frame.patched) - (size**2 * host.at(x, y) if host else 0)
    detail = cells - ndimage.uniform_filter(cells, _BACKGROUND_CELLS, mode="nearest")
    if not frame.weight.all():
        detail *= binned(frame.weight) > 0
    detail = (detail / np.clip(robust_sigma(detail), size / 2, size * frame.correlation)).clip(
        -_CLIP, _CLIP
    )
    transform, angles, distances = _radon(rows, columns)
    parts = (transform @ detail.ravel()).reshape(2, len(angles), -1)
    strength = parts.min(axis=0)
    # A step is dark on one side and bright on the other.
    steps = (parts[..., 2:] - parts[..., :-2]) / 2**0.5
    strength[:, 1:-1] = np.max([strength[:, 1:-1], steps.min(axis=0), -steps.max(axis=0)], axis=0)
    axes = slice(None, None, len(angles) // 2)  # only a row or a column can be dark
    strength[axes] = np.maximum(strength[axes], -parts[:, axes].max(axis=0))
    left_out = (np.array(frame.image.shape[::-1]) - [columns * size, rows * size]) / 2
    for _ in range(_PROPOSALS):
        turn, step = np.unravel_index(np.argmax(strength), strength.shape)
        if strength[turn, step] < _WORTH_CHECKING:
            return
        angle = angles[turn]
        distance = distances[step] * size - left_out @ [np.cos(angle), np.sin(angle)]
        yield Line(float(angle), float(distance)), float(angles[1])
        strength[max(turn - 2, 0) : turn + 3, max(step - 2, 0) : step + 3] = 0


@lru_cache(maxsize=16)
def _radon(rows: int, columns: int) -> tuple[sparse.csr_array, Floats, Floats]:
    """The matrix that gives Σ cell / √N by (end, angle, distance); and those angles and distances."""
    angles = np.linspace(0, np.pi, 2 * max(rows, columns), endpoint=False)
    y, x = np.indices((rows, columns)).reshape(2, -1) - (np.array([[rows], [columns]]) - 1) / 2
    cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
    reach = int(np.hypot(rows, columns) / 2) + 1
    distances = np.arange(-reach, reach + 1.0)
    step = np.floor(cos * x + sin * y + reach + 0.51).astype(int)  # no cell lies on a boundary
    line = (step + len(distances) * np.arange(len(angles))[:, None]).ravel()
    count = len(angles) * len(distances)
    lengths = np.bincount(line, minlength=count)
    order = np.lexsort([(cos * y - sin * x).ravel(), line])
    line = line[order]
    part = _PARTS * (np.arange(len(line)) - (np.cumsum(lengths) - lengths)[line]) // lengths[line]
    is_used = (lengths[line] >= _SHORTEST_CHORD * min(rows, columns)) & (part != 1)
    weights = np.sqrt(_PARTS / lengths[line], dtype=np.float32)[is_used]
    places = (part // 2 * count + line)[is_used], (order % len(x))[is_used]
    return sparse.csr_array((weights, places), shape=(2 * count, len(x))), angles, distances
