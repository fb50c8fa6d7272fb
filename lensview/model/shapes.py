"""Choices and records for grouping objects by shape."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lensview.model.arrays import Floats, Ints
from lensview.model.errors import LensviewError

FEATURES = ("persistence", "published", "pixels", "pca", "embedding")
METHODS = ("ward", "complete", "average", "single", "hdbscan")
WEIGHTINGS = ("linear", "square root", "none")


@dataclass(frozen=True)
class ShapeOptions:
    """How shapes are described and clustered. `benchmarks/shapes.py` chose the defaults."""

    features: str = FEATURES[0]
    on_residual: bool = True
    resolution: int = 10
    kernel: float = 0.16  # as a share of the persistence image's side
    weighting: str = "linear"
    standardise: bool = False
    dimensions: int = 20  # of "pca" and "embedding"
    method: str = METHODS[0]

    def __post_init__(self) -> None:
        for name, choices in (
            ("features", FEATURES),
            ("method", METHODS),
            ("weighting", WEIGHTINGS),
        ):
            if getattr(self, name) not in choices:
                raise LensviewError(f"{name} must be one of {', '.join(choices)}")
        if not (2 <= self.resolution <= 50 and self.kernel > 0):
            raise LensviewError("the resolution must be 2 to 50, and the kernel above zero")

    @classmethod
    def of(cls, features: str = FEATURES[0], **choices: Any) -> "ShapeOptions":
        """The defaults for this kind of feature, overruled by each choice that is not None."""
        usual = PUBLISHED if features == "published" else cls(features)
        return replace(
            usual, **{name: value for name, value in choices.items() if value is not None}
        )


# The kernel and the weighting are persim's defaults, which the paper used.
PUBLISHED = ShapeOptions("published", False, 10, 0.1, "linear", True, method="complete")


@dataclass(frozen=True, eq=False)
class Persistence:
    """Two diagrams, each of (birth, lifetime) rows, and their images as (birth, lifetime)."""

    names: tuple[str, str]
    diagrams: tuple[Floats, Floats]
    images: tuple[Floats, Floats]
    extent: float  # of both axes, from zero

    @property
    def vector(self) -> Floats:
        return np.concatenate([image.ravel() for image in self.images]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Tree:
    """A hierarchy over leaves. In a large sample, each leaf stands for many objects."""

    linkage: Floats  # as scipy has it
    leaf_of: Ints  # each object
