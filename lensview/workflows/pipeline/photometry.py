"""An object's measurements: the size of its ring, and the light of its arc and its host."""

import math
from contextlib import suppress
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from lensview.io.images.zero_points import POSSIBLE_MAGS, zero_point
from lensview.model.arrays import Floats, Mask, Point
from lensview.model.bands import short_band, wavelength_order
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp
from lensview.model.handwork import Handwork, Marks
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp
from lensview.science.photometry.arcs import arc_pixels, flux_and_error, grown
from lensview.workflows.pipeline.analysis import Analysis
from lensview.workflows.pipeline.candidate import Candidate, corrected

_LEAST_SNR = 3  # fainter light has no magnitude worth the name
Measurements = dict[str, float]  # by the catalogue's column


def circle_of(analysis: Analysis, marks: Marks) -> tuple[float, ...]:
    """The one that was set by hand, or else the Einstein radius that the detectors found."""
    return marks.circle or (*analysis.residual.centre, analysis.findings.einstein_radius_px)


def arc_of(analysis: Analysis, marks: Marks) -> Mask:
    search = analysis.search_image
    return arc_pixels(search.image, search.correlation, circle_of(analysis, marks), marks.images)


def measure(analysis: Analysis, marks: Marks, settings: Settings, main: str) -> Measurements:
    """All bands share the arc's pixels, which are widened to suit the most blurred.

    Only the survey's `main` band has columns that name no band, so that no column mixes bands.
    """
    stamp = analysis.stamp
    names = sorted(stamp.bands or (stamp.band,), key=wavelength_order)
    bands = {name: images for name in names if (images := analysis.band(name))}
    fit = analysis.subtraction
    arc = grown(arc_of(analysis, marks), max(band.blur_px for band in bands.values())) & fit.valid
    correlation = analysis.search_image.correlation
    found: Measurements = {}
    mags: dict[str, dict[str, float]] = {"arc": {}, "host": {}}
    for name in sorted(bands, key=lambda name: name != stamp.band):
        band = bands[name]
        noise = band.noise * band.sigma
        _, host_error = flux_and_error(band.residual, noise, correlation, fit.aperture)
        fluxes = {
            "arc": flux_and_error(band.residual * band.sigma, noise, correlation, arc),
            "host": (band.galaxy_flux, host_error),
        }
        zero = zero_point_of(stamp, name, band.galaxy_flux, settings)
        for part, (flux, error) in fluxes.items():
            mags[part][name] = (
                zero - 2.5 * math.log10(flux) if flux > _LEAST_SNR * error else math.nan
            )
            ending = _ending(name, main)
            found[f"{part}_flux{ending}"] = flux
            found[f"{part}_mag{ending}"] = mags[part][name]
            found[f"{part}_snr{ending}"] = flux / error
    for part, own in mags.items():
        found |= {f"{part}_{blue}-{red}": own[blue] - own[red] for blue, red in pairwise(bands)}
    found |= _lengths(stamp, host_aperture=fit.aperture_px)
    return found | _geometry(stamp, fit.centre, circle_of(analysis, marks), marks)


def _ending(band: str, main: str) -> str:
    return "" if short_band(band) == short_band(main) else f"_{band or 'unnamed'}"


def zero_point_of(stamp: Stamp, band: str, host_flux: float, settings: Settings) -> float:
    """The user's, else the header's, else 0; but NaN if the host's magnitude would be impossible."""
    stated = dict(settings.zero_points)
    if (given := stated.get(band.lower(), stated.get(""))) is not None:
        return given
    brightest, faintest = POSSIBLE_MAGS
    with suppress(BadStamp):
        own = stamp.read_band(band) if stamp.read_band and band != stamp.band else stamp
        zero = float(np.nan_to_num(zero_point(own.header or {}, own.sky.pixel_arcsec, band)))
        if host_flux > 0 and brightest < zero - 2.5 * math.log10(host_flux) < faintest:
            return zero
    return math.nan


def _lengths(stamp: Stamp, **pixels: float) -> Measurements:
    units = {"px": 1, "arcsec": stamp.sky.pixel_arcsec}
    return {f"{name}_{unit}": n * per for name, n in pixels.items() for unit, per in units.items()}


def _place(stamp: Stamp, name: str, place: Point) -> Measurements:
    values = *place, *stamp.sky.position(*place)
    return {f"{name}_{axis}": v for axis, v in zip(("x", "y", "ra", "dec"), values, strict=True)}


def _geometry(stamp: Stamp, host: Point, circle: tuple[float, ...], marks: Marks) -> Measurements:
    found = _place(stamp, "host", host)
    if circle:
        found |= _place(stamp, "circle", (circle[0], circle[1])) | _lengths(stamp, circle=circle[2])
    if marks.ruler:
        found |= _lengths(stamp, ruler=math.dist(*marks.ruler))
    if pairs := list(combinations(marks.images, 2)):
        found |= _lengths(stamp, image_separation=max(math.dist(*pair) for pair in pairs))
    offsets = image_offsets(stamp, host, marks).tolist()
    for number, ((x, y), (east, north)) in enumerate(zip(marks.images, offsets, strict=True), 1):
        own = {"x": x, "y": y, "east": east, "north": north}
        found |= {f"image{number}_{name}": value for name, value in own.items()}
    return found


def image_offsets(stamp: Stamp, host: Point, marks: Marks) -> Floats:
    """(image, 2): east and north of the host, in arcseconds. NaN with no WCS."""
    ra, dec = stamp.sky.positions(*np.transpose([host, *marks.images]))
    east = ((ra[1:] - ra[0] + 180) % 360 - 180) * np.cos(np.radians(dec[0]))
    return np.column_stack([east, dec[1:] - dec[0]]) * 3600


def measure_by_hand(stamp: Stamp, work: Handwork) -> Measurements:
    """What the marks show without a fit."""
    centre = work.corrections.centre
    found = _geometry(stamp, centre or stamp.middle, work.marks.circle, work.marks)
    return found | (_place(stamp, "centre", centre) if centre else {})


def measure_candidate(
    candidate: Candidate, basis: Basis | None, settings: Settings, main: str
) -> dict[str, Any]:
    """By column. A stamp that cannot be fitted has only its marks; one that cannot be read, nothing."""
    found: dict[str, Any] = {}
    with suppress(BadStamp):
        stamp, work = candidate.read(settings.band)
        found = measure_by_hand(stamp, work)
        if basis:
            analysis = corrected(stamp, work, basis, settings)
            measured = measure(analysis, work.marks, settings, main)
            found = measured | found | measured  # the fitted ones win, and come first
            found |= {"fit_verdict": str(analysis.residual.verdict), "flux_band": main}
            for name in sorted(stamp.bands, key=lambda name: name != stamp.band):
                if f"host_flux{_ending(name, main)}" in found and stamp.read_band:
                    found[f"flux_unit{_ending(name, main)}"] = stamp.read_band(name).unit
    return found
