import h5py
import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from hypothesis import given
from hypothesis import strategies as st
from skies import GALAXIES, TILE, read_csv, tile_image, wcs_header

from lensview import open_survey
from lensview.cli.main import main
from lensview.io.images.fits_header import shifted, sky_map
from lensview.io.images.tiles import cut_square
from lensview.model.sky import position_name

HEADER = wcs_header(TILE)


@pytest.fixture
def tile(tmp_path):
    for band, blue in (("g", 3), ("r", 1)):
        fits.writeto(
            tmp_path / f"field_{band}.fits", tile_image(blue), HEADER + fits.Header({"MAGZERO": 30})
        )
    return sorted(tmp_path.glob("field_*"))


def cut(tmp_path, images, *words):
    assert (
        main(["cut", *map(str, [*images, *words]), "-o", str(tmp_path / "s.h5"), "--jobs", "1"])
        == 0
    )
    return open_survey(tmp_path / "s.h5")


def places(survey):
    return sorted(
        np.round(WCS(HEADER).all_world2pix(*stamp.position, 0)).tolist() for stamp in survey
    )


def test_galaxies_are_cut_once_and_stars_are_not(tmp_path, tile, capsys):
    survey = cut(tmp_path, tile, "--size", 33)
    assert places(survey) == sorted(map(list, GALAXIES))
    assert "-12 removed: stars" in capsys.readouterr().out
    assert survey[0].bands == ("g", "r")
    with h5py.File(tmp_path / "s.h5") as file:
        assert file["sky_rms"][:] == pytest.approx(1, abs=0.15)
        assert sorted(file["catalogue/g-r"])[:2] == pytest.approx([-2.5 * np.log10(3), 0], abs=0.1)


def test_selection_by_colour(tmp_path, tile):
    assert places(cut(tmp_path, tile, "--size", 33, "--colour", "g-r", -2, -0.5)) == [
        list(GALAXIES[0])
    ]


def test_overlapping_tiles_give_each_galaxy_once(tmp_path):
    for name, part in (("west", np.s_[:, :700]), ("east", np.s_[:, 380:])):
        fits.writeto(tmp_path / f"{name}.fits", tile_image()[part], WCS(HEADER)[part].to_header())
    survey = cut(tmp_path, tmp_path.glob("*.fits"), "--size", 33, "--zero-point", 30)
    assert places(survey) == sorted(map(list, GALAXIES))


def test_a_band_on_a_coarser_grid_is_lined_up(tmp_path):
    fits.writeto(tmp_path / "f_VIS.fits", tile_image(), HEADER)
    coarse = tile_image().reshape(TILE[0] // 2, 2, -1, 2).sum(axis=(1, 3))
    fits.writeto(tmp_path / "f_Y.fits", coarse, wcs_header(coarse.shape, arcsec=0.4))
    cut(tmp_path, tmp_path.glob("*.fits"), "--size", 33, "--zero-point", 30)
    with h5py.File(tmp_path / "s.h5") as file:
        vis, y = file["images"][0]
    assert np.corrcoef(vis.ravel(), y.ravel())[0, 1] > 0.95
    assert y.sum() == pytest.approx(vis.sum(), rel=0.03)


@pytest.mark.parametrize("side", [21, 32])
def test_catalogue_positions_on_off_and_at_the_edge(tmp_path, tile, capsys, side):
    pixels = {"007": GALAXIES[1], "edge": (2, 80), "off": (-300, 20)}
    rows = [
        f"{name},{ra},{dec},1"
        for name, xy in pixels.items()
        for ra, dec in [WCS(HEADER).all_pix2world(*xy, 0)]
    ]
    lines = ["name,RA,Dec,z", *rows, "antipode,330,-2,1", "far,150,2,3"]
    (tmp_path / "c.csv").write_text("\n".join(lines))
    survey = cut(
        tmp_path, tile, "--catalogue", tmp_path / "c.csv", "--size", side, "--where", "z<2"
    )
    assert sorted(survey.ids) == ["007", "edge"]
    assert "-2 removed: outside the images" in capsys.readouterr().out
    assert survey["edge"].image.shape == (side, side)
    assert np.isnan(survey["edge"].image[:, :6]).all()
    stamp = survey["007"]
    row, column = np.unravel_index(np.argmax(stamp.image), stamp.image.shape)
    x, y = np.round(WCS(HEADER).all_world2pix(*stamp.sky.position(column, row), 0)).astype(int)
    assert stamp.image[row, column] == tile_image()[y, x]


def test_an_empty_selection_writes_nothing(tmp_path, tile, capsys):
    assert main(["cut", *map(str, tile), "-o", str(tmp_path / "s.h5"), "--mag", "1", "2"]) == 1
    assert "keeps nothing" in capsys.readouterr().err
    assert sorted(tmp_path.glob("[!.]*")) == tile


def test_names_from_positions():
    assert position_name(15.366, -33.722055) == "J010127.84-334319.3"


def test_a_real_tile_reaches_a_ranked_list_in_two_commands(real_data, tmp_path):
    survey = cut(tmp_path, [real_data / "kids-tile"], "--mag", 18, 19.5)
    assert main(["find", str(tmp_path / "s.h5"), "-o", str(tmp_path / "t.csv")]) == 0
    assert 20 < len(survey) == sum(row["status"] == "ok" for row in read_csv(tmp_path / "t.csv"))


@given(st.integers(-30, 50), st.integers(-30, 40), st.integers(16, 19))
def test_a_square_is_cut_at_its_corner_and_filled_out_with_nan(left, top, side):
    image = np.arange(30 * 40, dtype=">i2").reshape(30, 40)
    padded = np.pad(image.astype(float), 50, constant_values=np.nan)
    expected = padded[top + 50 :, left + 50 :][:side, :side]
    np.testing.assert_array_equal(cut_square(image, left, top, side), expected)


@given(st.integers(0, 50), st.integers(0, 40))
def test_a_shifted_wcs_agrees_with_astropy_s_slice(left, top):
    sky = sky_map(wcs_header())
    expected = sky.wcs.slice(np.s_[top:, left:]).all_pix2world(3, 7, 0)
    assert shifted(sky, left, top).position(3, 7) == pytest.approx(np.array(expected), abs=1e-9)
