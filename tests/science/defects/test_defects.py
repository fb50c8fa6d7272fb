import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skies import CENTRE, SHAPE, galaxy, kept, noisy, offsets, ring, spot

from lensview import Corrections, Stamp, analyse
from lensview.science.defects.pixels import without_bad_pixels
from lensview.science.image.frame import make_frame

X, Y = offsets()


def at(rows, columns, height):
    image = np.zeros(SHAPE)
    image[rows, columns] = height
    return image


def star(x=58, y=14, peak=2000):
    dx, dy = offsets(centre=(x, y))
    axes = 0.8 * dx + 0.6 * dy, 0.8 * dy - 0.6 * dx
    spikes = sum(np.exp(-0.5 * across**2) for across in axes) / (1 + (np.hypot(dx, dy) / 7) ** 2)
    return peak * ((1 + (np.hypot(dx, dy) / 2.7) ** 2) ** -3 + 0.02 * spikes)


DEFECTS = [
    ("hot_pixel", at([24, 33], [40, 30], 300)),
    ("hot_pixel", at(29, 37, 3000)),
    ("dead_pixel", at(20, 45, -60)),
    ("cosmic_ray", at(np.arange(18, 27), np.arange(40, 49), 80)),
    ("bad_column", at(slice(None), 44, 6)),
    ("bad_column", at(slice(20, None), slice(27, 29), -15)),
    ("bad_column", at(21, slice(None), 40)),
    ("trail", 4 * np.exp(-0.5 * ((0.6 * X + 0.8 * Y - 17) / 1.5) ** 2)),
    ("trail", 40 * np.exp(-0.5 * ((0.8 * X - 0.6 * Y - 9) / 1.2) ** 2)),
    ("sky_step", 3.0 * (X > 6)),
    ("sky_step", -5.0 * (0.5 * X + Y > 9)),
    ("bright_star", star()),
]


@pytest.mark.parametrize(("flag", "defect"), DEFECTS, ids=[flag for flag, _ in DEFECTS])
def test_a_defect_is_named_and_reaches_neither_fit_nor_detectors(basis, flag, defect):
    image = noisy(galaxy() + defect)
    analysis = analyse(image, basis)
    found = analysis.residual
    assert analysis.flags == (flag,)
    assert found.centre == pytest.approx(CENTRE, abs=0.25)
    assert found.q == pytest.approx(1, abs=0.2)
    assert np.nanmax(np.abs(found.significance)) < 6
    assert (
        analysis.findings.ring.significance
        < analyse(noisy(galaxy() + ring(peak=1)), basis).findings.ring.significance
    )
    np.testing.assert_allclose(found.image + found.model, image, atol=0.01)


@pytest.mark.parametrize(("flag", "defect"), DEFECTS, ids=[flag for flag, _ in DEFECTS])
def test_a_ring_survives_a_defect(basis, flag, defect):
    found = analyse(noisy(galaxy() + ring() + defect), basis).residual
    assert found.defects[ring() > 2].mean() < 0.4
    assert kept(found.significance, ring() * ~found.defects) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("unit", [1e-12, 1, 30, 2000])
@pytest.mark.parametrize("values", [[-999], [-1e30], [-9999, 1e30], [-3.4e38, -999]])
@pytest.mark.parametrize("side", [1, 3, 25])
def test_fill_values_are_no_data_in_any_unit(basis, unit, values, side):
    image = noisy(galaxy()) * np.float32(unit)
    gaps = image.copy()
    for number, value in enumerate(values):
        part = np.s_[2 + 30 * number :, 44:]
        image[part][:side, :side] = value
        gaps[part][:side, :side] = np.nan
    filled = analyse(image, basis)
    assert "fill_value" in filled.flags
    np.testing.assert_array_equal(filled.residual.image, analyse(gaps, basis).residual.image)


def test_counts_and_saturated_cores_are_no_fill_values():
    counts = np.round(noisy(galaxy()) * 500)
    counts[5, 5] = -999
    for image in (counts, np.minimum(noisy(galaxy(peak=900)), 200), np.round(noisy(galaxy()) / 3)):
        assert "fill_value" not in make_frame(image).flags.words


@given(st.floats(0, 1), st.floats(0, 1), st.floats(1, 4), st.floats(0.65, 2), st.floats(3, 14))
def test_no_point_source_is_too_sharp(dx, dy, log_peak, sigma, distance):
    image = galaxy() + spot(CENTRE[0] + distance + dx, CENTRE[1] + dy, 10**log_peak, sigma)
    assert not without_bad_pixels(make_frame(noisy(image))).flags


def test_a_noisy_part_of_the_stamp_holds_no_hot_pixels(basis):
    rms = np.where(X > 5, 6.0, 1.0)
    assert analyse(Stamp("", galaxy() + rms * noisy(np.zeros(SHAPE)), rms), basis).flags == ()


def test_a_spiked_quasar_image_with_a_counter_image_is_no_star(basis):
    images = star(50, 22, 1500) + star(29, 33, 300)
    analysis = analyse(noisy(galaxy() + images), basis)
    assert (analysis.flags, analysis.residual.companions) == ((), ())
    assert kept(analysis.residual.significance, images) == pytest.approx(1, abs=0.1)


def test_the_user_can_put_a_star_back(basis):
    analysis = analyse(
        noisy(galaxy() + star()), basis, corrections=Corrections(removed=((58, 14),))
    )
    assert analysis.residual.significance[14, 58] > 1000


def test_an_edge_on_galaxy_across_the_stamp_is_no_trail(basis):
    disc = 60 * np.exp(-np.abs(X) / 25 - 0.5 * (Y / 2) ** 2)
    assert analyse(noisy(disc + galaxy(radius=2, peak=200)), basis).flags == ()
