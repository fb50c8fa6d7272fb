"""Time the real window, from launch onwards."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import h5py
import numpy as np
from common import repeated_stamps, report
from quick import files

import lensview
from lensview.model.labels.grades import Label
from lensview.workflows.team.grader import Grader

_REPEATS = 5
# Astropy and scipy load next to nothing until a part is asked for. These are their most basic parts.
_IMPORTS = "import PyQt6.QtWidgets, pyqtgraph, astropy.io.fits, scipy.ndimage, h5py"


def _driven(script: str, *arguments: object) -> dict[str, float]:
    command = [
        sys.executable,
        Path(__file__).with_name("driver.py"),
        f"window_scripts.{script}",
        *arguments,
    ]
    with tempfile.TemporaryDirectory() as settings:
        environment = os.environ | {"LAUNCHED": str(time.time()), "XDG_CONFIG_HOME": settings}
        return json.loads(subprocess.check_output(list(map(str, command)), env=environment))


def _in_new_workspace(script: str, work: Path, count: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=work) as workspace:
        return _driven(script, repeated_stamps(work, count), "-w", workspace)


def _medians(runs: list[dict[str, float]]) -> dict[str, float]:
    return {name: median(run[name] for run in runs) for name in runs[0]}


def _importing_s() -> float:
    start = time.time()
    code = f"{_IMPORTS}, time; print(time.time())"
    return float(subprocess.check_output([sys.executable, "-c", code])) - start


@contextmanager
def _busy_cores(count: int) -> Iterator[None]:
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in others:
            process.kill()
            process.wait()


def launch(work: Path) -> None:
    for state, count in (("idle", 0), ("with every core busy", len(os.sched_getaffinity(0)))):
        repeated_stamps(work, 1000)
        with _busy_cores(count):
            runs = [
                _in_new_workspace("launch", work, 1000) | {"the imports alone (s)": _importing_s()}
                for _ in range(_REPEATS)
            ]
        figures = _medians(runs)
        figures["times the imports"] = (
            figures["first residual (s)"] / figures["the imports alone (s)"]
        )
        report(f"Launch on 1,000 new files, {state}", figures)


def everyday(work: Path) -> None:
    for count in (1000, 20_000):
        runs = [_in_new_workspace("everyday", work, count) for _ in range(_REPEATS)]
        report(f"The window, {count} files", _medians(runs))


def scoring(work: Path, count: int = 4000) -> None:
    with tempfile.TemporaryDirectory(dir=work) as workspace:
        figures = _driven("scoring", files(work, count), "-w", workspace)
    report(f"From launch on {count:,} new files", figures)


def endurance(work: Path) -> None:
    report("10,000 grades in a row", _in_new_workspace("endurance", work, 20_000))


def basis(work: Path) -> None:
    """Listing and reading the files, and starting the workers, are included."""
    folder, learn = repeated_stamps(work, 1000), lensview.learn_basis
    start = time.perf_counter()
    learn(lensview.open_survey(folder), stamps=1000)
    report("A basis from 1,000 stamps", {"seconds": time.perf_counter() - start})


def _stack(work: Path, count: int) -> Path:
    """One HDF5 stack, in which only the first thousand stamps take up any disk."""
    if not (path := work / f"stack-{count}.h5").exists():
        stamps = [stamp.image for stamp in lensview.open_survey(repeated_stamps(work, 1000))]
        with h5py.File(path, "w") as file:
            images = file.create_dataset("images", (count, 128, 128), "f4", chunks=(1, 128, 128))
            images[:1000] = stamps
            file["id"] = np.array([f"J{n * 7919 % count:017d}" for n in range(count)], "S")
    return path


def _graded_workspace(work: Path, count: int, workspace: str) -> None:
    """Every tenth object gets a label such as the window writes."""
    survey = lensview.open_survey(_stack(work, count), workspace=workspace, for_grading=True)
    rows = range(0, count, 10)
    blank = survey[count - 1].fingerprint
    keys = {survey.ids[n]: survey[n].fingerprint if n < 1000 else blank for n in rows}
    survey.registry.note_seen(keys)
    seen = {"ra": 150.0, "dec": 2.0, "basis": "0123456789ab", "components": 9, "q": 1.0}
    with closing(Grader(survey, "ana")) as grader:
        places = map(survey.objects.__getitem__, rows)
        labels = [
            Label(at.id, at.fingerprint, grade="ABCX"[n % 4], **seen) for n, at in enumerate(places)
        ]
        grader.book.set(labels)


def million(work: Path) -> None:
    figures = {}
    for count in (1000, 1_000_000):
        with tempfile.TemporaryDirectory(dir=work) as workspace:
            _graded_workspace(work, count, workspace)
            arguments = workspace, "--grader", "ana"
            figures[count] = _medians([_driven("launch", *arguments) for _ in range(_REPEATS)])
            figures[count] |= _driven("sorting", *arguments)
    for name in ("first picture", "first residual"):
        ratio = figures[1_000_000][f"{name} (s)"] / figures[1000][f"{name} (s)"]
        figures[1_000_000][f"{name}, times that of 1,000"] = ratio
    for count, own in figures.items():
        report(f"Reopening {count:,} objects with {count // 10:,} grades", own)
