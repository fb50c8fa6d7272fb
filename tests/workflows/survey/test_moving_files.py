"""What people do to their stamps over a search of some weeks."""

import errno
import os
import shutil
from contextlib import closing
from pathlib import Path

import h5py
import numpy as np
import pytest
from skies import galaxy, give_one_date, noisy, pattern, read_csv, swap, write_fits, write_stack

from lensview import BadStamp, find, open_survey
from lensview.cli.main import main
from lensview.model.labels.grades import Label
from lensview.workflows.team.grader import Grader


def column(rows, name="grade"):
    return {key: row[name] for key, row in rows.items()}


def training_set(path):
    with h5py.File(path) as file:
        pairs = zip(file["grade"].asstr(), file["images"][:, 0], strict=True)
        return dict(zip(file["id"].asstr(), pairs, strict=True))


@pytest.mark.parametrize("seeds", [[3, 1, 0, 2], [8, 9, 0, 1, 2, 3], [2, 3]])
@pytest.mark.parametrize("is_graded", [False, True])
def test_a_rewritten_stack_keeps_its_own_ids(tmp_path, vote, seeds, is_graded):
    path = write_stack(tmp_path / "s.h5", [0, 1, 2, 3])
    vote(path, "ana", **{"J2": "A"} if is_graded else {})
    survey = open_survey(write_stack(path, seeds))
    assert survey.ids == [f"J{seed}" for seed in seeds]
    for seed in seeds:
        np.testing.assert_array_equal(survey[f"J{seed}"].image, pattern(seed))


def test_running_numbers_that_shift_stay_the_stacks_own(tmp_path, vote, run, exported):
    path = write_stack(tmp_path / "s.h5", [5, 6, 7], ["1", "2", "3"])
    vote(path, "ana", **{"1": "A", "2": "B"})
    (tmp_path / "z.csv").write_text("id,zoobot\n1,0.5\n3,0.7\n")
    run("import", path, tmp_path / "z.csv")
    write_stack(path, [4, 5, 6, 7], ["1", "2", "3", "4"])
    (tmp_path / "ben.csv").write_text("id,grade,grader\n1,X,ben\n2,A,ben\n3,B,ben\n")
    run("import", path, tmp_path / "ben.csv")
    for _ in range(2):  # before and after ana's own file has the new ids
        rows = exported(path, "--all")
        assert column(rows, "grade_ana") == {"1": "", "2": "A", "3": "B", "4": ""}
        assert column(rows, "grade_ben") == {"1": "X", "2": "A", "3": "B", "4": ""}
        assert column(rows, "zoobot") == {"1": "", "2": "0.5", "3": "", "4": "0.7"}
        vote(path, "ana")


def test_a_table_of_files_keeps_its_own_ids(stamps, tmp_path):
    for first, second in ("ab", "ba"):
        (tmp_path / "t.csv").write_text(
            f"id,file\n{first},stamps/g0.fits\n{second},stamps/g1.fits\n"
        )
        assert open_survey(tmp_path / "t.csv", for_grading=True).ids == [first, second]


@pytest.mark.parametrize("is_graded", [False, True])
def test_a_stack_rewritten_while_it_is_open_gives_no_other_objects_pixels(
    tmp_path, vote, is_graded
):
    give_one_date(path := write_stack(tmp_path / "s.h5", [0, 1, 2]))
    vote(path, "ana", **{"J0": "A"} if is_graded else {})
    survey = open_survey(path)
    survey["J1"]
    give_one_date(write_stack(path, [2, 1, 0]))
    with pytest.raises(BadStamp, match="has changed"):
        survey["J0"]


def test_imported_scores_follow_the_rows_of_a_stack_with_no_ids(tmp_path, run, exported):
    stack = np.array([noisy(galaxy(), seed) for seed in range(14)])
    np.save(tmp_path / "s.npy", stack)
    (tmp_path / "z.csv").write_text("id,zoobot\ns_2,0.9\n")
    run("import", tmp_path / "s.npy", tmp_path / "z.csv")
    find(tmp_path / "s.npy")
    np.save(tmp_path / "s.npy", stack[::-1])
    (name,) = exported(tmp_path / "s.npy", "--all", "--where", "zoobot>0.5")
    np.testing.assert_array_equal(open_survey(tmp_path / "s.npy")[name].image, stack[2])


