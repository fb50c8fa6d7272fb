from dataclasses import replace

import numpy as np
import pytest
from astropy.io import fits
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skies import read_csv

import lensview
from lensview.cli.main import main
from lensview.science.simulation.arcs import ArcRecipe, draw_lensed_source
from lensview.science.simulation.canvas import WHOLE, Canvas, sersic
from lensview.science.simulation.galaxies import Galaxy
from lensview.science.simulation.psf import Psf
from lensview.science.simulation.survey import ANY_HOST, LENSES, simulate_stamp
from lensview.science.simulation.telescopes import (
    HOSTS,
    POPULATIONS,
    TELESCOPES,
    Population,
    Telescope,
)
from lensview.science.simulation.variety import another_pointing, random_survey
from lensview.science.simulation.visibility import is_more_than_a_blob, visibility

ALONE = Population(group_share=0, satellites=0, neighbours_per_arcmin2=0)
CLEAN = Telescope(size_px=64, defect_share=0)
HOST = Galaxy(1, 4, 0.9, 0, 0)


def simulated(seed, kind, telescope=CLEAN, population=ALONE, **options):
    return simulate_stamp(np.random.default_rng(seed), kind, telescope, population, **options)


def lensed(seed, recipe, galaxies=(HOST,)):
    canvas = Canvas((64, 80), (41, 30), Psf(2))
    draw_lensed_source(np.random.default_rng(seed), canvas, recipe, galaxies)
    return canvas.observe()


def test_the_default_noise_is_euclid_vis():
    stamp = simulated(0, "plain", Telescope(defect_share=0), replace(ALONE, magnitude=(30, 31)))
    sky_electrons = 2260 * 10 ** (0.4 * (25.5 - 22.8)) * 0.1**2
    assert stamp.image.std() == pytest.approx(np.sqrt(sky_electrons + 9**2), rel=0.02)


@given(st.floats(1.3, 5), st.floats(0.6, 3), st.floats(-0.04, 0.04))
def test_a_sersic_profile_has_its_flux_and_half_light_radius(fwhm, index, boxiness):
    canvas = Canvas((161, 161), (80, 80), Psf(fwhm))
    light = sersic(canvas.x, canvas.y, 6, index, boxiness)
    inside = light[np.hypot(canvas.x, canvas.y) < 6].sum() / canvas.oversampling**2
    canvas.add(WHOLE, light, 0)
    assert (inside, canvas.observe().sum()) == pytest.approx((0.5, 1), abs=0.035)


@given(st.floats(2, 5), st.floats(-5, 5), st.floats(-5, 5))
def test_a_point_keeps_its_place_and_gets_the_width_of_the_psf(fwhm, x, y):
    canvas = Canvas((40, 50), (22, 19), Psf(fwhm))
    canvas.add_spots(np.array([x + 1j * y]), np.zeros(1), np.array([7.0]), 0)
    image = canvas.observe()
    assert image.sum() == pytest.approx(7, rel=0.01)
    assert ndimage.center_of_mass(image) == pytest.approx((19 + y, 22 + x), abs=0.02)
    variance = np.sum(image * (np.arange(50) - 22 - x) ** 2) / image.sum()
    assert variance == pytest.approx((fwhm / 2.355) ** 2 + 1 / 12, abs=0.1)


def test_light_that_fills_the_stamp_does_not_fade_at_its_edge():
    canvas = Canvas((20, 30), (10, 10), Psf(3, wings=0.3), tilts=(0, 0.2))
    canvas.add(WHOLE, np.float32(5), slope=2)
    np.testing.assert_allclose(canvas.observe(), 5, rtol=1e-4)
    np.testing.assert_allclose(canvas.observe(1), 5 * np.exp(0.4), rtol=1e-4)


@pytest.mark.parametrize("kind", HOSTS)
def test_each_kind_of_host_has_about_the_flux_of_its_magnitude(kind):
    population = replace(ALONE, magnitude=(19.99, 20), size_factor=0.5)
    fluxes = [simulated(seed, kind, population=population).image.sum() for seed in range(7)]
    most = 2 if kind == "merger" else 1.15
    assert 0.75 < np.median(fluxes) / CLEAN.electrons(20) < most


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(LENSES))
def test_nothing_but_the_lensed_light_tells_a_lens_from_its_twin(seed, kind):
    telescope, population = random_survey(np.random.default_rng(seed))
    telescope = another_pointing(np.random.default_rng(seed), telescope)
    telescope = replace(telescope, full_well=np.inf, flat_error=0)
    lens, twin = (simulated(seed, each, telescope, population) for each in (kind, ANY_HOST))
    assert (twin.snr, twin.arc.any(), twin.host) == (0, False, lens.host)
    least_snr = population.snr[0] * {"lens": 1, "quasar": 0.6}[kind]
    assert lens.snr >= least_snr and np.isfinite(lens.arc).all()
    assert np.array_equal(np.isnan(lens.image), np.isnan(twin.image))
    left = np.nan_to_num(lens.image - lens.arc - twin.image)
    assert np.all(np.abs(left) < 6 * np.sqrt(np.abs(lens.arc)) + 1)  # the arc's own photon noise


@pytest.mark.parametrize("kind", LENSES)
def test_an_arc_has_the_signal_to_noise_asked_for(kind):
    stamp = simulated(1, kind, population=replace(ALONE, snr=(50, 50)))
    flux = np.sort(stamp.arc.ravel() / CLEAN.sky_rms)[::-1].cumsum()
    pixels = np.argmax(flux >= 0.9 * flux[-1]) + 1
    assert flux[pixels - 1] / pixels**0.5 == pytest.approx(50, rel=0.01)


