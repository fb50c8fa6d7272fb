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
def non_lens_scores() -> dict[str, np.ndarray]:
    """Each detector's scores for simulated non-lenses."""
    return _arrays("scorer/non_lenses.npz")


@cache
def digest_of(pattern: str) -> str:
    """A hash of the resources with such names, for the keys of the results that they give."""
    paths = sorted(resource_path("").glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def scorer_digest() -> str:
    return digest_of("scorer/*.onnx")


@cache
def evidence_weights() -> dict[str, np.ndarray]:
    """Those that give a lens model its evidence and its error."""
    return _arrays("evidence.npz")


def _arrays(name: str) -> dict[str, np.ndarray]:
    with np.load(resource_path(name), allow_pickle=False) as arrays:
        return dict(arrays)
