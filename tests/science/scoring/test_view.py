import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skies import galaxy, noisy, ring, spot

from lensview.model.errors import BadStamp
from lensview.science.image.resample import shrunk
from lensview.science.scoring.pictures import enlargement, native
from lensview.science.scoring.view import SPOKES, OtherBand, circle_radii_px, views_of

SHAPE, MIDDLE = (71, 71), (35, 35)


def picture(side=71):
    shape, middle = (side, side), ((side - 1) / 2,) * 2
    light = noisy(galaxy(shape, middle) + ring(shape, middle, span=120))
    return (np.arcsinh(light + 2.5).clip(0, 5) * 51).round().astype(np.uint8)


@given(st.floats(8, 28), st.integers(0, SPOKES - 1))
def test_the_view_shows_a_source_at_its_radius_and_angle(radius, spoke):
    angle = (spoke + 0.5) * 2 * np.pi / SPOKES
    source = spot(35.4 + radius * np.cos(angle), 34.7 + radius * np.sin(angle), 900, shape=SHAPE)
    (view,) = views_of(noisy(spot(35.4, 34.7, 2000, shape=SHAPE) + source))
    light, coverage = view.polar[:2]
    circle, found = np.unravel_index(np.argmax(light[8:]), light[8:].shape)
    assert found == spoke
    assert circle_radii_px(np.array(circle + 8.5)) == pytest.approx(radius, rel=0.06)
    assert coverage[0].min() == pytest.approx(1) and coverage[-1, 0] == 0


@given(st.integers(0, 25), st.floats(-12, 6))
@settings(max_examples=15)
def test_neither_the_cut_nor_the_unit_changes_the_view(crop, exponent):
    image = noisy(galaxy((151, 151), (75.2, 74.6)))
    other = (image[crop : 151 - crop, crop : 151 - crop] + 3) * 10**exponent
    np.testing.assert_allclose(views_of(other)[0].polar, views_of(image)[0].polar, atol=0.02)


@pytest.mark.parametrize("is_redder", [False, True])
def test_light_of_the_galaxys_colour_is_zero_and_redder_light_positive(is_redder):
    host, arc = galaxy(SHAPE, MIDDLE, peak=300), ring(SHAPE, MIDDLE, 20, peak=30)
    other = OtherBand(noisy(host / 2 + (arc if is_redder else 0), 1), is_redder)
    colour = views_of(noisy(host + arc), [other])[1].polar[2].mean(axis=1)
    assert circle_radii_px(np.argmax(colour) + 0.5) == pytest.approx(20, abs=1)
    assert colour.max() > 6 and np.abs(colour[4:14]).max() < 1


def test_a_blank_image_has_no_view_and_a_blank_band_adds_none():
    with pytest.raises(BadStamp, match="blank"):
        views_of(np.full(SHAPE, 7.0), is_picture=True)
    assert len(views_of(noisy(galaxy(SHAPE)), [OtherBand(np.zeros(SHAPE), True)])) == 1


def test_shrinking_keeps_the_level_and_the_gaps():
    image = np.full((60, 60), 5.0)
    image[:21] = np.nan
    small = shrunk(image, 3)
    assert np.isnan(small[:7]).all() and small[7:] == pytest.approx(5)


@pytest.mark.parametrize("how", ["NEAREST", "BILINEAR", "BICUBIC", "LANCZOS"])
@pytest.mark.parametrize("factor", [1, 3, 4.4, 8])
def test_the_enlargement_of_a_picture_is_found(how, factor):
    large = Image.fromarray(picture(90)).resize([round(90 * factor)] * 2, Image.Resampling[how])
    assert enlargement(np.asarray(large, np.float32)) == pytest.approx(factor, rel=0.2)


def test_a_frame_goes_and_a_negative_is_turned_back():
    plain = picture().astype(np.float32)
    framed = np.pad(plain, ((4, 9), (6, 6)), constant_values=255)
    np.testing.assert_array_equal(native(framed[None])[0], plain[1:-1, 1:-1])
    np.testing.assert_array_equal(native(255 - plain[None])[0], plain - plain.min())


@pytest.mark.parametrize("colour", [0, 128, 255])
def test_a_frame_goes_even_if_it_is_most_of_the_picture(colour):
    plain = picture().astype(np.float32)
    framed = np.pad(plain, len(plain) // 2, constant_values=colour)
    np.testing.assert_array_equal(native(framed[None])[0], plain[1:-1, 1:-1])


@pytest.mark.parametrize("how", ["NEAREST", "BICUBIC"])
def test_the_enlargement_is_found_where_a_bright_galaxy_fills_the_picture(how):
    light = noisy(galaxy((56, 56), (27.5, 27.5), peak=3000))
    levels = Image.fromarray(light.clip(0, 255).astype(np.uint8))
    large = levels.resize((224, 224), Image.Resampling[how])
    assert enlargement(np.asarray(large, np.float32)) == pytest.approx(4, rel=0.2)
