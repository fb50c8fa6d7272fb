"""Cubical persistence of a stamp, and persistence images on a grid that all stamps share."""

from collections.abc import Callable

import numpy as np
from scipy import special

from lensview.model.arrays import Floats
from lensview.model.errors import LensviewError
from lensview.model.shapes import Persistence, ShapeOptions
from lensview.science.frame import pixel_axes
from lensview.science.search import Scene

_PUBLISHED_TOP = 10.0
_FLOOR_SIGMA, _SOFTENING_SIGMA, _TOP = 1.5, 2.0, 4.5
_WEIGHTS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda life: life,
    "square root": np.sqrt,
    "none": np.ones_like,
}


def sublevel_diagram(image: Floats, dimension: int) -> Floats:
    """(birth, death) of the components (0) or loops (1) that appear as a level rises.

    The one component that never dies is given the image's highest value.
    """
    return _diagrams(image)[dimension]


def _diagrams(image: Floats) -> list[Floats]:
    try:
        from gudhi.sklearn.cubical_persistence import CubicalPersistence
    except ImportError:
        raise LensviewError("grouping by shape needs gudhi; install it from conda-forge") from None
    if not np.isfinite(image).all():  # gudhi would crash the process
        raise ValueError("persistence needs finite pixels")
    values = np.ascontiguousarray(image, np.float64)
    (found,) = CubicalPersistence([0, 1]).fit_transform([values])
    pairs = [np.minimum(np.reshape(each, (-1, 2)), values.max()) for each in found]
    return [each[each[:, 1] > each[:, 0]] for each in pairs]


def bright_features(image: Floats) -> tuple[Floats, Floats]:
    """Peaks and bright loops, each as (lower level, height above it).

    A peak's lower level is the saddle where it joins a higher one; a loop's is the bottom of its
    hole, and its top is the faintest point round the loop.
    """
    peaks, loops = (
        np.column_stack([-pairs[:, 1], pairs[:, 1] - pairs[:, 0]]) for pairs in _diagrams(-image)
    )
    return peaks, loops


def persistence_image(diagram: Floats, extent: float, options: ShapeOptions) -> Floats:
    """A Gaussian for each (birth, lifetime), integrated over the cells of a square from zero."""
    edges = np.linspace(0, extent, options.resolution + 1)
    across, up = (
        np.diff(special.ndtr((edges - axis[:, None]) / (options.kernel * extent)))
        for axis in diagram.T
    )
    return np.asarray((across.T * _WEIGHTS[options.weighting](diagram[:, 1])) @ up)


def arc_field(scene: Scene) -> Floats:
    """The smoothed residual near the galaxy: zero in the noise, and compressed above it.

    It fades out in a circle, so that neither the stamp's corners nor its orientation count.
    """
    reach = scene.reach_px
    column, row = (round(value) for value in scene.centre)
    half = int(1.4 * reach) + 1
    near = np.s_[max(row - half, 0) : row + half + 1, max(column - half, 0) : column + half + 1]
    x, y = pixel_axes(scene.image.shape)
    fade = np.clip(
        (1.25 - np.hypot(x[near] - scene.centre[0], y[near] - scene.centre[1]) / reach) / 0.45, 0, 1
    )
    return np.arcsinh(np.maximum(scene.peaks[near] - _FLOOR_SIGMA, 0) / _SOFTENING_SIGMA) * fade


def rescaled(image: Floats) -> Floats:
    """The paper's preparation: negative values clipped, and the rest spread from 0 to 10."""
    positive = np.maximum(np.where(np.isfinite(image), image, 0), 0)
    return positive / max(float(positive.max()), 1e-300) * _PUBLISHED_TOP


def of_diagrams(diagrams: tuple[Floats, Floats], options: ShapeOptions) -> Persistence:
    """From the `bright_features` of an `arc_field`, or of anything else between 0 and about 4.5."""
    return _described(("peaks", "bright loops"), diagrams, _TOP, options)


def as_published(image: Floats, options: ShapeOptions) -> Persistence:
    """H0 of the inverted image and H1 of the plain one, both `rescaled`."""
    plain = rescaled(image)
    pairs = sublevel_diagram(_PUBLISHED_TOP - plain, 0), sublevel_diagram(plain, 1)
    first, second = (np.column_stack([each[:, 0], each[:, 1] - each[:, 0]]) for each in pairs)
    return _described(("H0, inverted", "H1"), (first, second), _PUBLISHED_TOP, options)


def _described(
    names: tuple[str, str], diagrams: tuple[Floats, Floats], extent: float, options: ShapeOptions
) -> Persistence:
    first, second = (
        persistence_image(np.minimum(each, extent), extent, options) for each in diagrams
    )
    return Persistence(names, diagrams, (first, second), extent)
