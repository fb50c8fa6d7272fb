"""`cut` on tiles as surveys publish them."""

import h5py
import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from skies import galaxy, noisy, spot, wcs_header

from lensview import open_survey
from lensview.cli.main import main
from lensview.io.images.zero_points import zero_point
from lensview.science.detectors.stars import are_stars
from lensview.science.detectors.tile_sources import detect_sources

SHAPE = (120, 130)
PLACES = [(30, 30), (95, 32), (31, 88), (90, 90)]
MODEL = sum(galaxy(SHAPE, place, radius=3, peak=200) for place in PLACES).astype(np.float32)
IMAGE = noisy(MODEL)
ONES = np.ones(SHAPE, np.float32)
HEADER = wcs_header(SHAPE)


def write(path, data, **cards):
    fits.writeto(path, data, HEADER + fits.Header(cards))


@pytest.fixture
def cut(tmp_path):
    (tmp_path / "in").mkdir()

    def cut(*words):
        output = ["-o", str(tmp_path / "s.h5"), "--size", "33", "--jobs", "1"]
        code = main(["cut", str(tmp_path / "in"), *map(str, words), *output])
        return code or open_survey(tmp_path / "s.h5")

    return cut


@pytest.fixture
def catalogue(tmp_path):
    sky = WCS(HEADER).pixel_to_world(*np.transpose(PLACES))
    Table({"ra": sky.ra.deg, "dec": sky.dec.deg}).write(tmp_path / "c.csv")
    return tmp_path / "c.csv"


def check_centred(survey):
    assert len(survey) == len(PLACES)
    for stamp in survey:
        assert stamp.image[16, 16] == pytest.approx(200, abs=5)


def test_a_euclid_tile(tmp_path, cut):
    flags = np.int32(2**24 * (MODEL > 2))
    flags[25, 20] = 8
    for number, (kind, data) in enumerate(
        {
            "BGSUB-MOSAIC-VIS": IMAGE,
            "BGSUB-MOSAIC-NIR-Y": 2 * IMAGE,
            "MOSAIC-VIS-RMS": 1.5 * ONES,
            "MOSAIC-NIR-Y-RMS": 3 * ONES,
            "MOSAIC-VIS-FLAG": flags,
            "BGMOD-VIS": ONES,
            "CATALOG-PSF-VIS": MODEL,
            "FINAL-SEGMAP": np.int32(MODEL > 2),
        }.items()
    ):
        name = (
            f"EUC_MER_{kind}_TILE102000001-A{number}2F5_20241021T04120{number}.630008Z_00.00.fits"
        )
        write(tmp_path / "in" / name, data, MAGZERO=30)
    survey = cut()
    check_centred(survey)
    assert survey[0].bands == ("VIS", "NIR_Y")
    assert (survey[0].rms[0, 0], survey[0].read_band("Y").rms[0, 0]) == (1.5, 3)
    assert sum(np.isnan(stamp.image).sum() for stamp in survey) == 1


def test_a_legacy_brick(tmp_path, cut):
    bits = np.int16(2**12 * (MODEL > 2))
    bits[25, 20] = 2**2  # saturated in g
    planes = {"image-g": IMAGE, "image-r": IMAGE, "invvar-g": ONES, "invvar-r": ONES / 4}
    planes |= {"model-r": MODEL, "chi2-r": IMAGE**2, "nexp-r": np.int16(ONES), "maskbits": bits}
    for kind, data in planes.items():
        write(tmp_path / "in" / f"legacysurvey-1500p020-{kind}.fits", data, BUNIT="nanomaggy")
    coarse = noisy(np.zeros((20, 20))), wcs_header((20, 20), arcsec=2.75)
    fits.writeto(tmp_path / "in" / "legacysurvey-1500p020-image-W1.fits", *coarse)
    survey = cut()
    check_centred(survey)
    assert (survey[0].bands, survey[0].rms[0, 0]) == (("g", "r", "W1"), 2)
    for band, count in (("g", 1), ("r", 0)):
        assert sum(np.isnan(stamp.read_band(band).image).sum() for stamp in survey) == count


def test_a_pan_starrs_sky_cell(tmp_path, cut, catalogue):
    for kind, linear in (("", IMAGE), (".wt", 4 * ONES)):
        packed = np.float32(2.5 / np.log(10) * np.arcsinh((linear - 0.5) / (2 * 3)))
        path = tmp_path / "in" / f"rings.v3.skycell.1000.010.stk.r.unconv{kind}.fits"
        write(path, packed, BSOFTEN=3.0, BOFFSET=0.5)
    survey = cut("--catalogue", catalogue)
    check_centred(survey)
    assert survey[0].rms == pytest.approx(2, rel=1e-4)


def test_leftover_sip_terms(tmp_path, cut, catalogue):
    write(tmp_path / "in" / "x_drz.fits", IMAGE, A_ORDER=2, B_ORDER=2, A_2_0=5e-3, B_0_2=5e-3)
    check_centred(cut("--catalogue", catalogue))