def test_files_of_one_size_and_date_swap_names(stamps, tmp_path, vote, run):
    give_one_date(*stamps.iterdir())
    vote(stamps, "ana", g2="A", g1="X")
    seen = {name: open_survey(stamps)[name].image for name in ("g1", "g2")}
    rings = {row["id"]: row["ring_score"] for row in find(stamps)}
    swap(stamps / "g1.fits", stamps / "g2.fits")
    swap(stamps / "g4.fits", stamps / "g5.fits")  # which nobody has graded
    run("export", stamps, "-o", tmp_path / "t.h5")
    for name, (grade, image) in training_set(tmp_path / "t.h5").items():
        assert grade == {"g2": "A", "g1": "X"}[name]
        np.testing.assert_array_equal(image, seen[name])
    again = {row["id"]: row["ring_score"] for row in find(stamps)}
    assert again == pytest.approx(rings | {"g4": rings["g5"], "g5": rings["g4"]})


def test_folders_that_swap_names(tmp_path, vote):
    for number in range(3):
        give_one_date(write_fits(tmp_path / "s" / f"J{number}" / "data.fits", pattern(number)))
    vote(tmp_path / "s", "ana", J0="A", J1="X")
    swap(tmp_path / "s" / "J0", tmp_path / "s" / "J1")
    np.testing.assert_array_equal(open_survey(tmp_path / "s")["J0"].image, pattern(0))


def test_a_change_that_leaves_no_trace_is_caught_by_the_pixels(
    stamps, tmp_path, vote, run, monkeypatch
):
    from lensview.io.images.locator import FileState

    monkeypatch.setattr(FileState, "of", lambda path: FileState(1, 1, 1, 1))
    vote(stamps, "ana", g1="X", g2="A", g3="B")
    swap(stamps / "g1.fits", stamps / "g2.fits")
    for expected in ({"g3"}, {"g1", "g2", "g3"}):
        run("export", stamps, "-o", tmp_path / "t.h5")
        assert training_set(tmp_path / "t.h5").keys() == expected
    np.testing.assert_array_equal(
        training_set(tmp_path / "t.h5")["g2"][1], open_survey(stamps / "g1.fits")[0].image
    )


def test_twins_keep_their_own_grades(stamps, vote, exported):
    shutil.copy(stamps / "g1.fits", stamps / "twin.fits")
    vote(stamps, "ana", g1="A", twin="X")
    (stamps / "g1.fits").rename(stamps / "z.fits")
    (stamps / "twin.fits").rename(stamps / "a.fits")
    assert column(exported(stamps)) == {"g1": "A", "twin": "X"}
    assert open_survey(stamps).ids[0] == "twin"
    (stamps / "z.fits").unlink()
    rows = exported(stamps)
    assert (column(rows), column(rows, "status")) == (
        {"g1": "A", "twin": "X"},
        {"g1": "missing", "twin": "ok"},
    )


def test_a_stamp_that_changed_or_went_keeps_its_row(stamps, tmp_path, vote, run, exported, capsys):
    vote(stamps, "ana", g1="A", g2="B", g3="C", g4="X", g5="I")
    write_fits(stamps / "g1.fits", noisy(galaxy(), 99))
    (stamps / "g2.fits").unlink()
    (stamps / "g3.fits").write_text("half a download")
    rows = exported(stamps)
    assert [
        (name, row["grade"], row["status"].partition(":")[0]) for name, row in rows.items()
    ] == [
        ("g1", "A", "changed"),
        ("g2", "B", "missing"),
        ("g3", "C", "unreadable"),
        ("g5", "I", "ok"),
        ("g4", "X", "ok"),
    ]
    assert float(rows["g2"]["ra"]) == pytest.approx(150.02)
    assert list(exported(stamps, "--where", "status=ok")) == ["g5", "g4"]
    run("export", stamps, "-o", tmp_path / "t.h5")
    assert "left out 4" in capsys.readouterr().err
    with h5py.File(tmp_path / "t.h5") as file:
        assert list(file["id"].asstr()) == ["g4"]
        reasons = dict(
            zip(file["left_out/id"].asstr(), file["left_out/reason"].asstr(), strict=True)
        )
    assert (reasons["g1"], reasons["g2"], reasons["g5"]) == ("changed", "missing", "without a vote")
    for words in (
        ["-o", tmp_path / "q.csv", "--format", "qt-stamp"],
        ["-o", tmp_path / "c.png", "--top", 1],
    ):
        run("export", stamps, *words)
        assert "left out 2" in capsys.readouterr().err


