"""Rank the ungraded objects from the grades so far, and show how the search is going."""

from collections.abc import Iterable

import numpy as np

from lensview.model.arrays import Floats, Ints, Mask
from lensview.model.errors import LensviewError
from lensview.model.labels.consensus import verdicts_of
from lensview.model.labels.grades import Ledgers
from lensview.model.results import ResultBatch
from lensview.science.scoring.reranking import learn_ranker
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.scoring import Scoring
from lensview.workflows.survey.survey import Survey

_LEAST_OF_EACH, _MOST_OF_EACH = 3, 10_000  # fewer teach nothing, and more only take time


def decided(survey: Survey, ledgers: Ledgers) -> tuple[Ints, Mask]:
    """The rows that one grader voted on, in the order seen; any vote but the lowest is a lens."""
    row_of = survey.objects.row_of
    lowest = survey.scheme.lowest
    verdicts = [
        v
        for name, v in verdicts_of({"": ledgers}, survey.scheme).items()
        if v.votes and name in row_of
    ]
    verdicts.sort(key=lambda verdict: verdict.pooled.time)
    return np.array([row_of[v.pooled.id] for v in verdicts], int), np.array(
        [v.grade != lowest for v in verdicts], bool
    )


def relearn(scoring: Scoring, rows: Ints, is_lens: Mask, workers: Workers) -> Floats:
    """A new ranking of every object. `score` is left as it is."""
    scores = scoring.results.values["score"]
    usable = np.isfinite(scores[rows])
    lenses, others = (rows[usable & (is_lens == kind)][:_MOST_OF_EACH] for kind in (True, False))
    if min(len(lenses), len(others)) < _LEAST_OF_EACH:
        raise LensviewError(
            f"grade at least {_LEAST_OF_EACH} lenses and {_LEAST_OF_EACH} non-lenses first"
        )
    chosen = np.concatenate([lenses, others])
    features = _features(scoring.batches(), chosen)
    rank = learn_ranker(scores[chosen], features, np.arange(len(chosen)) < len(lenses))
    learnt = np.full(len(scores), np.nan)
    for at, batch in scoring.large_batches():
        workers.check_cancelled()
        learnt[at] = rank(scores[at], batch.features)
    return learnt


def _features(batches: Iterable[tuple[Ints, ResultBatch]], rows: Ints) -> Floats:
    found: dict[int, Floats] = {}
    for at, batch in batches:
        wanted = np.isin(at, rows)
        found |= dict(zip(at[wanted].tolist(), batch.features[wanted], strict=True))
    return np.array([found[row] for row in rows.tolist()])
