"""Measure lensview's speed and memory, each beside its baseline.

    xvfb-run -s "-screen 0 1366x768x24" python benchmarks/performance.py WORK [PART ...] [--stamps N]

Large sets are a small simulated one, repeated under other ids. WORK keeps them.
"""

import argparse
import compileall
import os
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import batches
import quick
import window

import lensview

PARTS = {
    "quick": lambda work, _: quick.beside_baseline(work),
    "kinds": lambda work, _: quick.kinds(work),
    "quick-million": lambda work, _: quick.million(work),
    "processes": lambda work, _: batches.two_processes(work),
    "scaling": batches.scaling,
    "tile": lambda work, _: batches.tile(work),
    "basis": lambda work, _: window.basis(work),
    "launch": lambda work, _: window.launch(work),
    "scoring": lambda work, _: window.scoring(work),
    "window": lambda work, _: window.everyday(work),
    "endurance": lambda work, _: window.endurance(work),
    "million": lambda work, _: window.million(work),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--stamps", type=int, default=10_000, help="the smaller set of the scaling")
    options = parser.parse_intermixed_args()
    options.work.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(lensview.__file__).parent, quiet=1)  # as pip does on installing
    for part in options.parts:
        PARTS[part](options.work.resolve(), options.stamps)
