import json

import numpy as np
import pytest
from skies import galaxy, lensed, noisy, read_csv, write_fits

import lensview
from lensview.cli.main import main
from lensview.workflows.pipeline import lens_models

RADII = {"a": 9, "b": 14}


@pytest.fixture
def folder(tmp_path):
    host = galaxy(radius=7, peak=200)
    images = {name: host + lensed(radius)[0] for name, radius in RADII.items()}
    for seed, (name, image) in enumerate((images | {"plain": host, "blank": 0 * host}).items()):
        write_fits(tmp_path / "stamps" / f"{name}.fits", noisy(image, seed), ra=10 + seed)
    return tmp_path


def model(run, folder, *options):
    run(
        "model",
        folder / "stamps",
        "-w",
        folder / "w",
        "-o",
        folder / "m.csv",
        "--jobs",
        1,
        *options,
    )
    return {row["id"]: row for row in read_csv(folder / "m.csv")}


def test_the_table_and_the_keywords(run, folder):
    rows = model(run, folder)
    assert list(rows["a"])[:6] == (
        "id status model_verdict radius_px radius_arcsec radius_error_arcsec".split()
    )
    assert [rows[name]["model_verdict"] for name in ("a", "b", "plain", "blank")] == [
        *("lens", "lens", "undecided", "")
    ]
    assert "no galaxy" in rows["blank"]["status"] and list(rows)[2:] == ["plain", "blank"]
    keywords = json.loads((folder / "m.lenstronomy.json").read_text())
    assert set(keywords) == {"a", "b", "plain"}
    survey = lensview.open_survey(folder / "w")
    for name, radius in RADII.items():
        assert float(rows[name]["radius_arcsec"]) == pytest.approx(0.2 * radius, rel=0.03)
        assert keywords[name]["kwargs_lens"][0]["theta_E"] == pytest.approx(0.2 * radius, rel=0.03)
        assert keywords[name]["unit"] == "arcsec"
        own = lensview.analyse(survey[name], lensview.learn_basis(survey)).lens_model
        assert float(rows[name]["evidence"]) == pytest.approx(own.evidence, abs=1e-4)


def test_only_the_chosen_are_fitted_and_none_twice(run, folder, monkeypatch):
    fit, fitted = lens_models._fit, []
    monkeypatch.setattr(
        lens_models,
        "_fit",
        lambda *given: fitted.append(given[2].id) or fit(*given),
    )
    assert set(model(run, folder, "--top", 2)) == set(RADII)
    assert set(model(run, folder, "--where", "id=a,plain")) == {"a", "plain"}
    assert sorted(fitted) == ["a", "b", "plain"]


def test_the_results_reach_the_filter_and_the_catalogue_and_follow_new_pixels(run, folder):
    model(run, folder)
    export = "export", folder / "w", "-o", folder / "c.csv", "--all"
    run(*export, "--where", "model_verdict=lens", "--where", "model_radius_arcsec>2.3")
    (row,) = read_csv(folder / "c.csv")
    assert (row["id"], float(row["model_radius_px"])) == ("b", pytest.approx(14, rel=0.03))
    write_fits(folder / "stamps/b.fits", noisy(galaxy(), 9), ra=11)
    run(*export)
    assert {row["id"]: row["model_verdict"] for row in read_csv(folder / "c.csv")}[
        "b"
    ] == "undecided"


def test_choosing_nothing_is_refused(folder, capsys):
    words = "model", folder / "stamps", "-o", folder / "m.csv", "--where", "id=z"
    assert main(list(map(str, words))) == 1
    assert "no object meets" in capsys.readouterr().err


def test_without_a_pixel_scale_lengths_are_in_pixels(run, tmp_path):
    write_fits(tmp_path / "a.fits", noisy(galaxy(radius=7, peak=200) + lensed()[0]))
    run("model", tmp_path / "a.fits", "-o", tmp_path / "m.fits", "--top", 1)
    found = json.loads((tmp_path / "m.lenstronomy.json").read_text())["a"]
    assert found["unit"] == "pixel"
    assert np.isclose(found["kwargs_lens"][0]["theta_E"], 12, rtol=0.03)
    assert not list(tmp_path.glob(".*"))