@pytest.mark.parametrize("how", ["folder", "files"])
def test_labels_outlast_every_stamp(stamps, vote, exported, how):
    files = sorted(stamps.iterdir())
    vote(stamps if how == "folder" else files, "ana", g1="A", g2="X")
    workspace = stamps.with_suffix(".lensview")
    files[1].unlink()
    assert column(exported(workspace), "status") == {"g1": "missing", "g2": "ok"}
    shutil.rmtree(stamps)
    assert column(exported(workspace)) == {"g1": "A", "g2": "X"}
    assert main(["find", str(workspace), "-o", str(stamps.parent / "f.csv")]) == 1


def grade_in(paths, workspace, **grades):
    survey = open_survey(paths, workspace=workspace, for_grading=True)
    with closing(Grader(survey, "ana")) as grader:
        grader.book.set([Label(n, survey[n].fingerprint, grade=g) for n, g in grades.items()])
    return survey.ids


def test_opening_a_few_files_does_not_shrink_the_workspace(stamps, tmp_path, run, exported, capsys):
    space = tmp_path / "w"
    grade_in(stamps, space, g1="A", g2="B")
    (stamps / "g2.fits").rename(stamps / "new.fits")
    assert grade_in([stamps / "g3.fits", stamps / "new.fits"], space, g3="C") == ["g3", "g2"]
    for name, text, code in (("bad", "id,grade\nnobody,A\n", 1), ("good", "id,grade\ng4,X\n", 0)):
        (tmp_path / name).write_text(text)
        words = [
            "import",
            stamps / "g4.fits",
            tmp_path / name,
            "-w",
            space,
            "--recipe",
            "published",
        ]
        assert main(list(map(str, words))) == code
    assert column(exported(space)) == {"g1": "A", "g2": "B", "g3": "C", "g4": "X"}
    assert (len(open_survey(space)), open_survey(space).settings.recipe) == (8, "lensview")
    assert list(exported(stamps / "g1.fits", "-w", space)) == ["g1"]
    assert "3 more have labels" in capsys.readouterr().err


def test_opening_other_stamps_adds_them(stamps, tmp_path, run, exported):
    space, more = tmp_path / "w", tmp_path / "more"
    grade_in(stamps, space, g1="A")
    write_fits(more / "g2.fits", noisy(galaxy(), 50))  # another object of the same name
    write_fits(more / "h.fits", noisy(galaxy(), 51))
    for name in ("g1.fits", "g3.fits"):
        shutil.copy(stamps / name, more)
    assert grade_in(more, space, h="B", **{"g2~2": "C"}) == ["g1", "g2~2", "g3", "h"]
    assert column(exported(space)) == {"g1": "A", "h": "B", "g2~2": "C"}
    (tmp_path / "t.csv").write_text("id,grade,grader\ng2,C,ben\n")
    run("import", more, tmp_path / "t.csv", "-w", space)
    assert exported(space)["g2~2"]["votes"] == "2"
    whole = open_survey(space)
    assert whole.ids == [*(f"g{n}" for n in range(8)), "g2~2", "h"]
    np.testing.assert_array_equal(whole["g2~2"].image, noisy(galaxy(), 50))
    assert set(find(space)["status"]) == {"ok"}


def test_stamps_that_moved_are_opened_in_their_new_place(stamps, tmp_path, exported):
    grade_in(stamps, tmp_path / "w", g1="A")
    grade_in(stamps.rename(tmp_path / "moved"), tmp_path / "w", g2="B")
    assert column(exported(tmp_path / "w"), "status") == {"g1": "ok", "g2": "ok"}
    assert open_survey(tmp_path / "w").inputs == (tmp_path / "moved",)


