"""How well `lensview export --measure` recovers the flux of an arc, with nothing set by hand.

    python benchmarks/photometry.py WORK [--data FOLDER]

The sets are those of accuracy.py. "painted" has real galaxies as hosts, and needs --data.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from accuracy import folders_of
from astropy.io import fits
from astropy.table import Table, join
from common import report

import lensview
from lensview.model.handwork import Marks
from lensview.science.simulation.painting import ArcRanges
from lensview.workflows.pipeline.painting import painted
from lensview.workflows.pipeline.photometry import measure

_LEAST_SNR = 30


def flux_ratios(folder: Path) -> np.ndarray:
    """Measured over true flux, for each clear arc. One that was not found counts as 0."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "measured.ecsv"
        command = [sys.executable, "-m", "lensview", "export", folder / "stamps", "-o", path]
        subprocess.run([*command, "--all", "--measure", "-w", Path(scratch) / "work"], check=True)
        measured = Table.read(path)["id", "arc_flux"].filled(0)
    truth = Table.read(folder / "truth.csv", converters={"id": str})
    rows = join(truth[truth["snr"] > _LEAST_SNR][["id"]], measured)
    true = [fits.getdata(folder / "arcs" / f"{name}.fits").sum() for name in rows["id"]]
    return np.array(rows["arc_flux"]) / true


def colour_errors(tile: Path) -> dict[str, float]:
    """Of arcs that lensview paints, in colour, into the galaxies of a tile with g, r and i."""
    errors: dict[str, list[float]] = {"g": [], "i": []}
    with tempfile.TemporaryDirectory() as scratch:
        stamps = Path(scratch) / "stamps.h5"
        subprocess.run(
            [sys.executable, "-m", "lensview", "cut", tile, "-o", stamps, "--size=64"], check=True
        )
        survey = lensview.open_survey(stamps)
        basis = lensview.learn_basis(survey)
        for host in survey:
            stamp, arc, _ = painted(host, ArcRanges(2.8, (4, 11), (_LEAST_SNR, 200)), seed=1)
            found = measure(lensview.analyse(stamp, basis), Marks(), survey.settings)
            for band, own in errors.items():
                true = np.nansum(stamp.read_band(band).image - host.read_band(band).image)
                ratio = (
                    found.get(f"arc_flux_{band}", np.nan) / true / (found["arc_flux"] / arc.sum())
                )
                own.append(-2.5 * np.log10(ratio) if ratio > 0 else np.inf)
    figures = {f"{band} − r: median offset (mag)": np.median(own) for band, own in errors.items()}
    return figures | {
        f"{band} − r: median error (mag)": np.median(np.abs(own)) for band, own in errors.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    for name in ("painted", "shortlist-240", "point-images"):
        if folders := folders_of(name, arguments.work, arguments.data):
            ratios = np.concatenate([flux_ratios(folder) for folder in folders])
            errors = np.abs(ratios - 1)
            figures = {"arcs": len(ratios), "median of measured / true": np.median(ratios)}
            figures |= {"median error": np.median(errors), "within 25%": np.mean(errors < 0.25)}
            report(name, figures)
    if arguments.data:
        report("colours", colour_errors(arguments.data / "kids-tile"))


if __name__ == "__main__":
    main()
