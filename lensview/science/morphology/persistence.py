"""Cubical persistence of a stamp, and persistence images on a grid that all stamps share."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import ndimage, special

from lensview.model.arrays import Floats
from lensview.model.errors import LensviewError
from lensview.model.shapes import Persistence, ShapeOptions
from lensview.science.detectors.search import SearchImage
from lensview.science.image.polar import SPOKES, to_polar

_PUBLISHED_TOP = 10.0
_FLOOR_SIGMA, _TOP = 1.0, 5.0  # noise lies below the floor, and compressed arcs below the top
_FIELD_RADIUS, _ALONG_SPOKES = 48, 2  # in samples of the field; the σ of the blur along circles
_FADING_SHARE = 0.36  # of the field's radius, so that it fades from 0.8 of the reach
_WEIGHTS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda life: life,
    "square root": np.sqrt,
    "none": np.ones_like,
}


def sublevel_diagram(image: Floats, dimension: int) -> Floats:
    """(birth, death) of the connected patches (0) or loops (1) that appear as a level rises.

    `image` is (y, x), and the result is (feature, 2) in its units. The one patch that never dies is
    given the image's highest value. NaN raises `ValueError`.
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
    """A (feature, 2) diagram of births and lifetimes as a (birth, lifetime) image over 0 to `extent`.

    Each feature adds a Gaussian times the weight of its lifetime, integrated over each cell (Adams
    et al. 2017).
    """
    edges = np.linspace(0, extent, options.resolution + 1)
    across, up = (
        np.diff(special.ndtr((edges - axis[:, None]) / (options.kernel * extent)))
        for axis in diagram.T
    )
    return np.asarray((across.T * _WEIGHTS[options.weighting](diagram[:, 1])) @ up)


def arc_field(searched: SearchImage) -> Floats:
    """The residual near the galaxy, on a grid of one size: zero in the noise, compressed above it.

    It is smoothed along circles, which joins an arc up and thins a round neighbour out. It fades
    in a circle, so that neither the stamp's corners nor its orientation count.
    """
    shares = np.linspace(0, 1, _FIELD_RADIUS + 1)
    polar = to_polar(searched.peaks, searched.centre, 1.25 * searched.reach_px * shares)
    polar = 3 * np.arcsinh(polar / 3)
    polar = 1.3 * ndimage.gaussian_filter1d(polar, _ALONG_SPOKES, axis=1, mode="wrap")
    fade = np.clip((1 - shares) / _FADING_SHARE, 0, 1)
    polar = np.arcsinh(np.maximum(polar - _FLOOR_SIGMA, 0)) * fade[:, None]
    return ndimage.map_coordinates(np.hstack([polar, polar[:, :1]]), _polar_places(), order=1)


@cache
def _polar_places() -> Floats:
    y, x = np.indices((2 * _FIELD_RADIUS + 1,) * 2) - _FIELD_RADIUS
    return np.array([np.hypot(x, y), np.arctan2(y, x) / (2 * np.pi) % 1 * SPOKES])


def rescaled(image: Floats) -> Floats:
    """The paper's preparation: negative values clipped, and the rest spread from 0 to 10."""
    positive = np.maximum(np.where(np.isfinite(image), image, 0), 0)
    return positive / max(float(positive.max()), 1e-300) * _PUBLISHED_TOP


def of_diagrams(diagrams: tuple[Floats, Floats], options: ShapeOptions) -> Persistence:
    """From the `bright_features` of an `arc_field`, or of anything else between 0 and about 5."""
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
