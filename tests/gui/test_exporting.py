import os

import pytest
from astropy.io import fits
from skies import read_csv, write_colour_stamps

from lensview.model.errors import LensviewError
from lensview.workflows.inspection import linking, tasks


def test_a_model_fitted_in_the_window_reaches_the_catalogue_and_the_filter(user, tmp_path):
    inspection = user.inspection
    user.press("J", "J", "Q")
    user.until(lambda: inspection.modelling.model)
    inspection.modelling.drag_radius((48, 29))
    user.until(lambda: user.is_idle and inspection.modelling.model)
    shown = inspection.modelling.model.einstein_radius_px
    user.press("Q")
    tasks.export_to(inspection, tmp_path / "c.csv")
    (row,) = read_csv(tmp_path / "c.csv")
    assert (row["by_hand"], float(row["model_radius_px"])) == ("lens", pytest.approx(shown))
    assert inspection.filter("model_radius_px>0") and inspection.order.entries.tolist() == [2]


def test_a_blind_export_names_and_locates_nothing(sit_down, stamps, tmp_path, run, exported):
    user = sit_down(stamps, preferences={"is_blind": True})
    user.settle()
    name = user.current
    user.inspection.fitting.recentre(36, 29)
    user.press("1")
    tasks.export_to(user.inspection, tmp_path / "b.csv", grader="ana")
    (row,) = read_csv(tmp_path / "b.csv")
    assert row["id"] == row["fingerprint"] and row["host_flux"]
    assert not [text for text in row.values() if text == name or "150." in text or "J10" in text]
    with pytest.raises(LensviewError, match="blind"):
        tasks.export_to(user.inspection, tmp_path / "b.tex", grader="ana")
    run("import", stamps, tmp_path / "b.csv", "-w", tmp_path / "w")
    assert exported(tmp_path / "w")[name]["grade_ana"] == "A"


def test_a_provisional_residual_is_marked_in_ds9(sit_down, stamps, monkeypatch):
    sent = []
    monkeypatch.setattr(
        "lensview.workflows.inspection.scoring.BackgroundScoring.start", lambda _: None
    )
    monkeypatch.setattr(linking.Linking, "_connected", lambda _: None)
    monkeypatch.setattr(linking, "send_to_ds9", lambda commands, _: sent.extend(commands))
    user = sit_down(stamps)
    user.until(lambda: user.viewer.view.is_provisional)
    user.press("D")
    original, residual = (command[1] for command in sent if command[0] == "fits")
    assert (original.name, residual.name) == ("original_g0.fits", "provisional_residual_g0.fits")
    assert fits.getval(residual, "OBJECT") == "provisional: g0"


def test_an_object_without_the_chosen_band_is_flagged_and_graded(sit_down, tmp_path):
    stamps = write_colour_stamps(tmp_path / "s")
    (stamps / "c0_g.fits").unlink()
    user = sit_down(stamps, band="g")
    user.until(lambda: user.viewer.view.residual)
    assert user.window.heading.flags.text() == "analysed in r, missing band"
    user.press("1")
    assert (user.grades, user.book.label("c0").band) == ({"c0": "A"}, "r")


def test_a_filtered_list_outlasts_a_touched_file(user, sit_down, stamps):
    user.inspection.sort("score", descending=True, text="score>0")
    listed = user.inspection.order.entries.tolist()
    user.window.close()
    os.utime(stamps / "g2.fits")
    assert sit_down(stamps).inspection.order.entries.tolist() == listed and 2 in listed
