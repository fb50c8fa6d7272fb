"""Everything that happens to a search, in any order, against a plain model of who said what.

A *galaxy* is a number that decides a stamp's pixels and its position. For a longer run:

    LENSVIEW_SEARCHES=200 pytest tests/workflows/team/test_a_long_search.py -s
"""

import os
import shutil
import tempfile
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from skies import give_one_date, pattern, read_csv, swap, write_fits, write_stack

from lensview import LensviewError, open_survey
from lensview.io.images.planes import close_stacks
from lensview.model.errors import StampChanged
from lensview.model.labels.grades import Label
from lensview.workflows.exchange.applying import apply_import
from lensview.workflows.exchange.export import ExportChoices, export
from lensview.workflows.exchange.importing import ImportChoices, plan_import
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.team.grader import Grader

IN_FILES, IN_STACK, IN_BARE_STACK = range(4), range(10, 15), range(20, 23)
TWINS = (30, 31)  # with the same pixels
ON_LAPTOP = (*IN_FILES, *IN_STACK[:2])
COPY_NAMES = ("{} backup", "{} (conflicted copy 2026-01-02)", "old", "ANA", "Ben")
picks, grades = st.integers(0, 11), st.sampled_from(["A", "B", "X", "I", ""])
steps = count()


def pixels_of(galaxy):
    return pattern(TWINS[0] if galaxy in TWINS else galaxy)


def write_galaxy(path, galaxy):
    give_one_date(write_fits(path, pixels_of(galaxy), ra=100 + galaxy / 100))


def galaxy_at(ra):
    return round((float(ra) - 100) * 100)


def galaxy_in(stamp):
    if np.isfinite(stamp.position[0]):
        return galaxy_at(stamp.position[0])
    return next(each for each in IN_BARE_STACK if np.array_equal(stamp.image, pattern(each)))


def pick(choices, number):
    return sorted(choices)[number % len(choices)]


