"""Run the scorer's networks, which `training/train_scorer.py` makes.

A small one looks at every stamp, and a large one at those that it does not turn away. Where a linear
stamp then might be a lens, a third judges the detectors' findings. Each later opinion fades in, so
that no score jumps at a threshold.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.errors import LensviewError
from lensview.science.scoring.view import View

# onnxruntime reports to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()  # its older Windows builds heed only this

EMBEDDING = 96
LENS, RADIUS, HOSTS_FROM = 0, 1, 2  # places among the outputs of a network that sees pixels
# The scores between which an opinion fades in, and its full weight.
LARGE_FADE, LARGE_WEIGHT = (-2.0, -1.0), 0.65
RESIDUAL_FADE, RESIDUAL_WEIGHT = (-1.5, -0.5), 0.3


@dataclass(frozen=True, eq=False)
class Judgement:
    log_odds: float  # that this is a lens, were half of all galaxies lenses
    morphology: int  # the likeliest kind of host
    embedding: Floats  # the small network's last hidden layer, for others to learn from


class Networks:
    """Each stamp is run by itself, since the size of a batch can change the rounding."""

    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the workers fill the cores
        self._small, self._large, self._residual = (
            onnxruntime.InferenceSession(
                (folder / f"{name}.onnx").read_bytes(), options, ["CPUExecutionProvider"]
            )
            for name in ("small", "large", "residual")
        )
        self.notes = self._residual.get_modelmeta().custom_metadata_map

    def judge(self, view: View) -> Judgement:
        """By the pixels alone. A stamp that may be a lens is also seen in a mirror."""
        polar = _right_handed(view.polar)
        seen = {"polar": polar[None], "facts": view.facts[None]}
        (outputs,), (embedding,) = self._small.run(None, seen)
        if weight := LARGE_WEIGHT * _faded(outputs[LENS], LARGE_FADE):
            mirrored = seen | {"polar": polar[None, ..., ::-1].copy()}
            large = sum(self._large.run(["outputs"], each)[0][0] for each in (seen, mirrored)) / 2
            outputs = outputs + weight * (large - outputs)
        return Judgement(float(outputs[LENS]), int(np.argmax(outputs[HOSTS_FROM:])), embedding)

    def residual_evidence(self, log_odds: float, features: Mapping[str, float]) -> float:
        """What the detectors' findings add to the `log_odds` of the same band's pixels."""
        if list(features) != self.notes["features"].split():
            raise LensviewError("the built-in scorer was trained on other features; train it again")
        ((own,),) = self._residual.run(None, {"features": as_inputs(features)[None]})
        return RESIDUAL_WEIGHT * _faded(log_odds, RESIDUAL_FADE) * (float(own) - log_odds)


def _right_handed(polar: Floats) -> Floats:
    """The view or its mirror image, by which way its light winds, so that both get the same score."""
    light = np.arcsinh(polar[0])
    winding = np.vdot(light[:-1], np.roll(light[1:], 1, axis=1) - np.roll(light[1:], -1, axis=1))
    return polar if winding >= 0 else polar[..., ::-1].copy()


def needs_residual(log_odds: float) -> bool:
    return log_odds > RESIDUAL_FADE[0]


def as_inputs(features: Mapping[str, float]) -> Floats:
    """The values in order, compressed by arcsinh so that no feature has long tails. NaN becomes 0."""
    return np.arcsinh(np.nan_to_num(np.fromiter(features.values(), np.float32)))


def _faded(log_odds: float, between: tuple[float, float]) -> float:
    return min(max((float(log_odds) - between[0]) / (between[1] - between[0]), 0.0), 1.0)
