"""Run `lensview find` with default settings on each benchmark set, and judge it.

    python benchmarks/accuracy.py WORK [--data FOLDER] [SET ...]

Sets are generated in WORK once, by code that shares nothing with lensview. Those of the real sky,
"painted" and "hst" need real stamps: --data holds real-sky/, kids-field-galaxies/ and hst-lenses/.
Where a set has several seeds, the figures are their means.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from astropy.io import fits
from common import report
from yardstick import discs_and_rings as discs
from yardstick.measure import measure
from yardstick.measure_real import real_sky_figures

_TOOLS = Path(__file__).parent / "yardstick"
_SIMULATED = {
    "paper": ("--plain 2000 --lenses 3000 --arcs", [2, 12, 13]),
    "survey": ("--plain 4750 --lenses 250 --impostors", [3]),
    "shortlist-240": ("--plain 0 --lenses 240 --arcs", range(4, 9)),
    "shortlist-30": ("--plain 0 --lenses 30 --arcs", range(4, 9)),
    "pairs": ("--plain 0 --lenses 150 --arcs --pairs", range(6, 11)),
    "off-centre": ("--plain 0 --lenses 150 --arcs --off-centre", range(6, 11)),
    "point-images": ("--plain 0 --lenses 150 --arcs --quasars", range(6, 11)),
    "quasars": ("--plain 2000 --lenses 200 --quasars", [5]),
}
_COLUMNS = ("score", "ring_score", "island_score")
_SMALL_SIDE = 48
_REAL_SKY = ("space", "ground", "euclid", "space-warps")
_CLEAR, _FAINT = (f"score: completeness snr{each} purity99" for each in (">30", "15-30"))


def generated(folder: Path, tool: str, options: str, seed: int, *inputs: Path) -> Path:
    if not (folder / "truth.csv").exists():
        command = [sys.executable, _TOOLS / tool, *inputs, folder, *options.split()]
        subprocess.run([*command, f"--seed={seed}"], check=True)
    return folder


def folders_of(name: str, work: Path, data: Path | None) -> list[Path]:
    if name in _SIMULATED:
        options, seeds = _SIMULATED[name]
        return [generated(work / f"{name}-{s}", "make_euclid_like.py", options, s) for s in seeds]
    if data is None:
        return []
    if name in _REAL_SKY:
        return [data / "real-sky" / name]
    if name == "hst":
        return [data / "hst-lenses"]
    hosts, options = data / "kids-field-galaxies" / "stamps", "--fwhm 2.8 --radius 4 10"
    return [
        generated(work / f"painted-{s}", "paint_arcs.py", options, s, hosts) for s in range(1, 6)
    ]


def judge(folder: Path, options: list[str | Path]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch) / "found.csv"
        residuals = Path(scratch) / "residuals" if (folder / "arcs").exists() else None
        command = [
            sys.executable,
            "-m",
            "lensview",
            "find",
            folder / "stamps",
            "-o",
            table,
            *options,
        ]
        subprocess.run(command + (["--residuals", residuals] if residuals else []), check=True)
        if folder.name in _REAL_SKY:
            return real_sky_figures(folder, table)
        figures = measure(folder, table, residuals)
        ranking = [name for name in figures if name.startswith(("auc", "completeness"))]
        for column in _COLUMNS if ranking else ():
            by_column = measure(folder, table, None, column)
            figures |= {f"{column}: {name}": by_column[name] for name in ranking}
    return {name: value for name, value in figures.items() if name not in ranking}


def discs_and_rings(work: Path) -> None:
    runs = []
    for seed in (1, 2, 3):
        folder = work / f"discs-{seed}"
        if not folder.exists():
            discs.make(folder, seed)
        for side in (discs.SIDE, _SMALL_SIDE):
            with tempfile.TemporaryDirectory() as scratch:
                residuals = _residuals_of_middles(folder, side, Path(scratch))
                figures = discs.invented(folder, residuals) | {
                    "erased": discs.erased(folder, residuals)
                }
            runs.append((side, figures))
    for wanted in (discs.SIDE, _SMALL_SIDE):
        own = [figures for side, figures in runs if side == wanted]
        report(
            f"discs, {wanted} px", {name: np.mean([each[name] for each in own]) for name in own[0]}
        )


def _residuals_of_middles(folder: Path, side: int, scratch: Path) -> Path:
    """The residuals of stamps that were trimmed to this side, padded to their first size."""
    margin = (discs.SIDE - side) // 2
    (scratch / "stamps").mkdir()
    for path in (folder / "stamps").iterdir():
        middle = fits.getdata(path)[margin : margin + side, margin : margin + side]
        fits.writeto(scratch / "stamps" / path.name, middle)
    words = "find", scratch / "stamps", "-o", scratch / "found.csv", "--residuals", scratch / "left"
    subprocess.run([sys.executable, "-m", "lensview", *words], check=True)
    for path in (scratch / "left").glob("*.fits"):
        fits.writeto(path, np.pad(fits.getdata(path), margin), overwrite=True)
    return scratch / "left"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "sets", nargs="*", default=[*_REAL_SKY, *_SIMULATED, "painted", "hst", "discs"]
    )
    parser.add_argument("--data", type=Path)
    arguments, extra = parser.parse_known_intermixed_args()
    for name in arguments.sets:
        if name == "discs":
            discs_and_rings(arguments.work)
            continue
        options: list[str | Path] = list(extra)
        if name == "paper":
            recipe = "make_euclid_like.py", "--plain 1000 --lenses 0", 1
            options += ["--basis-from", generated(arguments.work / "training", *recipe) / "stamps"]
        runs = [
            judge(folder, options) for folder in folders_of(name, arguments.work, arguments.data)
        ]
        if runs:
            report(name, {figure: np.mean([run[figure] for run in runs]) for figure in runs[0]})
            if len(runs) > 1 and _FAINT in runs[0]:
                report(
                    "Its worst seed",
                    {key: min(run[key] for run in runs) for key in (_CLEAR, _FAINT)},
                )
        else:
            print(f"{name}: skipped, as it needs --data")


if __name__ == "__main__":
    main()
