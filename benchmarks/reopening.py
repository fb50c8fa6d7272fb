"""Time the reopening of a workspace in which nothing has changed.

    python benchmarks/reopening.py WORK

Each case has a colleague's labels too.
"""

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

_REPEATS = 7


def _seconds(path: Path, grades: int, work: Path) -> float:
    with tempfile.TemporaryDirectory(dir=work) as workspace:
        survey = lensview.open_survey(path, workspace=workspace, for_grading=True)
        stamps = [survey[row] for row in range(grades)]
        for name in ("ana", "ben"):
            with closing(Grader(survey, name)) as grader:
                for start in range(0, grades, 10):
                    page = stamps[start : start + 10]
                    grader.book.set([Label(each.id, each.fingerprint, grade="A") for each in page])
        times = []
        for _ in range(_REPEATS):
            start = time.perf_counter()
            with closing(Grader(lensview.open_survey(workspace, for_grading=True), "ana")):
                times.append(time.perf_counter() - start)
    return float(min(times))


def main(work: Path) -> None:
    stack = work / "small-stamps.h5"
    folders = {count: repeated_stamps(work, count) for count in (1000, 20_000)}
    if not stack.exists():
        with h5py.File(stack, "w") as file:
            images = file.create_dataset("images", (1_000_000, 16, 16), "f4", chunks=(1, 16, 16))
            images[:10_000] = np.random.default_rng(0).standard_normal((10_000, 16, 16))
            file["id"] = np.array([f"J{n:017d}" for n in range(len(images))], "S")
    figures = {
        "1,000 files, 500 grades": _seconds(folders[1000], 500, work),
        "20,000 files, 5,000 grades": _seconds(folders[20_000], 5000, work),
        "A stack of a million, 10,000 grades": _seconds(stack, 10_000, work),
    }
    report("Reopening, in seconds", figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
