import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lensview.science.lensing.deflection import Group, Halo, Lens
from lensview.science.lensing.images import images_of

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


@given(st.floats(0.1, 0.85), st.floats(0, 6))
def test_an_isothermal_sphere_makes_the_two_images_of_the_textbook(offset, direction):
    along = np.exp(1j * direction)
    found = images_of(Lens(10), (10 * offset * along.real, 10 * offset * along.imag), 25)
    inner, outer = sorted(found, key=lambda image: image[1])
    assert complex(*outer[0]) == pytest.approx(10 * (offset + 1) * along, abs=0.01)
    assert complex(*inner[0]) == pytest.approx(10 * (offset - 1) * along, abs=0.01)
    assert (inner[1], outer[1]) == pytest.approx((1 - 1 / offset, 1 + 1 / offset), rel=0.01)


def test_a_quad_has_two_images_of_each_parity_whose_magnifications_sum_to_about_2_8():
    """That sum is nearly the same for every isothermal ellipsoid (Dalal 1998)."""
    magnifications = np.array([each for _, each in images_of(Lens(10, 0.7, 0.4), (0.5, 0.3), 25)])
    assert sorted(np.sign(magnifications)) == [-1, -1, 1, 1]
    assert magnifications.sum() == pytest.approx(2.8, abs=0.1)


def test_the_members_of_a_group_add_up_and_can_share_one_einstein_radius():
    group = Group((((0, 0), Lens(1)), ((0, 0), Lens(2))))
    np.testing.assert_allclose(group.trace(X, Y), Lens(3).trace(X, Y), atol=1e-6)
    scaled = group.with_einstein_radius(1.5)
    np.testing.assert_allclose(scaled.trace(X, Y), Lens(1.5).trace(X, Y), atol=1e-5)
    moved = Group((((1, -2), Lens(1)),)).trace(np.array([4.0]), np.array([-2.0]))
    np.testing.assert_allclose(moved, [[3], [-2]], atol=1e-5)
