"""Each plane of a survey's product gets its role, or the user is asked."""

import json

import h5py
import numpy as np
import pytest
from astropy.io import fits
from products import (
    COUNT,
    DEFECT,
    IMAGES,
    ON_GALAXY,
    OUTSIDE,
    PSF,
    RMS,
    hdu,
    write_astrocut,
    write_each,
    write_hdus,
    write_hsc,
    write_multimodal,
    write_with_sidecars,
)
from skies import SHAPE, galaxy, noisy, read_csv, write_fits

import lensview
from lensview import LensviewError, open_survey
from lensview.cli.main import main

IDS = [f"g{number}" for number in range(COUNT)]
MODEL = galaxy().astype(np.float32)
ONES = np.ones(SHAPE, np.float32)


def check(survey, *, rms=RMS, bands=1, hidden=None, ids=IDS):
    assert survey.ids == ids
    for number, image in enumerate(IMAGES):
        stamp = survey[number]
        assert len(stamp.bands) == bands
        np.testing.assert_array_equal(stamp.image, np.where(hidden, np.nan, image))
        if rms is None:
            assert stamp.rms is None
        else:
            np.testing.assert_allclose(stamp.rms, rms, rtol=0.03)


def test_astrocut(tmp_path):
    check(open_survey(write_astrocut(tmp_path)))


def test_each_band_of_astrocut_has_its_own_noise(tmp_path):
    planes = [("SCI", IMAGES[0]), ("ERR", RMS), ("SCI", IMAGES[1]), ("ERR", 2 * RMS)]
    write_hdus(tmp_path / "x.fits", *(hdu(data, "CUTOUT", 10, O_EXT_NM=n) for n, data in planes))
    np.testing.assert_array_equal(open_survey(tmp_path, band="2")[0].rms, 2 * RMS)


def test_each_band_of_grizli_has_its_own_weight(tmp_path):
    planes = [("F150W", "SCI", IMAGES[0]), ("F150W", "WHT", RMS**-2)]
    planes += [("F444W", "SCI", IMAGES[1]), ("F444W", "WHT", RMS**-2 / 4)]
    write_hdus(tmp_path / "x.fits", *(hdu(d, f"{b}-CLEAR", 10, EXTVER=v) for b, v, d in planes))
    np.testing.assert_allclose(open_survey(tmp_path, band="f444w")[0].rms, 2 * RMS, rtol=1e-6)


def test_a_dataset_of_pyautolens(tmp_path):
    for name, image in zip(IDS, IMAGES, strict=True):
        planes = {"MASK": ONES * OUTSIDE, "DATA": image, "NOISE_MAP": RMS, "PSF": PSF}
        planes |= {"OVER_SAMPLE_SIZE_LP": 4 * ONES, "OVER_SAMPLE_SIZE_PIXELIZATION": 4 * ONES}
        write_hdus(tmp_path / name / "dataset.fits", *map(hdu, planes.values(), planes))
    check(open_survey(tmp_path), hidden=OUTSIDE)
    assert open_survey(tmp_path)[0].psf.shape == PSF.shape


def test_multimodal_universe(tmp_path):
    survey = open_survey(write_multimodal(tmp_path))
    check(survey, bands=4, hidden=DEFECT)
    assert survey[0].bands == ("des-g", "des-r", "des-i", "des-z")
    assert survey[0].sky.pixel_arcsec == 0.262


def test_hsc_cutouts_are_joined_by_position(tmp_path):
    ids = [f"{row}-cutout-9813-pdr3_wide" for row in (2, 3, 4)]
    survey = open_survey(write_hsc(tmp_path))
    check(survey, rms=None, bands=3, ids=ids)
    assert survey[0].bands == ("g", "r", "i")


@pytest.mark.parametrize(
    "extras",
    [
        lambda _: [hdu(RMS, "ERR"), hdu(np.int16(4 * ONES), "SAMP"), hdu(600 * ONES, "TIME")],
        lambda _: [hdu(RMS**2 / 2, "VAR_POISSON"), hdu(RMS, "ERR"), hdu(ONES, "AREA")],
        lambda _: [hdu(RMS, "UNCERT", UTYPE="StdDevUncertainty")],
        lambda _: [hdu(RMS**-2, "UNCERT", UTYPE="InverseVariance")],
        lambda _: [hdu(RMS**-2, "INVERSE_VARIANCE")],
        lambda _: [hdu(RMS, "UNCERT"), hdu(PSF, "PSFIMAGE")],
        lambda _: [hdu(noisy(0 * ONES), "NOISE_REALIZATIONS"), hdu(RMS**2, "VARIANCE")],
        lambda _: [hdu(RMS, "SIGMA"), hdu(MODEL, "MODEL_IMAGE"), hdu(1 * ON_GALAXY, "SOURCE_MASK")],
        lambda _: [hdu(RMS, "SIGMA"), hdu(MODEL, "SCI", 10, IMTYPE="model")],
        lambda image: [
            hdu(RMS, "SIGMA"),
            hdu(MODEL, ra=10, OBJECT="model"),
            hdu(image - MODEL, ra=10, OBJECT="residual map"),
        ],
    ],
)
def test_a_plane_that_is_marked_as_something_else_is_no_band(tmp_path, extras):
    check(open_survey(write_each(tmp_path, extras)))


