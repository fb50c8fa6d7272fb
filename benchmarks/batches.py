"""Time and memory of the batch commands, on 128 px stamps and on a large tile. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from astropy.io import fits
from common import repeated_stamps, report

import lensview
from lensview.science.simulation.telescopes import Telescope

_TILE_PX = 20_000


def command(*words: object) -> tuple[float, float]:
    """Its seconds, and the peak memory in GB of its largest process."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(
        [sys.executable, "-m", "lensview", *map(str, words)], stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, *map(_peak_kb, _family(process.pid)))
            time.sleep(0.5)
    if process.returncode:
        sys.exit("the command failed")
    return time.perf_counter() - start, peak / 1e6


def _family(pid: int) -> list[int]:
    children = [
        text
        for task in Path(f"/proc/{pid}/task").glob("*")
        for text in _read(task / "children").split()
    ]
    return [pid, *map(int, children)]


def _peak_kb(pid: int) -> int:
    lines = _read(Path(f"/proc/{pid}/status")).splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), 0)


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:  # it has just ended
        return ""


def _find(work: Path, count: int, jobs: int) -> float:
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        output = Path(scratch) / "t.csv"
        seconds, gigabytes = command(
            "find", repeated_stamps(work, count), "-o", output, "--jobs", jobs
        )
    figures = {"seconds": seconds, "largest process (GB)": gigabytes}
    report(f"find, {count} stamps, {jobs} process(es)", figures)
    return seconds


def two_processes(work: Path) -> None:
    one, two = (_find(work, 5000, jobs) for jobs in (1, 2))
    report("Two processes", {"times as fast": one / two})


def scaling(work: Path, small: int) -> None:
    few, many = (_find(work, count, 2) for count in (small, 10 * small))
    report("Ten times the stamps", {"times as long": many / few})


def tile(work: Path) -> None:
    """Simulated stamps, side by side."""
    stamps = np.array([stamp.image for stamp in lensview.open_survey(repeated_stamps(work, 1000))])
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        path, rng = Path(scratch) / "tile.fits", np.random.default_rng(0)
        cards = {"SIMPLE": True, "BITPIX": -32, "NAXIS": 2, "NAXIS1": _TILE_PX, "NAXIS2": _TILE_PX}
        with fits.StreamingHDU(os.fspath(path), fits.Header(cards)) as stream:
            for top in range(0, _TILE_PX, 128):
                strip = np.hstack(stamps[rng.integers(len(stamps), size=_TILE_PX // 128 + 1)])
                stream.write(strip[: _TILE_PX - top, :_TILE_PX].astype(">f4"))
        seconds, gigabytes = command(
            "cut", path, "-o", Path(scratch) / "stamps.h5", "--zero-point", Telescope().zero_point
        )
    report(
        f"cut, {_TILE_PX} × {_TILE_PX} px", {"seconds": seconds, "largest process (GB)": gigabytes}
    )
