"""Files that ship with lensview."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np


def resource_path(name: str) -> Path:
    """The path of a resource: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "resources"
    return (installed if installed.is_dir() else package.parent / "resources") / name


@cache
def digest_of(pattern: str) -> str:
    """A hash of the resources with such names, for the keys of the results that they give."""
    paths = sorted(resource_path("").glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


@cache
def built_in_scorer() -> dict[str, np.ndarray]:
    return _arrays("scorer.npz")


@cache
def evidence_weights() -> dict[str, np.ndarray]:
    """Those that give a lens model its evidence and its error."""
    return _arrays("evidence.npz")


def _arrays(name: str) -> dict[str, np.ndarray]:
    with np.load(resource_path(name), allow_pickle=False) as arrays:
        return dict(arrays)
