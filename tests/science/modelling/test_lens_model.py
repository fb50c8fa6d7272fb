from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skies import CENTRE, SHAPE, galaxy, lensed, noisy, offsets, spot

from lensview import BadStamp, Corrections, LensHint, LensviewError, Stamp, analyse
from lensview.model import lens_table
from lensview.science.modelling import blobs

HOST = galaxy(radius=7, peak=200)


def modelled(basis, light, **options):
    return analyse(Stamp("", noisy(HOST + light), **options), basis).lens_model


def misses(found, true):
    return np.linalg.norm(found[:, None, :2] - true, axis=2).min(axis=0)


@pytest.mark.parametrize(
    ("radius", "source"), [(12, (0.6, 0.3)), (12, (4, -2)), (7, (1, 1.5)), (17, (-1, 1))]
)
def test_a_lens_is_found_with_no_guess(basis, radius, source):
    light, images = lensed(radius, source)
    model = modelled(basis, light)
    assert model.einstein_radius_px == pytest.approx(radius, rel=0.03)
    assert abs(model.einstein_radius_px - radius) < 3 * model.radius_error_px < 0.2 * radius
    assert model.source == pytest.approx(np.add(source, CENTRE), abs=0.6)
    assert model.magnification == pytest.approx(light.sum() / 260, rel=0.35)
    assert np.sum((model.light - light) ** 2) < 0.06 * np.sum(light**2)
    assert model.verdict == "lens"
    assert misses(model.images, images).min() < 2


@pytest.mark.parametrize("source", [(0.5, 0.4), (3.5, -2)], ids=["quad", "double"])
def test_point_images_are_put_where_they_are(basis, source):
    light, images = lensed(source=source, size=0, flux=90, axis_ratio=0.7)
    model = modelled(basis, light)
    assert model.einstein_radius_px == pytest.approx(12, rel=0.03)
    assert len(model.images) == len(images)
    assert misses(model.images, images).max() < 0.7


def test_the_critical_curve_encloses_the_radius_and_the_caustic_a_quads_source(basis):
    from skimage.measure import points_in_poly

    model = modelled(basis, lensed(source=(0.4, 0.3), axis_ratio=0.7)[0])
    curve, caustic = (max(each, key=len) for each in (model.critical_curves, model.caustics))
    x, y = (curve - CENTRE).T
    area = abs(np.sum(x[:-1] * y[1:] - x[1:] * y[:-1])) / 2
    assert np.sqrt(area / np.pi) == pytest.approx(12, rel=0.03)
    assert points_in_poly([model.source, np.add(CENTRE, 5)], caustic).tolist() == [True, False]


def test_a_subtracted_companion_has_mass(basis):
    place = CENTRE[0] + 24, CENTRE[1] - 3
    light, _ = lensed(source=(4.5, 0), others=[(24, -3, 4.0)])
    image = noisy(HOST + light + galaxy(centre=place, radius=5, peak=160))
    model = analyse(image, basis, corrections=Corrections(added=(place,))).lens_model
    main, _, other = model.lenstronomy["kwargs_lens"]
    assert (main["theta_E"], other["theta_E"]) == pytest.approx((12, 4), abs=1.5)
    assert model.einstein_radius_px == pytest.approx(12 + 4 * 13 / 48, rel=0.03)


def spiral():
    x, y = offsets()
    radius = np.hypot(x, y) + 0.1
    arms = np.maximum(np.cos(2 * np.arctan2(y, x) - 5 * np.log(radius)), 0) ** 2
    return ndimage.gaussian_filter(14 * arms * (radius / 9) ** 2 * np.exp(2 - radius / 4.5), 1)


@pytest.mark.parametrize(
    "light",
    [0, spot(48, 33), spot(48, 33) + spot(33, 41) + spot(40, 9, 12), spiral()],
    ids=["nothing", "a neighbour", "three neighbours", "a spiral"],
)
def test_anything_else_is_undecided(basis, light):
    assert modelled(basis, light).verdict == "undecided"


def test_lenstronomy_draws_the_same_picture_from_the_keywords(basis):
    from lenstronomy.LensModel.lens_model import LensModel
    from lenstronomy.LightModel.light_model import LightModel

    light, _ = lensed(source=(2, 1), size=2, flux=900)
    psf = spot(7, 7, 1, 1.0, (15, 15))
    analysis = analyse(Stamp("", 1e-9 * noisy(HOST + light), psf=psf / psf.sum()), basis)
    model = analysis.lens_model
    given = lens_table.keywords_of(lens_table.packed(model.row, model.lenstronomy))
    assert given["unit"] == "pixel"
    lens, source = given["kwargs_model"].values()
    x, y = LensModel(lens).ray_shooting(*offsets(SHAPE, model.centre), given["kwargs_lens"])
    drawn = LightModel(source).surface_brightness(x.ravel(), y.ravel(), given["kwargs_source"])
    drawn = ndimage.gaussian_filter(drawn.reshape(SHAPE), 1.0)
    ours = model.light * analysis.subtraction.frame.sigma
    assert np.sum((drawn - ours) ** 2) < 0.02 * np.sum(ours**2)
    assert np.sum((drawn - 1e-9 * light) ** 2) < 0.03 * np.sum(ours**2)
    x, y = LensModel(lens).ray_shooting(
        *(model.images[:, :2] - model.centre).T, given["kwargs_lens"]
    )
    assert np.abs(np.column_stack([x, y]) + model.centre - model.source).max() < 0.02