class Search(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.stamps, self.workspace = self.folder / "stamps", self.folder / "w"
        self.numbers = count(100)
        self.files = {f"g{galaxy}.fits": galaxy for galaxy in (*IN_FILES, *TWINS)}
        for name, galaxy in self.files.items():
            write_galaxy(self.stamps / name, galaxy)
        for number, galaxy in enumerate(reversed(ON_LAPTOP)):  # under other galaxies' names
            write_galaxy(self.folder / "laptop" / f"g{number}.fits", galaxy)
        self.window, self.deleted, self.mail, self.catalogues = None, [], [], []
        self.said = {}  # by grader and galaxy: when, and which grade
        self.said_on_laptop = {}
        self.recut(IN_STACK[:3])
        self.reorder_bare_stack(IN_BARE_STACK)
        self.reopen("ana")

    def teardown(self):
        self.close_window()
        close_stacks()
        shutil.rmtree(self.folder)

    @property
    def present(self):
        return {*self.files.values(), *self.stack, *IN_BARE_STACK}

    @property
    def single_files(self):
        """Which of two identical files is which can be told only while both are there to tell apart."""
        return [name for name, galaxy in self.files.items() if galaxy not in TWINS]

    def close_window(self):
        if self.window:
            self.window.close()

    def sit_down(self, name, paths):
        self.close_window()
        self.window = Grader(open_survey(paths, workspace=self.workspace, for_grading=True), name)
        self.done, self.undone, self.is_stale = [], [], False

    @rule(name=st.sampled_from(["ana", "ben", "cy"]))
    def reopen(self, name):
        self.sit_down(name, self.stamps)

    @rule(number=picks)
    def open_a_few(self, number):
        self.sit_down(
            self.window.name, [self.stamps / pick(self.files, number), self.stamps / "s.h5"]
        )

    @rule(choices=st.lists(st.tuples(picks, grades), min_size=1, max_size=4))
    def grade(self, choices):
        survey = self.window.survey
        for number, grade in choices:
            try:
                stamp = survey[number % len(survey)]
            except StampChanged:
                assert self.is_stale
                continue
            key = self.window.name, galaxy_in(stamp)
            self.window.label([Label(stamp.id, stamp.fingerprint, 100 + key[1] / 100, 2.0, grade)])
            self.done.append((key, self.shown_before(key, stamp.id), grade))
            self.said[key], self.undone = (next(self.numbers), grade), []

    def shown_before(self, key, name):
        """What an undo will bring back: the label that this window had for the object."""
        earlier = [e.label.grade for e in self.window.events[:-1] if e.label.id == name]
        grade = earlier[-1] if earlier else ""
        assert (
            key[0] == "cy" or grade == self.said.get(key, (0, ""))[1]
        )  # cy's post may be unopened
        return grade

    @precondition(lambda self: self.done)
    @rule()
    def undo(self):
        self.window.undo()
        self.undone.append(step := self.done.pop())
        self.said[step[0]] = next(self.numbers), step[1]

    @precondition(lambda self: self.undone)
    @rule()
    def redo(self):
        self.window.redo()
        self.done.append(step := self.undone.pop())
        self.said[step[0]] = next(self.numbers), step[2]

    @rule(numbers=st.lists(picks, min_size=1, max_size=3), new=st.sampled_from("azg"))
    def rename(self, numbers, new):
        for number in numbers:
            old, name = pick(self.files, number), f"{new}{next(self.numbers) % 7}.fits"
            if name not in self.files and not (self.files[old] in TWINS and new == "g"):
                if self.files[old] in TWINS:
                    name = f"twin{next(self.numbers)}.fits"
                (self.stamps / old).rename(self.stamps / name)
                self.files[name], self.is_stale = self.files.pop(old), True

    @precondition(lambda self: self.single_files)
    @rule(first=picks, second=picks)
    def swap(self, first, second):
        a, b = pick(self.single_files, first), pick(self.single_files, second)
        if a != b:
            swap(self.stamps / a, self.stamps / b)
            self.files[a], self.files[b], self.is_stale = self.files[b], self.files[a], True

    @precondition(lambda self: self.single_files)
    @rule(number=picks, is_replaced=st.booleans())
    def delete_or_overwrite(self, number, is_replaced):
        name = pick(self.single_files, number)
        self.deleted.append(self.files.pop(name))
        if is_replaced:
            self.files[name] = next(self.numbers)
            write_galaxy(self.stamps / name, self.files[name])
        else:
            (self.stamps / name).unlink()
        self.is_stale = True

    @precondition(lambda self: self.deleted)
    @rule()
    def restore(self):
        name, galaxy = f"back{next(self.numbers)}.fits", self.deleted.pop()
        write_galaxy(self.stamps / name, galaxy)
        self.files[name] = galaxy

    @rule(
        galaxies=st.lists(st.sampled_from(IN_STACK), min_size=2, unique=True),
        is_numbered=st.booleans(),
    )
    def recut(self, galaxies, is_numbered=False):
        ids = [str(row) for row in range(len(galaxies))] if is_numbered else None
        give_one_date(write_stack(self.stamps / "s.h5", list(galaxies), ids))
        self.stack, self.is_stale = galaxies, True

    @rule(order=st.permutations(IN_BARE_STACK))
    def reorder_bare_stack(self, order):
        np.save(self.stamps / "bare.npy", np.array([[pattern(galaxy)] for galaxy in order]))
        self.is_stale = True

    @rule(number=picks, name=st.sampled_from(COPY_NAMES))
    def copy_label_file(self, number, name):
        labels = self.workspace / "labels"
        if files := [
            p
            for p in labels.iterdir()
            if p.suffix in (".h5", ".journal") and p.stem in ("ana", "ben")
        ]:
            path = pick(files, number)
            shutil.copy(path, labels / f"{name.format(path.stem)}{path.suffix}")

    @rule()
    def lose_the_list_of_objects(self):
        if not {galaxy for _, galaxy in self.said} & set(TWINS):
            self.close_window()
            (self.workspace / "objects.h5").unlink()
            self.reopen(self.window.name)

    @rule(number=picks, grade=grades)
    def grade_on_the_laptop(self, number, grade):
        survey = open_survey(self.folder / "laptop", for_grading=True)
        stamp = survey[number % len(survey)]
        with closing(Grader(survey, "Cy")) as grader:
            grader.label([Label(stamp.id, stamp.fingerprint, *stamp.position, grade)])
        self.said_on_laptop[galaxy_in(stamp)] = next(self.numbers), grade
        sent = shutil.copy(grader.label_file, self.folder / f"mail{next(self.numbers)}.h5")
        self.mail.append((Path(sent), dict(self.said_on_laptop)))

    @precondition(lambda self: self.mail)
    @rule(number=picks, is_dropped_in=st.booleans())
    def receive_mail(self, number, is_dropped_in):
        path, said = self.mail[number % len(self.mail)]
        if is_dropped_in:
            shutil.copy(path, self.workspace / "labels")
        else:
            known = self.present | {galaxy for _, galaxy in self.said}
            said = {galaxy: word for galaxy, word in said.items() if galaxy in known}
            self.run_import(path, is_empty=not said)
        for galaxy, word in said.items():
            self.said["cy", galaxy] = max(word, self.said.get(("cy", galaxy), word))

    @precondition(lambda self: self.catalogues)
    @rule(number=picks)
    def import_an_earlier_catalogue(self, number):
        self.run_import(self.catalogues[-1 - number % len(self.catalogues)])

    def run_import(self, path, is_empty=False):
        self.close_window()
        survey = open_survey(self.workspace, for_grading=True, on_trial=True)
        with suppress(*[LensviewError] * is_empty):
            apply_import(survey, plan_import(survey, [path], ImportChoices(), Workers(1)))
        self.reopen(self.window.name)

    @invariant()
    def every_grade_is_exported_once_and_on_its_own_pixels(self):
        next(steps)
        expected = {key: grade for key, (_, grade) in self.said.items() if grade}
        survey, path = (
            open_survey(self.workspace),
            self.folder / f"catalogue{next(self.numbers)}.csv",
        )
        export(survey, path, ExportChoices(everything=True), Workers(1))
        found = []
        for row in read_csv(path):
            given = {
                name[6:]: grade for name, grade in row.items() if name[:6] == "grade_" and grade
            }
            if given:
                galaxy = galaxy_at(row["ra"])
                found += [((grader, galaxy), grade) for grader, grade in given.items()]
                assert int(row["votes"]) == sum(grade != "I" for grade in given.values())
                assert (row["status"] == "ok") == (galaxy in self.present)
                if row["status"] == "ok":
                    np.testing.assert_array_equal(survey[row["id"]].image, pixels_of(galaxy))
        assert sorted(found) == sorted(expected.items())
        assert len(survey) == len(self.present)
        self.catalogues += [path] * bool(found)


def test_no_grade_is_lost_misplaced_or_counted_twice():
    searches = int(os.environ.get("LENSVIEW_SEARCHES", 4))
    run_state_machine_as_test(
        Search,
        settings=settings(
            max_examples=searches,
            stateful_step_count=60,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    print(f"{next(steps)} steps")
