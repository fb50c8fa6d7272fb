import errno
import fcntl
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import h5py
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lensview import LensviewError
from lensview.io import atomic
from lensview.io.workspace import label_store
from lensview.io.workspace.journal import append_step, read_journal
from lensview.io.workspace.label_file import read_label_file
from lensview.io.workspace.label_folder import LabelFolder, grader_file, read_records
from lensview.io.workspace.label_store import LabelStore
from lensview.model.labels.gradebook import GradeBook
from lensview.model.labels.grades import GRADES, Event, Label, replay
from lensview.model.labels.merging import merged
from lensview.model.labels.scheme import Scheme

GRADER = """
import sys
from pathlib import Path
from lensview.io.workspace.label_store import LabelStore
from lensview.model.labels.gradebook import GradeBook
from lensview.model.labels.grades import Label
from lensview.model.labels.scheme import Scheme
store = LabelStore(Path(sys.argv[1]), "ana", Scheme())
book = GradeBook(store.events, store.append)
"""


@contextmanager
def process(code, *arguments):
    command = [sys.executable, "-uc", code, *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        try:
            yield it
        finally:
            it.kill()


@contextmanager
def book_in(folder, name="ana"):
    with closing(LabelStore(folder, name, Scheme())) as store:
        yield GradeBook(store.events, store.append)


def plain_h5py(path):
    with h5py.File(path) as file:
        return dict(zip(file["id"].asstr()[:], file["grade"].asstr()[:], strict=True))


def test_the_file_reads_with_plain_h5py(tmp_path):
    with book_in(tmp_path) as book:
        book.set([Label("-506795428267682807", grade="A", comment="=1+1 é", components=4, q=1.5)])
        book.undo(book.set([Label("b", grade="X")]))
    with h5py.File(tmp_path / "ana.h5") as file:
        assert (file.attrs["format_version"], file.attrs["grader"]) == (1, "ana")
        assert json.loads(file.attrs["scheme"])["grades"][0]["name"] == "A"
        names = (
            "id fingerprint ra dec grade tags comment source band basis components q time seconds"
        )
        assert {file[name].shape for name in names.split()} == {(1,)}
        assert file["id"].asstr()[0] == "-506795428267682807"
        assert file["comment"].asstr()[0] == "=1+1 é"
        assert list(file["history/action"].asstr()) == ["set", "set", "undo"]


@pytest.mark.parametrize("confirmations", [1, 40, 400])
def test_kill_9_loses_no_confirmed_grade(tmp_path, confirmations):
    code = GRADER + "for n in range(10**6): book.set([Label(str(n), grade='A')]); print(n)"
    with process(code, tmp_path) as grader:
        confirmed = [grader.stdout.readline().strip() for _ in range(confirmations)]
        grader.kill()
        confirmed += grader.stdout.read().split()
    with book_in(tmp_path):
        pass
    assert set(confirmed) <= plain_h5py(tmp_path / "ana.h5").keys()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a file size limit")
def test_a_full_disk_refuses_the_grade_and_keeps_the_rest(tmp_path):
    code = GRADER + (
        "import resource\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (3000, -1))\n"
        "for n in range(20):\n"
        "    try: book.set([Label(str(n), grade='A')]); print(n)\n"
        "    except Exception as error: assert 'cannot write' in str(error)\n"
        "store._write(); assert store.problem\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))\n"
        "book.set([Label('later', grade='B')]); print('later'); store.close()"
    )
    with process(code, tmp_path) as grader:
        confirmed = grader.stdout.read().split()
        assert grader.wait() == 0
    assert 2 < len(confirmed) < 20
    assert list(plain_h5py(tmp_path / "ana.h5")) == confirmed


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_a_notebook_holding_the_file_blocks_nothing(tmp_path, mode):
    path = tmp_path / "ana.h5"
    with book_in(tmp_path) as book:
        book.set([Label("a", grade="A")])
    notebook = (
        "import h5py, sys; f = h5py.File(*sys.argv[1:]); print(); input(); print(len(f['id']))"
    )
    with process(notebook, path, mode) as reader:
        reader.stdout.readline()
        with book_in(tmp_path) as book:
            book.set([Label("b", grade="B")])
        assert reader.communicate("\n")[0].strip() == "1"
    assert plain_h5py(path) == {"a": "A", "b": "B"}


def test_a_second_copy_is_refused_but_a_colleague_is_not(tmp_path):
    with process(GRADER + "book.set([Label('a', grade='A')]); print(); input()", tmp_path) as first:
        first.stdout.readline()
        with pytest.raises(LensviewError, match="already grading"):
            LabelStore(tmp_path, "Ana", Scheme())
        with book_in(tmp_path, "ben") as book:
            book.set([Label("a", grade="X")])
    with book_in(tmp_path) as book:
        assert book.label("a").grade == "A"


def test_the_file_catches_up_while_grading_goes_on(tmp_path):
    path = tmp_path / "ana.h5"
    with book_in(tmp_path) as book:
        book.set([Label("a", grade="A")])
        for _ in range(600):
            if path.exists() and plain_h5py(path):
                break
            time.sleep(0.05)
        assert plain_h5py(path) == {"a": "A"}


@pytest.mark.parametrize("lost", ["ana.h5", "ana.journal", "damaged"])
def test_either_file_restores_the_other(tmp_path, lost):
    with book_in(tmp_path) as book:
        book.set([Label("a", grade="A")])
    if lost == "damaged":
        (tmp_path / "ana.h5").write_bytes(b"\x89HDF nonsense")
    else:
        (tmp_path / lost).unlink()
    with book_in(tmp_path):
        pass
    assert plain_h5py(tmp_path / "ana.h5") == {"a": "A"}
    assert len(read_journal(tmp_path / "ana.journal", {})) == 1


@given(st.text(), st.integers(1, 200))
def test_a_torn_journal_line_costs_only_itself(tmp_path_factory, text, torn):
    path = tmp_path_factory.mktemp("journal") / "a.journal"
    first, lost, last = (
        Event(f"{n:032}", n, "set", GRADES, Label(text).storable()) for n in range(3)
    )
    append_step(path, [first])
    append_step(path, [lost])
    path.write_bytes(path.read_bytes()[:-torn])
    append_step(path, [last])
    assert [(e.sequence, e.label.id) for e in read_journal(path, {})] == [
        (0, first.label.id),
        (2, first.label.id),
    ]


def test_a_newer_format_is_refused_untouched(tmp_path):
    with h5py.File(tmp_path / "ana.h5", "w") as file:
        file.attrs["format_version"] = 99
    before = (tmp_path / "ana.h5").read_bytes()
    with pytest.raises(LensviewError, match="newer lensview"):
        LabelStore(tmp_path, "ana", Scheme())
    assert (tmp_path / "ana.h5").read_bytes() == before


def test_format_1_still_opens(tmp_path):
    path = shutil.copy(Path(__file__).parents[2] / "fixtures" / "labels-1.h5", tmp_path)
    labels = replay(read_records(Path(path), Scheme())[0].events)[GRADES]
    assert {name: label.grade for name, label in labels.items()} == {"a": "A", "c": "Z"}
    assert (labels["a"].tags, labels["a"].comment, labels["a"].components) == ("Ring,Disc", "é", 7)


@pytest.mark.parametrize("name", ["../up", "a/b", "C:\\x", "Zoë O'Neil"])
def test_a_graders_name_stays_inside_the_folder(tmp_path, name):
    assert grader_file(tmp_path, name, ".h5").resolve().parent == tmp_path


def four_grades(folder, *, as_released=False):
    with book_in(folder) as book:
        for name, grade in zip("abcd", "ABCX", strict=True):
            book.set([Label(name, f"pixels of {name}", grade=grade)])
    path, journal = folder / "ana.h5", folder / "ana.journal"
    if as_released:  # with no checksum and no heading
        path.write_bytes(path.read_bytes().rpartition(b"\nlensview labels")[0])
        journal.write_text("\n" + journal.read_text().partition("\n")[2])
    return path


def zero(path, place):
    with h5py.File(path) as file:
        start, count = (2048, 512) if place == "heap" else (file[place].id.get_offset(), 32)
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(count))


