import os
import shutil
import threading
from contextlib import closing
from pathlib import Path

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # the tests share the cores; those of workers give --jobs

import numpy as np
import pytest
from hypothesis import settings
from skies import galaxy, noisy, read_csv, ring, write_fits

from lensview import open_survey
from lensview.cli.main import main
from lensview.io.images.planes import close_stacks
from lensview.model.handwork import Handwork
from lensview.model.labels.grades import Label
from lensview.model.settings import Adjustment
from lensview.science.image.frame import make_frame
from lensview.science.subtraction.basis import build_basis, clean_galaxy
from lensview.workflows.team.grader import Grader

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(home))
    return home


@pytest.fixture(autouse=True)
def no_thread_is_left():
    before = set(threading.enumerate())
    yield
    close_stacks()
    for thread in set(threading.enumerate()) - before:
        if thread.name != "tqdm_monitor":  # which lasts as long as the process
            thread.join(5)  # one that has been told to stop may need a moment
            assert not thread.is_alive(), f"the thread {thread.name} was left running"


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("LENSVIEW_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("real survey data are not at hand; set LENSVIEW_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def basis():
    rng = np.random.default_rng(1)
    shapes = zip(rng.uniform(2.5, 7, 30), rng.uniform(0.5, 1, 30), strict=True)
    images = [galaxy(radius=radius, axis_ratio=ratio) for radius, ratio in shapes]
    return build_basis([clean_galaxy(make_frame(noisy(im, n))) for n, im in enumerate(images)])


@pytest.fixture(scope="session")
def _stamps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    for number in range(8):
        image = galaxy(radius=3 + number / 3, angle=number) + (number in (2, 5)) * ring()
        write_fits(folder / f"g{number}.fits", noisy(image, number), ra=150 + number / 100)
    return folder


@pytest.fixture
def stamps(_stamps, tmp_path):
    """Eight stamps, g0 to g7, of which g2 and g5 hold a ring."""
    return Path(shutil.copytree(_stamps, tmp_path / "stamps"))


@pytest.fixture
def run():
    """Run a command, which must succeed."""

    def run(*words):
        assert main(list(map(str, words))) == 0

    return run


@pytest.fixture
def exported(run, tmp_path):
    """The rows of the catalogue, by id."""

    def exported(*words):
        run("export", *words, "-o", tmp_path / "exported.csv")
        rows = read_csv(tmp_path / "exported.csv")
        assert len({row["id"] for row in rows}) == len(rows)
        return {row["id"]: row for row in rows}

    return exported


@pytest.fixture
def by_hand():
    """Correct or mark an object: ``by_hand(stamps, "ana", "g1", centre=(3, 4))``."""

    def by_hand(path, grader, name, band="", **parts):
        survey = open_survey(path, for_grading=True, band=band or None)
        work = Handwork.from_parts(parts)
        adjustment = Adjustment(None, work.corrections, work.lens, work.marks)
        with closing(Grader(survey, grader)) as own:
            own.adjust((name, "grades"), adjustment, None, seen=survey[name])

    return by_hand


@pytest.fixture
def vote():
    """Give grades under a name: ``vote(stamps, "ana", g1="A")``."""

    def vote(path, name, ledger="grades", **grades):
        survey = open_survey(path, for_grading=True)
        with closing(Grader(survey, name)) as grader:
            stamps = [survey[each] for each in grades]
            grader.book.set(
                [Label(s.id, s.fingerprint, *s.position, grades[s.id]) for s in stamps], ledger
            )

    return vote
