"""Time the real window, from launch onwards."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import h5py
import numpy as np
from common import repeated_stamps, report

import lensview
from lensview.model.labels.grades import Label
from lensview.workflows.team.grader import Grader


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


def everyday(work: Path) -> None:
    for count in (1000, 20_000):
        report(f"The window, {count} files", _in_new_workspace("everyday", work, count))


def endurance(work: Path) -> None:
    report("10,000 grades in a row", _in_new_workspace("endurance", work, 20_000))


def basis(work: Path) -> None:
    """Listing and reading the files, and starting the workers, are included."""
    folder, learn = repeated_stamps(work, 1000), lensview.learn_basis
    start = time.perf_counter()
    learn(lensview.open_survey(folder), stamps=1000)
    report("A basis from 1,000 stamps", {"seconds": time.perf_counter() - start})


def million(work: Path) -> None:
    """One HDF5 stack, in which only the first thousand stamps take up any disk."""
    path, count = work / "million.h5", 1_000_000
    if not path.exists():
        with h5py.File(path, "w") as file:
            images = file.create_dataset("images", (count, 128, 128), "f4", chunks=(1, 128, 128))
            images[:1000] = [
                stamp.image for stamp in lensview.open_survey(repeated_stamps(work, 1000))
            ]
            file["id"] = np.array([f"J{n * 7919 % count:017d}" for n in range(count)], "S")
    with tempfile.TemporaryDirectory(dir=work) as workspace:
        survey = lensview.open_survey(path, workspace=workspace, for_grading=True)
        with closing(Grader(survey, "ana")) as grader:
            grader.book.set(
                [Label(name, grade="ABCX"[n % 4]) for n, name in enumerate(survey.ids[::10])]
            )
        report(
            "Reopening a million objects with 100,000 grades",
            _driven("million", workspace, "--grader", "ana"),
        )
