import json
import shutil
from contextlib import closing

import h5py
import numpy as np
import pytest
from astropy.table import Table
from skies import galaxy, kept, noisy, read_csv, ring, write_colour_stamps, write_fits

from lensview import open_survey
from lensview.cli.main import main
from lensview.model.labels.grades import Label
from lensview.workflows.team.grader import Grader
from lensview.workflows.team.reading import read_team

TABLES = {
    "classification_single_Ben_8.csv": ",file_name,classification,subclassification,comment,time\n0,g1.fits,A,A,A,2\n1,g2.fits,X,Spiral,X,1\n2,g3.fits,Empty,Empty,Empty,0\n",  # noqa: E501
    "old.csv": "file_name,classification,subclassification,comment\ng1.fits,SL,SL,SL\ng2.fits,NL,Spiral,None\ng3.fits,None,None,None\n",  # noqa: E501
    "ben_images.csv": "date,image,RA,DEC,categories,comment\n2026-01-01,g1.png,nan,nan,A,None\n2026-01-01,g2.fits,nan,nan,Spiral+X,None\n",  # noqa: E501
    "sheet.csv": "My grades;;\n\nID;Grade;Tags\nG1;a;\ng2;x;spiral\nnobody;A;\n",
    "places.csv": "ra,dec,grade,tags\n150.0101,2,A,\n150.02,2.0001,X,Spiral\n10,10,A,\n",
}


def labels_of(stamps, name, ledger="grades"):
    return {
        i: (label.grade, label.tags, label.comment)
        for i, label in read_team(open_survey(stamps))[name][ledger].items()
    }


def contents(workspace):
    return {path: path.read_bytes() for path in workspace.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", TABLES)
def test_each_form_gives_the_same_labels_and_twice_changes_nothing(
    stamps, tmp_path, run, capsys, name
):
    (tmp_path / name).write_text(TABLES[name])
    words = ["import", stamps, tmp_path / name, *["--grader", "ben"] * ("ben" not in name.lower())]
    run(*words)
    assert labels_of(stamps, "ben") == {"g1": ("A", "", ""), "g2": ("X", "Spiral", "")}
    assert ("1 matched nothing" in capsys.readouterr().out) == (name in ("sheet.csv", "places.csv"))
    before = contents(tmp_path / "stamps.lensview")
    run(*words)
    assert contents(tmp_path / "stamps.lensview") == before


def test_a_mosaic_file_keeps_unseen_apart_from_rejected(stamps, tmp_path, run):
    rows = "g0.fits,0.0,0,0,2.5\ng1.fits,1.0,1,0,2.5\ng2.fits,2.0,2,0,2.5\ng3.fits,0.0,0,1,0.0\n"
    (tmp_path / "m.csv").write_text("file_name,classification,grid_pos,page,time\n" + rows)
    run("import", stamps, tmp_path / "m.csv", "--grader", "ben")
    assert {i: label[0] for i, label in labels_of(stamps, "ben", "pass 1").items()} == dict(
        g0="rejected", g1="lens", g2="interesting"
    )


def test_a_mailed_label_file_is_matched_by_its_pixels(stamps, tmp_path, vote, run):
    theirs = shutil.copytree(stamps, tmp_path / "away" / "stamps")
    (theirs / "g1.fits").replace(theirs / "g7.fits")
    vote(theirs, "cy", g7="B", g2="A")
    run("import", stamps, tmp_path / "away/stamps.lensview/labels/cy.h5")
    assert labels_of(stamps, "cy") == {"g1": ("B", "", ""), "g2": ("A", "", "")}


def test_a_table_never_overwrites_a_grade_given_here(stamps, tmp_path, vote, run, capsys):
    vote(stamps, "ben", g1="C")
    (tmp_path / "t.csv").write_text(
        "filename,label\ng1.fits,anomaly\ng2.fits,anomaly\ng3.fits,odd\n"
    )
    run("import", stamps, tmp_path / "t.csv", "--grader", "ben", "--map", "anomaly=A")
    assert {i: label[0] for i, label in labels_of(stamps, "ben").items()} == dict(
        g1="C", g2="A", g3="odd"
    )
    assert "kept 1" in capsys.readouterr().out


def test_a_failed_import_writes_nothing(stamps, tmp_path):
    (tmp_path / "good.csv").write_text("id,grade,grader\ng1,A,ben\ng2,A,cy\n")
    (tmp_path / "bad.csv").write_text("id,grade\ng1,A\ng1,X\n")
    assert main(["import", str(stamps), str(tmp_path / "good.csv"), str(tmp_path / "bad.csv")]) == 1
    assert not stamps.with_suffix(".lensview").exists()
    with closing(Grader(open_survey(stamps, for_grading=True), "cy")):
        assert main(["import", str(stamps), str(tmp_path / "good.csv")]) == 1
    assert read_team(open_survey(stamps)) == {}


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("single_2024", 25),
        ("single_euclid", None),
        ("classification_autosave1", 33),
        ("mosaic", None),
    ],
)
def test_real_qt_stamp_files(real_data, tmp_path, run, name, count):
    path = real_data / "tables" / f"qtstamp_{name}.csv"
    rows = read_csv(path)[:80]
    for number, row in enumerate(rows):
        write_fits(tmp_path / "s" / row["file_name"], noisy(np.zeros((16, 16)), number))
    run("import", tmp_path / "s", path, "--grader", "ben", "--jobs", 1)
    labels = labels_of(tmp_path / "s", "ben", "pass 1" if name == "mosaic" else "grades")
    assert len(labels) == (count or sum(row["classification"] != "Empty" for row in rows))
    assert {label[0] for label in labels.values()} <= {
        "A",
        "B",
        "C",
        "X",
        "I",
        "lens",
        "interesting",
        "rejected",
    }


