"""What the benchmarks share."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np

_DISTINCT_STAMPS = 500


def repeated_stamps(work: Path, count: int) -> Path:
    """A folder of 128 px stamps: a simulated set, repeated under different names."""
    from lensview.io.images.fits_header import tangent_sky
    from lensview.io.images.fits_output import write_image
    from lensview.science.simulation.survey import simulate_stamp
    from lensview.science.simulation.telescopes import Population, Telescope

    folder = work / f"stamps-{count}"
    if not folder.exists():
        partial = work / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        for number in range(count):
            original = work / "originals" / f"{number % _DISTINCT_STAMPS}.fits"
            if not original.exists():
                rng, kind = np.random.default_rng(number), "plain" if number % 10 else "lens"
                image = simulate_stamp(rng, kind, Telescope(), Population()).image
                write_image(original, image, tangent_sky(rng.random(), rng.random(), 128, 0.1))
            os.link(original, partial / f"g{number:07d}.fits")
        partial.rename(folder)
    return folder


def report(title: str, figures: Mapping[str, float]) -> None:
    print(title)
    for name, value in figures.items():
        print(f"  {name:52}{value:10.3f}", flush=True)
