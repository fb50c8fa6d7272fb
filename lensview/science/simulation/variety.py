"""Random telescopes and populations, so that the built-in scorer favours no survey."""

from dataclasses import replace

import numpy as np

from lensview.science.simulation.canvas import log_uniform
from lensview.science.simulation.psf import Psf
from lensview.science.simulation.telescopes import HOSTS, TELESCOPES, Band, Population, Telescope

_SPACE_SHARE = 0.55
_IDEAL_SHARE = 0.12  # of the telescopes have a Gaussian PSF, as other people's simulations often do
_LARGEST_RING_PX = 42
_FAINTEST_HOST = 5.6  # magnitudes brighter than one pixel's noise; about a detection of 15σ


def random_survey(rng: np.random.Generator) -> tuple[Telescope, Population]:
    """From space-based to seeing-limited imaging, at 0.03″ to 0.4″ a pixel and of any depth."""
    from_space = rng.random() < _SPACE_SHARE
    pixel_arcsec = rng.triangular(0.03, 0.1, 0.14) if from_space else rng.triangular(0.15, 0.2, 0.4)
    fwhm_px = rng.triangular(1.2, 1.6, 3.6) if from_space else rng.triangular(2, 2.8, 5.5)
    psf = Psf(fwhm_px)
    if rng.random() > _IDEAL_SHARE:
        psf = Psf(
            fwhm_px,
            wings=rng.uniform(0.03, 0.35),
            ring=rng.uniform(0, 0.2) if from_space else 0,
            spikes=int(rng.choice([4, 6] if from_space else [0, 4])),
        )
    sky_rms = log_uniform(rng, 8, 60) if from_space else log_uniform(rng, 20, 120)
    # The magnitude of an object with as many electrons as the rms of one pixel's sky.
    depth = rng.uniform(30, 33) if from_space else rng.uniform(28.2, 30.3)
    telescope = replace(
        TELESCOPES["euclid" if from_space else "ground"],
        size_px=round(log_uniform(rng, 44, 118) if from_space else log_uniform(rng, 38, 110)),
        pixel_arcsec=pixel_arcsec,
        psf=psf,
        zero_point=depth + 2.5 * np.log10(sky_rms),
        sky_rms=sky_rms,
        noise_blur_px=0 if rng.random() < 0.35 else rng.triangular(0.3, 0.35, 0.85),
        flat_error=rng.uniform(0, 0.025) if rng.random() < 0.35 else 0,
        full_well=sky_rms * log_uniform(rng, 2500, 50_000),
        defect_share=rng.uniform(0.02, 0.2),
        shower_share=rng.uniform(0, 0.12) if from_space else 0,
        is_steady=False,
        other_bands=_random_bands(rng, from_space),
    )
    smallest = max(1.35 * fwhm_px, 3.4)
    largest = min(0.42 * telescope.size_px, 3.5 / pixel_arcsec, _LARGEST_RING_PX)
    brightest = rng.uniform(16.3, 20)
    faintest = min(brightest + rng.uniform(2.5, 5), depth - _FAINTEST_HOST)
    population = Population(
        magnitude=(brightest, faintest),
        size_factor=log_uniform(rng, 0.75, 1.7),
        hosts={kind: share * rng.lognormal(0, 0.4) for kind, share in HOSTS.items()},
        group_share=rng.uniform(0.05, 0.35),
        satellites=rng.uniform(0, 0.4),
        off_centre_share=0.08,
        neighbours_per_arcmin2=rng.uniform(40, 130),
        einstein_radius_arcsec=(smallest * pixel_arcsec, largest * pixel_arcsec),
        snr=(11.0, 1200.0),
        radius_follows_host=True,
        snr_follows_host=True,
        halo=rng.random() < 0.3,
    )
    return telescope, population


def _random_bands(rng: np.random.Generator, from_space: bool) -> tuple[Band, ...]:
    """Mostly one on either side of the main band. Euclid's are both redder, and much blunter."""
    if from_space and rng.random() < 1 / 2:
        seeing = rng.uniform(1.3, 2.5)
        depths = log_uniform(rng, 0.25, 1) * rng.uniform(0.8, 1.2, 2)
        tilts = rng.uniform(0.2, 0.35), rng.uniform(0.35, 0.5)
        return tuple(map(Band, "YH", tilts, depths, (seeing, 1.12 * seeing)))
    blue = Band("g", -rng.uniform(0.15, 0.45), rng.uniform(0.4, 1.5), rng.uniform(0.85, 1.3))
    red = Band("i", rng.uniform(0.15, 0.45), rng.uniform(0.25, 1.1), rng.uniform(0.8, 1.25))
    return (
        (blue, red) if rng.random() < 0.85 else (blue, replace(red, name="r", tilt=blue.tilt / 2))
    )


def another_pointing(rng: np.random.Generator, telescope: Telescope) -> Telescope:
    """The same telescope on another night, or at another roll angle."""
    psf = telescope.psf
    aberration = 1 if psf.wings else 0
    variation = 0 if telescope.is_steady else 1
    return replace(
        telescope,
        sky_rms=telescope.sky_rms * rng.lognormal(0, 0.2) ** variation,
        psf=replace(
            psf,
            fwhm_px=psf.fwhm_px * rng.uniform(0.88, 1.14) ** variation,
            ellipticity=aberration * rng.normal(0, 0.06),
            coma=aberration * rng.normal(0, 0.08),
            angle=rng.uniform(0, 2 * np.pi),
        ),
    )


def tidied(telescope: Telescope, population: Population) -> tuple[Telescope, Population]:
    """With no defects and no companions."""
    return (
        replace(telescope, defect_share=0, shower_share=0),
        replace(population, group_share=0, satellites=0, off_centre_share=0),
    )
