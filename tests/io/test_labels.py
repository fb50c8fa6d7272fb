import json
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
from lensview.io.journal import append_step, read_journal
from lensview.io.label_store import LabelStore, grader_file, read_events
from lensview.model.gradebook import GradeBook
from lensview.model.grades import GRADES, Event, Label, Scheme, replay

GRADER = """
import sys
from pathlib import Path
from lensview.io.label_store import LabelStore
from lensview.model.gradebook import GradeBook
from lensview.model.grades import Label, Scheme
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
        book.set([Label("b", grade="X")])
        book.undo()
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
    assert len(read_journal(tmp_path / "ana.journal")) == 1


@given(st.text(), st.integers(1, 200))
def test_a_torn_journal_line_costs_only_itself(tmp_path_factory, text, torn):
    path = tmp_path_factory.mktemp("journal") / "a.journal"
    first, lost, last = (Event(f"{n:032}", n, "set", GRADES, Label(text)) for n in range(3))
    append_step(path, [first])
    append_step(path, [lost])
    path.write_bytes(path.read_bytes()[:-torn])
    append_step(path, [last])
    assert [(e.sequence, e.label.id) for e in read_journal(path)] == [(0, text), (2, text)]


def test_a_newer_format_is_refused_untouched(tmp_path):
    with h5py.File(tmp_path / "ana.h5", "w") as file:
        file.attrs["format_version"] = 99
    before = (tmp_path / "ana.h5").read_bytes()
    with pytest.raises(LensviewError, match="newer lensview"):
        LabelStore(tmp_path, "ana", Scheme())
    assert (tmp_path / "ana.h5").read_bytes() == before


def test_format_1_still_opens(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "fixtures" / "labels-1.h5", tmp_path)
    labels = replay(read_events(Path(path)))[GRADES]
    assert {name: label.grade for name, label in labels.items()} == {"a": "A", "c": "Z"}
    assert (labels["a"].tags, labels["a"].comment, labels["a"].components) == ("Ring,Disc", "é", 7)


@pytest.mark.parametrize("name", ["../up", "a/b", "C:\\x", "Zoë O'Neil"])
def test_a_graders_name_stays_inside_the_folder(tmp_path, name):
    assert grader_file(tmp_path, name, ".h5").resolve().parent == tmp_path
