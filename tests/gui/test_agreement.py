"""The window, the table and Python ask one analysis, so they say the same of a stamp."""

import numpy as np
import pytest
from astropy.io import fits
from skies import read_csv

import lensview
from lensview.io.images.fits_output import file_name


def test_window_table_and_api_agree_on_one_stamp(sit_down, stamps, run, tmp_path):
    table, residuals = tmp_path / "table.csv", tmp_path / "residuals"
    run("find", stamps, "-o", table, "--residuals", residuals)
    row = next(row for row in read_csv(table) if row["id"] == "g2")
    survey = lensview.open_survey(stamps)
    analysis = lensview.analyse(survey["g2"], lensview.learn_basis(survey))
    assert analysis.score == np.float32(row["score"])
    numbers = {
        name: float(row[name])
        for name in analysis.row.keys() & row.keys() - {"flags", "fit_verdict", "morphology"}
    }
    assert row["fit_verdict"] == analysis.residual.verdict
    assert row["morphology"] == analysis.morphology
    assert numbers.keys() >= {"q", "q_fit", "components", "ring_score", "island_score", "radius_px"}
    assert numbers == pytest.approx({name: analysis.row[name] for name in numbers}, rel=1e-5)
    stored = fits.getdata(residuals / file_name("g2"))
    np.testing.assert_allclose(stored, analysis.residual.image, atol=1e-5)

    user = sit_down(stamps).wait_for_scores()
    user.press("J", "J")
    np.testing.assert_array_equal(user.viewer.view.residual.image, analysis.residual.image)
    heading = user.window.heading.findings.text()
    assert f"score {numbers['score']:.2f}" in heading
    assert f"ring {numbers['ring_score']:.1f}" in heading
    assert f"θE ≈ {numbers['radius_px']:.1f} px" in heading
    assert f"q {numbers['q']:.2f}" in user.window.components.quality.text()
    assert user.window.components.slider.value() == numbers["components"]
