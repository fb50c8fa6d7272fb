"""Bend a ranking towards one grader's verdicts."""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lensview.model.arrays import Floats, Mask

Ranker = Callable[[Floats, Floats], Floats]  # of scores and features
_MOST_TRUST, _HALF_TRUST_GRADES = 0.8, 15  # the fixed score keeps some weight, most at first
_LEAST_CHANCE = 0.005  # the vote of one tree in 200; it keeps the log-odds finite


def learn_ranker(scores: Floats, features: Floats, is_lens: Mask) -> Ranker:
    """A ranker that moves the fixed score towards the grades, in log-odds.

    `scores` and `is_lens` have a value, and `features` a row, for each graded object; all are
    finite, and both kinds must occur. The result is score + 0.8 n / (n + 15) × (learnt − score),
    where n counts the rarer kind.
    """
    inputs = np.column_stack([scores, features])
    linear = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=500))
    trees = ExtraTreesClassifier(200, min_samples_leaf=2, max_features=0.25, random_state=0)
    linear.fit(inputs, is_lens)
    trees.fit(inputs, is_lens)
    rarer = min(is_lens.sum(), (~is_lens).sum())
    trust = _MOST_TRUST * rarer / (rarer + _HALF_TRUST_GRADES)

    def rank(scores: Floats, features: Floats) -> Floats:
        inputs = np.column_stack([scores, features])
        chance = trees.predict_proba(inputs)[:, 1].clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        learnt = (linear.decision_function(inputs) + np.log(chance / (1 - chance))) / 2
        return np.asarray(scores + trust * (learnt - scores))

    return rank
