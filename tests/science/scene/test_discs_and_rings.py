"""A residual neither invents a ring on a flat disc, nor erases a whole one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skies import CENTRE, SHAPE, galaxy, kept, lensed, noisy, offsets, ring

from lensview import Corrections, Stamp, analyse
from lensview.model.analysis import FitVerdict
from lensview.science.modelling.doubts import Checks, doubt
from lensview.science.subtraction.verdict import verdict_on
from lensview.workflows.evaluation.diagnostics import recommended_count

X, Y = offsets()
RADIUS, ANGLE = np.hypot(X, Y), np.arctan2(Y, X)
NEAR = RADIUS < 14


def disc(radius=6.0, power=3.0, lean=0.0, peak=60):
    light = np.exp(-((np.hypot(X, Y / 0.8) / radius) ** power)) * (1 + lean * np.tanh(X / radius))
    light = ndimage.gaussian_filter(light, 1)
    return peak * light / light.max()


@settings(max_examples=12)
@given(st.floats(4.5, 8), st.floats(2.6, 5), st.floats(0, 0.2))
def test_a_flat_disc_leaves_only_noise(basis, radius, power, lean):
    residual = analyse(noisy(disc(radius, power, lean)), basis).residual
    assert np.mean(residual.image[NEAR] ** 2) < 1.3


def test_a_flat_disc_is_no_lens_and_leaves_noise_in_its_other_bands(basis):
    images = {"r": noisy(disc(power=4)), "g": noisy(disc(power=4, peak=40), 1)}

    def read(name):
        return Stamp("", images[name], band=name, bands=("r", "g"), read_band=read)

    analysis = analyse(read("r"), basis)
    assert analysis.lens_model.verdict == "undecided"
    assert not analysis.has_light_near(6)
    assert np.mean(analysis.band("g").residual[NEAR] ** 2) < 1.3


def test_an_arc_beside_a_flat_disc_stays(basis):
    arc = ring(radius=14, span=100)
    assert kept(analyse(noisy(disc() + arc), basis).residual.image, arc) == pytest.approx(
        1, abs=0.12
    )


@pytest.mark.parametrize("side", [40, 60])
@pytest.mark.parametrize("radius", [8, 11])
def test_an_even_ring_that_is_only_a_shoulder_stays(basis, side, radius):
    shape, centre = (side, side), (side / 2 - 0.3, side / 2 - 0.8)
    even = ring(shape, centre, radius, peak=6)
    residual = analyse(
        noisy(galaxy(shape, centre, axis_ratio=0.9, peak=150) + even), basis
    ).residual
    assert kept(residual.image, even) == pytest.approx(1, abs=0.2)


def test_a_saturated_core_is_flagged_and_left_out(basis):
    image = np.minimum(noisy(galaxy(peak=900)), 300)
    analysis = analyse(image, basis)
    assert "saturated" in analysis.flags and analysis.residual.defects[image == 300].all()
    assert np.mean(analysis.residual.image[NEAR & (image < 300)] ** 2) < 1.5
    assert "saturated" not in analyse(np.round(noisy(disc(power=5))), basis).flags


def test_the_host_is_found_when_the_middle_falls_on_its_ring(basis):
    centre = CENTRE[0] + 10, CENTRE[1]
    image = noisy(galaxy(centre=centre) + ring(centre=centre, radius=10, peak=12))
    assert analyse(image, basis).residual.centre == pytest.approx(centre, abs=0.5)


def test_unmasked_light_is_the_galaxys(basis):
    image = noisy(galaxy() + ring())
    plain = analyse(image, basis).residual
    opened = analyse(image, basis, corrections=Corrections(unmasked=((*CENTRE, 20),))).residual
    assert plain.mask[NEAR].any() and not opened.mask[NEAR].any()
    assert kept(opened.image, ring()) < 0.8 < kept(plain.image, ring())


@pytest.mark.parametrize("order", [1, 2, 4])
def test_a_pattern_is_noticed_though_the_mean_square_is_near_one(basis, order):
    analysis = analyse(noisy(galaxy(radius=6, axis_ratio=1, peak=40)), basis)
    fit, noise = analysis.subtraction, analysis.residual.in_sky_sigmas
    patterned = noise + 1.5 * np.cos(order * ANGLE) * np.exp(-0.5 * ((RADIUS - 5) / 1.5) ** 2)
    q_fit = fit.quality(patterned / fit.noise)[1]
    assert q_fit < 1.2
    assert [verdict_on(fit, each, q_fit) for each in (noise, patterned)] == ["good", "underfit"]


def test_the_components_add_up_to_the_model_and_decide_the_count(basis):
    fit = analyse(noisy(galaxy()), basis).subtraction
    count = fit.automatic_components
    images = fit.component_images(range(1, count + 1), np.arange(np.prod(SHAPE)).reshape(SHAPE))
    assert images.sum(axis=0) == pytest.approx(fit.galaxy, abs=1e-2)
    assert fit.gains[count - 1] > 3 > fit.gains[count:].mean()


def test_the_recommended_count_suits_nine_galaxies_in_ten():
    needed = np.array([2] * 8 + [5, 20])
    q_fit = np.where(np.arange(1, 33) < needed[:, None], 1.5, 1.0)
    assert recommended_count(q_fit, needed) == 5


@pytest.mark.parametrize(
    ("changes", "evidence", "words"),
    [
        ({}, 1.5, ""),
        ({}, 0.5, "too little"),
        ({"peak": 4}, 9, "no lensed light"),
        ({"left_by_disc": 0.05}, 9, "smooth disc"),
        ({"fit_verdict": FitVerdict.MOSTLY_MASKED}, 9, "cannot be trusted"),
        ({"is_at_edge": True}, 9, "edge"),
        ({"fit_verdict": FitVerdict.UNDERFIT, "hole": 10}, 9, "cannot be trusted"),
        ({"fit_verdict": FitVerdict.UNDERFIT}, 1.5, ""),
        ({"radius_over_host": 5}, 1.5, "too wide"),
        ({"radius_over_host": 5}, 5, ""),
    ],
)
def test_each_doubt_overrules_the_evidence(changes, evidence, words):
    sound = {
        "peak": 20,
        "hole": 3,
        "left_by_disc": 0.7,
        "radius_over_host": 1.5,
        "fit_verdict": FitVerdict.GOOD,
    }
    found = doubt(Checks(**sound | changes), evidence)
    assert words in found and bool(words) == bool(found)


def test_a_lens_is_undecided_once_most_of_its_galaxy_is_brushed_out(basis):
    image = noisy(galaxy(radius=7, peak=200) + lensed()[0])
    assert analyse(image, basis).lens_model.verdict == "lens"
    wings = tuple(
        (CENTRE[0] + 22 * np.cos(a), CENTRE[1] + 22 * np.sin(a), 6.5) for a in np.arange(24) / 3.8
    )
    brushed = analyse(image, basis, corrections=Corrections(ignored=((*CENTRE, 8), *wings)))
    assert (brushed.residual.verdict, brushed.lens_model.verdict) == ("mostly masked", "undecided")


def test_a_bright_ring_that_fills_a_compact_galaxys_aperture_is_no_cause_for_distrust(basis):
    even = ndimage.gaussian_filter(ring(radius=7, peak=60), 0.7)
    analysis = analyse(noisy(galaxy(radius=2.2, peak=400) + even), basis)
    fit = analysis.subtraction
    assert fit.mask[fit.aperture].mean() > 0.8
    assert kept(analysis.residual.image, even) == pytest.approx(1, abs=0.05)
    assert analysis.residual.verdict != "mostly masked"
