import numpy as np
import pytest
from scipy import ndimage
from skies import galaxy, kept, noisy, offsets, ring, spot, write_colour_stamps, write_fits

from lensview import analyse, open_survey
from lensview.science.image.stretch import tinted_residual
from lensview.workflows.pipeline.analysis import Analysis

RADIUS = np.hypot(*offsets())


def coloured(survey, row, basis):
    stamp = survey[row]
    analysis = Analysis(stamp, basis, typical=survey.typical)
    return {
        name: analysis.band(name) for name in stamp.bands if name != stamp.band
    }, *analysis.colours


def test_unequal_psfs_draw_no_coloured_ring(tmp_path, basis):
    others, original, residual = coloured(open_survey(write_colour_stamps(tmp_path)), 0, basis)
    annuli = [(r <= RADIUS) & (r + 2 > RADIUS) for r in range(0, 12, 2)]
    for image in (others["g"].residual, others["i"].residual, residual.brightness):
        assert max(abs(image[annulus].mean()) for annulus in annuli[1:]) < 0.8
        assert abs(image[annuli[0]].mean()) < 0.005 * others["i"].original.max()
    tints = np.array([original.tint[annulus].mean(axis=0) for annulus in annuli[:3]])
    assert np.ptp(tints, axis=0).max() < 0.1
    assert tints[0, 0] > tints[0, 1] > tints[0, 2]


def test_a_blue_ring_stays_blue_and_whole(tmp_path, basis):
    others, _, residual = coloured(open_survey(write_colour_stamps(tmp_path)), 2, basis)
    assert kept(others["g"].residual * others["g"].sigma, ring(peak=8)) == pytest.approx(
        1, abs=0.12
    )
    red, _, blue = residual.tint[np.abs(RADIUS - 12) < 1].mean(axis=0)
    assert blue > 2 * red


def test_vis_gives_the_brightness_though_the_other_band_is_coarser(tmp_path, basis):
    shape = (60, 72)
    arc = ring(shape, span=150, peak=6)
    write_fits(tmp_path / "x_VIS.fits", noisy(galaxy(shape) + arc), PIXSCALE=0.1)
    write_fits(
        tmp_path / "x_Y.fits",
        noisy(ndimage.gaussian_filter(galaxy(shape) + arc, 1.5).reshape(30, 2, 36, 2).mean((1, 3))),
        PIXSCALE=0.2,
    )
    survey = open_survey(tmp_path)
    others, _, residual = coloured(survey, 0, basis)
    np.testing.assert_allclose(residual.brightness, analyse(survey[0], basis).residual.significance)
    resampled = ndimage.gaussian_filter(arc, np.hypot(1.5, 1))
    per_coarse_pixel = 4 * others["Y"].residual * others["Y"].sigma
    assert kept(per_coarse_pixel, resampled) == pytest.approx(1, abs=0.15)


def two_bands(folder, basis, main, other):
    write_fits(folder / "x_VIS.fits", noisy(main, 1))
    write_fits(folder / "x_Y.fits", noisy(other, 2))
    others, _, residual = coloured(open_survey(folder), 0, basis)
    return others["Y"], residual


ARC, COUNTER_IMAGE = ring(span=90, middle=0, peak=12), ring(radius=6, span=60, middle=180, peak=12)


def hue(picture, light):
    red, _, blue = picture.tint[light > 8].mean(axis=0)
    return red / blue


def test_a_shifted_band_leaves_no_dipole_and_one_hue(tmp_path, basis):
    infrared = ndimage.gaussian_filter(4 * galaxy() + ARC + COUNTER_IMAGE, 1.6)
    shifted = ndimage.shift(infrared, (0.7, -1.1), mode="nearest")
    band, picture = two_bands(tmp_path, basis, galaxy() + ARC + COUNTER_IMAGE, shifted)
    arcs = ndimage.shift(ndimage.gaussian_filter(ARC + COUNTER_IMAGE, 1.6), (0.7, -1.1))
    left = ndimage.gaussian_filter(band.residual * band.sigma - arcs, 1.5)
    assert np.abs(left[RADIUS < 15]).max() < 0.005 * infrared.max()
    assert hue(picture, COUNTER_IMAGE) == pytest.approx(hue(picture, ARC), rel=0.1)


def test_a_real_difference_in_colour_is_drawn(tmp_path, basis):
    infrared = 4 * galaxy() + ARC + 5 * COUNTER_IMAGE
    _, picture = two_bands(tmp_path, basis, galaxy() + ARC + COUNTER_IMAGE, infrared)
    assert hue(picture, COUNTER_IMAGE) > 2.5 * hue(picture, ARC)


def test_over_subtraction_in_either_band_is_drawn_darker_than_the_sky(tmp_path, basis):
    holes = spot(48, 22, peak=-3, sigma=2), spot(24, 36, peak=-3, sigma=2)
    _, picture = two_bands(tmp_path, basis, galaxy() + holes[0], galaxy() + holes[1])
    drawn = tinted_residual(picture, 9).mean(axis=-1)
    for hole in holes:
        assert drawn[hole < -2].mean() < 0.7 * drawn[RADIUS > 22].mean()


def test_companions_are_subtracted_in_every_band(tmp_path, basis):
    second = galaxy(centre=(54, 38), peak=90, axis_ratio=0.9)
    band, _ = two_bands(tmp_path, basis, galaxy() + second, galaxy(psf=1.6) + 2 * second)
    assert np.mean(band.significance**2) == pytest.approx(1, abs=0.1)
    assert abs(kept(band.residual, second)) < 0.02


def test_a_band_that_was_cut_at_another_place_is_lined_up(tmp_path, basis):
    points = sum(spot(x, y, 40) for x, y in ((15, 12), (20, 45), (52, 15), (50, 47), (10, 30)))
    image = galaxy() + points
    band, _ = two_bands(tmp_path, basis, image, ndimage.shift(image, (-4, 9)))
    assert kept(band.residual * band.sigma, points) == pytest.approx(1, abs=0.1)
