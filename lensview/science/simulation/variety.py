"""Random telescopes and populations, so that the built-in scorer favours no survey."""

import numpy as np

from lensview.science.simulation.canvas import Psf
from lensview.science.simulation.survey import Population, Telescope

_KIND_SHARES = {
    "plain": 0.28,
    "spiral": 0.1,
    "merger": 0.1,
    "ring": 0.06,
    "lens": 0.36,
    "quasar": 0.1,
}


def random_survey(rng: np.random.Generator) -> tuple[Telescope, Population]:
    """From space-based to seeing-limited imaging, three magnitudes apart in depth."""
    from_space = rng.random() < 0.6
    pixel_arcsec = rng.uniform(0.05, 0.13) if from_space else rng.uniform(0.15, 0.3)
    fwhm_px = rng.uniform(1.4, 2.6) if from_space else rng.uniform(2.2, 4.5)
    field_arcsec = rng.uniform(7, 14) if from_space else rng.uniform(11, 24)
    telescope = Telescope(
        size_px=int(np.clip(field_arcsec / pixel_arcsec, 44, 140)),
        pixel_arcsec=pixel_arcsec,
        psf=Psf(fwhm_px, wings=max(rng.uniform(-0.1, 0.35), 0), ellipticity=rng.normal(0, 0.04)),
        zero_point=rng.uniform(32.8, 35.3) - 1.5 * np.log10(pixel_arcsec / 0.1),
        sky_rms=18.9,
        noise_blur_px=0 if rng.random() < 0.55 else rng.uniform(0.4, 0.75),
        cosmic_rays=rng.uniform(0, 10) if rng.random() < 0.1 else 0,
    )
    smallest = max(1.25 * fwhm_px, 3.5) * pixel_arcsec
    largest = min(max(rng.uniform(2, 2.8), 2.2 * smallest), 0.33 * telescope.size_px * pixel_arcsec)
    brightest = rng.uniform(18, 19.5) if from_space else rng.uniform(16.5, 18.5)
    population = Population(
        magnitude=(brightest, brightest + 3.5),
        einstein_radius_arcsec=(smallest, largest),
        snr=(9.0, 250.0),
        neighbours_per_arcmin2=rng.uniform(50, 150),
        irregular_share=rng.uniform(0.1, 0.7),
        halo=rng.random() < 0.3,
    )
    return telescope, population


def random_kind(rng: np.random.Generator) -> str:
    """A kind of object, drawn by its share of the training set."""
    return str(rng.choice(list(_KIND_SHARES), p=list(_KIND_SHARES.values())))
