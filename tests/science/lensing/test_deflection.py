import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lensview.science.lensing.deflection import Halo, Lens
from lensview.science.simulation.arcs import ArcRecipe, draw_arc
from lensview.science.simulation.canvas import Canvas, Psf
from lensview.science.simulation.survey import Population, Telescope, simulate_stamp

X, Y = np.random.default_rng(0).uniform(-3, 3, (2, 50))


@pytest.mark.filterwarnings("ignore")
@given(
    st.floats(0.3, 2), st.floats(0.3, 0.99), st.floats(0, 3), st.floats(-0.1, 0.1), st.floats(1, 9)
)
def test_deflections_agree_with_lenstronomy(radius, ratio, angle, shear, scale):
    from lenstronomy.LensModel.Profiles.nfw import NFW
    from lenstronomy.LensModel.Profiles.shear import Shear
    from lenstronomy.LensModel.Profiles.sie import SIE

    ellipticity = (1 - ratio) / (1 + ratio) * np.exp(2j * angle)
    expected = np.sum(
        [
            SIE().derivatives(X, Y, radius, ellipticity.real, ellipticity.imag),
            Shear().derivatives(X, Y, shear, 0.03),
            NFW().derivatives(X, Y, scale, 0.7),
        ],
        axis=0,
    )
    lens = Lens(radius, ratio, angle, (shear, 0.03), Halo(scale, 0.7))
    np.testing.assert_allclose(lens.deflection(X, Y), expected, atol=1e-4)


@pytest.mark.parametrize("halo", [False, True])
@pytest.mark.parametrize("point_source", [False, True])
def test_arcs_have_the_radius_and_signal_asked_for(halo, point_source):
    canvas, radii = Canvas((64, 80), (41, 30), Psf(2)), []
    distance = np.hypot(*(np.indices((64, 80)) - np.array([30, 41])[:, None, None]))
    for seed in range(12):
        recipe = ArcRecipe(12, 50, point_source, halo)
        arc = draw_arc(np.random.default_rng(seed), canvas, recipe, axis_ratio=0.9, angle=0)
        flux = np.sort(arc.ravel())[::-1].cumsum()
        pixels = np.argmax(flux >= 0.9 * flux[-1]) + 1
        assert flux[pixels - 1] / pixels**0.5 == pytest.approx(50, rel=0.01)
        radii.append((arc * distance).sum() / arc.sum())
    assert np.median(radii) == pytest.approx(12.8, rel=0.08)  # the outer image is the brighter


def test_the_default_noise_is_euclid_vis():
    empty = Population(magnitude=(30, 31), neighbours_per_arcmin2=0)
    stamp = simulate_stamp(np.random.default_rng(0), "plain", Telescope(), empty)
    sky_electrons = 2260 * 10 ** (0.4 * (25.5 - 22.8)) * 0.1**2
    assert stamp.image.std() == pytest.approx(np.sqrt(sky_electrons + 9**2), rel=0.02)
