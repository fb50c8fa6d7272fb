"""What is done by hand for speed gives the answer of the usual way."""

import numpy as np
import pytest
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skies import wcs_header

from lensview.io.images.fits_header import sky_map
from lensview.model.locators import Locators
from lensview.model.sky import unit_vectors
from lensview.model.tangent import Tangent
from lensview.model.text import text_order
from lensview.science.image.centre import opposite
from lensview.science.image.noise import SMOOTHING_PX, smooth
from lensview.science.image.polar import ANGLES, to_polar


@given(st.floats(0, 360), st.floats(-89.99, 89.99), st.floats(0, 7), st.booleans(), st.booleans())
def test_the_tangent_projection_is_astropys(ra, dec, turn, is_mirrored, is_cd):
    matrix = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    matrix = matrix.round(9) * [1 if is_mirrored else -1, 1.1]
    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": ra, "CRVAL2": dec}
    cards |= {"CRPIX1": -9000, "CRPIX2": 20.5, "CDELT1": 1e-4, "CDELT2": 2e-4}
    for (i, j), value in np.ndenumerate(matrix):
        cards[f"{'CD' if is_cd else 'PC'}{i + 1}_{j + 1}"] = value * (5e-5 if is_cd else 1)
    sky = sky_map(fits.Header(cards))
    x, y = [0, 70.3], [5, -400]
    assert Tangent.of(sky.cards)
    wanted = unit_vectors(*sky.wcs.all_pix2world(x, y, 0))
    assert unit_vectors(*sky.positions(x, y)) == pytest.approx(wanted, abs=1e-10)
    area = abs(np.linalg.det(matrix)) * (25e-10 if is_cd else 2e-8)
    assert sky.pixel_arcsec == pytest.approx(3600 * area**0.5)


@pytest.mark.parametrize(
    "cards",
    [{"PV1_1": 1.0}, {"EQUINOX": 1950}, {"CTYPE1": "RA---SIN"}, {"LONPOLE": 0}, {"CROTA2": 9.0},
     {"CUNIT1": "arcsec"}, {"PC1_1": 1}, {"CD1_1": 0}, {"CRVAL2": 90}, {"CRVAL1": "1"}],
)  # fmt: skip
def test_any_other_wcs_is_left_to_astropy(cards):
    header = wcs_header()
    header.update(cards)
    assert Tangent.of(sky_map(header).cards) is None


@given(st.lists(st.text(st.characters(min_codepoint=1, codec="utf-8")), min_size=1, unique=True))
def test_text_order(texts):
    assert [texts[n] for n in text_order(texts)] == sorted(texts)


@given(st.integers(1, 30), st.integers(2, 30), st.floats(-3, 33), st.floats(-3, 33))
def test_smoothing_mirroring_and_polar_samples_are_scipys(height, width, x, y):
    image = np.random.default_rng(0).standard_normal((height + 1, width), np.float32)
    wanted = ndimage.gaussian_filter(image, SMOOTHING_PX, mode="constant", radius=3)
    assert smooth(image) == pytest.approx(wanted, abs=1e-6)
    rows, columns = np.indices(image.shape)
    places = [2 * y - rows, 2 * x - columns]
    wanted = ndimage.map_coordinates(image, places, order=1, mode="grid-constant")
    assert opposite(image, (x, y)) == pytest.approx(wanted, abs=1e-5)
    radii = np.array([0.37, 4.21, 19.03])
    places = np.float32([y + np.outer(radii, np.sin(ANGLES)), x + np.outer(radii, np.cos(ANGLES))])
    wanted = ndimage.map_coordinates(image, places, order=1, cval=7)
    assert to_polar(image, (x, y), radii, outside=7) == pytest.approx(wanted, abs=1e-5)


@given(st.lists(st.none() | st.integers(0, 4)))
def test_locators(counts):
    locators, spelt = Locators(), []
    for number, count in enumerate(counts):
        locators.append(f"{number}#", count)
        spelt += [f"{number}#"] if count is None else [f"{number}#{n}" for n in range(count)]
    assert list(locators) == [locators[row] for row in range(len(locators))] == spelt
