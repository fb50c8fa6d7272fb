"""Each person counts once, with their latest word, however their labels reach the workspace."""

import json
import shutil
import unicodedata
from contextlib import closing
from pathlib import Path

import h5py
import pytest
from astropy.table import Table
from skies import galaxy, noisy, read_csv, write_fits

from lensview import open_survey
from lensview.cli.main import main
from lensview.model.labels.grades import Label
from lensview.workflows.team.grader import Grader

RELEASED = Path(__file__).parents[2] / "fixtures" / "search-1"


def column(rows, name="grade"):
    return {key: row[name] for key, row in rows.items()}


def labels_in(stamps):
    return stamps.with_suffix(".lensview") / "labels"


def sit(stamps, name):
    return closing(Grader(open_survey(stamps, for_grading=True), name))


def seen(grader, name, grade, **more):
    stamp = grader.survey[name]
    return Label(name, stamp.fingerprint, *stamp.position, grade, **more)


@pytest.fixture
def laptop(stamps, tmp_path):
    """The same stamps elsewhere, two of them under each other's names."""
    copy = Path(shutil.copytree(stamps, tmp_path / "laptop" / "stamps"))
    for old, new in (("g6", "t"), ("g7", "g6"), ("t", "g7")):
        (copy / f"{old}.fits").rename(copy / f"{new}.fits")
    return copy


@pytest.mark.parametrize("suffixes", [[".h5"], [".journal"], [".h5", ".journal"]])
@pytest.mark.parametrize(
    "name", ["ana backup", "Ana", "ben", f"ana ({'conflicted copy ' * 5}2026-01-02)"]
)
def test_a_copy_of_a_label_file_is_the_same_person(stamps, vote, exported, name, suffixes):
    vote(stamps, "ana", g1="A", g2="B")
    for suffix in suffixes:
        shutil.copy(labels_in(stamps) / f"ana{suffix}", labels_in(stamps) / f"{name}{suffix}")
    vote(stamps, "ana", g1="X", g2="")
    rows = exported(stamps)
    assert (column(rows), rows["g1"]["votes"]) == ({"g1": "X"}, "1")


def test_a_conflicted_copy_brings_what_only_it_holds(stamps, laptop, vote, exported):
    vote(stamps, "ana", g1="A", g2="A", g6="C")
    vote(laptop, "Ana", g1="B", g2="B", g6="I", g3="X")
    vote(stamps, "ana", g2="C")
    copy = Path(shutil.copy(labels_in(laptop) / "ana.h5", labels_in(stamps) / "copy 2.h5"))
    expected = {"g1": "B", "g2": "C", "g3": "X", "g6": "C", "g7": "I"}
    assert column(exported(stamps)) == expected
    with sit(stamps, "ana") as ana:
        assert {name: label.grade for name, label in ana.book.labels.items()} == expected
    copy.unlink()
    assert column(exported(stamps)) == expected


def test_a_colleagues_file_put_in_the_folder_goes_by_its_pixels(stamps, laptop, vote, exported):
    vote(stamps, "ana", g6="X")
    write_fits(laptop / "g0.fits", noisy(galaxy(), 99))
    vote(laptop, "cy", g6="A", g0="B")
    shutil.copy(labels_in(laptop) / "cy.h5", labels_in(stamps))
    for _ in range(2):
        rows = exported(stamps)
        assert sorted((row["id"][:3], row["grade"], row["status"]) for row in rows.values()) == [
            ("g0~", "B", "changed"),
            ("g6", "X", "ok"),
            ("g7", "A", "ok"),
        ]
        vote(stamps, "cy", g7="A")


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0, 1, 0)])
def test_the_latest_word_stands_in_whatever_order_files_come(
    stamps, laptop, tmp_path, vote, run, exported, order
):
    vote(laptop, "cy", g1="A", g2="B", g3="C")
    with sit(laptop, "cy") as cy:
        cy.label([seen(cy, "g1", "X")])
        files = [shutil.copy(labels_in(laptop) / "cy.journal", tmp_path / "old.journal")]
        cy.undo()
        cy.label([seen(cy, "g2", "")])
    files.append(shutil.copy(labels_in(laptop) / "cy.h5", tmp_path / "new.h5"))
    for number in order:
        run("import", stamps, files[number])
    assert column(exported(stamps)) == {"g1": "A", "g3": "C"}


def test_an_undo_is_later_than_a_grade_given_elsewhere_in_between(
    stamps, laptop, vote, run, exported
):
    with sit(laptop, "cy") as cy:
        cy.label([seen(cy, "g1", "A")])
        cy.label([seen(cy, "g1", "X")])
        vote(stamps, "cy", g1="C")
        cy.undo()
    run("import", stamps, labels_in(laptop) / "cy.h5")
    assert column(exported(stamps)) == {"g1": "A"}