@pytest.fixture
def team(stamps, vote, tmp_path, run):
    (stamps / "g0.fits").rename(stamps / "-0507.fits")
    vote(stamps, "ana", g2="A", g5="A", g1="X", g3="I")
    vote(stamps, "ben", g2="B", g5="X")
    vote(stamps, "ben", "pass 1", g4="rejected", g2="rejected", g6="lens")
    vote(stamps, "ben", "painted", g7="A")
    with closing(Grader(open_survey(stamps), "cy")) as grader:
        grader.book.set([Label("-0507", grade="C", comment="=1+1 é")])
    (tmp_path / "z.csv").write_text("id,zoobot_score\ng2,0.75\n")
    run("import", stamps, tmp_path / "z.csv")
    return stamps


@pytest.mark.parametrize("suffix", ["csv", "fits", "vot"])
def test_the_catalogue(team, tmp_path, run, suffix):
    run("export", team, "-o", tmp_path / f"c.{suffix}")
    table = Table.read(tmp_path / f"c.{suffix}")
    rows = {row["id"]: row for row in table}
    grades = {name: row["grade"] or "" for name, row in rows.items()}
    assert grades == {"g2": "A", "g5": "C", "-0507": "C", "g1": "X", "g4": "X", "g3": "I", "g6": ""}
    assert [
        rows["g2"][name] for name in ("votes", "n_B", "agreement", "grade_ben", "zoobot_score")
    ] == [2, 1, 0.5, "B", 0.75]
    assert (rows["g4"]["source"], rows["g2"]["ra"]) == ("mosaic", pytest.approx(150.02))
    assert rows["-0507"]["comment"] == "'" * (suffix == "csv") + "=1+1 é"


def test_one_grader_other_cuts_and_the_report(team, tmp_path, run, capsys):
    run("export", team, "-o", tmp_path / "c.csv", "--cuts", "A=2.6", "--where", "votes>1")
    assert [row["grade"] for row in read_csv(tmp_path / "c.csv")] == ["B", "C"]
    run("export", team, "-o", tmp_path / "c.csv", "--grader", "ana", "--where", "grade=A")
    assert [row["id"] for row in read_csv(tmp_path / "c.csv")] == ["g2", "g5"]
    run("team", team)
    assert "100% of 1" in capsys.readouterr().out


def test_qt_stamp_csv_lists_every_file_in_order_and_comes_back(team, tmp_path, run):
    run("export", team, "-o", tmp_path / "q.csv", "--format", "qt-stamp")
    assert [row["file_name"] for row in read_csv(tmp_path / "q.csv")] == sorted(
        path.name for path in team.iterdir()
    )
    run("import", team, tmp_path / "q.csv", "--grader", "dee")
    assert labels_of(team, "dee")["-0507"] == ("C", "", "=1+1 é")


