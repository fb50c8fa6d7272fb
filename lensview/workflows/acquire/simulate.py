"""Write simulated stamps, or real ones with painted arcs, and their truth table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lensview.io.atomic import check_writable
from lensview.io.images.fits_header import tangent_sky
from lensview.io.images.fits_output import file_name, write_image
from lensview.io.images.stamps import read_stamp
from lensview.io.tables.writing import columns_of, write_table
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.stamp import StampLocation
from lensview.science.image.frame import make_frame
from lensview.science.simulation.proportions import random_part
from lensview.science.simulation.survey import ANY_HOST, LENSES, simulate_stamp
from lensview.science.simulation.telescopes import POPULATIONS, TELESCOPES, Population, Telescope
from lensview.science.simulation.variety import another_pointing, random_survey
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.painting import arc_ranges_for, painted
from lensview.workflows.survey.survey import Survey

Row = dict[str, Any]


@dataclass(frozen=True)
class Output:
    folder: Path
    seed: int = 1
    arcs: bool = False  # also write each lensed source alone
    in_colour: bool = False  # also write the telescope's other bands

    def check(self) -> None:
        check_writable(self.folder / "truth.csv")
        if any(self.folder.glob("*")):
            raise LensviewError(f"{self.folder} is not empty; name a new folder")


def named_survey(name: str, seed: int) -> tuple[Telescope, Population]:
    """One of the `TELESCOPES`; or else a random one, like those that the scorer was trained on."""
    if name not in TELESCOPES:
        return random_survey(np.random.default_rng(seed))
    return TELESCOPES[name], POPULATIONS[name]


def choose_kinds(plain: int, lenses: int, *, quasars: bool, seed: int) -> list[str]:
    kinds = [ANY_HOST] * plain + [LENSES[quasars]] * lenses
    return list(map(str, np.random.default_rng(seed).permutation(kinds)))


def simulate_survey(
    output: Output,
    kinds: Sequence[str],
    telescope: Telescope,
    population: Population,
    workers: Workers,
    *,
    as_the_sky: bool = False,
) -> int:
    """With `as_the_sky`, lenses have the hosts that real ones have, and most others are faint discs."""
    if not kinds:
        raise LensviewError("ask for at least one galaxy or lens")
    output.check()
    jobs = list(enumerate(kinds))
    rows = workers.each("Simulating", _simulate, jobs, output, telescope, population, as_the_sky)
    return _write_truth(output, rows)


def paint_survey(output: Output, hosts: Survey, share: float, ranges: Row, workers: Workers) -> int:
    """Paint arcs into a `share` of the hosts. `ranges` are fields of `ArcRanges`, with `fwhm_px`."""
    output.check()
    chosen = np.random.default_rng(output.seed).permutation(len(hosts)) < round(share * len(hosts))
    jobs = [(hosts.objects[row], bool(is_lens)) for row, is_lens in enumerate(chosen)]
    rows = workers.each("Painting", _paint, jobs, output, hosts.settings.band, ranges)
    return _write_truth(output, [row for row in rows if row])


def _simulate(
    job: tuple[int, str],
    output: Output,
    telescope: Telescope,
    population: Population,
    as_the_sky: bool,
) -> Row:
    number, kind = job
    name = f"g{number:06d}"
    rng = np.random.default_rng([output.seed, number])
    pointing = another_pointing(rng, telescope)
    part = random_part(rng, kind, pointing, population) if as_the_sky else population
    stamp = simulate_stamp(rng, kind, pointing, part, in_colour=output.in_colour)
    ra, dec = 50 + 5 * rng.random(), -30 + 5 * rng.random()
    sky = tangent_sky(ra, dec, telescope.size_px, telescope.pixel_arcsec)
    path = output.folder / "stamps" / file_name(name)
    band = {"EXTNAME": telescope.band} if output.in_colour else {}
    write_image(path, stamp.image, sky, "electron", stamp.other_bands, **band)
    if output.arcs and kind in LENSES:
        write_image(output.folder / "arcs" / file_name(name), stamp.arc, sky, "electron")
    row = _truth(name, stamp.snr, stamp.einstein_radius_px, pointing.sky_rms)
    return row | {
        "kind": kind if kind in LENSES else stamp.host,
        "mag": stamp.magnitude,
        "r_eff_px": stamp.half_light_radius_px,
        "host": stamp.host,
    }


def _paint(job: tuple[StampLocation, bool], output: Output, band: str, ranges: Row) -> Row | None:
    location, is_lens = job
    try:
        stamp = read_stamp(location, band)
        row = _truth(stamp.id, 0, 0, make_frame(stamp.image, stamp.rms).sigma)
    except BadStamp:
        return None
    name = file_name(stamp.id)
    if is_lens:
        chosen = replace(arc_ranges_for(stamp, ranges["fwhm_px"]), **ranges)
        stamp, arc, recipe = painted(stamp, chosen, output.seed)
        row = _truth(stamp.id, recipe.snr, recipe.einstein_radius_px, row["sky_rms"])
        if output.arcs:
            write_image(output.folder / "arcs" / name, arc, stamp.sky, stamp.unit)
    noise = {} if stamp.rms is None else {"RMS": stamp.rms}
    write_image(output.folder / "stamps" / name, stamp.image, stamp.sky, stamp.unit, noise)
    return row


def _truth(name: str, snr: float, radius_px: float, sky_rms: float) -> Row:
    return {
        "id": name,
        "is_lens": int(snr > 0),
        "snr": float(snr),
        "einstein_radius_px": float(radius_px),
        "sky_rms": sky_rms,
    }


def _write_truth(output: Output, rows: list[Row]) -> int:
    if not rows:
        raise LensviewError("none of the stamps could be read")
    rows.sort(key=lambda row: row["id"])
    write_table(columns_of(rows), output.folder / "truth.csv")
    return len(rows)
