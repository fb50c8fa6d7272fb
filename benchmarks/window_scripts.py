"""What the window benchmarks do, inside the application. Each prints its figures as JSON."""

import json
import os
import time
from pathlib import Path
from statistics import median, quantiles

from driver import Script, press

_LOOK_S = 0.25  # between grades; a fast grader takes a second


def _since_launch() -> float:
    return time.time() - float(os.environ["LAUNCHED"])


def _milliseconds(start: float) -> float:
    return 1000 * (time.perf_counter() - start)


def _resident_mb() -> float:
    """Linux only. `ru_maxrss` would start at the peak of the process that launched this one."""
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def _finish(window, figures: dict[str, float]) -> None:
    print(json.dumps(figures))
    window.close()


def _bare_painting(pause_s: float = 0) -> float:
    """Four pyqtgraph images and a curve, with nothing else to do. A pause lets the caches go cold."""
    import numpy as np
    import pyqtgraph as pg
    from PyQt6.QtWidgets import QApplication

    view, rng, times = (
        pg.GraphicsLayoutWidget(show=True, size=(1080, 560)),
        np.random.default_rng(0),
        [],
    )
    images = [pg.ImageItem() for _ in range(4)]
    for image in images:
        box = view.addViewBox(lockAspect=True)
        box.addItem(image)
        box.setRange(xRange=(0, 128), yRange=(0, 128))
    plot = view.addPlot(1, 0, colspan=4)
    plot.setRange(xRange=(0, 128), yRange=(-4, 4))
    curve = plot.plot()
    for data in rng.standard_normal((60, 4, 128, 128), np.float32):
        time.sleep(pause_s)
        start = time.perf_counter()
        for image, pixels in zip(images, data, strict=True):
            image.setImage(pixels, levels=(-3, 3))
        curve.setData(data[0, 0])
        for _ in range(2):
            QApplication.processEvents()
        times.append(_milliseconds(start))
    view.close()
    return median(times)


def scoring(window) -> Script:
    scoring = window.inspection.scoring
    yield lambda: scoring.has_scores
    figures = {"every score (s)": _since_launch()}
    yield lambda: scoring.is_complete
    _finish(window, figures | {"every other column (s)": _since_launch()})


def launch(window) -> Script:
    viewer = window.inspection.viewer
    figures = {}

    def note(name: str, is_there: object) -> None:
        if is_there:
            figures.setdefault(name, _since_launch())

    window.panels.original.drawn.connect(lambda: note("first picture (s)", viewer.view.stamp))
    window.panels.residual.drawn.connect(lambda: note("first residual (s)", viewer.view.residual))
    while len(figures) < 2:
        yield 0.1  # seldom, so that watching slows nothing
    _finish(window, figures)


def everyday(window) -> Script:
    """Scoring runs behind all of this. A step ends when the event loop turns after its painting."""
    inspection = window.inspection
    viewer = inspection.viewer
    residuals, finished = [], []
    window.panels.residual.drawn.connect(lambda: residuals.append(viewer.view.residual))
    window.panels.denoised.drawn.connect(lambda: finished.append(viewer.view.detection))
    denoised = []
    window.panels.denoised.drawn.connect(lambda: denoised.append(window.panels.denoised.picture))
    window.activateWindow()
    yield lambda: residuals and residuals[-1]
    yield _LOOK_S

    times = []
    for _ in range(100):
        yield lambda: viewer.seen_at
        entry, start = viewer.entry, time.perf_counter()
        press(window, "4")
        yield (
            lambda entry=entry: (
                viewer.entry != entry
                and viewer.view.detection
                and finished[-1] is viewer.view.detection
            )
        )
        times.append(_milliseconds(start))
        yield _LOOK_S
    bare = _bare_painting()
    p99 = quantiles(times, n=100, method="inclusive")[-1]
    figures = {
        "grade and advance, median (ms)": median(times),
        "bare painting, median (ms)": bare,
        "times that painting": median(times) / bare,
        "bare painting at the grader's pace (ms)": _bare_painting(_LOOK_S),
        "grade and advance, p99 (ms)": p99,
        "times the median": p99 / median(times),
        "the slowest (ms)": max(times),
    }

    slider, times = window.components.slider, []
    for _ in range(40):
        start = time.perf_counter()
        slider.setValue(count := slider.value() % 32 + 1)
        yield lambda count=count: residuals[-1].components == count
        times.append(_milliseconds(start))
        yield 0.06
    figures["slider step to residual and q, median (ms)"] = median(times)

    residuals.clear(), denoised.clear()
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < 3:
        slider.setValue(int(elapsed * 120) % 32 + 1)
        yield 0.004
    figures["dragging: residual and q (frames/s)"] = len(set(residuals)) / elapsed
    figures["dragging: all panels (frames/s)"] = len(set(map(id, denoised))) / elapsed

    inspection.grader.preferences.mosaic_size, times = 100, []
    window.commands["mosaic"].trigger()
    drawn = []
    window.mosaic.grid.drawn.connect(lambda: drawn.append(inspection.mosaic.start))
    for _ in range(3):
        yield lambda: inspection.mosaic.is_seen and inspection.mosaic.lane.is_idle
        page, start = inspection.mosaic.start, time.perf_counter()
        inspection.confirm_page()
        yield lambda page=page: drawn[-1] > page
        times.append(_milliseconds(start))
    _finish(window, figures | {"confirm, and a prefetched page of 100 (ms)": median(times)})


def endurance(window) -> Script:
    """As fast as the window can paint, on originals; the least look is waived."""
    inspection = window.inspection
    from PyQt6.QtWidgets import QApplication

    yield lambda: inspection.viewer.seen_at
    inspection.scoring.stop()
    inspection.viewer.show(0, [])
    times, memory = [], []
    for _ in range(10_000):
        yield lambda: inspection.viewer.view.stamp
        inspection.viewer.seen_at, start = time.monotonic(), time.perf_counter()
        inspection.grade("X")
        QApplication.processEvents()
        times.append(_milliseconds(start))
        memory.append(_resident_mb())
    figures = {
        "first 100, median (ms)": median(times[:100]),
        "last 100, median (ms)": median(times[-100:]),
    }
    _finish(
        window,
        figures | {"memory after 100 (MB)": memory[100], "memory after 10,000 (MB)": memory[-1]},
    )


def sorting(window) -> Script:
    inspection = window.inspection
    yield lambda: inspection.viewer.view.detection
    figures = {}
    inspection.scoring.stop()
    import numpy as np

    inspection.scoring.results.values["score"] = np.random.default_rng(0).normal(
        size=len(inspection.grader.survey)
    )
    for name, step in {
        "sort by score (s)": lambda: inspection.sort("score", descending=True),
        "filter by score (s)": lambda: inspection.filter("score>1"),
        "filter by grade (s)": lambda: inspection.filter("grade=A"),
        "sort by grade (s)": lambda: inspection.sort("grade", descending=False, text=""),
        "sort by id (s)": lambda: inspection.sort("id", descending=False),
    }.items():
        start = time.perf_counter()
        step()
        figures[name] = time.perf_counter() - start
        yield 0.2
    _finish(window, figures)