@pytest.fixture
def team(stamps, vote):
    with sit(stamps, "ana") as ana, sit(stamps, "José") as jose:
        ana.book.set(
            [seen(ana, "g1", "A", tags="Ring,Disc", comment="5σ | or so"), seen(ana, "g2", "A")]
        )
        ana.book.set([seen(ana, "g3", "", comment="=look again"), seen(ana, "g6", "B")])
        jose.book.set([seen(jose, "g1", "C", tags="Spiral", comment="arm?")])
    vote(stamps, "José", "settled", g2="X")
    vote(stamps, "Жанна Александровна", "pass 1", g4="rejected", g5="lens", g1="interesting")
    (stamps / "g6.fits").unlink()
    return stamps


@pytest.mark.parametrize("suffix", ["csv", "ecsv", "fits", "vot"])
def test_the_catalogue_comes_back_whole(team, tmp_path, run, exported, suffix):
    def without_source(rows):
        return {name: row | {"source": row["source"] == "settled"} for name, row in rows.items()}

    run("export", team, "-o", tmp_path / f"c.{suffix}")
    before = exported(team)
    assert (before["g1"]["comment"], before["g2"]["grade"], len(before)) == (
        "5σ | or so | arm?",
        "X",
        6,
    )
    run("import", team, tmp_path / f"c.{suffix}")
    assert exported(team) == before
    run("import", team, tmp_path / f"c.{suffix}", "-w", tmp_path / "fresh")
    assert without_source(exported(tmp_path / "fresh")) == without_source(before)


@pytest.mark.parametrize("order", [("new", "old"), ("old", "new")])
def test_an_old_catalogue_undoes_nothing(team, tmp_path, vote, run, exported, order):
    run("export", team, "-o", tmp_path / "old.csv")
    vote(team, "ana", g1="B", g2="")
    vote(team, "José", g2="C")
    vote(team, "ana", "settled", g2="")
    run("export", team, "-o", tmp_path / "new.csv")
    before = exported(team)
    run("import", team, tmp_path / "old.csv")
    assert exported(team) == before
    for name in order:
        run("import", team, tmp_path / f"{name}.csv", "-w", tmp_path / "fresh")
    rows = exported(tmp_path / "fresh")
    assert (rows["g1"]["grade_ana"], rows["g2"]["grade"], rows["g2"]["votes"]) == ("B", "C", "1")


@pytest.mark.parametrize("whose", [[], ["--grader", "ana"]])
def test_ones_own_qt_stamp_export_adds_no_voter(team, tmp_path, vote, run, exported, whose):
    path = tmp_path / "classification_single_ben_7.csv"
    run("export", team, "-o", path, "--format", "qt-stamp", *whose)
    vote(team, "José", g1="X")
    before = exported(team)
    run("import", team, path)
    assert exported(team) == before
    path.write_text(path.read_text("utf-8").replace("g0.fits,Empty,Empty", "g0.fits,B,B"), "utf-8")
    run("import", team, path)
    assert {
        name: grade for name, grade in column(exported(team), "grade_ben").items() if grade
    } == {"g0": "B"}


def test_two_spellings_of_a_name_are_one_person(stamps, tmp_path, vote, run):
    for form, grade in (("NFC", "A"), ("NFD", "C")):
        vote(stamps, unicodedata.normalize(form, "José"), g1=grade)
    run("export", stamps, "-o", tmp_path / "c.fits")
    (row,) = Table.read(tmp_path / "c.fits")
    assert (row["votes"], row["grade"], row["grade_jose"]) == (1, "C", "C")


def test_top_follows_the_teams_verdict(stamps, vote, exported):
    vote(stamps, "ana", g0="A", g1="C", g2="X", g6="I", g7="X")
    vote(stamps, "ben", "pass 1", g3="rejected", g4="lens")
    vote(stamps, "ben", "settled", g0="X", g7="A")
    assert list(exported(stamps, "--top", 3)) == ["g7", "g1", "g4"]
    assert list(exported(stamps, "--all"))[3:5] == ["g6", "g5"]
    assert exported(stamps, "--grader", "ana")["g0"]["grade"] == "A"


def test_a_colleague_can_leave_an_object_to_the_votes(stamps, vote, exported):
    vote(stamps, "ana", g1="A")
    vote(stamps, "ana", "settled", g1="X")
    with sit(stamps, "ben") as ben:
        ben.settle(seen(ben, "g1", ""), "", Label("g1", time="2999-01-01T00:00:00.000+00:00"))
        assert exported(stamps)["g1"]["grade"] == "A"
        ben.undo()
    assert exported(stamps)["g1"]["grade"] == "X"