@pytest.mark.parametrize("suffix", ["ecsv", "fits", "csv"])
def test_a_catalogue_of_photutils(tmp_path, cut, suffix):
    write(tmp_path / "in" / "x.fits", IMAGE)
    sky = WCS(HEADER).pixel_to_world(*np.transpose(PLACES))
    sky = SkyCoord(sky.galactic if suffix == "ecsv" else sky)
    columns = {"sky_centroid.ra": sky.icrs.ra, "sky_centroid.dec": sky.icrs.dec}
    table = Table({"label": [1, 2, 3, 4]} | (columns if suffix == "csv" else {"sky_centroid": sky}))
    table.write(tmp_path / f"c.{suffix}")
    check_centred(cut("--catalogue", tmp_path / f"c.{suffix}"))


def test_fill_values_and_edges(tmp_path, cut):
    image = IMAGE + galaxy(SHAPE, (60, 3), peak=200).astype(np.float32)
    image[:, 99:] = -999
    write(tmp_path / "in" / "x.fits", image, MAGZERO=30)
    assert len(cut()) == 3
    survey = cut("--keep-edges")
    assert len(survey) == 5
    assert min(np.nanmin(stamp.image) for stamp in survey) > -6


def test_a_stretched_tile_gives_stamps_that_say_so(tmp_path, cut, catalogue):
    write(tmp_path / "in" / "x.fits", np.arcsinh(IMAGE), STRETCH="asinh")
    assert cut("--catalogue", catalogue).description.is_stretched


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ({"MAGZERO": "24.6"}, 24.6),
        ({"FLUXMAG0": 63095734448.0194}, 27.0),
        ({"PHOTFLAM": 3.0386574e-20, "PHOTPLAM": 10551.047}, 26.269),  # WFC3's F105W
        (
            {"PHOTFLAM": 3.0386574e-20, "PHOTPLAM": 10551, "BUNIT": "ELECTRONS", "EXPTIME": 100},
            31.269,
        ),
        ({"HIERARCH FPA.ZP": 25.0, "EXPTIME": 1000}, 32.5),
        ({"MAGZPT": 24.0, "MAGZRR": 0.01, "EXPTIME": 100}, 29.0),
        ({"BUNIT": "nJy"}, 31.4),
        ({"BUNIT": "10.0*nanoJansky"}, 28.9),
        ({"BUNIT": "uJy/pixel"}, 23.9),
        ({"BUNIT": "nanomaggies"}, 22.5),
        ({"BUNIT": "MJy/sr"}, 28.087),  # NIRCam's mosaics, at 0.03″
        ({"BUNIT": "ADU"}, np.nan),
        ({}, np.nan),
    ],
)
def test_zero_points(cards, expected):
    assert zero_point(fits.Header(cards), 0.03) == pytest.approx(expected, abs=2e-3, nan_ok=True)


def test_impossible_magnitudes_are_never_used(tmp_path, cut, catalogue, capsys):
    for band in "gr":
        write(tmp_path / "in" / f"x_{band}.fits", IMAGE)
    assert cut() == cut("--catalogue", catalogue, "--mag", -20, 0) == 1
    assert capsys.readouterr().err.count("give --zero-point") == 2
    for words, mag, colour in (
        (["--catalogue", catalogue], np.nan, np.nan),
        (["--zero-point", "g=31,r=30"], 30 - 2.5 * np.log10(MODEL.sum() / 4), 1),
    ):
        assert len(cut(*words)) == 4
        with h5py.File(tmp_path / "s.h5") as file:
            found = file["catalogue/mag"][0], file["catalogue/g-r"][0]
        assert found == pytest.approx((mag, colour), abs=0.2, nan_ok=True)


@pytest.mark.parametrize("stars", [0, 8])
@pytest.mark.parametrize("seed", range(6))
def test_galaxies_alone_make_no_stellar_locus(seed, stars):
    rng = np.random.default_rng(seed)
    radii = np.where(np.arange(100) < stars, 1.5, 4 * np.exp(rng.normal(0, 0.3, 100)))
    cells = [spot(24, 24, rng.uniform(30, 200), radius / 1.177, (48, 48)) for radius in radii]
    image = noisy(np.block([cells[row : row + 10] for row in range(0, 100, 10)]), seed)
    as_small = np.count_nonzero(radii < 1.8) if stars else 0
    assert stars <= are_stars(detect_sources(image, None, {})).sum() <= as_small


def test_a_real_tile_loses_its_edges_and_haloes(real_data, tmp_path, run):
    run("cut", real_data / "kids-tile", "-o", tmp_path / "s.h5")
    ids = open_survey(tmp_path / "s.h5").ids
    assert not {"kids-tile_x02278_y00004", "kids-tile_x01997_y01633"} & set(ids)
    assert 300 < len(ids) < 330