@pytest.mark.parametrize("halo", [False, True])
@pytest.mark.parametrize("point_source", [False, True])
@pytest.mark.parametrize("members", [(), (replace(HOST, place=(4, 2)),)])
def test_an_aligned_source_is_seen_at_the_einstein_radius(halo, point_source, members):
    distance = np.hypot(*(np.indices((64, 80)) - np.array([30, 41])[:, None, None]))
    recipe = ArcRecipe(12, 1, point_source, halo, source_offset=0.02)
    arcs = [lensed(seed, recipe, (HOST, *members)) for seed in range(8)]
    radii = [np.average(distance, weights=arc) for arc in arcs]
    assert np.median(radii) == pytest.approx(12, rel=0.07)


def test_there_are_doubles_quads_and_naked_cusps():
    seen = set()
    for seed in range(60):
        image = lensed(seed, ArcRecipe(14, 1, point_source=True))
        y, x = np.nonzero((image == ndimage.maximum_filter(image, 3)) & (image > image.max() / 50))
        directions = np.exp(1j * np.arctan2(y - 30, x - 41))
        seen.add((len(x), bool(abs(directions.mean()) > 0.7)))
    assert {(2, False), (4, False), (3, True)} <= seen  # the count, and whether on one side


def spots(*places):
    offsets = np.arange(-20, 21) + 1j * np.arange(-20, 21)[:, None]
    return sum(np.exp(-(np.abs(offsets - place) ** 2) / 2) for place in places), offsets


@pytest.mark.parametrize(
    "places, flux, is_quasar, expected",
    [
        ((9,), 1e4, False, False),
        ((9,), 1e7, False, True),
        ((9,), 1e7, True, False),
        ((9, -6), 1e4, True, True),
    ],
)
def test_a_lone_blob_counts_only_beside_a_giant(places, flux, is_quasar, expected):
    host = replace(HOST, flux=flux)
    assert is_more_than_a_blob(*spots(*places), host, CLEAN, is_quasar=is_quasar) == expected


def test_an_arc_is_dimmed_by_the_galaxys_photons_and_in_its_core():
    (far, offsets), (central, _) = spots(12), spots(0)
    assert visibility(far, 0 * far, offsets, CLEAN) == pytest.approx(1)
    deep = replace(CLEAN, sky_rms=3)
    assert visibility(far, 0 * far + 27, offsets, deep) == pytest.approx(1 / 2, rel=0.01)
    assert visibility(central, 0 * far, offsets, CLEAN) < 0.2


def test_from_the_ground_a_larger_host_has_a_larger_einstein_radius():
    telescope = replace(TELESCOPES["ground"], size_px=40)
    radii = [
        [
            simulated(
                seed, "lens", telescope, replace(POPULATIONS["ground"], size_factor=size)
            ).einstein_radius_px
            for seed in range(8)
        ]
        for size in (0.3, 3)
    ]
    assert np.all(np.less(*radii)) and np.min(radii) >= 4.5 and np.max(radii) <= 15


def test_other_bands_leave_the_first_as_it_is_and_show_hosts_redder_than_arcs():
    colours = []
    for seed in range(9):
        population = replace(ALONE, magnitude=(21, 21.1), snr=(900, 901), hosts={"plain": 1})
        lens, twin = (
            simulated(seed, kind, population=population, in_colour=True)
            for kind in ("lens", ANY_HOST)
        )
        assert np.array_equal(lens.image, simulated(seed, "lens", population=population).image)
        host = twin.other_bands["H"].sum()
        colours.append(
            (lens.other_bands["H"].sum() - host) / lens.arc.sum() / (host / twin.image.sum())
        )
    assert np.median(colours) < 0.7


@pytest.mark.parametrize(
    "name, bands",
    [
        ("euclid", {"VIS", "Y", "H"}),
        ("hubble", {"F814W", "F475W", "F606W"}),
        ("ground", set("gri")),
    ],
)
def test_the_command_writes_a_telescopes_bands(run, tmp_path, name, bands):
    run(
        "simulate",
        "-o",
        tmp_path / "s",
        "--plain",
        2,
        "--lenses",
        1,
        "--telescope",
        name,
        "--colour",
    )
    assert set(lensview.open_survey(tmp_path / "s/stamps")[0].bands) == bands


def test_options_overrule_a_random_telescope(run, tmp_path):
    given = "--size 40 --radius 5 6 --snr 40 41 --sky-rms 7 --no-impostors --tidy".split()
    run(
        "simulate",
        "-o",
        tmp_path / "s",
        "--plain",
        4,
        "--lenses",
        4,
        "--telescope",
        "random",
        *given,
    )
    for row in read_csv(tmp_path / "s/truth.csv"):
        assert fits.getdata(tmp_path / f"s/stamps/{row['id']}.fits").shape == (40, 40)
        assert (row["host"], float(row["sky_rms"])) == ("plain", 7)
        if row["kind"] == "lens":
            assert 40 <= float(row["snr"]) <= 41 and 5 <= float(row["einstein_radius_px"]) <= 6


def test_a_psf_that_would_fill_the_stamp_is_refused(tmp_path, capsys):
    assert main(["simulate", "-o", str(tmp_path / "s"), "--pixel-scale", "0.0001"]) == 1
    assert "PSF would fill" in capsys.readouterr().err
