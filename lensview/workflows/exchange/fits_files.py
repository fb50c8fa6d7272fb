"""A FITS file for each object, with its corrections: for lens modellers, or its residual alone."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from lensview.io.images.fits_output import file_name, write_planes
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp
from lensview.model.handwork import without_marks
from lensview.model.settings import Settings
from lensview.model.sky import Naming
from lensview.science.image.frame import brushed
from lensview.science.modelling.inputs import MASK_BITS, modelling_mask, modelling_noise, psf_of
from lensview.science.modelling.observation import observe
from lensview.science.subtraction.bands import main_band
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.candidate import Candidate, corrected, published_position
from lensview.workflows.pipeline.measure import fit_cards, write_residual
from lensview.workflows.pipeline.photometry import arc_of, circle_of, zero_point_of
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.reading import read_events, read_handwork, team_of


def correct_residuals(
    survey: Survey, basis: Basis, folder: Path, workers: Workers, grader: str | None = None
) -> int:
    """Write again those residuals in `folder` whose fit was corrected by hand, and count them."""
    team = team_of(read_events(survey, grader, workers))
    works = without_marks(read_handwork(survey, team, grader))
    rows = survey.objects.rows_named(works) if works else {}
    candidates = [Candidate(survey.objects[row], works[name]) for name, row in rows.items()]
    shared = basis, survey.settings, folder.resolve()
    return sum(workers.each("Correcting", _correct_residual, candidates, *shared))


def _correct_residual(candidate: Candidate, basis: Basis, settings: Settings, folder: Path) -> bool:
    with suppress(BadStamp):
        stamp, work = candidate.read(settings.band)
        write_residual(corrected(stamp, work, basis, settings), work, folder)
        return True
    return False


def export_for_modelling(
    survey: Survey,
    basis: Basis,
    graded: Sequence[tuple[Candidate, str]],
    naming: Naming,
    folder: Path,
    workers: Workers,
) -> list[str]:
    """Returns why each object that has no file has none."""
    shared = basis, survey.settings, naming, folder.resolve()
    return list(filter(None, workers.each("Writing", _write_for_modelling, graded, *shared)))


def _write_for_modelling(
    graded: tuple[Candidate, str], basis: Basis, settings: Settings, naming: Naming, folder: Path
) -> str:
    candidate, grade = graded
    try:
        stamp, work = candidate.read(settings.band)
        analysis = corrected(stamp, work, basis, settings)
        fit = analysis.subtraction
        correlation = analysis.search_image.correlation
        seen = observe(fit, analysis.residual.in_sky_sigmas, correlation, stamp)
    except BadStamp as error:
        return f"{candidate.location.id}: {error}"
    band = main_band(fit, analysis.residual.in_sky_sigmas)
    circle = circle_of(analysis, work.marks)
    by_hand = brushed(work.corrections.ignored, stamp.image.shape)
    data = np.nan_to_num(band.original * np.float64(band.sigma))
    residual = np.nan_to_num(analysis.residual.image)
    planes = {
        "DATA": data,
        "NOISE": modelling_noise(fit, band.residual),
        "MASK": modelling_mask(
            fit, analysis.search_image.peaks, arc_of(analysis, work.marks), circle, by_hand
        ),
        "MODEL": data - residual,
        "RESIDUAL": residual,
        "SKY": np.nan_to_num(stamp.image - data),
    }
    psf, fwhm_px = psf_of(seen, basis.sharpest_core_px)
    ra, dec = stamp.sky.position(*fit.centre)
    numbers = {
        "LENS_RA": (ra, "[deg] of the main galaxy"),
        "LENS_DEC": (dec, "[deg]"),
        "LENS_X": (fit.centre[0] + 1, "[px] counted from 1"),
        "LENS_Y": (fit.centre[1] + 1, "[px]"),
        "RADIUS": (circle[2], "[px] of the circle on the arc"),
        "PIXSCALE": (stamp.sky.pixel_arcsec, "arcsec per pixel"),
        "MAGZERO": (zero_point_of(stamp, stamp.band, band.galaxy_flux, settings), "AB"),
        "SKY_RMS": (band.sigma, "the noise of blank sky, per pixel"),
        "NOISECOR": (correlation, "noise of a wide sum, over that of white noise"),
        "PSF_FWHM": (fwhm_px, "[px]"),
    }
    cards: dict[str, Any] = {"GRADE": grade}
    cards["OBJECT"] = naming.name(stamp.id, *published_position(stamp, work))
    cards |= {name: (float(v), note) for name, (v, note) in numbers.items() if math.isfinite(v)}
    cards["PSF_FROM"] = "the stamp's file" if seen.psf is not None else "a Gaussian, only a guess"
    cards["MASKBITS"] = ", ".join(f"{bit} {meaning}" for meaning, bit in MASK_BITS.items())
    cards |= fit_cards(analysis, work)
    write_planes(folder / file_name(stamp.id), planes, psf, stamp.sky, stamp.unit, cards)
    return ""