def grades_in(folder):
    labels = LabelFolder(folder, Scheme())
    records = labels.records()
    for error in labels.failures.values():
        raise error
    return [
        (record.grader, "".join(label.grade for label in replay(record.events)[GRADES].values()))
        for record in records
    ]


@pytest.mark.parametrize("as_released", [False, True])
@pytest.mark.parametrize("place", ["history/grade", "history/uid", "grade", "heap"])
def test_a_whole_journal_beats_damage_in_the_label_file(tmp_path, place, as_released):
    zero(path := four_grades(tmp_path, as_released=as_released), place)
    damaged = path.read_bytes()
    assert grades_in(tmp_path) == [("ana", "ABCX")]
    if place != "heap":
        with book_in(tmp_path):
            pass
        assert "".join(plain_h5py(path).values()) == "ABCX"
        assert [kept.read_bytes() for kept in tmp_path.glob("*.damaged-*")] == [damaged]


@pytest.mark.parametrize("as_released", [False, True])
def test_damage_with_no_journal_is_an_error_and_no_lost_grade(tmp_path, as_released):
    zero(path := four_grades(tmp_path, as_released=as_released), "history/grade")
    path.with_suffix(".journal").unlink()
    damaged = path.read_bytes()
    for read in (grades_in, lambda folder: LabelStore(folder, "ana", Scheme())):
        with pytest.raises(LensviewError, match=r"ana\.h5 is damaged"):
            read(tmp_path)
    assert path.read_bytes() == damaged


def test_a_journal_that_is_behind_does_not_excuse_a_damaged_file(tmp_path):
    zero(path := four_grades(tmp_path), "history/grade")
    journal = path.with_suffix(".journal")
    journal.write_text(journal.read_text().rpartition("\n")[0])
    with pytest.raises(LensviewError, match="damaged"):
        grades_in(tmp_path)


