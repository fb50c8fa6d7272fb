"""Measure how defects and colours come through, on real KiDS galaxies.

    python benchmarks/scenes.py WORK FOLDER

FOLDER holds kids-field-galaxies/ and kids-tile/. Each figure is the mean over five seeds.
"""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.stats import sigma_clipped_stats
from common import report
from yardstick.defects import DEFECTS
from yardstick.paint_arcs import lensed_source

import lensview
from lensview.io.images.stamps import read_stamp
from lensview.science.simulation.arcs import signal_to_noise
from lensview.workflows.pipeline.analysis import Analysis

SEEDS = range(1, 6)
OF_EACH = 20
FWHM_PX = {"g": 3.1, "r": 2.6, "i": 2.9}
ARC_DEPTHS = {"g": 1.1, "r": 1.0, "i": 0.6}  # a blue source's signal-to-noise, relative to r
COLOUR_HOSTS, BRIGHT_HOSTS = 60, 240


def plain_arc(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """In units of the noise."""
    arc = lensed_source(rng, shape, rng.uniform(4, 10), 2.8)
    return arc * np.exp(rng.uniform(np.log(15), np.log(150))) / signal_to_noise(arc)


def defect_figures(work: Path, hosts: Path, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    folder = work / "defects"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    kinds = np.repeat([*DEFECTS, "arc", "nothing"], OF_EACH)
    for number, (kind, path) in enumerate(
        zip(kinds, rng.permutation(sorted(hosts.glob("*.fits"))), strict=False)
    ):
        image = fits.getdata(path).astype(np.float32)
        sigma = sigma_clipped_stats(image)[2]
        if kind == "arc":
            image += sigma * plain_arc(rng, image.shape)
        elif kind != "nothing":
            image = DEFECTS[kind](rng, image, sigma)
        fits.writeto(folder / f"{kind}-{number}.fits", image.astype(np.float32))
    table = lensview.find(folder)
    kinds = np.array([name.partition("-")[0] for name in table["id"]])
    is_high = table["score"] > np.quantile(table["score"][kinds == "arc"], 0.25)
    figures = {}
    for kind in (*DEFECTS, "nothing"):
        figures[f"{kind}: above the arcs' lower quartile"] = np.count_nonzero(
            is_high[kinds == kind]
        )
    for kind in DEFECTS if "flags" in table.colnames else ():
        flags = table["flags"][kinds == kind]
        figures[f"{kind}: share that is flagged so"] = np.mean([kind in each for each in flags])
    return figures


def colour_figures(tile: Path, seed: int) -> dict[str, float]:
    """The arc is the half of the lensed light on the side of its centroid."""
    survey = lensview.open_survey(tile)
    basis = lensview.learn_basis(survey)
    brightest = np.argsort(survey.tables[0][1].numbers("mag"))[:BRIGHT_HOSTS]
    rng = np.random.default_rng(seed)
    differences = []
    for row in rng.choice(brightest, COLOUR_HOSTS, replace=False).tolist():
        radius, snr = rng.uniform(4, 10), np.exp(rng.uniform(np.log(30), np.log(150)))
        stamps, arcs = {}, {}
        for band, fwhm in FWHM_PX.items():
            stamp = read_stamp(survey.objects[row], band)
            arc = lensed_source(np.random.default_rng([seed, row]), stamp.image.shape, radius, fwhm)
            sigma = sigma_clipped_stats(stamp.image[np.isfinite(stamp.image)])[2]
            arcs[band] = arc * sigma * snr * ARC_DEPTHS[band] / signal_to_noise(arc)
            stamps[band] = replace(stamp, image=stamp.image + arcs[band])
        analysis = Analysis(replace(stamps["r"], read_band=stamps.__getitem__), basis)
        y, x = np.indices(arc.shape) - (len(arc) - 1) / 2
        is_arc = x * (arc * x).sum() + y * (arc * y).sum() > 0
        lopsided = {}  # the magnitudes by which the residual dims the arc more than its counter-image
        for band, light in arcs.items():
            images = analysis.band(band)
            kept = [
                np.nansum(images.residual * light * half) / np.sum(light**2 * half)
                for half in (is_arc, ~is_arc)
            ]
            lopsided[band] = -2.5 * np.log10(kept[0] / kept[1]) if min(kept) > 0 else np.nan
        differences.append([lopsided[a] - lopsided[b] for a, b in ("gr", "ri", "gi")])
    medians = np.median(np.nan_to_num(np.abs(differences), nan=np.inf), axis=0)
    return dict(zip(("g - r", "r - i", "g - i"), medians, strict=True))


def mean_of(runs: list[dict[str, float]]) -> dict[str, float]:
    return {name: np.mean([run[name] for run in runs]) for name in runs[0]}


def main(work: Path, data: Path) -> None:
    hosts = data / "kids-field-galaxies" / "stamps"
    report(
        f"Defects, of {OF_EACH} each",
        mean_of([defect_figures(work, hosts, seed) for seed in SEEDS]),
    )
    tile = work / "tile.h5"
    subprocess.run(
        [sys.executable, "-m", "lensview", "cut", data / "kids-tile", "-o", tile], check=True
    )
    runs = [colour_figures(tile, seed) for seed in SEEDS]
    report("Median difference in colour between arc and counter-image (mag)", mean_of(runs))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