@pytest.mark.parametrize("command", ["export", "find", "cluster"])
def test_no_output_overwrites_an_input(stamps, tmp_path, vote, capsys, command):
    vote(stamps, "ana", g1="A")
    (table := tmp_path / "c.csv").write_text("id,z\ng1,0.5\n")
    (tmp_path / "link.csv").symlink_to(table)
    for output in (table, tmp_path / "link.csv", stamps / "g0.fits"):
        before = output.read_bytes()
        assert main([command, str(stamps), "--catalogue", str(table), "-o", str(output)]) == 1
        assert "one of the inputs" in capsys.readouterr().err
        assert output.read_bytes() == before


@pytest.mark.parametrize("count", [0, 70])
def test_exports_among_the_stamps_do_not_come_back_as_stamps(stamps, vote, run, count):
    for number in range(count):
        write_fits(stamps / f"h{number}.fits", noisy(galaxy(), number + 10))
    vote(stamps, "ana", g1="A", g2="X")
    ids = open_survey(stamps).ids
    run("export", stamps, "-o", stamps / "catalogue.fits")
    run("export", stamps, "-o", stamps / "train.h5", "--basis-from", stamps / "g0.fits")
    shutil.copy(next(stamps.with_suffix(".lensview").glob("bases/*.h5")), stamps / "basis.h5")
    assert open_survey(stamps).ids == ids
    assert open_survey(stamps / "train.h5").ids == ["g1", "g2"]


def test_a_file_name_that_is_not_utf8(stamps, tmp_path, vote, run, exported):
    (stamps / "g1.fits").rename(stamps / os.fsdecode(b"caf\xe9.fits"))
    name = open_survey(stamps).ids[0]
    vote(stamps, "ana", **{name: "A"})
    with h5py.File(stamps.with_suffix(".lensview") / "labels" / "ana.h5") as file:
        assert list(file["id"].asstr()) == ["caf%E9"]
    assert column(exported(stamps)) == {"caf%E9": "A"}
    for output in ("c.fits", "c.vot", "c.ecsv", "t.h5", "c.png"):
        run("export", stamps, "-o", tmp_path / output, "--top", 1)
    run("export", stamps, "-o", tmp_path / "q.csv", "--format", "qt-stamp")
    run("import", stamps, tmp_path / "q.csv", "--grader", "ben")
    assert exported(stamps)["caf%E9"]["votes"] == "2"
    run("find", stamps, "-o", tmp_path / "f.csv", "--residuals", tmp_path / "r")
    assert "caf%E9" in [row["id"] for row in read_csv(tmp_path / "f.csv")]


def test_a_read_only_copy_can_be_exported(
    stamps, tmp_path_factory, tmp_path, vote, run, exported, monkeypatch
):
    vote(stamps, "ana", g1="X", g2="A")
    copy = shutil.copytree(
        tmp_path, tmp_path_factory.mktemp("disc") / "copy", copy_function=shutil.copy
    )
    before, mkdir = sorted(copy.rglob("*")), Path.mkdir

    def refusing(
        path, *arguments, **options
    ):  # every write begins with it, and permissions do not bind root
        if path.is_relative_to(copy):
            raise OSError(errno.EROFS, "Read-only file system")
        mkdir(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", refusing)
    assert column(exported(copy / "stamps.lensview")) == {"g2": "A", "g1": "X"}
    for output in ("t.h5", "c.png"):
        run("export", copy / "stamps.lensview", "-o", tmp_path / output, "--top", 2)
    assert sorted(copy.rglob("*")) == before


def test_reopening_reads_no_pixels_to_know_the_objects(stamps, vote, monkeypatch):
    vote(stamps, "ana", g1="A", g2="X")
    (stamps / "g2.fits").unlink()
    vote(stamps, "ana", g3="B")
    monkeypatch.setattr(
        "lensview.io.images.stamps.fingerprint_of", lambda _: pytest.fail("it read pixels")
    )
    with closing(Grader(open_survey(stamps, for_grading=True), "ana")) as grader:
        assert grader.graded_count == 2
