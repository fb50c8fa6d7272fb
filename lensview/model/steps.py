"""The versions of the method's steps, and the fitted weights that were made with them."""

import json
from collections.abc import Mapping
from importlib.resources import files

# Raise a step's version whenever the same input would give it another result. All are in every cache key.
VERSIONS = {
    "simulator": 4,
    "first fit": 2,  # the noise, the defects and the MGE
    "subtraction": 2,  # the choice of companions, discs and rings; the basis and its fit
    "detectors": 1,
    "view": 1,  # what the networks see of the pixels
    "features": 2,  # and of the residual
    "lens search": 3,  # the PSF's guess, the starts and their refinement
    "lens choice": 2,  # among those, and the numbers that describe it
    "the rest": 10,  # whatever no weights depend on
}
_RESIDUAL = "simulator", "first fit", "subtraction"
# Each set of weights has a script, `training/train_<name>.py`.
DEPENDENCIES = {
    "companions": ("simulator", "first fit"),
    "psf": _RESIDUAL,
    "islands": (*_RESIDUAL, "detectors"),
    "scorer": (*_RESIDUAL, "detectors", "view", "features"),
    "merits": (*_RESIDUAL, "detectors", "lens search"),
    "evidence": (*_RESIDUAL, "detectors", "lens search", "lens choice"),
}
WEIGHTS_FILE = files("lensview.model") / "weights.json"
STORED = json.loads(WEIGHTS_FILE.read_text())


def versions_for(name: str) -> dict[str, int]:
    return {step: VERSIONS[step] for step in DEPENDENCIES[name]}


def weights(name: str) -> dict[str, float]:
    return dict(STORED[name]["weights"])


def weighted_sum(terms: Mapping[str, float], by: Mapping[str, float]) -> float:
    return float(sum(by[name] * value for name, value in terms.items()))
