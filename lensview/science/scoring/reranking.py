"""Bend a ranking towards one grader's verdicts."""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special
from sklearn.kernel_approximation import Nystroem

from lensview.model.arrays import Floats, Mask

Ranker = Callable[[Floats, Floats], Floats]  # of scores and descriptions
# How large the score's errors may be for a kind of object, in log-odds; and how likely each size is.
_SIZES = {0.0: 0.7, 0.7: 0.15, 1.5: 0.1, 3.0: 0.05}
_SLOPE_SCATTER, _OFFSET_SCATTER = (
    0.3,
    10,
)  # a grader's log-odds are about the score, less a constant
_MOST_LANDMARKS = 300  # they bound the time; more change little


def learn_ranker(scores: Floats, descriptions: Floats, is_lens: Mask) -> Ranker:
    """A ranker that adds to the fixed score a correction, learnt from where the grades contradict it.

    `scores` and `is_lens` have a value, and `descriptions` a row, for each graded object; all are
    finite. The correction is a Gaussian process, averaged over its possible sizes by how well each
    explains the grades. So it fades for an object that is unlike any graded, such as a faint lens at
    the end of the list, and wherever the score already agrees with the grader.
    """
    typical_distance_squared = 2 * float(descriptions.var(axis=0).sum()) + 1e-9
    landmarks = min(len(scores), _MOST_LANDMARKS)
    likeness = Nystroem(gamma=1 / typical_distance_squared, n_components=landmarks, random_state=0)
    terms = likeness.fit_transform(descriptions.astype(np.float64))
    calibration = [np.full(len(scores), _OFFSET_SCATTER), _SLOPE_SCATTER * scores]
    corrections, log_chances = [], []
    for size, prior in _SIZES.items():
        weights, evidence = _fit(scores, np.column_stack([*calibration, size * terms]), is_lens)
        corrections.append(size * weights[len(calibration) :])
        log_chances.append(evidence + np.log(prior))
    correction = special.softmax(log_chances) @ np.array(corrections)

    def rank(scores: Floats, descriptions: Floats) -> Floats:
        terms = likeness.transform(np.nan_to_num(descriptions.astype(np.float64)))
        return np.asarray(scores + terms @ correction)

    return rank


def _fit(scores: Floats, terms: Floats, is_lens: Mask) -> tuple[Floats, float]:
    """Logistic regression on scores + terms · weights, with a unit Gaussian prior on each weight.

    Returns the likeliest weights, and the log of the evidence in Laplace's approximation.
    """

    def cost(weights: Floats) -> tuple[float, Floats]:
        log_odds = scores + terms @ weights
        total = np.sum(np.logaddexp(0, log_odds) - is_lens * log_odds) + weights @ weights / 2
        return float(total), (special.expit(log_odds) - is_lens) @ terms + weights

    best = optimize.minimize(cost, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B")
    chances = special.expit(scores + terms @ best.x)
    curvature = (terms.T * chances * (1 - chances)) @ terms + np.eye(terms.shape[1])
    return best.x, float(-best.fun - np.linalg.slogdet(curvature)[1] / 2)
