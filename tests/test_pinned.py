"""The whole way from simulated pixels to results, held to what it gave when it was last judged.

These are no known answers: they only show that a change altered nothing. After a change that is
meant to alter them, raise its step's version in `lensview/model/steps.py`, fit the weights that this
makes stale, measure the accuracy again, and pin the new results:

    python tests/test_pinned.py
"""

import csv
import tempfile
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from matplotlib.image import imread
from skies import write_colour_stamps

import lensview
from lensview.cli.main import main
from lensview.model.steps import VERSIONS
from lensview.workflows.pipeline.painting import arc_ranges_for, painted

PINNED = Path(__file__).parent / "fixtures" / "pinned.npz"
FIT_COLUMNS = "score ring_score radius_px components q q_fit size_px ra".split()


def run(*words):
    assert main(list(map(str, words))) == 0


def columns_of(path, names):
    with open(path, newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["id"])
    return {name: np.array([float(row[name]) for row in rows]) for name in names}


def results(folder):
    stamps, space = folder / "survey" / "stamps", folder / "w"
    size = "--size", 56, "--radius", 6, 13, "--snr", 30, 150
    run("simulate", "-o", folder / "survey", "--plain", 14, "--lenses", 10, *size)
    run("find", stamps, "-w", space, "-o", folder / "found.csv")
    found = columns_of(folder / "found.csv", [*FIT_COLUMNS, "island_score"])
    found["island_score"] = np.log1p(found["island_score"])
    run("find", stamps, "--recipe", "published", "--components", 5, "-o", folder / "published.csv")
    found["published q"] = columns_of(folder / "published.csv", ["q"])["q"]
    run("cluster", space, "--clusters", 3, "-o", folder / "c.csv", "--vectors", folder / "v.h5")
    with h5py.File(folder / "v.h5") as file:
        found["shape vectors"] = file["vectors"][:, ::7]

    survey = lensview.open_survey(space)
    stamp, basis = survey[int(np.argmax(found["score"]))], lensview.learn_basis(survey)
    corrections = lensview.Corrections((27.0, 28.0), ((10, 12, 3),))
    for name, options in {
        "plain": {},
        "corrected": {"components": 6, "corrections": corrections},
    }.items():
        analysis = lensview.analyse(stamp, basis, **options)
        residual, detection = analysis.residual, analysis.detection
        images = residual.significance, residual.mask, detection.denoised, residual.model / 100
        found[f"{name} images"] = np.array(images)[:, ::2, ::2]
        found[f"{name} polar"] = detection.polar[::4, ::4]
        found[f"{name} curves"] = np.array([residual.q_curve, residual.q_fit_curve])

    host = replace(stamp, fingerprint="1")  # it seeds the arc, and one pixel's last bit changes it
    found["painted arc"] = painted(host, arc_ranges_for(host, 2), seed=0)[1][::2, ::2] / 100
    colour = write_colour_stamps(folder / "colour")
    (folder / "grades.csv").write_text("id,grade\nc2,A\n")
    run("import", colour, folder / "grades.csv")
    run("export", colour, "-o", folder / "t.h5")
    with h5py.File(folder / "t.h5") as file:
        found["bands"] = np.array([file[name][0, :, ::3, ::3] for name in ("residuals", "noise")])
    run("export", colour, "-o", folder / "sheet.png", "--top", 1)
    found["colour picture"] = (
        imread(folder / "sheet.png")[80:200, 100:360, :3]
        .reshape(6, 20, 13, 20, 3)
        .mean(axis=(1, 3))
    )
    model = lensview.analyse(stamp, basis).lens_model
    found["lens model"] = (
        np.array([model.einstein_radius_px, model.evidence]) / 20
    )  # it is less steady
    found["versions"] = np.array(list(VERSIONS.values()))
    return found


def test_the_results_are_as_pinned(tmp_path):
    with np.load(PINNED) as pinned:
        found = results(tmp_path)
        assert found.keys() == pinned.keys()
        for name, values in found.items():  # other processors round single precision differently
            assert values == pytest.approx(pinned[name], rel=2e-3, abs=5e-3, nan_ok=True), name


if __name__ == "__main__":
    with np.load(PINNED) as earlier:
        if "versions" in earlier and earlier["versions"].tolist() == list(VERSIONS.values()):
            raise SystemExit("Raise the version of the step that changed first.")
    with tempfile.TemporaryDirectory() as scratch:
        np.savez_compressed(
            PINNED, **{name: each.astype("f4") for name, each in results(Path(scratch)).items()}
        )
