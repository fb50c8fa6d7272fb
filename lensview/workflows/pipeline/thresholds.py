"""Each detector's threshold for the purity that a user wants."""

from dataclasses import dataclass

import numpy as np

from lensview.io.resources import non_lens_scores
from lensview.model.errors import LensviewError
from lensview.model.results import DETECTORS, ResultTable
from lensview.science.evaluation.metrics import non_lenses_needed, threshold_for

_MOSTLY_NON_LENSES = 0.1  # a larger share of lens-like stamps would set the threshold itself


@dataclass(frozen=True)
class Thresholds:
    purity: float
    by_detector: dict[str, float]
    reference: str  # the non-lenses that they were set on

    def __str__(self) -> str:
        listed = ", ".join(f"{name} > {value:.4g}" for name, value in self.by_detector.items())
        return f"For {self.purity * 100:g}% purity on {self.reference}: {listed}"


def lens_like_share(results: ResultTable) -> float:
    """The share of a survey that outscores 99% of simulated non-lenses."""
    scores = results.built_in[np.isfinite(results.built_in)]
    cut = threshold_for(0.99, non_lens_scores()["score"])
    return float(np.mean(scores > cut)) if len(scores) else 0.0


def thresholds_for(purity: float, results: ResultTable) -> Thresholds:
    """Thresholds from the survey itself if it is mostly non-lenses, and else from simulated ones."""
    needed = non_lenses_needed(purity)
    analysed = np.isfinite(results.built_in)
    # The other detectors need a residual, which pictures and a quick search lack.
    analysed[list(results.problems)] = False
    names = DETECTORS if results.is_subtracted[analysed].all() else DETECTORS[:1]
    if analysed.sum() >= needed and lens_like_share(results) < _MOSTLY_NON_LENSES:
        reference = "this sample, taken as non-lenses"
        scores = {name: results.values[name][analysed] for name in names}
    else:
        reference = "simulated non-lenses"
        scores = {name: non_lens_scores()[name] for name in names}
    if len(scores["score"]) < needed:
        raise LensviewError(
            f"a purity of {purity * 100:g}% needs a sample of at least {needed} non-lenses"
        )
    by_detector = {name: threshold_for(purity, scores[name]) for name in scores}
    return Thresholds(purity, by_detector, reference)