def test_a_damaged_journal_is_mended_from_the_label_file(tmp_path):
    path = four_grades(tmp_path)
    journal = path.with_suffix(".journal")
    journal.write_bytes(journal.read_bytes().replace(b'"grade": "B"', bytes(12)))
    with book_in(tmp_path):
        pass
    path.unlink()
    assert sorted(grades_in(tmp_path)[0][1]) == list("ABCX")


def test_someone_elses_file_under_my_name_is_not_overwritten(tmp_path):
    four_grades(tmp_path).rename(tmp_path / "ben.h5")
    (tmp_path / "ana.journal").unlink()
    with book_in(tmp_path, "ben") as book:
        assert not book.labels
        book.set([Label("a", grade="I")])
    assert grades_in(tmp_path) == [("ana", "ABCX"), ("ben", "I")]


def test_any_text_can_be_stored(tmp_path):
    with book_in(tmp_path) as book:
        book.set([Label("caf\udce9", grade="A", comment="a\0b\ud800")])
    assert plain_h5py(tmp_path / "ana.h5") == {"caf%E9": "A"}


def test_the_writer_outlives_any_error_and_says_so(tmp_path, monkeypatch):
    with closing(LabelStore(tmp_path, "ana", Scheme())) as store:
        monkeypatch.setattr(label_store, "write_label_file", lambda *_: 1 / 0)
        GradeBook([], store.append).set([Label("a", grade="A")])
        store._write()
        assert "division" in store.problem
        monkeypatch.undo()
    assert (plain_h5py(tmp_path / "ana.h5"), store.problem) == ({"a": "A"}, "")


@pytest.mark.parametrize("refusals", [2, 10**6], ids=["for a moment", "for good"])
def test_windows_refusing_to_replace_an_open_file(tmp_path, monkeypatch, refusals):
    path, replace, left = four_grades(tmp_path), os.replace, iter(range(refusals))

    def as_windows_does(source, target):
        if target == path and next(left, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(atomic, "_IS_WINDOWS", True)
    monkeypatch.setattr(os, "replace", as_windows_does)
    with closing(LabelStore(tmp_path, "ana", Scheme())) as store:
        GradeBook(store.events, store.append).set([Label("e", grade="I")])
    assert ("has it open" in store.problem) == ("e" not in plain_h5py(path)) == (refusals > 2)
    assert grades_in(tmp_path) == [("ana", "ABCXI")]
    monkeypatch.undo()
    with book_in(tmp_path):
        pass
    assert plain_h5py(path)["e"] == "I"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [(0, ["full"]), (errno.ENOTSUP, ["full", "fsync"]), (errno.EIO, ["full", "refused"])],
)
def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch, answer, expected):
    calls = []

    def full_sync(_, command):
        calls.append("full" if command == 51 else command)
        if answer:
            raise OSError(answer, os.strerror(answer))

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", full_sync)
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    try:
        append_step(tmp_path / "a.journal", [Event("0" * 32, 1, "set", GRADES, Label("a"))])
    except LensviewError:
        calls.append("refused")
    assert calls == expected


NO_FLOCK = """
import fcntl
def flock(*_): raise OSError({}, "no flock")
fcntl.flock = flock
"""


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_disk_with_no_flock_still_admits_one_window_at_a_time(tmp_path, monkeypatch, code):
    def no_flock(*_):
        raise OSError(code, "no flock")

    monkeypatch.setattr(fcntl, "flock", no_flock)
    first = NO_FLOCK.format(code) + GRADER + "book.set([Label('a', grade='A')]); print(); input()"
    with process(first, tmp_path) as window:
        window.stdout.readline()
        with pytest.raises(LensviewError, match=r"already grading.*delete .*ana\.grading"):
            LabelStore(tmp_path, "ana", Scheme())
    with book_in(tmp_path) as book:  # its holder was killed
        assert book.label("a").grade == "A"


def test_reading_a_label_file_again_and_again_leaves_no_hdf5_handles():
    path = Path(__file__).parents[2] / "fixtures" / "labels-1.h5"
    read_label_file(path)
    before = h5py.h5f.get_obj_count(types=h5py.h5f.OBJ_ALL)
    assert read_label_file(path).events
    assert h5py.h5f.get_obj_count(types=h5py.h5f.OBJ_ALL) <= before


def test_a_step_that_was_refused_does_not_turn_up_later(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, "the disk is failing")

    kept, refused = (
        Event(str(n) * 32, n, "set", GRADES, Label(f"g{n}", grade="A")) for n in (1, 2)
    )
    append_step(tmp_path / "a.journal", [kept])
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(LensviewError):
        append_step(tmp_path / "a.journal", [refused])
    assert [event.uid for event in read_journal(tmp_path / "a.journal", {})] == [kept.uid]


def test_a_copy_that_carries_on_wins_even_if_its_clock_is_behind():
    def event(number, grade, year):
        label = Label("g", grade=grade, time=f"{year}-01-01T00:00:00+00:00")
        return Event(f"{number:032}", number, "set", GRADES, label)

    first, second = event(2, "A", 2026), event(1, "X", 2020)
    assert replay(merged([first], [first, second]))[GRADES]["g"].grade == "X"
