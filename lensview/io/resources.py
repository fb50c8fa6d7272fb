"""Files that ship with lensview."""

from functools import cache
from pathlib import Path

import numpy as np


def resource_path(name: str) -> Path:
    """The path of a resource: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "resources"
    return (installed if installed.is_dir() else package.parent / "resources") / name


@cache
def built_in_scorer() -> dict[str, np.ndarray]:
    with np.load(resource_path("scorer.npz"), allow_pickle=False) as arrays:
        return dict(arrays)
