from dataclasses import replace

import numpy as np
import pytest
from skies import CENTRE, galaxy, noisy, ring, spot, write_colour_stamps

import lensview
from lensview import Stamp, analyse
from lensview.model.bands import tilt_between
from lensview.science.simulation.painting import ArcRanges
from lensview.workflows.pipeline.painting import painted

HOST = {"g": 0.4, "r": 1, "i": 1.5}
BLUE = {"g": 1.0, "r": 1, "i": 0.9}
RED = {"g": 0.15, "r": 1, "i": 2.6}
ONLY_R = {"g": 0, "r": 1, "i": 0}
OUTER, INNER = spot(CENTRE[0] + 13, CENTRE[1] + 2, 14), spot(CENTRE[0] - 8, CENTRE[1] - 1, 9)


def in_colour(*sources, units=(1, 1, 1)):
    stamps = {}
    for seed, (band, unit) in enumerate(zip(HOST, units, strict=True)):
        light = galaxy() * HOST[band] + sum(image * colour[band] for image, colour in sources)
        stamps[band] = Stamp("", noisy(light, seed) * unit, band=band, bands=tuple(HOST))
    return replace(stamps["r"], read_band=stamps.get)


def gain(basis, *sources, **options):
    return analyse(in_colour(*sources, **options), basis).colour_score


def test_two_blue_images_beat_the_hosts_colour_two_colours_and_one_band(basis):
    lens = gain(basis, (OUTER + INNER, BLUE))
    assert lens > 0
    assert lens > gain(basis, (OUTER + INNER, HOST)) + 0.5
    assert lens > gain(basis, (OUTER, BLUE), (INNER, RED)) + 0.5
    assert lens > gain(basis, (OUTER + INNER, ONLY_R)) + 1


def test_two_red_images_are_still_a_lens(basis):
    red = analyse(in_colour((OUTER + INNER, RED)), basis)
    assert red.score > 2
    assert red.colour_score > 0
    assert red.colour_score > gain(basis, (OUTER + INNER, ONLY_R)) + 1


def test_an_arc_that_is_faint_in_the_analysed_band_gains_from_a_band_where_it_is_bright(basis):
    assert gain(basis, (ring(span=160, peak=0.9), {"g": 0, "r": 1, "i": 4})) > 2


def test_no_flux_unit_matters(basis):
    sources = (OUTER + INNER, BLUE)
    assert gain(basis, sources, units=(1e-11, 3, 1e4)) == pytest.approx(
        gain(basis, sources), abs=0.05
    )


def test_with_one_band_nothing_is_added(basis):
    stamp = in_colour((OUTER + INNER, BLUE))
    coloured, alone = analyse(stamp, basis), analyse(stamp.image, basis)
    assert alone.colour_score == 0
    assert alone.score == pytest.approx(coloured.score - coloured.colour_score, abs=1e-5)


@pytest.mark.parametrize("value", [np.nan, 0])
def test_blank_bands_add_nothing(basis, value):
    stamp = in_colour((OUTER + INNER, BLUE))
    blank = Stamp("", np.full(stamp.image.shape, value, float))
    assert analyse(replace(stamp, read_band=lambda _: blank), basis).colour_score == 0


def test_the_table_and_python_agree_on_a_survey_in_colour(tmp_path):
    survey = lensview.open_survey(write_colour_stamps(tmp_path / "c"))
    best = lensview.find(tmp_path / "c")[0]
    analysis = analyse(survey["c2"], lensview.learn_basis(survey))
    assert (best["id"], best["score"]) == ("c2", analysis.score)
    assert best["colour_score"] == pytest.approx(analysis.colour_score) != 0


def test_a_painted_arc_is_in_every_band_in_varied_colours():
    stamp, colours = in_colour(), []
    for seed in range(12):
        lens, arc, _ = painted(stamp, ArcRanges(2.4, (8, 12)), seed)
        added = lens.read_band("i").image - stamp.read_band("i").image
        colours.append(added.sum() / arc.sum() / HOST["i"])
        np.testing.assert_allclose(added, arc * added.sum() / arc.sum(), atol=1e-3)
    assert min(colours) < 0.8 < 1 < max(colours)


def test_tilts_follow_the_wavelengths():
    assert tilt_between("r", "i") == pytest.approx(np.log(760 / 620), rel=0.1)
    assert tilt_between("r", "g") < 0 < tilt_between("VIS", "NIR_Y") < tilt_between("VIS", "NIR_H")
    assert tilt_between("2", "1") == -tilt_between("2", "3") < 0