def test_a_scheme_edited_as_text_keeps_its_votes(stamps, vote, exported):
    vote(stamps, "ana", g1="A", g2="X")
    path = stamps.with_suffix(".lensview") / "workspace.json"
    stored = json.loads(path.read_text())
    yes, _, _, no, _ = stored["scheme"]["grades"]
    stored["scheme"]["grades"] = [yes | {"name": "yes", "vote": 1}, no | {"name": "no"}]
    path.write_text(json.dumps(stored))
    assert column(exported(stamps)) == {"g1": "yes", "g2": "no"}
    vote(stamps, "ana", g3="yes")
    assert column(exported(stamps)) == {"g1": "yes", "g3": "yes", "g2": "no"}


def imported(stamps, tmp_path, name, text, *words):
    (tmp_path / name).write_text(text, "utf-8")
    return main(["import", str(stamps), str(tmp_path / name), *words])


@pytest.mark.parametrize("heading", ["id,label", "file_name,classification", "id,grade"])
def test_hubble_types_are_no_grades(stamps, tmp_path, exported, heading):
    assert imported(stamps, tmp_path, "t.csv", f"{heading}\ng1,Sa\ng2,E\ng3,S0\n") == 0
    assert {(row["grade"], row["votes"]) for row in exported(stamps).values()} == {
        ("Sa", "0"),
        ("E", "0"),
        ("S0", "0"),
    }


def test_a_column_that_may_hold_something_else_is_asked_about(stamps, tmp_path, capsys):
    text = "id,class\ng1,Sa\ng2,E\ng3,I\n"
    assert imported(stamps, tmp_path, "t.csv", text) == 1
    assert "--grade class" in capsys.readouterr().err
    assert imported(stamps, tmp_path, "t.csv", text, "--grade", "class") == 0


@pytest.mark.parametrize(("offset_arcsec", "expected"), [(9, "near"), (0.5, "g0"), (4, "g0")])
def test_another_stamps_position_beats_the_id_however_near(
    stamps, tmp_path, exported, offset_arcsec, expected
):
    write_fits(stamps / "near.fits", noisy(galaxy(), 99), ra=150 + 9 / 3600)
    imported(stamps, tmp_path, "t.csv", f"id,ra,dec,grade\ng0,{150 + offset_arcsec / 3600},2,A\n")
    assert list(exported(stamps)) == [expected]


def test_a_position_that_fits_two_stamps_matches_neither(stamps, tmp_path):
    write_fits(stamps / "again.fits", noisy(galaxy(), 99), ra=150)
    assert imported(stamps, tmp_path, "t.csv", "ra,dec,grade\n150,2,A\n") == 1


@pytest.mark.parametrize("ending", ["", "-(1)", "_42-(12)", " (1)", " - Copy", "_old"])
def test_the_grader_in_a_qt_stamp_name(stamps, tmp_path, exported, ending):
    imported(
        stamps,
        tmp_path,
        f"classification_single_ben_k_500{ending}.csv",
        "file_name,classification\ng1.fits,A\n",
    )
    assert exported(stamps)["g1"]["grade_ben_k"] == "A"


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#N/A", "#NAME?", "#WERT!", "Err:502"])
def test_a_failed_formula_costs_its_own_cell(stamps, tmp_path, exported, error):
    imported(
        stamps,
        tmp_path,
        "t.csv",
        f"id,grade,comment,p_lens\ng1,A,5σ,0.5\ng2,X,,{error}\ng3,{error},,1\n",
    )
    rows = exported(stamps)
    assert (column(rows, "p_lens"), rows["g1"]["comment"]) == ({"g1": "0.5", "g2": ""}, "5σ")


def test_a_word_among_the_scores_is_named(stamps, tmp_path, capsys):
    assert (
        imported(stamps, tmp_path, "t.csv", "id,grade,p_lens\ng1,A,0.5\ng2,X,0.1\ng3,X,low\n") == 1
    )
    assert "“low” in column p_lens" in capsys.readouterr().err


def test_a_column_of_hubble_types_replaces_no_grade(stamps, tmp_path, exported):
    types = "id,class,score\ng1,Sa,0.1\ng2,E,0.3\n"
    for text, more in (
        (types, ["--grade", "class"]),
        ("id,grade\ng1,A\n", []),
        (types, []),
        (types, ["--grade", "class"]),
    ):
        assert imported(stamps, tmp_path, "t.csv", text, *more) == 0
    assert column(exported(stamps)) == {"g1": "A", "g2": "E"}
    assert imported(stamps, tmp_path, "t.csv", "id,class\ng3,Sa\n") == 1


