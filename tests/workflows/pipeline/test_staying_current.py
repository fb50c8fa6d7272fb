"""A result that is out of date is computed again, and nothing else is."""

import os
import shutil

import numpy as np
import pytest
from astropy.io import fits
from skies import galaxy, noisy, read_csv, ring, write_colour_stamps, write_fits

import lensview
from lensview.workflows.pipeline import learn, scoring


@pytest.fixture
def analysed(monkeypatch):
    """The ids that have been scored."""
    ids, score = [], scoring.score_stamp
    monkeypatch.setattr(
        scoring,
        "score_stamp",
        lambda *given, **how: ids.append(given[3].id) or score(*given, **how),
    )
    return ids


@pytest.fixture
def searched(stamps, vote, run, tmp_path):
    vote(stamps, "ana", **{f"g{n}": "A" for n in range(8)})
    run("find", stamps, "-o", tmp_path / "f.csv")
    run("model", stamps, "-o", tmp_path / "m.csv", "--where", "id=g0,g2,g5")
    return stamps


@pytest.mark.parametrize("change", ["touch", "copy", "add", "rename", "lose the cache"])
def test_a_change_costs_only_its_own_work(searched, analysed, exported, tmp_path_factory, change):
    stamps = searched
    before = exported(stamps)
    if change == "touch":
        os.utime(stamps / "g2.fits")
    elif change == "copy":
        copy = tmp_path_factory.mktemp("copy") / "all"
        stamps = shutil.copytree(stamps.parent, copy, copy_function=shutil.copy) / "stamps"
    elif change == "add":
        write_fits(stamps / "a.fits", noisy(galaxy(), 50), ra=151)
    elif change == "rename":
        (stamps / "g5.fits").rename(stamps / "renamed.fits")
    else:
        shutil.rmtree(stamps.with_suffix(".lensview") / "cache")
    assert set(exported(stamps, "--top", 2)) == {"g2", "g5"}
    assert set(exported(stamps, "--where", "model_verdict!=")) == {"g0", "g2", "g5"}
    after = exported(stamps, "--all")
    assert {name: after[name] for name in before} == before
    assert sorted(analysed) == {"add": ["a"], "lose the cache": sorted(before)}.get(change, [])


def test_a_stamp_added_to_a_stack_is_the_only_one_scored(tmp_path, analysed):
    stack = np.array([noisy(galaxy(), seed) for seed in range(15)])
    np.save(tmp_path / "s.npy", stack[:14])
    lensview.find(tmp_path / "s.npy", workspace=tmp_path / "w")
    np.save(tmp_path / "s.npy", np.roll(stack, 1, axis=0))
    analysed.clear()
    assert np.isfinite(lensview.find(tmp_path / "w")["score"]).all()
    assert len(analysed) == 1


def test_a_new_second_band_or_header_gives_a_new_result(tmp_path, analysed):
    stamps = write_colour_stamps(tmp_path / "s")
    lensview.find(stamps, workspace=tmp_path / "w")
    write_fits(stamps / "c2_g.fits", noisy(galaxy(), 70), ra=12)
    fits.setval(stamps / "c0_r.fits", "CRVAL2", value=2.001)
    analysed.clear()
    table = lensview.find(tmp_path / "w")
    assert sorted(analysed) == ["c0", "c2"]
    assert table[table["id"] == "c0"]["dec"] == pytest.approx(2.001)


def test_the_basis_stays_until_it_is_asked_for_or_the_survey_has_doubled(stamps, tmp_path, run):
    def basis():
        return learn.learn_basis(lensview.open_survey(stamps, for_grading=True))

    first = basis().name
    write_fits(stamps / "h.fits", noisy(galaxy(), 50))
    assert basis().name == first
    run("find", stamps, "-o", tmp_path / "f.csv", "--new-basis")
    assert learn.stored_basis(lensview.open_survey(stamps)).galaxy_count == 9
    for number in range(9):
        assert basis().galaxy_count == 9
        write_fits(stamps / f"i{number}.fits", noisy(galaxy(), 60 + number))
    assert basis().galaxy_count == 18


def test_positions_come_from_the_files_as_they_are_now(stamps, vote, exported):
    write_fits(stamps / "bare.fits", image := noisy(galaxy(), 50))
    vote(stamps, "ana", g0="A", bare="A")
    assert exported(stamps)["bare"]["ra"] == ""
    fits.setval(stamps / "g0.fits", "CRVAL2", value=2.001)
    write_fits(stamps / "bare.fits", image, ra=11)
    rows = exported(stamps)
    assert (float(rows["g0"]["dec"]), float(rows["bare"]["ra"])) == pytest.approx((2.001, 11))


def test_a_new_object_is_modelled_if_every_object_was(stamps, run, exported, tmp_path):
    run("model", stamps, "-w", tmp_path / "w", "-o", tmp_path / "m.csv")
    write_fits(stamps / "h.fits", noisy(galaxy() + ring(), 50))
    assert float(exported(tmp_path / "w", "--all")["h"]["model_radius_px"]) == pytest.approx(
        12, rel=0.05
    )


DAMAGE = {
    "damaged_band": lambda path: path.write_bytes(path.read_bytes()[:6000]),
    "blank_band": lambda path: write_fits(path, np.zeros((61, 72), "f4"), ra=12),
    "missing_band": lambda path: path.unlink(),
}


@pytest.mark.parametrize("flag", [*DAMAGE, "empty"])
@pytest.mark.parametrize("band", "gr")
def test_a_bad_band_is_flagged_and_the_object_is_still_graded(
    tmp_path, run, vote, exported, flag, band
):
    stamps = write_colour_stamps(tmp_path / "s")
    DAMAGE.get(flag, lambda path: path.write_bytes(b""))(stamps / f"c2_{band}.fits")
    vote(stamps, "ana", c1="X", c2="A")
    run("find", stamps, "-o", tmp_path / "f.csv")
    flags = ["other_band"] * (band == "r") + [flag if flag in DAMAGE else "damaged_band"]
    rows = exported(stamps, "--measure", "--zero-point", 30)
    for row in (rows["c2"], read_csv(tmp_path / "f.csv")[0]):
        assert (row["id"], row["status"], row["flags"]) == ("c2", "ok", ",".join(flags))
        assert (row["band"], np.isfinite(float(row["score"]))) == (
            "i" if band == "r" else "r",
            True,
        )
    assert (rows["c1"]["band"], rows["c1"]["flags"]) == ("r", "")
    assert bool(rows["c2"]["host_mag"]) == (band == "g")  # that column holds only r
    assert float(rows["c2"]["host_mag_i"]) == pytest.approx(
        float(rows["c1"]["host_mag_i"]), abs=0.15
    )


@pytest.mark.parametrize("flag", ["damaged_band", "blank_band"])
def test_a_grade_waits_for_its_damaged_band(tmp_path, vote, exported, flag):
    stamps = write_colour_stamps(tmp_path / "s")
    vote(stamps, "ana", c2="A")
    whole = (stamps / "c2_r.fits").read_bytes()
    DAMAGE[flag](stamps / "c2_r.fits")
    assert exported(stamps)["c2"]["status"].startswith("unreadable")
    vote(stamps, "ben", c2="B")
    (stamps / "c2_r.fits").write_bytes(whole)
    row = exported(stamps)["c2"]
    assert (row["status"], row["grade_ana"], row["grade_ben"], row["band"]) == ("ok", "A", "B", "r")
