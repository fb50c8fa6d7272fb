"""What is set by hand stays at its place on the sky, and reaches every measurement and model."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from skies import CENTRE, galaxy, lensed, noisy, read_csv, spot, write_fits, write_stack

from lensview import LensHint, open_survey
from lensview.model.labels.grades import Label
from lensview.model.settings import Adjustment
from lensview.workflows.team.grader import Grader

RELEASED = Path(__file__).parents[2] / "fixtures" / "search-2"
MEASURED = "iau_name", "circle_ra", "circle_dec", "circle_arcsec", "image_separation_arcsec"


def measured(row):
    return [row[MEASURED[0]], *(pytest.approx(float(row[name]), abs=1e-6) for name in MEASURED[1:])]


@pytest.fixture
def released(tmp_path):
    """A search as the second release stored it, with marks, a hint, a pending mark and a model."""
    return Path(shutil.copytree(RELEASED, tmp_path / "search"))


def recut(stamps, folder, margin):
    for name in open_survey(stamps).ids:
        stamp = open_survey(stamps)[name]
        write_fits(
            folder / f"new_{name}.fits", np.pad(stamp.image, margin, "reflect"), stamp.position[0]
        )
    return folder


@pytest.mark.parametrize("source", ["stamps.lensview/labels/ana.h5", "a.csv", "a.fits", "a.vot"])
def test_marks_are_carried_to_a_new_cut(stamps, tmp_path, by_hand, run, exported, source):
    by_hand(stamps, "ana", "g2", centre=CENTRE, circle=(*CENTRE, 12.0), images=((48, 29), (24, 30)))
    before = exported(stamps)["g2"]
    if "/" not in source:
        run("export", stamps, "-o", tmp_path / source)
    run("import", new := recut(stamps, tmp_path / "new", 9), tmp_path / source)
    after = exported(new)["new_g2"]
    assert measured(after) == measured(before)
    assert float(after["centre_x"]) == pytest.approx(CENTRE[0] + 9)
    assert float(after["arc_flux"]) == pytest.approx(float(before["arc_flux"]), rel=0.1)


def test_marks_stay_on_their_pixels_when_the_astrometry_is_corrected(stamps, by_hand, exported):
    by_hand(stamps, "ana", "g2", centre=CENTRE)
    write_fits(stamps / "g2.fits", open_survey(stamps)["g2"].image, ra=150.021)
    assert float(exported(stamps)["g2"]["centre_x"]) == CENTRE[0]


def test_a_lens_model_has_the_corrections_and_hints(stamps, tmp_path, by_hand, run, exported):
    write_fits(stamps / "lens.fits", noisy(galaxy() + lensed()[0] + spot(12, 12, 60, 2)), ra=10)

    def modelled():
        run(
            "model",
            stamps,
            "-w",
            stamps.with_suffix(".lensview"),
            "-o",
            tmp_path / "m.csv",
            "--where",
            "id=lens",
        )
        return read_csv(tmp_path / "m.csv")[0]

    assert (float(modelled()["radius_px"]), modelled()["by_hand"]) == (
        pytest.approx(12, rel=0.03),
        "",
    )
    by_hand(stamps, "ana", "lens", centre=(12, 12), lens=LensHint(radius_px=6.0))
    in_catalogue = float(exported(stamps)["lens"]["model_radius_px"])
    row = modelled()
    assert (float(row["centre_x"]), row["by_hand"]) == (pytest.approx(12, abs=1), "centre,lens")
    assert in_catalogue == float(row["radius_px"]) < 9


def test_a_paper_gives_the_best_radius_there_is(stamps, tmp_path, vote, by_hand, run):
    for name in "abc":
        write_fits(stamps / f"{name}.fits", noisy(galaxy() + lensed()[0], ord(name)), ra=10)
    vote(stamps, "ana", a="A", b="B", c="C")
    by_hand(stamps, "ana", "a", circle=(*CENTRE, 10.0))
    run("model", stamps, "-o", tmp_path / "m.csv", "--where", "id=a,b")
    run("export", stamps, "-o", tmp_path / "t.tex")
    lines = (tmp_path / "t.tex").read_text().splitlines()
    drawn, modelled, quick = [line.split(" & ")[5] for line in lines if "&" in line][2:]
    radius = {row["id"]: float(row["radius_arcsec"]) for row in read_csv(tmp_path / "m.csv")}["b"]
    assert (drawn, modelled[:10], quick[:11]) == ("2.00", rf"{radius:.2f} $\pm$", r"$\approx$ 2")


def test_a_pending_mark_and_a_component_count_follow_their_pixels(tmp_path):
    path = write_stack(tmp_path / "s.h5", [0, 1, 2], list("abc"))
    with closing(Grader(survey := open_survey(path, for_grading=True), "ana")) as grader:
        grader.mark(Label("a", survey["a"].fingerprint), "pass 1", "lens")
        grader.adjust(("b", "grades"), Adjustment(5), None, seen=survey["b"])
    write_stack(path, [2, 0, 1], list("abc"))
    with closing(Grader(open_survey(path, for_grading=True), "ana")) as grader:
        assert [grader.pending_mark(name, "pass 1") for name in "abc"] == [None, "lens", None]
        assert [grader.adjustment_of(n, "grades").components for n in "abc"] == [None, None, 5]


def test_a_workspace_of_the_second_release_opens_whole(released, exported):
    space = released / "workspace"
    for _ in range(2):  # as it was, and after its grader's files have been upgraded
        rows = exported(space, "--top", 4, "--all", "--where", "grade!=")
        for old in read_csv(released / "catalogue.csv"):
            for name in ("grade", "comment", "ra", "iau_name", "fingerprint", "zoobot_score"):
                assert rows[old["id"]][name] == old[name]
            assert rows[old["id"]]["time_ana"] == old["time_ana"]
        assert measured(rows["g1"]) == measured(read_csv(released / "catalogue.csv")[0])
        assert [rows[name]["by_hand"] for name in ("g1", "g3")] == ["centre,circle,images", "lens"]
        radii = [float(rows[name]["model_radius_px"]) for name in ("g1", "g3")]
        assert (radii, rows["g0"]["model_verdict"]) == (pytest.approx([9, 9], rel=0.05), "")
        with closing(Grader(open_survey(space, for_grading=True), "ana")) as ana:
            assert ana.pending_mark("g2", "pass 1") == "lens"
            own = ana.adjustment_of("g3", "grades")
            assert (own.components, own.lens_hint) == (5, LensHint(radius_px=9))


def test_marks_of_the_second_release_are_placed_or_left_out(
    released, tmp_path, run, exported, capsys
):
    new = recut(released / "stamps", tmp_path / "new", 8)
    run("import", new, shutil.copy(released / "workspace/labels/ana.h5", tmp_path))
    assert "marks on 1 objects were left out" in capsys.readouterr().out
    assert "circle_ra" not in exported(new)["new_g1"]
    run("import", new, released / "workspace/labels/ana.h5")
    assert measured(exported(new)["new_g1"]) == measured(read_csv(released / "catalogue.csv")[0])


def test_corrections_of_the_first_release_are_exported_at_once(tmp_path, exported):
    search = shutil.copytree(RELEASED.with_name("search-1"), tmp_path / "search")
    assert exported(search / "workspace")["g0"]["by_hand"] == "centre,mask"
