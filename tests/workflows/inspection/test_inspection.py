"""An inspection with no window: the test says when a picture is drawn, and when time passes."""

import subprocess
import sys
from contextlib import closing
from queue import Queue

import pytest

from lensview import open_survey
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.inspection.jobs import LEAST_LOOK_S
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.team.grader import Grader


class Loop:
    def __init__(self):
        self.calls = Queue()
        self.looks = []
        self.post = self.calls.put

    def later(self, seconds, call):
        if seconds <= LEAST_LOOK_S:
            self.looks.append(call)

    def wait(self, title, work):
        return work(Workers(1))

    def run_until(self, condition):
        while not condition():
            self.calls.get(timeout=60)()

    def pass_time(self):
        while self.looks:
            self.looks.pop(0)()


@pytest.fixture
def inspection(stamps):
    with closing(
        Inspection(Grader(open_survey(stamps, for_grading=True), "ana"), Loop())
    ) as opened:
        opened.scoring.stop()
        opened.resume()
        yield opened


def draw(inspection):
    inspection.loop.run_until(lambda: inspection.view.stamp)
    inspection.viewer.note_drawn()


def look(inspection):
    draw(inspection)
    inspection.loop.pass_time()


def grades(inspection):
    return {name: label.grade for name, label in inspection.grader.book.labels.items()}


def test_it_needs_no_qt():
    code = "import sys, lensview.workflows.inspection.tasks; sys.exit('PyQt6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_grade_is_announced_once_it_is_saved_and_then_the_list_moves_on(inspection):
    heard, journal = [], inspection.grader.label_file.with_suffix(".journal")
    inspection.events.labels_changed.connect(
        lambda at: heard.append((at, "g0" in journal.read_text()))
    )
    inspection.events.moved.connect(lambda: heard.append(inspection.title))
    look(inspection)
    inspection.grade("A")
    assert (heard, grades(inspection)) == ([(0, True), "g1"], {"g0": "A"})


def test_a_look_at_one_object_does_not_count_for_the_next(inspection):
    draw(inspection)
    inspection.step(1)
    inspection.loop.run_until(lambda: inspection.view.stamp)
    inspection.loop.pass_time()
    inspection.grade("A")
    assert grades(inspection) == {}
    look(inspection)
    inspection.grade("B")
    assert grades(inspection) == {"g1": "B"}


def test_a_picture_that_has_only_just_been_drawn_takes_no_grade(inspection):
    draw(inspection)
    inspection.grade("A")
    assert (grades(inspection), inspection.title) == ({}, "g0")


def test_a_grade_goes_to_the_object_and_not_to_its_place_in_the_list(inspection):
    look(inspection)
    inspection.sort("id", descending=True, to_top=True)
    look(inspection)
    inspection.labelling.type_comment("arc")
    inspection.grade("C")
    assert (grades(inspection), inspection.title) == ({"g7": "C"}, "g6")
    assert inspection.grader.book.label("g7").comment == "arc"
    assert inspection.labelling.draft is None


def test_a_comment_that_could_not_be_saved_outlasts_an_undo(inspection):
    look(inspection)
    journal = inspection.grader.label_file.with_suffix(".journal")
    journal.mkdir()
    inspection.labelling.type_comment("arc")
    inspection.labelling.keep_comment()
    inspection.undo()
    assert (inspection.labelling.draft, bool(inspection.labelling.save_problem)) == ("arc", True)
    journal.rmdir()
    inspection.labelling.keep_comment()
    assert inspection.label.comment == "arc"
