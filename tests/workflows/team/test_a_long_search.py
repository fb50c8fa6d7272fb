"""Everything that happens to a search, in any order, against a plain model of who said what.

A *galaxy* is a number that decides a stamp's pixels and its position. For a longer run:

    LENSVIEW_SEARCHES=200 pytest tests/workflows/team/test_a_long_search.py -s
"""

import os
import shutil
import tempfile
from contextlib import closing, suppress
from itertools import count, product
from pathlib import Path

import h5py
import numpy as np
import pytest
import skies
from astropy.io import fits
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from skies import give_one_date, noisy, pattern, read_csv, swap, write_fits, write_stack

from lensview import LensviewError, analyse, open_survey, save_basis
from lensview.io.images.planes import close_stacks
from lensview.io.images.stamps import read_stamp
from lensview.model.errors import StampChanged
from lensview.model.handwork import Marks
from lensview.model.labels.grades import Label
from lensview.model.settings import Adjustment
from lensview.workflows.exchange.applying import apply_import
from lensview.workflows.exchange.export import ExportChoices, export
from lensview.workflows.exchange.importing import ImportChoices, plan_import
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.find import scored
from lensview.workflows.team.grader import Grader

IN_FILES, IN_STACK, IN_BARE_STACK = range(4), range(10, 15), range(20, 23)
TWINS = (30, 31)  # with the same pixels
IN_COLOUR = (40, 41)  # a file for r and one for g, cut from a larger picture
ON_LAPTOP = (*IN_FILES, *IN_STACK[:2])
COPY_NAMES = ("{} backup", "{} (conflicted copy 2026-01-02)", "old", "ANA", "Ben")
picks, grades = st.integers(0, 17), st.sampled_from(["A", "B", "X", "I", ""])
sides = st.sampled_from([24, 28, 32])
steps = count()
scores = {}  # by galaxy and the state of its g band


