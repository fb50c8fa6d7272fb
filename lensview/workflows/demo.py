"""A small simulated survey to try lensview on."""

from pathlib import Path

import numpy as np
from platformdirs import user_data_path

from lensview.io.fits_header import tangent_sky
from lensview.io.fits_output import file_name, write_image
from lensview.science.simulation.survey import Population, Telescope, simulate_stamp
from lensview.workflows.batch import Workers

_KINDS = ("lens", "plain", "spiral", "lens", "plain", "merger", "quasar", "plain", "ring", "plain")
_COUNT = 120
_TELESCOPE = Telescope(size_px=96)
_POPULATION = Population(magnitude=(18.5, 21), einstein_radius_arcsec=(0.7, 2), snr=(30, 150))


def demo_folder() -> Path:
    return user_data_path("lensview", appauthor=False) / "demo"


def make_demo(folder: Path, workers: Workers) -> Path:
    """Write whichever stamps `folder` lacks, and return the path to open."""
    stamps = folder / "stamps"
    for number in range(_COUNT):
        workers.check_cancelled()
        workers.report("Simulating a survey", number, _COUNT)
        path = stamps / file_name(f"demo_{number:03d}")
        if not path.exists():
            rng = np.random.default_rng([7, number])
            simulated = simulate_stamp(rng, _KINDS[number % len(_KINDS)], _TELESCOPE, _POPULATION)
            sky = tangent_sky(
                53 + rng.random(), -28 + rng.random(), _TELESCOPE.size_px, _TELESCOPE.pixel_arcsec
            )
            write_image(path, simulated.image, sky, "electron")
    return stamps
