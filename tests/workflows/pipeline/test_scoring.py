import numpy as np
import pytest
from astropy.io import fits
from skies import read_csv

import lensview
from lensview.cli.main import main
from lensview.model.results import ResultBatch, blank_rows
from lensview.science.evaluation.metrics import area_under_curve
from lensview.science.scoring.adaptation import adapt, fold_of

SMALL = "--size 48 --radius 6 12 --snr 30 150".split()


def run(*words):
    assert main(list(map(str, words))) == 0


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    folder = tmp_path_factory.mktemp("field")
    run("simulate", "-o", folder / "sim", "--plain", 145, "--lenses", 15, *SMALL)
    options = "-w", folder / "w", "-o", folder / "found.csv", "--scorer", "adapted"
    run("find", folder / "sim/stamps", *options)
    return folder


def test_the_adapted_score_finds_the_lenses_and_repeats(field):
    truth = {row["id"]: row["is_lens"] == "1" for row in read_csv(field / "sim/truth.csv")}
    rows = read_csv(field / "found.csv")
    scores, is_lens = np.array([(float(row["score"]), truth[row["id"]]) for row in rows]).T
    assert area_under_curve(scores, is_lens == 1) > 0.93
    built_in = lensview.find(field / "w", scorer="built-in")
    assert not np.allclose(built_in["score"], scores)
    (final,) = (field / "w/cache").glob("*/*.scores")
    final.unlink()
    np.testing.assert_allclose(lensview.find(field / "w")["score"], scores, rtol=1e-6)


def test_evaluate_against_a_truth_table(field, capsys):
    run("evaluate", field / "w", "-o", field / "known", "--truth", field / "sim/truth.csv")
    summary = {
        (r["detector"], r["subset"], r["figure"]): r for r in read_csv(field / "known/summary.csv")
    }
    assert float(summary["score", "all", "AUC"]["value"]) > 0.93
    assert summary["score", "all", "completeness at 99% purity"]["value"] == ""
    assert "needs at least 200 non-lenses" in capsys.readouterr().out
    assert (field / "known/completeness.pdf").read_bytes().startswith(b"%PDF")


def test_evaluate_with_painted_arcs_maps_them_all(field, monkeypatch):
    monkeypatch.setattr("lensview.workflows.evaluation.evaluate._PAINTED_LENSES", 100)
    run("evaluate", field / "w", "-o", field / "painted", "--purity", 0.86)
    cells = read_csv(field / "painted/completeness_map.csv")
    assert sum(int(row["lenses"]) for row in cells) == 100
    # Each processor draws other arcs, and few cells hold enough of them. Chance would give 0.14.
    assert np.mean([float(row["completeness"]) for row in cells if row["completeness"]]) > 0.5
    rows = read_csv(field / "painted/summary.csv")
    auc = {
        row["subset"]: float(row["value"])
        for row in rows
        if (row["detector"], row["figure"]) == ("score", "AUC")
    }
    assert auc["SNR > 30"] > max(0.85, auc["SNR 0–15"])


def test_refitted_island_parameters_stay_in_the_workspace(field, tmp_path):
    run("tune-islands", field / "sim/stamps", "-w", tmp_path, "--truth", field / "sim/truth.csv")
    assert (
        lensview.open_survey(tmp_path).settings.islands
        != lensview.open_survey(field / "w").settings.islands
    )


def test_too_few_lenses_give_a_message(stamps, tmp_path, capsys):
    (tmp_path / "t.csv").write_text("id,is_lens\ng1,0\ng2,1\n")
    assert (
        main(["evaluate", str(stamps), "-o", str(tmp_path), "--truth", str(tmp_path / "t.csv")])
        == 1
    )
    assert "1 known lenses" in capsys.readouterr().err


def test_a_shortlist_keeps_the_built_in_score(tmp_path):
    run("simulate", "-o", tmp_path / "s", "--plain", 30, "--lenses", 125, *SMALL)
    options = {"workspace": tmp_path / "w"}
    adapted, built_in = (
        lensview.find(tmp_path / "s/stamps", scorer=s, **options) for s in ("adapted", "built-in")
    )
    assert list(adapted["score"]) == list(built_in["score"])


def test_a_few_stamps_are_told_that_their_score_was_not_adapted(stamps, tmp_path, capsys):
    run("find", stamps, "-o", tmp_path / "t.csv", "--scorer", "adapted")
    assert "was not adapted" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--colour", "--tidy", "--telescope=hubble"])
def test_painting_refuses_what_it_cannot_do(stamps, tmp_path, capsys, option):
    words = "simulate", "-o", tmp_path / "s", "--paint-into", stamps, "--fwhm", 2, option
    assert main(list(map(str, words))) == 1
    assert option.partition("=")[0] in capsys.readouterr().err


def test_the_size_that_the_rings_need_is_named(tmp_path, capsys):
    words = f"simulate -o {tmp_path}/s --plain 0 --lenses 1 --telescope ground --pixel-scale 0.05"
    assert main(words.split()) == 1
    assert "--size 120 " in capsys.readouterr().err
    run(*words.split(), "--size", 120)


def test_painting_adds_the_arc_and_nothing_else(stamps, tmp_path):
    run(
        "simulate",
        "-o",
        tmp_path / "p",
        "--paint-into",
        stamps,
        "--fwhm",
        2.4,
        "--share",
        0.5,
        "--arcs",
    )
    truth = read_csv(tmp_path / "p/truth.csv")
    assert sum(row["is_lens"] == "1" for row in truth) == 4
    for row in truth:
        name = f"{row['id']}.fits"
        added = fits.getdata(tmp_path / "p/stamps" / name) - fits.getdata(stamps / name)
        arc = fits.getdata(tmp_path / "p/arcs" / name) if row["is_lens"] == "1" else 0
        np.testing.assert_allclose(added, arc, atol=1e-4)


def test_no_stamp_is_scored_by_a_model_that_saw_it():
    """The features are noise, so only memory could tell the two batches apart."""
    rng = np.random.default_rng(0)
    prints = np.array([rng.bytes(10).hex() for _ in range(400)], "S20")
    values = blank_rows(400)
    values["score"] = values["colour_score"] = 0
    plain, painted = (
        ResultBatch(*[prints] * 5, values, rng.normal(size=(400, 20))) for _ in range(2)
    )
    scorer, is_painted = adapt(plain, painted, 1.0), np.arange(800) >= 400
    both = ResultBatch.joined([plain, painted])
    assert area_under_curve(scorer.score(both), is_painted) == pytest.approx(0.5, abs=0.07)
    seen = fold_of(both.fingerprints) != 0
    remembered = scorer.models[0].decision_function(np.column_stack([np.zeros(800), both.features]))
    assert area_under_curve(remembered[seen], is_painted[seen]) > 0.9
