import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skies import CENTRE, SHAPE, galaxy, kept, noisy, offsets, ring, spot

from lensview import BadStamp, Corrections, Stamp, analyse
from lensview.science.image.frame import make_frame
from lensview.science.image.outliers import outliers
from lensview.science.subtraction.basis import build_basis, clean_galaxy


def residual_of(image, basis, rms=None, **options):
    return analyse(Stamp("x", image, rms), basis, **options).residual


def learn(images):
    return build_basis([clean_galaxy(make_frame(image)) for image in images])


def worst_annulus(image):
    annulus = (np.hypot(*offsets(image.shape)) // 2).astype(int)
    wide = np.flatnonzero(np.bincount(annulus.ravel()) >= 60)
    return max(abs(np.nanmedian(image[annulus == index])) for index in wide)


def test_a_plain_galaxy_leaves_noise(basis):
    found = residual_of(noisy(galaxy(angle=2.2), 50), basis)
    assert found.q == pytest.approx(1, abs=0.15)
    assert found.verdict == "good"
    assert found.centre == pytest.approx(CENTRE, abs=0.1)
    assert worst_annulus(found.image) < 0.4


@pytest.mark.parametrize("arc", [ring(), ring(span=120), ring(peak=40)])
def test_arcs_survive_and_dig_no_moat(basis, arc):
    found = residual_of(noisy(galaxy() + arc, 51), basis)
    assert kept(found.image, arc) == pytest.approx(1, abs=0.1)
    assert worst_annulus(found.image - arc) < 0.6
    assert found.q > 1.5 > found.q_fit


def test_a_ring_that_hides_most_of_the_galaxy_survives_less_exactly(basis):
    arc = ring(radius=7, peak=10)
    assert kept(residual_of(noisy(galaxy() + arc, 51), basis).image, arc) == pytest.approx(
        1, abs=0.2
    )


@pytest.mark.parametrize("count", [1, 4, 20])
def test_a_sample_made_only_of_full_rings_keeps_them(count):
    images = [noisy(galaxy(radius=3 + n / 8, angle=n) + ring(), n) for n in range(count)]
    found = residual_of(images[0], learn(images))
    assert kept(found.image, ring()) == pytest.approx(1, abs=0.1)


def test_noise_is_not_smoothed(basis):
    assert np.std(residual_of(noisy(np.zeros(SHAPE)), basis).image) == pytest.approx(1, abs=0.03)


def test_a_galaxy_that_fills_the_stamp_leaves_no_ring_at_the_edge():
    images = [noisy(galaxy(radius=25 + n, angle=n, peak=400), n) for n in range(8)]
    assert worst_annulus(residual_of(images[3], learn(images)).image) < 0.5


def test_a_bright_edge_on_galaxy_is_not_masked_away(basis):
    disc = galaxy(radius=7, axis_ratio=0.3, peak=500)
    assert abs(kept(residual_of(noisy(disc), basis).image, disc)) < 0.01


def test_a_brighter_neighbour_does_not_drag_the_centre(basis):
    neighbour = spot(45, 33, peak=400)
    found = residual_of(noisy(galaxy() + neighbour), basis)
    assert found.centre == pytest.approx(CENTRE, abs=0.15)
    assert np.min(ndimage.gaussian_filter(found.image - neighbour, 1.2)) > -1.3


def test_many_components_print_no_checkerboard(basis):
    found = residual_of(noisy(galaxy(), 7), basis, components=32)
    assert np.std((found.model - galaxy())[22:36, 29:43]) < 0.4


@given(st.integers(-30, 20), st.floats(-1e4, 1e4))
def test_flux_unit_and_sky_level_do_not_matter(basis, exponent, sky):
    image, unit = noisy(galaxy() + ring()).astype(float), 10.0**exponent
    plain, scaled = residual_of(image, basis), residual_of((image + sky) * unit, basis)
    assert scaled.q == pytest.approx(plain.q, rel=0.01)
    np.testing.assert_allclose(scaled.image / unit, plain.image, atol=0.1)
    np.testing.assert_allclose((scaled.image + scaled.model) / unit, image + sky, atol=0.01)


@given(st.integers(16, 90), st.integers(16, 90))
def test_any_shape_gives_a_finite_residual(basis, height, width):
    image = noisy(galaxy((height, width), ((width - 1) / 2, (height - 1) / 2), radius=3))
    found = residual_of(image, basis)
    assert found.image.shape == image.shape
    assert 0.5 < found.q < 1.6


@pytest.mark.parametrize("filler", [np.nan, np.inf, 0])
def test_missing_areas_are_masked_and_leave_the_noise_alone(basis, filler):
    image = noisy(galaxy())
    image[:, :25] = image[:18] = image[50:] = filler
    found = residual_of(image, basis)
    assert np.isnan(found.image[:, :25]).all()
    assert np.nanmedian(found.image / found.significance) == pytest.approx(1, abs=0.12)
    assert found.q == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("value", [np.nan, 0, 7])
def test_blank_images_are_named(basis, value):
    with pytest.raises(BadStamp, match="blank"):
        residual_of(np.full(SHAPE, value, float), basis)


def test_an_rms_map_weighs_the_pixels(basis):
    rms = np.where(offsets()[0] > 5, 4.0, 1.0)
    found = residual_of(galaxy() + rms * noisy(np.zeros(SHAPE)), basis, rms)
    assert np.std(found.significance[:, 45:]) == pytest.approx(1, abs=0.08)
    assert np.std(found.significance[:, :35]) == pytest.approx(1, abs=0.08)


def test_photon_noise_is_measured_without_a_gain():
    rng, model = np.random.default_rng(2), galaxy(radius=6, peak=300)
    images = [model + rng.normal(0, np.sqrt(1 + 0.1 * model)) for _ in range(20)]
    basis = learn(images)
    assert basis.photon_noise == pytest.approx(0.1, rel=0.3)
    assert residual_of(images[0], basis).q == pytest.approx(1, abs=0.15)


def test_too_few_components_are_called_underfit(basis):
    image = noisy(galaxy(radius=6, peak=600) + galaxy(radius=1, axis_ratio=1, peak=900))
    few, automatic = residual_of(image, basis, components=1), residual_of(image, basis)
    assert few.verdict == "underfit"
    assert automatic.components > 1
    assert automatic.q_fit < few.q_fit / 2


def test_the_user_can_choose_the_other_galaxy(basis):
    image = noisy(galaxy() + galaxy(centre=(55, 40), peak=80))
    found = residual_of(image, basis, corrections=Corrections(centre=(54.5, 40.4)))
    assert found.centre == pytest.approx((55, 40), abs=0.2)
    assert found.companions[0] == pytest.approx(CENTRE, abs=0.2)
    assert abs(found.image[40, 55]) < 6


def test_painted_pixels_have_no_say(basis):
    hole = spot(40, 30, peak=-25, sigma=1)
    image = noisy(galaxy() + hole)
    painted = residual_of(image, basis, corrections=Corrections(ignored=((40, 30, 3),)))
    assert painted.mask[30, 40]
    assert painted.q_fit < 1.2 < residual_of(image, basis).q_fit
    assert kept(painted.image, hole) == pytest.approx(1, abs=0.05)


def test_the_order_of_the_training_stamps_does_not_matter():
    images = [noisy(galaxy(radius=3 + n), n) for n in range(4)]
    assert learn(images).name == learn(images[::-1]).name


def test_size_bins_divide_the_sample_and_subtract_as_well():
    radii = np.linspace(2, 7, 10)
    galaxies = [clean_galaxy(make_frame(noisy(galaxy(radius=r), n))) for n, r in enumerate(radii)]
    basis = build_basis(galaxies * 20, "bins")
    assert basis.for_size(1)[0] is basis.bins[0] is not basis.for_size(30)[0]
    for sized in (basis, build_basis(galaxies, "rescale")):
        assert residual_of(noisy(galaxy(radius=5), 77), sized).q == pytest.approx(1, abs=0.15)


def test_an_outlier_is_a_seed_its_wings_and_a_margin():
    significance = np.zeros((7, 12))
    significance[3, 2:5] = 2.5, 4, 2.5
    significance[3, 9] = 3  # with no seed
    found = outliers(significance, 3.5, 2.2).reshape(significance.shape)
    assert np.flatnonzero(found[3]).tolist() == [1, 2, 3, 4, 5]
    assert np.flatnonzero(found[:, 3]).tolist() == [2, 3, 4]
    assert found.sum() == 11