def test_files_that_are_named_after_an_image_are_no_objects(tmp_path):
    survey = open_survey(write_with_sidecars(tmp_path, model=MODEL, exp=ONES, uncert=RMS))
    check(survey)
    assert str(survey.description).endswith("noise from its rms map; ignoring exp, model")


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        ("model_1_g model_1_r model_2_g model_2_r", "model_1 model_2"),
        ("J1_sci J1_model", "J1_sci"),
        ("J1 good/J1 sky_2", "J1 good_J1 sky_2"),
    ],
)
def test_such_words_change_no_other_id(tmp_path, files, ids):
    for number, name in enumerate(files.split()):
        write_fits(tmp_path / f"{name}.fits", noisy(galaxy(), number))
    assert open_survey(tmp_path).ids == ids.split()


RUBIN = ("BAD", "SATURATED", "INTERPOLATED", "COSMIC_RAY", "EDGE", "DETECTED")
NEW_RUBIN = {f"MSKN{n:04}": name for n, name in enumerate(RUBIN)}
NEW_RUBIN |= {f"MSKM{n:04}": 1 << n for n in range(len(RUBIN))}
MOSTLY = noisy(np.zeros(SHAPE), 5) > -0.1


@pytest.mark.parametrize(
    ("name", "flags", "cards", "hidden"),
    [
        ("MASK", OUTSIDE, {}, OUTSIDE),
        ("DQ", MOSTLY, {}, MOSTLY),
        ("MASK", 2 * DEFECT + 32 * ON_GALAXY, {"MP_SAT": 1, "MP_DETECTED": 5}, DEFECT),
        ("MASK", 2 * DEFECT + 32 * ON_GALAXY, NEW_RUBIN, DEFECT),
        ("MASK", ~DEFECT, {"COMMENT": "1 = good, 0 = bad"}, DEFECT),
        ("LIKELIHOOD_MASK", ~OUTSIDE, {}, OUTSIDE),
        ("DQ", DEFECT + 4 * ON_GALAXY, {"TELESCOP": "JWST"}, DEFECT),
    ],
)
def test_masks(tmp_path, name, flags, cards, hidden):
    write_each(tmp_path, lambda _: [hdu(np.int32(flags), name, **cards)])
    check(open_survey(tmp_path), rms=None, hidden=hidden)


def test_euclid_s_object_bits_are_no_defect(tmp_path):
    flags = np.int32(8 * DEFECT + 2**24 * ON_GALAXY + 2**18 * OUTSIDE)
    write_each(tmp_path, lambda _: [hdu(flags, "VIS_FLAG")], "VIS_FLUX")
    check(open_survey(tmp_path), rms=None, hidden=DEFECT)


def test_a_sidecar_mask_that_is_mostly_set(tmp_path):
    check(
        open_survey(write_with_sidecars(tmp_path, mask=np.uint8(OUTSIDE))), rms=None, hidden=OUTSIDE
    )


def test_a_fill_value_is_no_data(tmp_path):
    for name, image in zip(IDS, IMAGES, strict=True):
        write_fits(tmp_path / f"{name}.fits", np.where(np.arange(SHAPE[1]) < 6, -999, image))
    found = lensview.find(tmp_path)
    assert list(found["q"]) == pytest.approx([1] * COUNT, abs=0.2)
    assert max(found["score"]) < 0


@pytest.mark.parametrize(
    ("flags", "role", "hidden"), [(~DEFECT, "valid", DEFECT), (ON_GALAXY, "ignore", None)]
)
def test_a_mask_that_would_remove_the_galaxy_is_asked_about(tmp_path, flags, role, hidden):
    write_with_sidecars(tmp_path, mask=np.uint8(flags))
    with pytest.raises(LensviewError, match=r"would remove the galaxy.*--role mask=ROLE"):
        open_survey(tmp_path)
    check(open_survey(tmp_path, roles={"mask": role}), rms=None, hidden=hidden)


