import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skies import CENTRE, SHAPE, galaxy, kept, noisy, ring, spot

from lensview import BadStamp, Corrections, LensviewError, analyse

SECOND = (54, 38)


def companion(centre=SECOND, peak=90):
    return galaxy(centre=centre, radius=3.5, axis_ratio=0.85, angle=2, peak=peak)


def test_a_companion_is_subtracted_and_the_ring_between_them_is_kept(basis):
    found = analyse(noisy(galaxy() + companion() + ring()), basis).residual
    assert found.centre == pytest.approx(CENTRE, abs=0.15)
    assert np.array(found.companions) == pytest.approx(np.array([SECOND]), abs=0.2)
    assert kept(found.image, ring()) == pytest.approx(1, abs=0.1)
    assert np.mean((found.image - ring()) ** 2) == pytest.approx(1, abs=0.1)


def test_three_galaxies_are_fitted_together(basis):
    places = [(38, 49), SECOND]
    image = noisy(galaxy() + sum(map(companion, places)))
    found = analyse(image, basis).residual
    assert np.array(sorted(found.companions)) == pytest.approx(np.array(places), abs=0.2)
    assert np.mean(found.image**2) == pytest.approx(1, abs=0.1)
    np.testing.assert_allclose(found.image + found.model, image, atol=1e-3)


def test_the_count_and_q_belong_to_the_main_galaxy(basis):
    image = noisy(galaxy(radius=6, peak=300) + galaxy(radius=1, peak=400) + companion(peak=500))
    few = analyse(image, basis, components=1).residual
    assert few.q == pytest.approx(few.q_curve[0], rel=1e-3)
    assert few.q > 2 * analyse(image, basis).residual.q
    assert abs(few.image[SECOND[::-1]]) < 0.05 * 500


@pytest.mark.parametrize(
    "light",
    [
        ring(span=70, peak=60),
        ring(span=120, peak=150, radius=9),
        spot(48, 33, peak=300) + spot(29, 27, peak=60),
        sum(
            spot(CENTRE[0] + 11 * np.cos(a), CENTRE[1] + 11 * np.sin(a), 2000)
            for a in (0, 1, 3, 4.6)
        ),
        spot(50, 36, peak=250),
        galaxy(centre=SECOND, radius=2, peak=15),
    ],
    ids=["short arc", "bright arc", "double", "quad", "lone point", "small neighbour"],
)
def test_whatever_could_be_lensed_stays(basis, light):
    analysis = analyse(noisy(galaxy() + light), basis)
    assert (analysis.residual.companions, analysis.flags) == ((), ())
    assert kept(analysis.residual.significance, light) == pytest.approx(1, abs=0.12)


@settings(max_examples=10)
@given(st.floats(0, 2 * np.pi))
def test_a_host_is_found_though_its_ring_runs_through_the_middle(basis, direction):
    centre = 35.5 + 11 * np.cos(direction), 30 + 11 * np.sin(direction)
    arc = ring(centre=centre, radius=11, peak=12)
    found = analyse(noisy(galaxy(centre=centre) + arc), basis).residual
    assert found.centre == pytest.approx(centre, abs=0.3)
    assert kept(found.image, arc) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize(
    "places",
    [[(9, 2, 1500), (-3.5, -1, 200)], [(5, 0, 900), (2, 5, 700), (-5, 1, 450), (-1, -5, 200)]],
)
def test_a_quasars_image_is_not_taken_for_its_faint_lens(basis, places):
    images = sum(spot(35.5 + x, 30 + y, peak, 1.2) for x, y, peak in places)
    analysis = analyse(noisy(galaxy(centre=(35.5, 30), peak=15) + images), basis)
    assert analysis.flags == ()
    assert kept(analysis.residual.significance, images) == pytest.approx(1, abs=0.05)


def test_the_galaxy_at_the_middle_stays_the_main_one_beside_a_brighter_one(basis):
    found = analyse(noisy(galaxy() + companion(peak=400)), basis).residual
    assert found.centre == pytest.approx(CENTRE, abs=0.2)
    assert len(found.companions) == 1


def test_the_user_puts_a_companion_back(basis):
    image = noisy(galaxy() + companion())
    found = analyse(image, basis, corrections=Corrections(removed=((55, 37),))).residual
    assert found.companions == ()
    assert kept(found.image, companion()) == pytest.approx(1, abs=0.1)


def test_the_user_adds_a_galaxy_with_a_rough_click(basis):
    small = galaxy(centre=SECOND, radius=2, peak=15)
    corrections = Corrections(added=((56, 37), (55, 39), (36, 29)))
    found = analyse(noisy(galaxy() + small), basis, corrections=corrections).residual
    assert np.array(found.companions) == pytest.approx(np.array([SECOND]), abs=0.4)
    assert abs(kept(found.image, small)) < 0.1


def test_a_place_off_the_stamp_or_of_the_wrong_form_is_refused(basis):
    with pytest.raises(BadStamp, match="outside"):
        analyse(noisy(galaxy()), basis, corrections=Corrections(added=((500, 3),)))
    with pytest.raises(LensviewError, match=r"\(x, y\)"):
        analyse(noisy(galaxy()), basis, corrections=Corrections(added=(50, 3)))


def cut(image):
    image[:, 44:] = np.nan
    return image


@pytest.mark.parametrize(
    ("image", "flags", "verdict"),
    [
        (noisy(galaxy()), (), "good"),
        (noisy(spot(*CENTRE, peak=500)), ("star",), None),
        (noisy(np.zeros(SHAPE)), ("blank",), "no galaxy"),
        (cut(noisy(galaxy())), ("edge",), None),
    ],
)
def test_a_star_a_blank_and_an_edge_are_named(basis, image, flags, verdict):
    analysis = analyse(image, basis)
    assert analysis.flags == flags
    assert verdict in (None, analysis.residual.verdict)


def test_a_fit_is_not_good_beside_a_brighter_galaxy_that_was_left(basis):
    image = noisy(galaxy() + companion((45, 33), peak=400))
    left = analyse(image, basis, corrections=Corrections(removed=((45, 33),))).residual
    assert (left.verdict, analyse(image, basis).residual.verdict) == ("mostly masked", "good")


def test_a_fit_is_not_good_when_most_of_the_galaxy_is_brushed_out(basis):
    discs = tuple((CENTRE[0] + 7 * np.cos(a), CENTRE[1] + 7 * np.sin(a), 5.5) for a in range(6))
    found = analyse(noisy(galaxy()), basis, corrections=Corrections(ignored=discs)).residual
    assert found.q_fit < 1.4
    assert found.verdict == "mostly masked"
