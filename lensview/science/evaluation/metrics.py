"""How well a score separates lenses from the rest. A NaN score ranks last.

Completeness is TP / (TP + FN). Purity, as the paper uses the word, is 1 - FP / (FP + TN): the share
of non-lenses that is turned away. It is not precision, which is TP / (TP + FP).
"""

import numpy as np

from lensview.model.arrays import Floats, Mask


def _ranked(scores: Floats) -> Floats:
    return np.where(np.isnan(scores), -np.inf, scores)


def area_under_curve(scores: Floats, is_lens: Mask) -> float:
    """The chance that a lens outscores a non-lens, with ties counted as half.

    This is scikit-learn's `roc_auc_score`, in a tenth of the time; fits and bootstraps call it
    thousands of times.
    """
    lenses, others = _ranked(scores[is_lens]), np.sort(_ranked(scores[~is_lens]))
    beaten = np.searchsorted(others, lenses, "left") + np.searchsorted(others, lenses, "right")
    return float(beaten.mean() / 2 / len(others))


def threshold_for(purity: float, non_lens_scores: Floats) -> float:
    """The score that at most a share of 1 - `purity` of the non-lenses exceed."""
    ordered = np.sort(_ranked(non_lens_scores))
    return float(ordered[int(np.ceil(purity * (len(ordered) - 1)))])


def non_lenses_needed(purity: float) -> int:
    """With fewer, the threshold would be no more than the highest score seen."""
    return int(np.ceil(round(2 / (1 - purity), 6)))


def completeness(lens_scores: Floats, threshold: float) -> float:
    """The share of the lenses whose score is above the threshold."""
    return float(np.mean(_ranked(lens_scores) > threshold))


def completeness_before(false_positive: int, scores: Floats, is_lens: Mask) -> float:
    """The share of lenses that rank above the first, second, ... false positive."""
    return completeness(scores[is_lens], np.sort(_ranked(scores[~is_lens]))[-false_positive])


def precision_at(count: int, scores: Floats, is_lens: Mask) -> float:
    """The share of lenses among the top `count`. Ties at the cut share their places evenly."""
    ranked = _ranked(scores)
    cut = np.sort(ranked)[-count]
    above = ranked > cut
    among_ties = (count - above.sum()) * is_lens[ranked == cut].mean()
    return float((is_lens[above].sum() + among_ties) / count)
