"""A small simulated survey, in three bands, to try lensview on."""

from pathlib import Path

import numpy as np
from platformdirs import user_data_path

from lensview.io.images.fits_header import tangent_sky
from lensview.io.images.fits_output import file_name, write_image
from lensview.science.simulation.survey import simulate_stamp
from lensview.science.simulation.telescopes import Band, Population, Telescope
from lensview.workflows.parallel.workers import Workers

_KINDS = ("lens", "plain", "spiral", "lens", "plain", "merger", "quasar", "plain", "ring", "plain")
_COUNT = 120
_TELESCOPE = Telescope(size_px=80, band="r", other_bands=(Band("g", -0.23), Band("i", 0.19)))
_POPULATION = Population(
    magnitude=(18.5, 21), hosts={"plain": 1}, einstein_radius_arcsec=(0.7, 2), snr=(40, 150)
)


def demo_folder() -> Path:
    return user_data_path("lensview", appauthor=False) / "demo"


def make_demo(folder: Path, workers: Workers) -> Path:
    """Write whichever stamps `folder` lacks, and return the path to open."""
    stamps = folder / "stamps"
    for number in range(_COUNT):
        workers.check_cancelled()
        workers.report("Simulating a survey", number, _COUNT)
        if not (path := stamps / file_name(f"demo_{number:03d}")).exists():
            _write_stamp(path, np.random.default_rng([7, number]), _KINDS[number % len(_KINDS)])
    return stamps


def _write_stamp(path: Path, rng: np.random.Generator, kind: str) -> None:
    stamp = simulate_stamp(rng, kind, _TELESCOPE, _POPULATION, in_colour=True)
    ra, dec = 53 + rng.random(), -28 + rng.random()
    sky = tangent_sky(ra, dec, _TELESCOPE.size_px, _TELESCOPE.pixel_arcsec)
    write_image(path, stamp.image, sky, "electron", stamp.other_bands, EXTNAME="r")
