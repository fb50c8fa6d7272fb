from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skies import CENTRE, SHAPE, galaxy, kept, noisy, ring, spot

from lensview.model.settings import IslandParameters
from lensview.science.detectors.island_fit import fit_island_parameters
from lensview.science.detectors.islands import award_points, padded
from lensview.science.detectors.search import SearchImage, search
from lensview.science.evaluation.metrics import area_under_curve
from lensview.science.image.curvelet import denoise
from lensview.science.image.frame import make_frame
from lensview.science.image.polar import ANGLES, to_polar
from lensview.science.scoring.features import HostGalaxy, features_of
from lensview.science.scoring.network import as_inputs


def found_in(image):
    return search(SearchImage(noisy(image), CENTRE, half_light_radius_px=8), IslandParameters())


def spots(*places, peak=10):
    return sum(spot(CENTRE[0] + x, CENTRE[1] + y, peak) for x, y in places)


@pytest.mark.parametrize("shape", [(101, 101), (119, 64), (128, 128), (17, 30)])
@pytest.mark.parametrize("blur", [0, 0.8])
def test_pure_noise_does_not_come_out_as_arcs(shape, blur):
    frame = make_frame(ndimage.gaussian_filter(noisy(np.zeros(shape)), blur))
    denoised = denoise(frame.image, correlation=frame.correlation)
    assert np.std(denoised) < 0.2 * frame.correlation
    assert np.quantile(denoised, 0.999) < 0.7 * frame.correlation


@pytest.mark.parametrize("size", [101, 119])
def test_denoising_keeps_a_ring_and_its_gaps(size):
    arc = ring((size, size), (50, 50), radius=20, peak=2.5)
    image = noisy(arc)
    image[3, 4] = np.nan
    denoised = denoise(image)
    assert np.argwhere(np.isnan(denoised)).tolist() == [[3, 4]]
    assert kept(denoised, arc) == pytest.approx(1, abs=0.15)
    assert np.nanstd(denoised - arc) < 0.3


def test_polar_angles_run_anticlockwise_from_x():
    polar = to_polar(spot(CENTRE[0], CENTRE[1] + 10), CENTRE, np.arange(20.0))
    radius, spoke = np.unravel_index(polar.argmax(), polar.shape)
    assert (radius, np.degrees(ANGLES[spoke])) == pytest.approx((10, 90))


@pytest.mark.parametrize(("radius", "span"), [(6, 360), (12, 360), (20, 360), (14, 100)])
def test_rings_and_partial_arcs_are_found_at_their_radius(radius, span):
    found = found_in(ring(radius=radius, peak=2.5, span=span)).ring
    assert found.peak_radius_px == pytest.approx(radius, abs=0.4)
    assert found.significance > 3.5
    if span < 360:
        assert np.degrees(found.angle) == pytest.approx(60, abs=40)


def test_noise_and_stars_are_not_rings():
    scores = [
        search(SearchImage(noisy(np.zeros(SHAPE), n), CENTRE), IslandParameters()).ring.significance
        for n in range(20)
    ]
    assert max(scores) < 3
    assert found_in(spot(52, 35, peak=500)).ring.significance < 3.5


@pytest.mark.parametrize(("arc", "counter_image"), [(16, 8), (14, 10), (18, 6)])
def test_the_einstein_radius_lies_between_arc_and_counter_image(arc, counter_image):
    image = ring(radius=arc, span=50, peak=8) + ring(radius=counter_image, span=40, middle=240)
    assert found_in(image).lens.einstein_radius_px == pytest.approx(12, rel=0.1)


def test_the_ellipse_of_equation_7():
    ellipse = found_in(ring(radius=12, axis_ratio=0.7)).ellipse
    assert ellipse.semi_major_px == pytest.approx(12 / 0.7**0.5, rel=0.04)
    assert ellipse.semi_minor_px == pytest.approx(12 * 0.7**0.5, rel=0.04)
    assert np.sin(ellipse.angle) == pytest.approx(0, abs=0.06)
    assert ellipse.coverage > 0.95


def test_the_four_images_of_a_quasar():
    places = [(-10, -2), (-3, 10), (2, -9), (11, 1)]
    found = found_in(spots(*places))
    np.testing.assert_allclose(sorted(found.point_images[:, :2].tolist()), places, atol=0.4)
    assert found.lens.einstein_radius_px == pytest.approx(10.2, rel=0.08)


def test_an_arc_is_tangential_and_bent_and_a_spoke_is_not():
    arc = found_in(ring(span=60, peak=8))
    spoke = found_in(spots(*((x, 0) for x in range(8, 17)), peak=3))
    assert arc.components.off_tangent[0] < 0.15 < 1.4 < spoke.components.off_tangent[0]
    assert arc.components.elongation[0] > 2
    assert arc.island_score > 3 * spoke.island_score


def test_points_worked_by_hand():
    def column(*values):
        return np.array(values, float)

    components = replace(
        padded([found_in(np.zeros(SHAPE)).components]),
        x=column(10, 0, 11), y=column(0, 12, 0), flux=column(50, 50, 1), major_px=column(2, 1, 9),
        minor_px=column(1, 1, 1), off_tangent=column(0.5, 0, 0), zeta=column(4, 1, 1),
        nearness=column(1, 1, 1),
    )  # fmt: skip
    first, second = 40 * np.exp(-0.25), 10
    alike = np.exp(-((0.2 / 0.5) ** 2))
    expected = [first * (1 + second / 20) * alike * 2**2, second * (1 + first / 20) * alike, 0]
    assert award_points(components, IslandParameters(5, 1, 1.5, 20, 0.5, 3)) == pytest.approx(
        expected
    )


def test_refitting_learns_what_the_labels_reward():
    images = [spots((10 + n / 3, 0), peak=3 + 27 * (n % 2)) for n in range(16)]
    components = padded([found_in(image).components for image in images])
    is_lens = np.arange(16) % 2 == 1
    points = award_points(components, fit_island_parameters(components, is_lens))
    assert area_under_curve(points.sum(axis=1), is_lens) == 1


def test_a_saturated_frame_does_not_overflow_sep():
    image = np.random.default_rng(0).uniform(0, 1e4, (600, 600)).astype(np.float32)
    assert np.isfinite(
        search(SearchImage(image, (300, 300), 1, 200), IslandParameters()).island_score
    )


def test_features_do_not_depend_on_orientation():
    def features(image, light, angle):
        searched = SearchImage(np.ascontiguousarray(image), (30, 30), 1, 4)
        features = features_of(
            searched, search(searched, IslandParameters()), HostGalaxy(light, 0.7, angle, 2, 1)
        )
        return as_inputs(features)

    square = (61, 61), (30, 30)
    image = noisy(ring(*square, span=120, peak=8) + ring(*square, radius=9, span=30, middle=250))
    light = galaxy(*square)
    turned = features(np.rot90(image), np.rot90(light), 0.5 - np.pi / 2)
    assert np.mean(np.abs(features(image, light, 0.5) - turned) < 0.05) > 0.95
