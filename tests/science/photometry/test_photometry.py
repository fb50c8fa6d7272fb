import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from skies import CENTRE, galaxy, noisy, ring, spot, write_fits

from lensview import Stamp, analyse, open_survey
from lensview.model.handwork import Handwork, Marks, pooled
from lensview.model.labels.grades import Label
from lensview.model.settings import Settings
from lensview.science.image.stretch import residual_limit
from lensview.workflows.pipeline.photometry import measure

AB = Settings(zero_points=(("", 30.0),))


def measured(image, basis, seed=0, **marks):
    return measure(analyse(Stamp("", noisy(image, seed)), basis), Marks(**marks), AB, "")


@pytest.mark.parametrize("span", [70, 200, 360])
def test_the_light_of_arc_and_host_comes_back(basis, span):
    arc, host = ring(peak=8, span=span), galaxy()
    found = measured(host + arc, basis)
    assert found["arc_flux"] == pytest.approx(arc.sum(), rel=0.1)
    assert found["arc_mag"] == pytest.approx(30 - 2.5 * np.log10(arc.sum()), abs=0.11)
    y, x = np.indices(host.shape)
    inside = np.hypot(x - CENTRE[0], y - CENTRE[1]) < found["host_aperture_px"]
    assert found["host_flux"] == pytest.approx(host[inside].sum(), rel=0.05)


def test_the_snr_is_that_of_repeated_exposures(basis):
    image = galaxy() + ring(radius=18, peak=6, span=60)
    runs = [measured(image, basis, seed, circle=(*CENTRE, 18)) for seed in range(12)]
    fluxes = [run["arc_flux"] for run in runs]
    claimed = np.mean([run["arc_snr"] for run in runs])
    assert claimed == pytest.approx(np.mean(fluxes) / np.std(fluxes), rel=0.5)


def test_the_circle_and_the_marks_choose_the_light(basis):
    near, far = spot(44, 29, peak=12), spot(12, 40, peak=25)
    image = galaxy() + near + far
    assert measured(image, basis, circle=(*CENTRE, 8))["arc_flux"] == pytest.approx(
        near.sum(), rel=0.25
    )
    found = measured(image, basis, circle=(*CENTRE, 8), images=((12, 40),))
    assert found["arc_flux"] == pytest.approx(far.sum(), rel=0.1)
    assert np.isnan(measured(galaxy(), basis, circle=(*CENTRE, 20))["arc_flux"])


def test_colours_are_right_under_unequal_psfs(basis, tmp_path):
    for band, host, arc, blur in (("g", 1, 8, 1.7), ("r", 3, 4, 0), ("i", 5, 4, 1.1)):
        sharp = host * galaxy(peak=100) + ring(peak=arc)
        write_fits(tmp_path / f"c_{band}.fits", noisy(gaussian_filter(sharp, blur), host), ra=10)
    stamp = open_survey(tmp_path)["c"]
    settings = Settings(zero_points=(("g", 31.0), ("", 30.0)))
    found = measure(analyse(stamp, basis), Marks(), settings, "r")
    assert found["arc_g-r"] == pytest.approx(1 - 2.5 * np.log10(8 / 4), abs=0.15)
    assert found["host_g-r"] == pytest.approx(1 + 2.5 * np.log10(3), abs=0.1)
    assert found["host_r-i"] == pytest.approx(2.5 * np.log10(5 / 3), abs=0.1)


@pytest.mark.parametrize(
    ("cards", "unit", "zero"), [({"MAGZERO": 28}, 1, 28), ({}, 1e-12, 0), ({}, 1, np.nan)]
)
def test_a_magnitude_needs_a_believable_zero_point(basis, tmp_path, cards, unit, zero):
    write_fits(tmp_path / "g.fits", noisy(galaxy()) * np.float32(unit), **cards)
    stamp = open_survey(tmp_path)[0]
    found = measure(analyse(stamp, basis), Marks(), Settings(), stamp.band)
    wanted = zero - 2.5 * np.log10(found["host_flux"])
    assert found["host_mag"] == pytest.approx(wanted, nan_ok=True)


def test_a_neighbour_does_not_set_the_stretch():
    arc = noisy(ring(peak=14))
    assert residual_limit(arc + spot(58, 40, 900, 3), CENTRE, 15) == pytest.approx(14, abs=2)


numbers = st.floats(1, 500)
places = st.tuples(numbers, numbers)
several = st.lists(places, max_size=3).map(tuple)
works = st.fixed_dictionaries(
    {},
    optional={
        "centre": places,
        "ignored": st.lists(st.tuples(numbers, numbers, numbers), max_size=3).map(tuple),
        "added": several,
        "circle": st.tuples(numbers, numbers, numbers),
        "images": several,
    },
).map(Handwork.from_parts)


@given(works, works)
def test_handwork_is_stored_moved_and_pooled_without_loss(first, second):
    assert Handwork.of(Label("", comment=first.as_text())) == first
    there = first.moved(lambda at: (2 * at[0], 2 * at[1]), 2, (10**9, 10**9))
    assert there.moved(lambda at: (at[0] / 2, at[1] / 2), 0.5, (10**9, 10**9)) == first
    assert pooled([first, second]).parts == first.parts | second.parts
