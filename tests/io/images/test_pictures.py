"""Stretched and 8-bit images are shown and graded, and never scored."""

import h5py
import numpy as np
import pytest
from astropy.table import Table
from PIL import Image
from products import COUNT, IMAGES, colour_pictures, write_cutana, write_eight_bit_stack
from skies import read_csv, write_fits

import lensview
from lensview import BadStamp, LensviewError, open_survey
from lensview.workflows.pipeline.thumbnails import ThumbnailStyle, make_thumbnail


def write_pictures(folder, suffix="png"):
    folder.mkdir(exist_ok=True)
    for number, picture in enumerate(colour_pictures()):
        Image.fromarray(picture).save(folder / f"g{number}.{suffix}")
    return folder


def write_floats(folder):
    np.save(folder / "g.npy", colour_pictures() / np.float32(255))
    return folder


@pytest.mark.parametrize(
    "write",
    [
        write_cutana,
        lambda folder: write_cutana(folder, STRETCH="linear", UNIT="normalised"),
        write_eight_bit_stack,
        write_pictures,
        lambda folder: write_pictures(folder, "JPG"),
        write_floats,
    ],
)
def test_a_score_is_given_but_no_residual(tmp_path, basis, write):
    survey = open_survey(write(tmp_path))
    assert len(survey) == COUNT
    assert "stretched" in str(survey.description)
    table = lensview.find(tmp_path)
    assert np.isfinite(table["score"]).all() and np.isnan(np.array(table["q"])).all()
    with pytest.raises(LensviewError, match=r"not linear.*--pixels linear"):
        lensview.find(tmp_path, residuals=tmp_path.parent / "residuals")
    with pytest.raises(BadStamp, match="not linear"):
        lensview.analyse(survey[0], basis)


def test_cutana_opens_on_its_first_channel_and_can_be_declared_linear(tmp_path):
    assert open_survey(write_cutana(tmp_path))[0].band == "channel_1"
    assert list(lensview.find(tmp_path, pixels="linear")["status"]) == ["ok"] * COUNT


@pytest.mark.parametrize(("write", "rows"), [(write_pictures, 1), (write_eight_bit_stack, -1)])
def test_a_colour_picture_is_shown_as_it_is(tmp_path, write, rows):
    location = open_survey(write(tmp_path)).objects[1]
    shown = make_thumbnail(location, ThumbnailStyle("pair", "", None)).pixels
    np.testing.assert_array_equal(shown, colour_pictures()[1, ::rows, 5:66])


def test_pictures_are_graded_and_exported(tmp_path, vote, run, exported):
    folder = write_pictures(tmp_path / "stamps")
    vote(folder, "ana", g0="A", g2="X")
    assert [(row["grade"], "score" in row) for row in exported(folder).values()] == [
        ("A", False),
        ("X", False),
    ]
    run("export", folder, "-o", tmp_path / "sheet.pdf")
    run("export", folder, "-o", tmp_path / "t.h5")
    with h5py.File(tmp_path / "t.h5") as file:
        red = list(file.attrs["bands"]).index("red")
        np.testing.assert_array_equal(file["images"][1, red], colour_pictures()[2, ::-1, :, 0])
        assert np.isnan(file["residuals"]).all()
    assert open_survey(tmp_path / "t.h5")[0].is_stretched


def test_a_picture_among_linear_stamps_has_a_score_but_no_q(stamps, tmp_path, run):
    write_fits(stamps / "bytes.fits", colour_pictures()[0, ..., 0])
    run("find", stamps, "-o", tmp_path / "t.csv", "--jobs", 1)
    rows = read_csv(tmp_path / "t.csv")
    assert [row["id"] for row in rows if not row["q"]] == ["bytes"]
    assert all(row["score"] and row["status"] == "ok" for row in rows)


def test_previews_are_no_objects_but_a_table_does_not_hide_pictures(tmp_path):
    Table({"id": ["g0"]}).write(write_pictures(tmp_path) / "catalogue.fits")
    assert open_survey(tmp_path).ids == ["g0", "g1", "g2"]
    write_fits(tmp_path / "g0.fits", IMAGES[0])
    survey = open_survey(tmp_path)
    assert survey.ids == ["g0"]
    assert not survey[0].is_stretched
    assert "g0.png and 2 more" in survey.set_aside[0]
