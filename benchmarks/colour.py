"""Measure what colour adds to the score, on arcs of varied colours painted into real KiDS galaxies.

    python benchmarks/colour.py WORK FOLDER

FOLDER holds kids-tile/. Each galaxy is scored as it is, and with an arc of each class of colour.
"""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from astropy.stats import sigma_clipped_stats
from common import report
from yardstick.paint_arcs import lensed_source

import lensview
from lensview.io.images.stamps import read_stamp
from lensview.science.evaluation.metrics import area_under_curve
from lensview.science.simulation.arcs import signal_to_noise
from lensview.workflows.parallel.workers import Workers

FWHM_PX = {"g": 3.1, "r": 2.6, "i": 2.9}
SNR = (10, 60)  # in r; nearly every brighter arc is found with one band
# The ranges of g − r and of r − i. The middle class has the colours of the hosts themselves.
COLOURS = {
    "blue": ((-0.1, 0.5), (-0.1, 0.3)),
    "host-like": ((0.5, 1.3), (0.3, 0.6)),
    "red": ((1.3, 2.0), (0.6, 1.4)),
}


def scores_of(location, basis) -> list[tuple[float, float]]:
    """With one band and with three: for the galaxy alone, and then with each class of arc."""
    hosts = {band: read_stamp(location, band) for band in FWHM_PX}
    seed = int(hosts["r"].fingerprint, 16)
    rng = np.random.default_rng(seed)
    radius, snr = rng.uniform(4, 10), np.exp(rng.uniform(*np.log(SNR)))
    arcs = {
        band: lensed_source(np.random.default_rng([seed, 1]), hosts[band].image.shape, radius, fwhm)
        for band, fwhm in FWHM_PX.items()
    }
    image = hosts["r"].image
    scale = sigma_clipped_stats(image[np.isfinite(image)])[2] * snr / signal_to_noise(arcs["r"])
    objects = [hosts]
    for g_r, r_i in COLOURS.values():
        magnitudes = {"g": rng.uniform(*g_r), "r": 0, "i": -rng.uniform(*r_i)}
        objects.append(
            {
                band: replace(
                    host, image=host.image + arcs[band] * scale * 10 ** (-0.4 * magnitudes[band])
                )
                for band, host in hosts.items()
            }
        )
    analyses = [lensview.analyse(replace(each["r"], read_band=each.get), basis) for each in objects]
    return [(each.score - each.colour_score, each.score) for each in analyses]


def main(work: Path, data: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    tile = work / "tile.h5"
    subprocess.run(
        [sys.executable, "-m", "lensview", "cut", data / "kids-tile", "-o", tile], check=True
    )
    survey = lensview.open_survey(tile)
    locations = [survey.objects[row] for row in range(len(survey))]
    with Workers() as workers:
        basis = lensview.learn_basis(survey, workers)
        scores = np.array(workers.each("Scoring", scores_of, locations, basis))
    for title, (plain, *painted) in zip(("r alone", "g, r and i"), scores.T, strict=True):
        figures = {}
        for name, found in zip(COLOURS, painted, strict=True):
            is_lens = np.repeat([False, True], len(plain))
            figures[f"{name}: AUC"] = area_under_curve(np.concatenate([plain, found]), is_lens)
            for purity in (0.95, 0.99):
                cut = np.quantile(plain, purity, method="higher")
                figures[f"{name}: completeness at {purity:.0%} purity"] = np.mean(found > cut)
        report(title, figures)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