def test_a_masked_core_is_not_asked_about(tmp_path):
    core = galaxy() > 60
    check(open_survey(write_with_sidecars(tmp_path, mask=np.uint8(core))), rms=None, hidden=core)


def unnamed_extensions(folder):
    for name, image in zip(IDS, IMAGES, strict=True):
        write_hdus(folder / f"{name}.fits", hdu(image, ra=10), hdu(RMS, ra=10))


def files_that_differ_in_a_word(folder):
    for name, image in zip(IDS, IMAGES, strict=True):
        write_fits(folder / f"{name}-bar.fits", image)
        write_fits(folder / f"{name}-foo.fits", RMS)


def test_files_that_differ_in_one_word_are_asked_about(tmp_path):
    files_that_differ_in_a_word(tmp_path)
    with pytest.raises(LensviewError, match="--role foo=ROLE"):
        open_survey(tmp_path)
    check(open_survey(tmp_path, roles={"foo": "rms"}), ids=[f"{name}-bar" for name in IDS])


def a_cube(folder):
    for name, image in zip(IDS, IMAGES, strict=True):
        write_fits(folder / f"{name}.fits", np.array([image, RMS]), ra=10)


def a_stack(folder):
    with h5py.File(folder / "s.h5", "w") as file:
        file["images"], file["foo"], file["id"] = IMAGES, [RMS] * COUNT, IDS


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (lambda folder: write_each(folder, lambda _: [hdu(RMS, "FOO")]), "FOO"),
        (unnamed_extensions, "2"),
        (lambda folder: write_with_sidecars(folder, foo=RMS), "foo"),
        (a_cube, "plane2"),
        (a_stack, "foo"),
    ],
)
def test_an_unclear_plane_is_asked_about_and_the_answer_is_kept(tmp_path, capsys, write, name):
    stamps = tmp_path / "stamps"
    stamps.mkdir()
    write(stamps)
    find = ["find", str(stamps), "-o", str(tmp_path / "t.csv")]
    find += ["-w", str(tmp_path / "w"), "--jobs", "1"]
    assert main(find) == 1
    assert f"--role {name}=ROLE" in capsys.readouterr().err
    assert not (tmp_path / "w").exists()
    assert main([*find, "--role", f"{name}=rms"]) == 0
    check(open_survey(tmp_path / "w"))


@pytest.mark.parametrize(("power", "scale"), [(1, 1), (2, 1), (-2, 1), (-2, 1e4)])
def test_a_map_that_is_only_called_noise_is_told_by_the_pixels(tmp_path, power, scale):
    rms = 5 * ONES * (1 + (np.arange(SHAPE[1]) > 30))
    image = MODEL + rms * noisy(0 * ONES)
    write_hdus(tmp_path / "x.fits", hdu(image, "SCI"), hdu(scale * rms**power, "FOO"))
    found = open_survey(tmp_path, roles={"FOO": "noise"})[0].rms
    np.testing.assert_allclose(found / found[0, 0], rms / 5, rtol=1e-5)


def test_a_bare_model_is_not_taken_for_noise(tmp_path):
    write_hdus(tmp_path / "x.fits", hdu(noisy(MODEL), ra=10), hdu(MODEL))
    with pytest.raises(LensviewError, match="--role 2=ROLE"):
        open_survey(tmp_path)


def test_a_blank_band_is_not_asked_about(tmp_path):
    write_each(tmp_path, lambda image: [hdu(image + 0.1, ra=10), hdu(0 * ONES, ra=10)], None)
    assert len(open_survey(tmp_path / "g0.fits")[0].bands) == 3


def test_any_role_can_be_stated_and_taken_back(tmp_path, run):
    stamps = write_each(
        tmp_path / "stamps", lambda _: [hdu(RMS, "ERR"), hdu(noisy(MODEL), "MODEL")]
    )
    open_survey(stamps, for_grading=True)
    find = "find", stamps, "-o", tmp_path / "t.csv", "--jobs", 1
    run(*find)
    before = read_csv(tmp_path / "t.csv")
    run(*find, "--role", "model=science", "--role", "SCI=ignore")
    np.testing.assert_array_equal(open_survey(stamps)[1].image, noisy(MODEL))
    assert read_csv(tmp_path / "t.csv") != before
    run(*find, "--role", "Model=auto", "--role", "sci=auto")
    assert read_csv(tmp_path / "t.csv") == before
    with pytest.raises(LensviewError, match="no role"):
        open_survey(stamps, roles={"ERR": "nois"})


