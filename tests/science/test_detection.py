import numpy as np
import pytest
from scipy import ndimage
from skies import CENTRE, SHAPE, kept, noisy, ring, spot

from lensview.science.curvelet import denoise
from lensview.science.frame import make_frame
from lensview.science.polar import ANGLES, to_polar
from lensview.science.rings import find_ring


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
    found = find_ring(noisy(ring(radius=radius, peak=2.5, span=span)), CENTRE)
    assert found.peak_radius_px == pytest.approx(radius, abs=0.4)
    assert found.significance > 3.5
    if span < 360:
        assert np.degrees(found.angle) == pytest.approx(60, abs=40)


def test_noise_and_stars_are_not_rings():
    scores = [find_ring(noisy(np.zeros(SHAPE), n), CENTRE).significance for n in range(20)]
    assert max(scores) < 3
    assert find_ring(noisy(spot(52, 35, peak=500)), CENTRE).significance < 3.5
