"""Time the real window on 128 px stamps, from launch onwards, while scoring runs behind it.

xvfb-run -s "-screen 0 1366x768x24" python benchmarks/window.py WORK [COUNT ...]
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median, quantiles

_LOOK_S = 0.3  # between grades; a fast grader takes a second
Script = Iterator[Callable[[], object] | float]  # wait for a condition, or for some seconds


def drive(folder: str, workspace: str, launched: float) -> None:
    """Run the application as the command does, with a script pressing its keys."""
    from lensview.cli.main import main
    from lensview.gui import app

    show = app.Shell.open

    def show_and_play(shell: app.Shell, request: app.OpenRequest) -> None:
        show(shell, request)
        play(script(shell.desk, launched))

    app.Shell.open = show_and_play
    main([folder, "-w", workspace])


def play(steps: Script) -> None:
    from PyQt6.QtCore import Qt, QTimer

    def carry_on(wait: Callable[[], object] | float | None) -> None:
        if callable(wait) and not wait():
            QTimer.singleShot(1, Qt.TimerType.PreciseTimer, lambda: carry_on(wait))
        elif isinstance(wait, float):
            QTimer.singleShot(int(wait * 1000), lambda: carry_on(next(steps, None)))
        elif wait:
            carry_on(next(steps, None))

    carry_on(next(steps))


def script(desk, launched: float) -> Script:
    from PyQt6.QtCore import Qt
    from PyQt6.QtTest import QTest

    window, viewer = desk.window, desk.viewer
    painted: list = []
    window.panels.residual.painted.connect(lambda: painted.append(viewer.view))
    yield lambda: viewer.seen_at
    figures = {"first picture (s)": time.time() - launched}
    yield lambda: painted and painted[-1].residual
    figures["first residual (s)"] = time.time() - launched
    window.activateWindow()
    yield 1.0

    times = []
    for _ in range(60):
        row, start = viewer.entry, time.perf_counter()
        QTest.keyClick(window.windowHandle(), Qt.Key.Key_4)
        # The loop's next turn comes after every widget has painted.
        yield (
            lambda row=row: (
                viewer.entry != row and painted[-1] is viewer.view and viewer.view.detection
            )
        )
        times.append(1000 * (time.perf_counter() - start))
        yield _LOOK_S
    figures["grade and advance, median (ms)"] = median(times)
    figures["grade and advance, 95th percentile (ms)"] = quantiles(times, n=20)[-1]

    times = []
    for step in range(60):
        slider, start = window.components.slider, time.perf_counter()
        slider.setValue(count := slider.value() % 32 + 1)
        yield lambda count=count: painted[-1].residual.components == count
        times.append(1000 * (time.perf_counter() - start))
        yield 0.05 + step % 3 / 100
    figures["slider step to residual and q, median (ms)"] = median(times)
    print(json.dumps(figures))
    window.close()


def time_basis(folder: Path) -> float:
    """Listing and reading the files, and starting the workers, are included."""
    from lensview import learn_basis, open_survey

    start = time.perf_counter()
    learn_basis(open_survey(folder), stamps=1000)
    return time.perf_counter() - start


def main(work: Path, counts: list[int]) -> None:
    from common import repeated_stamps, report

    for count in counts:
        folder = repeated_stamps(work, count)
        with tempfile.TemporaryDirectory(dir=work) as workspace:
            command = [sys.executable, __file__, "--drive", folder, workspace, str(time.time())]
            report(f"{count} files", json.loads(subprocess.check_output(command)))
    report("1000 files", {"basis (s)": time_basis(repeated_stamps(work, 1000))})


if __name__ == "__main__":
    if sys.argv[1] == "--drive":
        drive(sys.argv[2], sys.argv[3], float(sys.argv[4]))
    else:
        main(Path(sys.argv[1]), [int(word) for word in sys.argv[2:]] or [1000, 20_000])
