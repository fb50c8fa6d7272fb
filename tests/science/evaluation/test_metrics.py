import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from lensview.model.evaluation import Sample
from lensview.science.evaluation import metrics, statistics

SCORES = np.array([9, 8, 7, 6, 5, 4, np.nan])
IS_LENS = np.array([1, 1, 0, 1, 0, 0, 1], bool)


def test_figures_worked_by_hand():
    assert metrics.area_under_curve(SCORES, IS_LENS) == pytest.approx(8 / 12)
    assert metrics.completeness_before(1, SCORES, IS_LENS) == 0.5
    assert metrics.completeness_before(2, SCORES, IS_LENS) == 0.75
    assert metrics.precision_at(3, SCORES, IS_LENS) == pytest.approx(2 / 3)
    assert metrics.precision_at(1, np.zeros(7), IS_LENS) == pytest.approx(4 / 7)


@given(st.lists(st.integers(0, 5), min_size=4, max_size=30))
def test_auc_agrees_with_scikit_learn_even_with_ties(scores):
    is_lens = np.arange(len(scores)) % 2 == 0
    assert metrics.area_under_curve(np.array(scores, float), is_lens) == pytest.approx(
        roc_auc_score(is_lens, scores)
    )


@given(st.lists(st.floats(-9, 9), min_size=1, max_size=200), st.floats(0.5, 0.999))
def test_a_threshold_gives_at_least_the_purity_asked_for(scores, purity):
    assert np.mean(np.array(scores) <= metrics.threshold_for(purity, np.array(scores))) >= purity


def test_intervals_hold_the_known_answer_and_small_groups_get_a_note():
    rng, is_lens = np.random.default_rng(1), np.arange(550) < 400
    snr = np.where(np.arange(550) < 5, 10.0, 50.0)
    sample = Sample({"score": rng.normal(is_lens * 1.0)}, is_lens, snr, np.full(550, np.nan))
    figures = {(each.subset, each.figure): each for each in statistics.figures(sample)}
    auc = figures["all", "AUC"]
    assert 0.01 < (auc.high - auc.low) / 2 < 0.04
    assert auc.value == pytest.approx(0.760, abs=auc.high - auc.low)
    assert figures["SNR 0–15", "AUC"].note == "needs at least 10 lenses"
    strict = figures["all", "completeness at 99% purity"]
    assert (strict.note, np.isnan(strict.value)) == ("needs at least 200 non-lenses", True)


def test_wilson_intervals_worked_by_hand():
    low, high = statistics.wilson_interval([0, 0.5, 1, np.nan], np.array([9, 8, 9, 0]))
    np.testing.assert_allclose(low, [0, 1 / 3, 0.9, np.nan], atol=1e-5)
    np.testing.assert_allclose(high, [0.1, 2 / 3, 1, np.nan], atol=1e-5)
