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


if __name__ == "__main__":
    main()
