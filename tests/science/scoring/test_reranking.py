import numpy as np
import pytest
from scipy.special import expit

from lensview.science.evaluation.metrics import area_under_curve
from lensview.science.scoring.reranking import learn_ranker

GRADED, REST = slice(300), slice(300, None)


@pytest.fixture
def survey():
    """Honest log-odds, best first; descriptions that hold nothing more; and the truth."""
    rng = np.random.default_rng(0)
    scores = np.sort(rng.normal(-2, 2.5, 2000))[::-1]
    return scores, rng.normal(size=(2000, 12)), rng.random(2000) < expit(scores)


def test_a_kind_of_object_that_the_grader_rejects_sinks(survey):
    scores, descriptions, is_lens = survey
    is_ring_galaxy = np.arange(2000) % 3 == 0
    descriptions[is_ring_galaxy, :3] += 3
    is_lens &= ~is_ring_galaxy
    rank = learn_ranker(scores[GRADED], descriptions[GRADED], is_lens[GRADED])
    learnt = rank(scores[REST], descriptions[REST])
    gains = learnt - scores[REST]
    assert gains[is_ring_galaxy[REST]].mean() < gains[~is_ring_galaxy[REST]].mean() - 2
    before, after = (area_under_curve(each, is_lens[REST]) for each in (scores[REST], learnt))
    assert after > before + 0.03


def test_grades_that_agree_with_the_score_leave_the_order_nearly_alone(survey):
    scores, descriptions, is_lens = survey
    rank = learn_ranker(scores[GRADED], descriptions[GRADED], is_lens[GRADED])
    assert np.std(rank(scores, descriptions) - scores) < 0.15


def test_an_object_unlike_any_that_was_graded_keeps_its_score(survey):
    scores, descriptions, _ = survey
    rank = learn_ranker(scores[GRADED], descriptions[GRADED], descriptions[GRADED, 0] > 0)
    found = rank(np.array([-1.0, np.nan]), np.array([[40.0] * 12, [np.nan] * 12]))
    assert found == pytest.approx([-1, np.nan], abs=1e-6, nan_ok=True)