@pytest.mark.parametrize(("whose", "votes"), [([], "2"), (["--grader", "ben"], "1")])
def test_the_consensus_in_part_of_a_catalogue_is_nobodys_vote(
    stamps, tmp_path, exported, whose, votes
):
    imported(stamps, tmp_path, "t.csv", "id,grade,grade_ana,grade_ben\ng1,A,A,B\n", *whose)
    assert [exported(stamps)["g1"][name] for name in ("votes", "grade_ben")] == [votes, "B"]


def test_a_label_file_can_be_translated_later_but_not_given_a_second_name(
    stamps, laptop, vote, run, exported
):
    vote(laptop, "eve", g1="maybe")
    words = ["import", str(stamps), str(labels_in(laptop) / "eve.h5")]
    run(*words)
    run(*words, "--map", "maybe=C")
    assert main([*words, "--grader", "eva"]) == 1
    assert [exported(stamps)["g1"][name] for name in ("grade", "votes")] == ["C", "1"]


def test_a_file_copied_over_the_one_in_use_is_kept(stamps, laptop, vote, exported):
    vote(stamps, "ana", g0="C")
    vote(laptop, "ana", g6="X")
    with sit(stamps, "ana") as ana:
        shutil.copy(labels_in(laptop) / "ana.h5", labels_in(stamps))
        assert column(exported(stamps)) == {"g0": "C", "g7": "X"}
        ana.label([seen(ana, "g6", "A")])
    (labels_in(stamps) / "ana (conflicted copy).h5").touch()
    assert column(exported(stamps)) == {"g6": "A", "g0": "C", "g7": "X"}


@pytest.fixture
def released(tmp_path):
    """A search as lensview 0.1.0 stored it. One graded file has been renamed, and one deleted."""
    return Path(shutil.copytree(RELEASED, tmp_path / "search"))


def test_a_workspace_adapts_its_score_only_if_that_was_asked_for(released):
    survey = open_survey(released / "workspace")
    assert survey.settings.scorer == "built-in"  # it says "adapted", as every one did
    survey.workspace.change_settings(scorer="adapted")
    assert open_survey(released / "workspace").settings.scorer == "adapted"


def test_a_released_workspace_opens_whole(released, exported):
    space, then = released / "workspace", read_csv(released / "catalogue-1.csv")
    for _ in range(2):  # as it was, and after each grader's files have been rewritten
        rows = exported(space)
        assert {"grade": "A", "status": "missing"}.items() <= rows.pop("g5").items()
        assert len(rows) == len(then)
        for old in then:
            old = {unicodedata.normalize("NFC", name): value for name, value in old.items()}
            assert old.items() <= rows[old["id"]].items()
        with sit(space, "ana") as ana, sit(space, "José") as jose:
            assert (len(ana.events), len(jose.events), ana.graded_count) == (10, 3, 2)
            assert jose.adjustment_of("g0", "grades").corrections.centre == (8, 7)
    assert exported(space)["g0"]["by_hand"] == "centre,mask"  # José's third event
    with h5py.File(space / "labels" / "ana.h5") as file:
        assert list(file["id"].asstr()) == ["g0", "g1", "g5"]


def test_released_exports_come_back(released, run, exported):
    with sit(released / "workspace", "José"):
        before = exported(released / "workspace")
    run("import", released / "workspace", released / "catalogue-1.csv", released / "qt-stamp-1.csv")
    assert exported(released / "workspace") == before
    run("import", released / "stamps", released / "catalogue-1.csv")
    rows = {row["ra"]: row for row in exported(released / "stamps").values()}
    for old in read_csv(released / "catalogue-1.csv"):
        names = "grade", "tags", "comment", "votes", "mosaic_marked"
        assert [rows[old["ra"]][name] for name in names] == [old[name] for name in names]


def test_a_crowds_catalogue_does_not_vote_again(stamps, tmp_path, run, exported):
    votes = "".join(f"g0,p{number},{'AX'[number % 2]}\n" for number in range(151))
    (tmp_path / "t.csv").write_text("id,grader,grade\n" + votes)
    run("import", stamps, tmp_path / "t.csv")
    before = exported(stamps)
    run("import", stamps, shutil.copy(tmp_path / "exported.csv", tmp_path / "c.csv"))
    assert exported(stamps) == before
    run("import", stamps, tmp_path / "c.csv", "-w", tmp_path / "w")
    row = exported(tmp_path / "w")["g0"]
    assert (row["grade"], row["votes"]) == (before["g0"]["grade"], "1")
