import shutil
from contextlib import closing

import numpy as np
import pytest
from skies import galaxy, noisy, write_fits

from lensview import LensviewError, open_survey
from lensview.io.images.locator import parse_locator
from lensview.model.labels.grades import Label
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.team.grader import Grader


def grade(path, **grades):
    survey = open_survey(path, for_grading=True)
    with closing(Grader(survey, "ana")) as grader:
        grader.book.set([Label(n, survey[n].fingerprint, grade=g) for n, g in grades.items()])


def grades_by_file(path):
    survey = open_survey(path, for_grading=True)
    with closing(Grader(survey, "ana")) as grader:
        found = {file: grader.book.label(name).grade for name, file in files_of(survey)}
    return {file: grade for file, grade in found.items() if grade}


def files_of(survey):
    files = (parse_locator(locator)[0][0].path for locator in survey.objects.locators)
    return zip(survey.ids, files, strict=True)


def test_a_renamed_file_keeps_its_grade_and_id(stamps):
    grade(stamps, g1="A")
    (stamps / "g1.fits").rename(stamps / "zz.fits")
    assert grades_by_file(stamps) == {"zz.fits": "A"}
    assert open_survey(stamps).ids[-1] == "g1"


def test_a_renamed_file_with_no_label_keeps_its_id_even_when_opened_alone(stamps):
    registry = open_survey(stamps, for_grading=True).registry
    registry.keys(["g1"], Workers(1))
    (stamps / "g1.fits").rename(stamps / "zz.fits")
    assert open_survey(stamps).ids[-1] == "g1"
    assert open_survey(stamps / "zz.fits", workspace=registry.workspace.folder).ids == ["g1"]


def test_a_lost_stamp_is_reported_though_the_list_of_objects_is_lost_too(stamps):
    grade(stamps, g1="A")
    (stamps / "g1.fits").unlink()
    (stamps.parent / "stamps.lensview" / "objects.h5").unlink()
    assert "starting with g1" in open_survey(stamps).notices[0]


def test_the_pixels_of_a_lost_stamp_have_one_id_whatever_a_file_calls_them(stamps):
    grade(stamps, g1="A")
    fingerprint = open_survey(stamps)["g1"].fingerprint
    (stamps / "g1.fits").unlink()
    assert open_survey(stamps).registry.place({"theirs": fingerprint}, Workers(1)) == {
        "theirs": "g1"
    }


def test_files_that_swap_names_keep_their_grades(stamps):
    grade(stamps, g1="A", g2="X")
    for old, new in (("g1", "t"), ("g2", "g1"), ("t", "g2")):
        (stamps / f"{old}.fits").rename(stamps / f"{new}.fits")
    assert grades_by_file(stamps) == {"g1.fits": "X", "g2.fits": "A"}


def test_changed_pixels_do_not_inherit_a_grade(stamps):
    grade(stamps, g1="A")
    original = (stamps / "g1.fits").read_bytes()
    write_fits(stamps / "g1.fits", noisy(galaxy(), 99))
    survey = open_survey(stamps, for_grading=True)
    assert "g1" in survey.notices[0]
    assert survey.ids[1] == "g1~2"
    assert grades_by_file(stamps) == {}
    (stamps / "g1.fits").write_bytes(original)
    assert grades_by_file(stamps) == {"g1.fits": "A"}


def test_files_added_and_removed_shift_no_grade(stamps):
    grade(stamps, g3="A", g6="B")
    (stamps / "g0.fits").unlink()
    write_fits(stamps / "a" / "g3.fits", noisy(galaxy(), 99))
    assert grades_by_file(stamps) == {"g3.fits": "A", "g6.fits": "B"}
    assert len(set(open_survey(stamps).ids)) == 8


@pytest.mark.parametrize("lost", [None, "objects.h5"])
def test_a_folder_copied_with_its_workspace_keeps_its_grades(stamps, tmp_path_factory, lost):
    grade(stamps, g4="C")
    copy = tmp_path_factory.mktemp("elsewhere") / "copy"
    shutil.copytree(stamps.parent, copy, copy_function=shutil.copy)
    shutil.rmtree(stamps)
    if lost:
        (copy / "stamps.lensview" / lost).unlink()
    assert grades_by_file(copy / "stamps.lensview") == {"g4.fits": "C"}


def test_a_newer_workspace_is_refused_untouched(stamps):
    manifest = open_survey(stamps, for_grading=True).workspace.folder / "workspace.json"
    manifest.write_text('{"format_version": 99}')
    with pytest.raises(LensviewError, match="newer lensview"):
        open_survey(stamps, for_grading=True)
    assert manifest.read_text() == '{"format_version": 99}'


def test_an_object_that_gains_a_better_band_keeps_its_grade(tmp_path):
    write_fits(tmp_path / "s" / "a_g.fits", noisy(galaxy(), 1))
    grade(tmp_path / "s", a_g="A")
    write_fits(tmp_path / "s" / "a_r.fits", noisy(galaxy(), 2))
    assert grades_by_file(tmp_path / "s") == {"a_g.fits": "A"}


def test_a_stack_that_is_reordered_keeps_its_grades(tmp_path):
    stack = np.array([noisy(galaxy(), seed) for seed in range(14)])
    np.save(tmp_path / "s.npy", stack)
    grade(tmp_path / "s.npy", s_2="A")
    np.save(tmp_path / "new.npy", stack[::-1])
    (tmp_path / "new.npy").replace(tmp_path / "s.npy")
    np.testing.assert_array_equal(open_survey(tmp_path / "s.npy")["s_2"].image, stack[2])