def test_the_training_set(team, tmp_path, run, vote):
    write_fits(team / "near_g2.fits", noisy(galaxy((40, 50), (25, 20))), ra=150.021)
    vote(team, "ana", near_g2="X")
    run("export", team, "-o", tmp_path / "t.h5", "--split", 1, 1, 1)
    with h5py.File(tmp_path / "t.h5") as file:
        at = {name: number for number, name in enumerate(file["id"].asstr())}
        assert set(at) == {"-0507", "g1", "g2", "g4", "g5", "near_g2"}
        np.testing.assert_array_equal(file["images"][at["g2"], 0], open_survey(team)["g2"].image)
        assert kept(file["residuals"][at["g2"], 0], ring()) == pytest.approx(1, abs=0.1)
        assert np.nanmedian(file["noise"]) == pytest.approx(1, abs=0.1)
        assert file["images"].chunks == (1, 1, 61, 72)
        assert np.isfinite(file["images"][at["near_g2"]]).sum() == 40 * 50
        assert file["split"][at["g2"]] == file["split"][at["near_g2"]]
        assert file["source"].asstr()[at["g4"]] == "mosaic"
        assert list(file["votes/grader"].asstr()) == ["ana", "ben", "cy"]
        np.testing.assert_array_equal(file["votes/value"][at["g5"]], [3, 0, np.nan])
        assert json.loads(file.attrs["settings"])["recipe"] == "lensview"
    assert open_survey(tmp_path / "t.h5")["g2"].fingerprint == open_survey(team)["g2"].fingerprint


def test_a_training_set_and_a_contact_sheet_in_colour(tmp_path, vote, run):
    vote(write_colour_stamps(tmp_path / "s"), "ana", c0="X", c2="A")
    run("export", tmp_path / "s", "-o", tmp_path / "t.h5")
    with h5py.File(tmp_path / "t.h5") as file:
        assert list(file.attrs["bands"]) == ["g", "r", "i"]
        assert kept(file["residuals"][1, 0], ring(peak=8)) == pytest.approx(1, abs=0.15)
    for name, start in (("c.pdf", b"%PDF"), ("c.png", b"\x89PNG")):
        run("export", tmp_path / "s", "-o", tmp_path / name, "--top", 2)
        assert (tmp_path / name).read_bytes().startswith(start)


def test_a_failed_export_leaves_the_old_file(team, tmp_path, monkeypatch):
    def disk_full(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "t.h5").write_text("old")
    monkeypatch.setattr("lensview.workflows.exchange.training_set._add_votes", disk_full)
    assert main(["export", str(team), "-o", str(tmp_path / "t.h5")]) == 1
    assert (tmp_path / "t.h5").read_text() == "old"
    assert not list(tmp_path.glob(".*.partial"))
    monkeypatch.undo()
    monkeypatch.setattr("lensview.workflows.exchange.training_set._planes", disk_full)
    assert main(["export", str(team), "-o", str(tmp_path / "t.h5")]) == 0  # from what was kept


def test_an_export_cannot_overwrite_labels(team):
    assert (
        main(["export", str(team), "-o", str(team.with_suffix(".lensview") / "labels" / "ana.h5")])
        == 1
    )


def test_a_file_name_means_the_file_as_it_is_now(stamps, tmp_path, vote, run):
    vote(stamps, "ana", g1="A", g2="B")
    (stamps / "sub").mkdir()
    (stamps / "g1.fits").rename(stamps / "sub" / "g2.fits")
    (stamps / "g2.fits").rename(stamps / "g1.fits")
    (tmp_path / "t.csv").write_text("filename,grade,notes\nsub/g2.fits,A,nice\ng1.fits,B,\n")
    run("import", stamps, tmp_path / "t.csv", "--grader", "ben")
    assert labels_of(stamps, "ben") == {"g1": ("A", "", "nice"), "g2": ("B", "", "")}


def test_a_position_overrules_an_id_that_lies_elsewhere(stamps, tmp_path, run, capsys):
    (tmp_path / "t.csv").write_text("id,ra,dec,grade_ben,grade_cy\ng7,150,2,A,-\ng3,10,10,3.0,X\n")
    run("import", stamps, tmp_path / "t.csv", "--map", "3=B")
    assert labels_of(stamps, "ben") == {"g0": ("A", "", ""), "g3": ("B", "", "")}
    assert list(labels_of(stamps, "cy")) == ["g3"]
    assert "2 rows name a stamp that lies far" in capsys.readouterr().out


def test_a_second_unnamed_table_does_not_replace_the_first(stamps, tmp_path, run, capsys):
    for grade in "AX":
        (tmp_path / "t.csv").write_text(f"id,grade\ng1,{grade}\n")
        run("import", stamps, tmp_path / "t.csv")
    assert [
        ledgers["grades"]["g1"].grade for ledgers in read_team(open_survey(stamps)).values()
    ] == ["A"]
    assert "--grader" in capsys.readouterr().out
