"""Adapt the built-in score to one survey, from its own stamps with and without painted arcs."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from lensview.model.arrays import Floats, Ints
from lensview.model.results import ResultBatch

FOLDS = 3  # each model then trains on two thirds of the stamps


def fold_of(fingerprints: np.ndarray) -> Ints:
    """The fold of each stamp. It depends on the pixels, so copies and painted forms share a fold."""
    return np.array([int(each[:6] or b"0", 16) % FOLDS for each in fingerprints.tolist()], int)


@dataclass(frozen=True)
class Scorer:
    """Blends the built-in score with trees trained on one survey. By default it has no trees."""

    models: tuple[HistGradientBoostingClassifier, ...] = ()
    weight: float = 0.0

    def score(self, batch: ResultBatch) -> Floats:
        """Log-odds, one for each stamp: built-in + weight × (adapted − built-in). NaN stays NaN.

        Each stamp is scored by the one model that never saw it.
        """
        inputs = _inputs(batch)
        scores = inputs[:, 0].copy()
        folds = fold_of(batch.fingerprints)
        for fold, model in enumerate(self.models):
            if (rows := (folds == fold) & np.isfinite(scores)).any():
                scores[rows] += self.weight * (model.decision_function(inputs[rows]) - scores[rows])
        return scores + batch.values["colour_score"]


def adapt(plain: ResultBatch, painted: ResultBatch, weight: float) -> Scorer:
    """Train boosted trees to tell `painted` stamps from `plain` ones. Both carry the built-in score."""
    both = ResultBatch.joined([plain, painted])
    inputs = _inputs(both)
    folds = fold_of(both.fingerprints)
    is_painted = np.arange(len(folds)) >= len(plain.values)
    # The survey's real lenses are labelled as non-lenses here, so the result is constrained to
    # rise with the built-in score.
    rising = [1] + [0] * (inputs.shape[1] - 1)
    models = tuple(
        HistGradientBoostingClassifier(
            max_iter=120,
            learning_rate=0.06,
            max_leaf_nodes=10,
            max_features=0.25,
            max_bins=48,
            l2_regularization=3,
            monotonic_cst=rising,
            class_weight="balanced",
            early_stopping=False,
            random_state=0,
        ).fit(inputs[folds != fold], is_painted[folds != fold])
        for fold in range(FOLDS)
    )
    return Scorer(models, weight)


def _inputs(batch: ResultBatch) -> Floats:
    """The score of the analysed band alone, since the painted arcs' colours are only a guess."""
    return np.column_stack([batch.values["score"] - batch.values["colour_score"], batch.features])
