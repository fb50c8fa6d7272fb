"""Run `lensview model` with default settings on real and simulated lenses, and judge it.

    python benchmarks/lens_model.py WORK FOLDER [PART ...]

FOLDER holds modelled-lenses/, real-sky/, kids-lenses/ and hst-lenses/.
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from accuracy import folders_of
from astropy.io import fits
from astropy.nddata import block_reduce
from astropy.table import Table
from common import report
from scipy import ndimage
from yardstick.measure import column, ranking_figures, read_rows

import lensview
from lensview.science.image.noise import rough_sigma

SEEING_ARCSEC, GROUND_PIXEL_ARCSEC, HST_FWHM_ARCSEC = 0.7, 0.2, 0.1
CROP_PX = 3
PUBLISHED_ERROR = 0.0115  # two published radii of a lens differ by 1.1% in the median


def run(command: str, stamps: Path, work: Path, name: str) -> Table:
    table = work / f"{name}-{command}.fits"
    words = command, stamps, "-w", work / f"{name}.lensview", "-o", table
    subprocess.run([sys.executable, "-m", "lensview", *words], check=True)
    found = Table.read(table, mask_invalid=False)
    found.convert_bytestring_to_unicode()
    found.sort("id")
    return found


def blurred(stamps: Path, folder: Path) -> Path:
    """As from the ground: blurred, binned, and with new noise as strong as binning would leave."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for stamp in lensview.open_survey(stamps, beside=False):
        pixel = stamp.sky.pixel_arcsec
        factor = round(GROUND_PIXEL_ARCSEC / pixel)
        sigma_px = np.sqrt(SEEING_ARCSEC**2 - HST_FWHM_ARCSEC**2) / 2.355 / pixel
        image = block_reduce(ndimage.gaussian_filter(np.nan_to_num(stamp.image), sigma_px), factor)
        image += rng.normal(0, factor * rough_sigma(stamp.image), image.shape)
        header = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 0.0, "CRVAL2": 0.0}
        header |= {"CD1_1": -factor * pixel / 3600, "CD2_2": factor * pixel / 3600}
        fits.writeto(folder / f"{stamp.id}.fits", image, fits.Header(header), overwrite=True)
    return folder


def radii(work: Path, data: Path) -> None:
    folder = data / "modelled-lenses"
    published = read_rows(folder / "radii.csv")
    for name, stamps in (
        ("modelled", folder / "stamps"),
        ("blurred", blurred(folder / "stamps", work / "blurred")),
    ):
        figures = {}
        for command in ("find", "model"):
            found = run(command, stamps, work, name)
            truth = column(published, found["id"], "einstein_radius_arcsec")
            misses = np.nan_to_num(np.abs(found["radius_arcsec"] / truth - 1), nan=1)
            figures[f"{command}: median error"] = np.median(misses)
            figures[f"{command}: within 10%"] = np.mean(misses < 0.1)
        is_called = found["model_verdict"] == "lens"
        figures["called lens"] = is_called.mean()
        figures["of those, within 10%"] = np.mean(misses[is_called] < 0.1)
        stated = found["radius_error_arcsec"] / truth
        figures["within the stated error"] = np.mean(misses < stated)
        figures["with the published one"] = np.mean(misses < np.hypot(stated, PUBLISHED_ERROR))
        report(name, figures)


def verdicts(work: Path, data: Path) -> None:
    for name in ("space", "ground"):
        folder = data / "real-sky" / name
        scored, found = (run(each, folder / "stamps", work, name) for each in ("find", "model"))
        classes = read_rows(folder / "classes.csv")
        kinds = np.array([classes[each]["kind"] for each in found["id"]])
        is_called = found["model_verdict"] == "lens"
        figures = {
            f"{kind}: called lens": is_called[kinds == kind].mean() for kind in sorted(set(kinds))
        }
        evidence = np.nan_to_num(found["evidence"], nan=np.nanmin(found["evidence"]))
        is_used = kinds != "twin"
        for title, values in (
            ("score", scored["score"]),
            ("evidence", evidence),
            ("their sum", scored["score"] + evidence),
        ):
            ranking = ranking_figures(
                values[is_used], kinds[is_used] == "lens", np.zeros(is_used.sum())
            )
            cut = np.quantile(values[kinds == "galaxy"], 0.95, method="higher")
            figures[f"{title}: AUC"] = ranking["auc"]
            figures[f"{title}: completeness"] = np.mean(values[kinds == "lens"] > cut)
        report(name, figures)


def crops(work: Path, data: Path) -> None:
    for name in ("kids-lenses", "hst-lenses"):
        stamps, trimmed = data / name / "stamps", work / f"{name}-trimmed"
        trimmed.mkdir(parents=True, exist_ok=True)
        for path in stamps.glob("*.fits"):
            image = fits.getdata(path)[CROP_PX:-CROP_PX, CROP_PX:-CROP_PX]
            fits.writeto(trimmed / path.name, image, overwrite=True)
        whole, cut = run("model", stamps, work, name), run("model", trimmed, work, trimmed.name)
        moves = np.abs(cut["radius_px"] / whole["radius_px"] - 1) > 0.1
        is_called = whole["model_verdict"] == "lens"
        figures = {
            "the verdict changes": np.mean(whole["model_verdict"] != cut["model_verdict"]),
            "the radius moves by over 10%": moves.mean(),
            "that of those called lens": moves[is_called].mean(),
        }
        report(f"{name}, less {CROP_PX} px at each edge", figures)


def errors(work: Path, _: Path) -> None:
    for name in ("shortlist-240", "point-images"):
        folder = folders_of(name, work, None)[0]
        found = run("model", folder / "stamps", work, name)
        truth = read_rows(folder / "truth.csv")
        found = found[column(truth, found["id"], "snr") > 30]
        radius = column(truth, found["id"], "einstein_radius_px")
        misses = np.abs(found["radius_px"] - radius)
        figures = {
            "median error": np.nanmedian(misses / radius),
            "within 10%": np.mean(misses < 0.1 * radius),
            "within the stated error": np.mean(misses < found["radius_error_px"]),
            "called lens": np.mean(found["model_verdict"] == "lens"),
        }
        report(f"{name}, SNR > 30", figures)


def speed(work: Path, _: Path) -> None:
    stamps = folders_of("shortlist-30", work, None)[0] / "stamps"
    survey = lensview.open_survey(stamps, beside=False)
    basis = lensview.learn_basis(survey)
    times = []
    for row in range(len(survey)):
        start = time.perf_counter()
        analysis = lensview.analyse(survey[row], basis)
        _ = analysis.findings
        searched = time.perf_counter()
        _ = analysis.lens_model.row, analysis.lens_model.caustics
        times.append(time.perf_counter() - np.array([searched, start]))
    names = "from the residual (s)", "from the file (s)"
    report("One core, median", dict(zip(names, np.median(times, axis=0), strict=True)))


if __name__ == "__main__":
    parts = {each.__name__: each for each in (radii, verdicts, crops, errors, speed)}
    for part in sys.argv[3:] or parts:
        parts[part](Path(sys.argv[1]), Path(sys.argv[2]))
