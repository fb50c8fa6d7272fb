import numpy as np
import pytest
from PIL import Image
from skies import galaxy, lensed, noisy, read_csv

import lensview
from lensview.cli.main import main
from lensview.workflows.pipeline.analysis import Analysis


def find(path, table, *options):
    assert main(["find", str(path), "-o", str(table), *map(str, options)]) == 0
    return read_csv(table)


def test_a_quick_search_gives_the_same_scores_and_subtracts_only_what_might_be_a_lens(
    stamps, tmp_path
):
    space = tmp_path / "w"
    quick = find(stamps, tmp_path / "q.csv", "--quick", "-w", space)
    full = find(stamps, tmp_path / "f.csv", "-w", space)
    first_stage = "id status score colour_score morphology band ra dec".split()
    assert [[row[n] for n in first_stage] for row in quick] == [
        [row[n] for n in first_stage] for row in full
    ]
    assert quick[0] == full[0]
    assert not any(quick[-1][name] for name in ("q", "ring_score", "components", "fit_verdict"))
    assert all(row["q"] and row["fit_verdict"] for row in full)
    assert find(stamps, tmp_path / "q.csv", "--quick", "-w", space) == quick
    assert find(stamps, tmp_path / "f.csv", "-w", tmp_path / "other") == full


def test_a_stamp_that_cannot_be_fitted_keeps_the_score_of_its_pixels(stamps, monkeypatch):
    before = lensview.find(stamps, quick=True)[-1]

    def fail(*_):
        raise lensview.BadStamp("the galaxy could not be fitted")

    monkeypatch.setattr(Analysis, "_subtracted", fail)
    table = lensview.find(stamps)
    (after,) = table[table["id"] == before["id"]]
    assert (after["score"], after["status"]) == (before["score"], "the galaxy could not be fitted")


@pytest.mark.parametrize(
    "suffix, mode, factor", [("png", "L", 1), ("jpg", "RGB", 1), ("png", "RGB", 4)]
)
def test_pictures_are_ranked_with_no_residual(tmp_path, suffix, mode, factor):
    (tmp_path / "p").mkdir()
    for seed, (name, arc) in enumerate({"a": 0, "b": 0, "lens": lensed()[0], "z": 0}.items()):
        levels = np.arcsinh((noisy(galaxy() + arc, seed) + 2) / 3).clip(0, 4) * 63
        picture = Image.fromarray(levels.astype(np.uint8)).convert(mode)
        picture = picture.resize((picture.width * factor, picture.height * factor))
        picture.save(tmp_path / "p" / f"{name}.{suffix}")
    rows = find(tmp_path / "p", tmp_path / "t.csv", "--purity", 0.9)
    assert [row["id"] for row in rows if row["score_passes"] == "1"] == ["lens"]
    assert {(row["status"], row["q"], row["morphology"]) for row in rows} == {("ok", "", "smooth")}
    assert {float(row["colour_score"]) for row in rows} == {0}
