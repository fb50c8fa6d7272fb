"""What speaks against a lens, however well its model fits."""

from dataclasses import dataclass

import numpy as np

from lensview.model.analysis import FitVerdict
from lensview.model.arrays import Floats
from lensview.science.image.frame import within
from lensview.science.image.noise import VISIBLE_PEAK, WHITE_SMOOTHED, smooth
from lensview.science.modelling.observation import Observation
from lensview.science.scene.discs import share_left_by_disc
from lensview.science.subtraction.base import Subtraction
from lensview.science.subtraction.robust import RobustSubtraction

SURE_EVIDENCE = 1.0  # about 1 in 100 simulated non-lenses have more
_IMAGE_LEVEL = 0.3  # of the lensed model's peak
_RING_REACH = 1.5  # Einstein radii
_LEAST_LEFT_BY_DISC = 0.1
_MOST_HOLE = 0.3  # of the images' peak; a fit that is wrong by more may have made them
# In half-light radii. A wider ring needs a group's mass, and so this much more evidence for each e-fold.
_USUAL_RADIUS, _EVIDENCE_PER_RADIUS = 3, 5


@dataclass(frozen=True)
class Checks:
    """Peaks are in σ of the smoothed residual."""

    peak: float  # where the model has its images
    hole: float  # the deepest near the ring
    left_by_disc: float  # the share of the lensed light that a smooth disc cannot take
    radius_over_host: float
    fit_verdict: FitVerdict
    is_at_edge: bool = False  # whether the stamp's edge cuts the brightest image

    @classmethod
    def of(
        cls,
        seen: Observation,
        light: Floats,
        radius_px: float,
        fit: Subtraction,
        verdict: FitVerdict,
    ) -> "Checks":
        """`light` is the lensed model, as (y, x) in units of the sky noise."""
        peaks = smooth(seen.residual * np.sqrt(seen.weight)) / WHITE_SMOOTHED
        near = within(light.shape, seen.centre, _RING_REACH * radius_px + seen.fwhm_px)
        brightest = np.array(np.unravel_index(np.argmax(light), light.shape))
        to_edge_px = min(*brightest, *(np.array(light.shape) - 1 - brightest))
        return cls(
            float(peaks[light > _IMAGE_LEVEL * light.max()].max(initial=0)),
            -float(peaks[near].min(initial=0)),
            share_left_by_disc(fit.scene, light, near) if isinstance(fit, RobustSubtraction) else 1,
            radius_px / seen.half_light_radius_px,
            verdict,
            bool(to_edge_px < seen.fwhm_px),
        )

    @property
    def is_visible(self) -> bool:
        return self.peak > VISIBLE_PEAK


def doubt(checks: Checks, evidence: float) -> str:
    """Why a model is undecided; empty for a lens."""
    is_rough = checks.fit_verdict == FitVerdict.UNDERFIT and checks.hole > _MOST_HOLE * checks.peak
    surcharge = _EVIDENCE_PER_RADIUS * max(np.log(checks.radius_over_host / _USUAL_RADIUS), 0)
    doubts = {
        "no lensed light can be seen": not checks.is_visible,
        "a smooth disc fits as well": checks.left_by_disc < _LEAST_LEFT_BY_DISC,
        "too little evidence": not evidence > SURE_EVIDENCE,
        "the galaxy's fit cannot be trusted": is_rough
        or checks.fit_verdict == FitVerdict.MOSTLY_MASKED,
        "the stamp's edge cuts the brightest image": checks.is_at_edge,
        "too wide a ring for this galaxy": evidence < SURE_EVIDENCE + surcharge,
    }
    return next((words for words, holds in doubts.items() if holds), "")
