from functools import partial

import numpy as np
import pytest
from skies import CENTRE, galaxy, kept, noisy, offsets, ring, write_colour_stamps, write_fits

from lensview import analyse, open_survey
from lensview.io.images.stamps import read_stamp
from lensview.workflows.pipeline.analysis import Analysis

RADIUS = np.hypot(*offsets())


def coloured(survey, row, basis):
    stamp = survey[row]
    read_band = partial(read_stamp, survey.objects[row])
    analysis = Analysis(stamp, basis, read_band=read_band, typical=survey.typical)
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
        noisy((galaxy(shape, CENTRE, psf=2) + arc).reshape(30, 2, 36, 2).mean((1, 3))),
        PIXSCALE=0.2,
    )
    survey = open_survey(tmp_path)
    others, _, residual = coloured(survey, 0, basis)
    np.testing.assert_allclose(residual.brightness, analyse(survey[0], basis).residual.significance)
    assert kept(others["Y"].residual, arc) == pytest.approx(
        0.75, abs=0.2
    )  # blurred by the resampling
