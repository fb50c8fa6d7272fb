import numpy as np
import pytest
from skies import galaxy, noisy, ring
from threadpoolctl import threadpool_info, threadpool_limits

from lensview import LensviewError, Stamp, analyse
from lensview.workflows.pipeline import analysis as pipeline


@pytest.fixture
def lens():
    return Stamp("lens", noisy(galaxy() + ring(span=150)))


def test_a_step_runs_once_and_only_when_it_is_asked_for(lens, basis, monkeypatch):
    searches, search = [], pipeline.search
    monkeypatch.setattr(pipeline, "search", lambda *given: searches.append(1) or search(*given))
    analysis = analyse(lens, basis)
    assert (analysis.residual.q > 1, searches) == (True, [])
    assert analysis.row["score"] == analysis.score > 0
    assert analysis.detection.findings is analysis.findings
    assert searches == [1]


def test_another_count_shares_the_fit_and_nothing_after_it(lens, basis):
    first = analyse(lens, basis)
    before = first.row
    other, fresh = first.with_components(1), analyse(lens, basis, components=1)
    assert other.subtraction is first.subtraction
    np.testing.assert_equal(other.row, fresh.row)
    assert other.row["q_fit"] > before["q_fit"] == first.row["q_fit"]


@pytest.mark.parametrize("change", [lambda names: names[::-1], lambda names: names[1:]])
def test_a_scorer_that_was_trained_on_other_features_is_refused(lens, basis, monkeypatch, change):
    notes = pipeline.networks().notes
    names = " ".join(change(notes["features"].split()))
    monkeypatch.setattr(pipeline.networks(), "notes", notes | {"features": names})
    with pytest.raises(LensviewError, match="other features"):
        _ = analyse(lens, basis).score


def test_a_script_s_threads_do_not_change_the_rounding(lens, basis, monkeypatch):
    def counting(*given):
        counts.update(
            pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
        )
        return search(*given)

    counts, search = set(), pipeline.search
    monkeypatch.setattr(pipeline, "search", counting)
    with threadpool_limits(2):
        assert np.isfinite(analyse(lens, basis).score)
    assert counts == {1}
