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
from lensview.io.tables.writing import write_table
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.stamp import StampLocation
from lensview.science.image.frame import make_frame
from lensview.science.simulation.survey import (
    LENSES,
    NON_LENSES,
    Population,
    Telescope,
    simulate_stamp,
)
from lensview.workflows.parallel.workers import Workers, in_chunks
from lensview.workflows.pipeline.painting import arc_ranges_for, painted
from lensview.workflows.survey.survey import Survey

_IMPOSTOR_SHARES = (0.7, 0.15, 0.1, 0.05)  # of `NON_LENSES`
Row = dict[str, Any]


@dataclass(frozen=True)
class Output:
    folder: Path
    seed: int = 1
    arcs: bool = False  # also write each lensed source alone

    def check(self) -> None:
        check_writable(self.folder / "truth.csv")
        if any(self.folder.glob("*")):
            raise LensviewError(f"{self.folder} is not empty; name a new folder")


def choose_kinds(
    plain: int, lenses: int, *, impostors: bool, quasars: bool, seed: int
) -> list[str]:
    rng = np.random.default_rng(seed)
    others = rng.choice(NON_LENSES, plain, p=_IMPOSTOR_SHARES) if impostors else ["plain"] * plain
    return list(map(str, rng.permutation([*others, *[LENSES[quasars]] * lenses])))


def simulate_survey(
    output: Output,
    kinds: Sequence[str],
    telescope: Telescope,
    population: Population,
    workers: Workers,
) -> int:
    if not kinds:
        raise LensviewError("ask for at least one galaxy or lens")
    output.check()
    chunks = in_chunks(enumerate(kinds), 20)
    done = workers.map("Simulating", _simulate, chunks, len(kinds), output, telescope, population)
    return _write_truth(output, [row for _, rows in done for row in rows])


def paint_survey(output: Output, hosts: Survey, share: float, ranges: Row, workers: Workers) -> int:
    """`ranges` holds the fields of `ArcRanges` that the user chose, and must hold `fwhm_px`."""
    output.check()
    chosen = np.random.default_rng(output.seed).permutation(len(hosts)) < round(share * len(hosts))
    chunks = in_chunks(
        ((hosts.objects[row], bool(is_lens)) for row, is_lens in enumerate(chosen)), 20
    )
    done = workers.map("Painting", _paint, chunks, len(hosts), output, hosts.settings.band, ranges)
    return _write_truth(output, [row for _, rows in done for row in rows])


def _simulate(
    jobs: Sequence[tuple[int, str]], output: Output, telescope: Telescope, population: Population
) -> list[Row]:
    rows = []
    for number, kind in jobs:
        rng, name = np.random.default_rng([output.seed, number]), f"g{number:06d}"
        stamp = simulate_stamp(rng, kind, telescope, population)
        sky = tangent_sky(
            50 + 5 * rng.random(), -30 + 5 * rng.random(), telescope.size_px, telescope.pixel_arcsec
        )
        write_image(output.folder / "stamps" / file_name(name), stamp.image, sky, "electron")
        if output.arcs and kind in LENSES:
            write_image(output.folder / "arcs" / file_name(name), stamp.arc, sky, "electron")
        row = _truth(name, stamp.snr, stamp.einstein_radius_px, stamp.sky_rms)
        rows.append(
            row | {"kind": kind, "mag": stamp.magnitude, "r_eff_px": stamp.half_light_radius_px}
        )
    return rows


def _paint(
    jobs: Sequence[tuple[StampLocation, bool]], output: Output, band: str, ranges: Row
) -> list[Row]:
    rows = []
    for location, is_lens in jobs:
        try:
            stamp = read_stamp(location, band)
            row = _truth(location.id, 0, 0, make_frame(stamp.image, stamp.rms).sigma)
        except BadStamp:
            continue
        if is_lens:
            chosen = replace(arc_ranges_for(stamp, ranges["fwhm_px"]), **ranges)
            stamp, arc, recipe = painted(stamp, chosen, output.seed)
            row = _truth(location.id, recipe.snr, recipe.einstein_radius_px, row["sky_rms"])
            if output.arcs:
                write_image(
                    output.folder / "arcs" / file_name(location.id), arc, stamp.sky, stamp.unit
                )
        write_image(
            output.folder / "stamps" / file_name(location.id),
            stamp.image,
            stamp.sky,
            stamp.unit,
            {} if stamp.rms is None else {"RMS": stamp.rms},
        )
        rows.append(row)
    return rows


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
    write_table(
        {name: np.array([row[name] for row in rows]) for name in rows[0]},
        output.folder / "truth.csv",
    )
    return len(rows)