def test_a_file_of_a_model_alone_opens_only_if_the_user_says_so(tmp_path):
    write_fits(tmp_path / "x_sim.fits", noisy(MODEL), IMTYPE="model")
    with pytest.raises(LensviewError, match="no galaxy image"):
        open_survey(tmp_path)
    assert open_survey(tmp_path, roles={"sim": "science"})[0].image.shape == SHAPE


def test_grades_stay_when_another_plane_turns_out_to_be_the_image(tmp_path, vote, exported):
    stamps = write_astrocut(tmp_path / "stamps")
    open_survey(stamps, for_grading=True, roles={"ERR": "science", "WHT": "science"})
    assert open_survey(stamps)[0].band == "2"
    vote(stamps, "ana", g0="A", g2="X")
    check(open_survey(stamps, roles={"ERR": "auto", "WHT": "auto"}))
    found = {name: (row["grade"], row["status"]) for name, row in exported(stamps).items()}
    assert found == {"g0": ("A", "ok"), "g2": ("X", "ok")}


def test_grades_can_be_exported_while_a_role_is_in_doubt(tmp_path, vote, exported, capsys):
    stamps = write_with_sidecars(tmp_path / "stamps", mask=np.uint8(~DEFECT))
    manifest = open_survey(stamps, for_grading=True, roles={"mask": "valid"}).workspace.folder
    vote(stamps, "ana", g1="B")
    stored = json.loads((manifest / "workspace.json").read_text())
    del stored["settings"]["roles"]
    (manifest / "workspace.json").write_text(json.dumps(stored))
    assert exported(stamps)["g1"]["grade"] == "B"
    assert main(["export", str(stamps), "-o", str(tmp_path / "t.h5")]) == 1
    assert "--role mask=ROLE" in capsys.readouterr().err


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_numpy_archives(tmp_path, save):
    save(tmp_path / "stack.npz", images=IMAGES, rms=[RMS] * COUNT, id=IDS, notes=np.array([{}]))
    check(open_survey(tmp_path / "stack.npz"))
    for folder in ("named", "bare"):
        (tmp_path / folder).mkdir()
    for name, image in zip(IDS, IMAGES, strict=True):
        save(tmp_path / "named" / f"{name}.npz", image=image, noise=RMS, psf=PSF)
        save(tmp_path / "bare" / f"{name}.npz", image)
    check(open_survey(tmp_path / "named"))
    check(open_survey(tmp_path / "bare"), rms=None)


def test_roman(tmp_path):
    import asdf
    from astropy.coordinates import ICRS
    from astropy.modeling import models
    from gwcs import WCS, coordinate_frames

    to_sky = (models.Shift(-35.5) & models.Shift(-30)) | (
        models.Scale(-0.11 / 3600) & models.Scale(0.11 / 3600)
    )
    to_sky = to_sky | models.Pix2Sky_TAN() | models.RotateNative2Celestial(10, 2, 180)
    sky = coordinate_frames.CelestialFrame(reference_frame=ICRS(), name="world")
    wcs = WCS([(coordinate_frames.Frame2D(name="detector"), to_sky), (sky, None)])
    meta = {"wcs": wcs, "instrument": {"optical_element": "F158"}}
    for name, image in zip(IDS, IMAGES, strict=True):
        model = {"meta": meta, "data": image, "err": RMS, "dq": np.uint32(DEFECT + 4 * ON_GALAXY)}
        model |= {"var_poisson": ONES, "amp33": ONES}
        asdf.AsdfFile({"roman": model}).write_to(tmp_path / f"{name}.asdf")
    survey = open_survey(tmp_path)
    check(survey, hidden=DEFECT)
    assert survey[0].band == "F158"
    assert survey[0].position == pytest.approx((10, 2), abs=1e-6)
    assert survey[0].sky.pixel_arcsec == pytest.approx(0.11)


def test_sip_terms_apply_only_where_the_projection_says_so(tmp_path):
    terms = {"A_ORDER": 2, "B_ORDER": 2, "A_2_0": 1e-3, "CRPIX1": 136.5}
    write_fits(tmp_path / "plain.fits", IMAGES[0], ra=10, CRPIX1=136.5)
    write_fits(tmp_path / "left.fits", IMAGES[1], ra=10, **terms)
    path = write_fits(tmp_path / "sip.fits", IMAGES[2], ra=10, **terms)
    for key, value in (("CTYPE1", "RA---TAN-SIP"), ("CTYPE2", "DEC--TAN-SIP")):
        fits.setval(path, key, value=value)
    left, plain, sip = (stamp.position[0] * 3600 for stamp in open_survey(tmp_path))
    assert (left - plain, sip - plain) == pytest.approx((0, -2), abs=0.01)