@pytest.mark.parametrize(("sigma", "is_used"), [(1.0, True), (4.0, False)])
def test_a_psf_is_used_unless_it_is_wider_than_the_galaxy(basis, sigma, is_used):
    psf = spot(15.5, 14, 1, sigma, (30, 31))
    model = modelled(basis, lensed()[0], psf=psf / psf.sum())
    assert model.has_psf == is_used
    assert model.fwhm_px == pytest.approx(2.355, rel=0.3 if is_used else 0.4)
    assert model.source == pytest.approx(np.add((1.5, 1), CENTRE), abs=0.4)


def test_a_hint_chooses_between_two_lenses(basis):
    small, images = lensed(8, (2, 0.5), 0, flux=25)
    analysis = analyse(noisy(HOST + small + lensed(20, (1, -1), size=0.6, flux=50)[0]), basis)
    assert analysis.lens_model.einstein_radius_px == pytest.approx(20, rel=0.03)
    for hint in (
        LensHint(images=tuple(map(tuple, images.round()))),
        LensHint(radius_px=8.5),
        LensHint(radius_px=8.5, source=(CENTRE[0] + 2.3, CENTRE[1] + 0.2)),
    ):
        assert analysis.model_lens(hint).einstein_radius_px == pytest.approx(8, rel=0.05)


@pytest.mark.parametrize("flux", [4, 40])
def test_a_hint_that_repeats_the_model_is_no_evidence_for_it(basis, flux):
    analysis = analyse(noisy(HOST + lensed(11, (4, 1), flux=flux)[0]), basis)
    found = analysis.lens_model
    for hint in (
        LensHint(radius_px=found.einstein_radius_px),
        LensHint(found.images[:2, :2].tolist()),
    ):
        again = analysis.model_lens(hint)
        assert (again.evidence, again.radius_error_px) == (found.evidence, found.radius_error_px)


def test_a_radius_that_a_hint_holds_wrong_has_an_error_to_match(basis):
    model = analyse(noisy(HOST + lensed(12, (4, 1))[0]), basis).model_lens(LensHint(radius_px=13.5))
    assert abs(model.einstein_radius_px - 12) < 2 * model.radius_error_px


@pytest.mark.parametrize(
    ("image", "cause"),
    [(noisy(0 * HOST), "no galaxy"), (noisy(HOST)[21:38, 28:45], "20 px")],
    ids=["blank", "tiny"],
)
def test_a_stamp_that_cannot_hold_a_lens_gets_a_cause(basis, image, cause):
    with pytest.raises(BadStamp, match=cause):
        _ = analyse(image, basis).lens_model


@pytest.mark.parametrize("radius", [0, -3, np.nan])
def test_an_impossible_hint_is_refused(basis, radius):
    with pytest.raises(LensviewError, match="positive"):
        analyse(noisy(HOST), basis).model_lens(LensHint(radius_px=radius))


def test_gaps_and_the_flux_unit_change_little(basis):
    stamp = Stamp("", noisy(HOST + lensed()[0]))
    gappy = 1e12 * stamp.image
    gappy[:8], gappy[:, 44:46] = np.nan, np.nan
    first, second = (
        analyse(each, basis).lens_model for each in (stamp, replace(stamp, image=gappy))
    )
    assert second.einstein_radius_px == pytest.approx(first.einstein_radius_px, rel=0.01)


SMALL = st.floats(-0.8, 0.8)


@given(st.tuples(SMALL, SMALL, st.floats(-3, 1), SMALL, SMALL, SMALL))
def test_a_blob_has_its_flux_and_its_derivatives(values):
    blob, places = np.array(values), np.array(offsets((101, 101), (50, 50)), float) / 2
    footprint = np.array([0.5, 0.4, 0.1])
    derivatives = np.empty((6, 101, 101))
    light = blobs.draw(blob, places, footprint, derivatives)
    assert light.sum() / 4 == pytest.approx(np.exp(blob[blobs.FLUX]), rel=0.01)
    for step, found in zip(1e-4 * np.eye(6), derivatives, strict=True):
        up, down = (blobs.draw(blob + sign * step, places, footprint) for sign in (1, -1))
        np.testing.assert_allclose(found, (up - down) / 2e-4, atol=1e-4)