def cut_of(galaxy, band, side):
    whole = noisy(skies.galaxy((32, 32), (15.5, 15.5), radius=2), 2 * galaxy + (band == "g"))
    return whole[16 - side // 2 : 16 + side // 2, 16 - side // 2 : 16 + side // 2]


def write_cut(folder, galaxy, band, side):
    path = folder / f"colour{galaxy}_{band}.fits"
    return write_fits(path, cut_of(galaxy, band, side), ra=100 + galaxy / 100)


def pixels_of(galaxy):
    if galaxy in IN_COLOUR:
        return cut_of(galaxy, "r", 24)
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
    def __init__(self, basis):
        super().__init__()
        self.basis = basis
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
        self.marked, self.sides, self.decs, self.is_scored = {}, {}, {}, False
        self.second_bands = dict.fromkeys(IN_COLOUR, 24)  # its side, or what is wrong with it
        for galaxy, band in product(IN_COLOUR, "gr"):
            write_cut(self.stamps, galaxy, band, 24)
        save_basis(basis, self.folder / "basis.h5")
        self.recut(IN_STACK[:3])
        self.reorder_bare_stack(IN_BARE_STACK)
        self.reopen("ana")

    def teardown(self):
        self.close_window()
        close_stacks()
        shutil.rmtree(self.folder)

    @property
    def present(self):
        return {*self.files.values(), *self.stack, *IN_BARE_STACK, *IN_COLOUR}

    @property
    def single_files(self):
        """Which of two identical files is which can be told only while both are there to tell apart."""
        return [name for name, galaxy in self.files.items() if galaxy not in TWINS]

    def close_window(self):
        if self.window:
            self.window.close()

    def sit_down(self, name, paths):
        self.close_window()
        where = {"workspace": self.workspace, "basis_from": self.folder / "basis.h5"}
        self.window = Grader(open_survey(paths, for_grading=True, **where), name)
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
        earlier = [e.label.grade for e in self.window.events[:-1] if e.key == ("grades", name)]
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
        self.decs.pop(galaxy, None)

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

    @rule(galaxy=st.sampled_from(IN_COLOUR), band=st.sampled_from("gr"), north=st.integers(-5, 5))
    def draw_a_circle(self, galaxy, band, north):
        self.reopen("ana")
        stamp = read_stamp(self.window.survey.objects[self.row_of(galaxy)], band)
        x, y = stamp.middle
        marks = Adjustment(marks=Marks(circle=(x, y + north, 4.0)))
        self.window.adjust((stamp.id, "grades"), marks, None, seen=stamp)
        self.marked[galaxy] = north
        self.reopen("ana")

    def row_of(self, galaxy):
        return self.window.survey.ids.index(f"colour{galaxy}")

    @rule(
        galaxy=st.sampled_from(IN_COLOUR),
        state=sides | st.sampled_from(["empty", "cut short", "blank"]),
    )
    def change_the_second_band(self, galaxy, state):
        path = write_cut(self.stamps, galaxy, "g", 24 if isinstance(state, str) else state)
        if state == "blank":
            write_fits(path, np.zeros((24, 24), "f4"), ra=100 + galaxy / 100)
        elif isinstance(state, str):
            path.write_bytes(path.read_bytes()[: 3000 * (state == "cut short")])
        self.second_bands[galaxy], self.is_stale = state, True

    @precondition(lambda self: self.marked)
    @rule(side=sides, by_catalogue=st.booleans())
    def carry_the_marks_to_a_new_cut(self, side, by_catalogue):
        folder = self.folder / f"cut{next(self.numbers)}"
        for galaxy in IN_COLOUR:
            write_cut(folder, galaxy, "r", side)
        source = self.catalogue if by_catalogue else self.workspace / "labels" / "ana.h5"
        survey = open_survey(folder, for_grading=True, basis_from=self.folder / "basis.h5")
        apply_import(survey, plan_import(survey, [source], ImportChoices(), Workers(1)))
        export(open_survey(folder), folder / "c.csv", ExportChoices(everything=True), Workers(1))
        for row in read_csv(folder / "c.csv"):
            self.check_circle(row, galaxy_at(row["ra"]))

    @rule(number=picks)
    def touch(self, number):
        os.utime(pick(list(self.stamps.iterdir()), number))
        self.is_stale = True

    @precondition(lambda self: self.single_files)
    @rule(number=picks)
    def correct_the_astrometry(self, number):
        name = pick(self.single_files, number)
        self.decs[self.files[name]] = dec = 2 + next(self.numbers) % 2 * 1e-4
        fits.setval(self.stamps / name, "CRVAL2", value=dec)
        self.is_stale = True

    @rule()
    def score(self):
        with scored(open_survey(self.workspace), Workers(1)):
            self.is_scored = True

    @precondition(lambda self: self.voted & self.present)
    @rule()
    def export_a_training_set(self):
        path = self.folder / f"train{next(self.numbers)}.h5"
        export(open_survey(self.workspace), path, ExportChoices(shares=(1, 1, 1)), Workers(1))
        with h5py.File(path) as file:
            found = [galaxy_at(ra) for ra in file["ra"]]
            assert sorted(found) == sorted(self.voted & self.present)
            for at, galaxy in enumerate(found):
                side = file["split"].asstr()[at]
                assert (
                    self.sides.setdefault(
                        min(galaxy, TWINS[0]) if galaxy in TWINS else galaxy, side
                    )
                    == side
                )
                image, noise, mask = (file[name][at] for name in ("images", "noise", "mask"))
                assert np.isfinite(image[~mask] / noise[~mask]).all()
                band = list(file.attrs["bands"]).index(file["catalogue/band"].asstr()[at])
                np.testing.assert_array_equal(
                    image[band][np.isfinite(image[band])], pixels_of(galaxy).ravel()
                )

    @property
    def voted(self):
        return {galaxy for (_, galaxy), (_, grade) in self.said.items() if grade not in ("", "I")}

    def check_circle(self, row, galaxy):
        if galaxy in self.marked:
            north = (float(row["circle_dec"]) - 2) * 3600
            assert north == pytest.approx(0.2 * self.marked[galaxy], abs=1e-3)
            assert float(row["circle_arcsec"]) == pytest.approx(0.8, abs=1e-3)
        else:
            assert not row.get("by_hand")

    def check_results(self, row, stamp):
        galaxy = galaxy_in(stamp)
        self.check_circle(row, galaxy)
        state = self.second_bands.get(galaxy)
        flags = row.get("flags", "").split(",")
        assert ("blank_band" in flags) == (state == "blank")
        assert ("damaged_band" in flags) == (state in ("empty", "cut short"))
        assert row["band"] == "r" * (galaxy in IN_COLOUR)
        if galaxy not in IN_BARE_STACK:
            assert galaxy_at(row["ra"]) == galaxy
            assert float(row["dec"]) == pytest.approx(self.decs.get(galaxy, 2), abs=1e-7)
        if self.is_scored:
            if (galaxy, state) not in scores:
                scores[galaxy, state] = analyse(stamp, self.basis).score
            assert float(row["score"]) == pytest.approx(scores[galaxy, state], abs=1e-4)

    @invariant()
    def every_value_is_exported_once_and_on_its_own_pixels(self):
        next(steps)
        expected = {key: grade for key, (_, grade) in self.said.items() if grade}
        survey, path = (
            open_survey(self.workspace),
            self.folder / f"catalogue{next(self.numbers)}.csv",
        )
        export(survey, path, ExportChoices(everything=True), Workers(1))
        found = []
        for row in read_csv(path):
            if row["status"] == "ok":
                self.check_results(row, survey[row["id"]])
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
        self.catalogue = path
        self.catalogues += [path] * bool(found)


def test_nothing_is_stale_lost_misplaced_or_counted_twice(basis):
    searches = int(os.environ.get("LENSVIEW_SEARCHES", 2))
    run_state_machine_as_test(
        lambda: Search(basis),
        settings=settings(
            max_examples=searches,
            stateful_step_count=60,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    print(f"{next(steps)} steps")
