import gzip
import subprocess
import sys

import h5py
import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from skies import SHAPE, galaxy, noisy, ring, spot, wcs_header, write_fits

import lensview
from lensview import BadStamp, LensviewError, open_survey

NAMES, BANDS = ["a.1", "b", "c"], "gri"
PIXELS = np.array([[noisy(galaxy() + ring() * n, 3 * n + b) for b in range(3)] for n in range(3)])
RMS = np.full(SHAPE, 1.25, np.float32)
PSF = np.full((21, 21), 1 / 441)
LAYOUTS = {}


def layout(make):
    LAYOUTS[make.__name__] = make
    return make


def every_image():
    for name, bands in zip(NAMES, PIXELS, strict=True):
        yield from ((name, band, image) for band, image in zip(BANDS, bands, strict=True))


def write_hdus(path, *hdus):
    path.parent.mkdir(exist_ok=True, parents=True)
    fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(path)


@layout
def band_suffixes_and_sidecars(folder):
    for name, band, image in every_image():
        write_fits(folder / f"{name}_{band}_sci.FITS", image)
        write_fits(folder / f"{name}_{band}.weight.fits", RMS**-2)
        write_fits(folder / f"{name}_{band}_psf.fits", PSF)
    for junk in ("README", ".DS_Store", "._b_r_sci.fits"):
        (folder / junk).write_text("junk")
    return NAMES, True


@layout
def band_folders(folder):
    for name, band, image in every_image():
        write_fits(folder / band / f"{name}.fit", image)
        write_fits(folder / "variance" / band / f"{name}.fit", RMS**2)
    return NAMES, True


@layout
def a_folder_per_object(folder):
    for name, band, image in every_image():
        for file, data in (("data", image), ("noise_map", RMS), ("psf", PSF)):
            write_fits(folder / name / band / f"{file}.fits", data)
    return NAMES, True


@layout
def named_extensions(folder):
    for name, bands in zip(NAMES, PIXELS, strict=True):
        planes = [
            fits.ImageHDU(data, name=f"{band}_{role}")
            for band, image in zip(BANDS, bands, strict=True)
            for role, data in (("BGSUB", image), ("PSF", PSF), ("RMS", RMS))
        ]
        write_hdus(folder / name / f"{name}.fits", *planes)
    return NAMES, True


@layout
def legacy_cubes(folder):
    for name, bands in zip(NAMES, PIXELS, strict=True):
        path = write_fits(folder / f"{name}.fits", bands, BANDS="gri")
        fits.append(path, np.array([RMS**-2] * 3), fits.Header({"IMAGETYP": "INVVAR"}))
    return NAMES, True


@layout
def unnamed_extensions_at_one_position(folder):
    for name, bands in zip(NAMES, PIXELS, strict=True):
        write_hdus(folder / f"{name}.fts", *(fits.ImageHDU(b, wcs_header(), "SCI") for b in bands))
    return NAMES, False


@layout
def a_bare_weight_after_the_image(folder):
    for name, bands in zip(NAMES, PIXELS, strict=True):
        fits.append(write_fits(folder / f"{name}.fits", bands[1], ra=10), RMS**-2)
    return NAMES, None


@layout
def an_object_per_extension(folder):
    write_hdus(
        folder / "x.fits", *(fits.ImageHDU(b[1], wcs_header(ra=n)) for n, b in enumerate(PIXELS))
    )
    return ["x_0", "x_1", "x_2"], False


@layout
def a_cube_per_band(folder):
    for number, band in enumerate(BANDS):
        write_fits(folder / f"set_{band}.fits", PIXELS[:, number])
    return ["set_0", "set_1", "set_2"], False


@layout
def compressed(folder):
    a, b, c = PIXELS[:, 1]
    write_hdus(
        folder / "a.1.fits.fz", fits.CompImageHDU(a, compression_type="GZIP_2", quantize_level=0)
    )
    (folder / "b.fits.gz").write_bytes(gzip.compress(write_fits(folder / ".b", b).read_bytes()))
    table = fits.BinTableHDU.from_columns([fits.Column("x", "E", array=[1])])
    write_hdus(folder / "c.fits", table, fits.ImageHDU(c.astype(">f8"), name="SCI"))
    return NAMES, False


@layout
def an_hdf5_stack(folder):
    with h5py.File(folder / "s.hdf5", "w") as file:
        file["images"], file["id"], file["psf"] = PIXELS, NAMES, np.array([PSF] * 3)
        file["rms"] = np.broadcast_to(RMS, PIXELS.shape)
        file.attrs["bands"] = list(BANDS)
    return NAMES, True


@layout
def an_hdf5_group_per_object(folder):
    with h5py.File(folder / "s.h5", "w") as file:
        for name, band, image in every_image():
            file[f"{name}/{band}"], file[f"{name}/{band}_rms"] = image, RMS
    return NAMES, True


@layout
def a_numpy_stack_with_bands_last(folder):
    np.save(folder / "s.npy", np.moveaxis(PIXELS, 1, -1))
    return ["s_0", "s_1", "s_2"], False


@layout
def a_table_of_files(folder):
    for number, bands in enumerate(PIXELS):
        write_fits(folder / "far" / f"{number}.fits", bands[1])
    rows = "".join(f"{name};far\\{number}.fits\n" for number, name in enumerate(NAMES))
    (folder / "list.csv").write_text(f"Name;File\n{rows}")
    return NAMES, False


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    for name, bands in zip(NAMES, PIXELS, strict=True):
        write_fits(folder / f"{name}.fits", bands[1])
    return lensview.find(folder)


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_same_pixels_in_any_layout_give_the_same_result(tmp_path, reference, name):
    ids, has_rms = LAYOUTS[name](tmp_path)
    path = next(tmp_path.glob("*.csv"), tmp_path)
    survey = open_survey(path)
    assert survey.ids == ids
    for stamp, bands in zip(survey, PIXELS, strict=True):
        np.testing.assert_array_equal(stamp.image, bands[1])
        assert (stamp.rms is None) == (has_rms is False)
        if stamp.rms is not None:
            np.testing.assert_allclose(stamp.rms, RMS, rtol=1e-6)
    found = lensview.find(path)
    found["score"] -= found["colour_score"]  # the reference has one band
    for column in ("q", "score"):
        np.testing.assert_allclose(np.sort(found[column]), np.sort(reference[column]), rtol=2e-3)


def test_what_was_understood_is_said_and_the_band_can_change(tmp_path):
    band_folders(tmp_path)
    assert (
        str(open_survey(tmp_path).description)
        == "3 objects; g, r, i; analysing r; noise from its variance map"
    )
    stamp = open_survey(tmp_path, band="G")[0]
    np.testing.assert_array_equal(stamp.image, PIXELS[0, 0])
    assert stamp.fingerprint == open_survey(tmp_path)[0].fingerprint


def test_a_bare_cube_names_the_option(tmp_path):
    path = write_fits(tmp_path / "x.fits", np.concatenate([PIXELS[0], PIXELS[1, :2]]))
    with pytest.raises(LensviewError, match="--planes"):
        open_survey(path)
    assert [len(open_survey(path, planes=kind)) for kind in ("bands", "objects")] == [1, 5]


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        ("x_r y_r", "x_r y_r"),
        ("lens_a lens_b lens_g lens_i", "lens_a lens_b lens_g lens_i"),
        ("n/x s/x y", "n_x s_x y"),
        ("1/cutout 2/cutout 3/cutout", "1 2 3"),
        ("x psf x_mask lone_wht noise", "noise x"),
        ("img_7 psf_7", "img_7"),
        ("X x", "X x~2"),
    ],
)
def test_names_make_the_right_objects(tmp_path, files, ids):
    for number, name in enumerate(files.split()):
        write_fits(
            tmp_path / f"{name}.fit{'s' * (number % 2)}", PIXELS[0, 0] * ("mask" not in name)
        )
    assert open_survey(tmp_path).ids == ids.split()


@pytest.mark.parametrize("kind", ["i2", "u2", ">f4", "scaled"])
def test_integers_and_byte_order_give_what_floats_give(tmp_path, basis, kind):
    counts = np.round(PIXELS[1, 1] * 20 + 1000)
    hdu = fits.PrimaryHDU(counts.astype("f8" if kind == "scaled" else kind))
    if kind == "scaled":
        hdu.scale("int16", bscale=0.5, bzero=200)
    hdu.writeto(tmp_path / "x.fits")
    stamp = open_survey(tmp_path)[0]
    np.testing.assert_array_equal(stamp.image, counts)
    assert lensview.analyse(stamp, basis).residual.q == lensview.analyse(counts, basis).residual.q


def test_the_position_of_an_oblong_stamp_is_astropys(tmp_path):
    header = wcs_header((40, 100))
    header.update(CRPIX1=3, CRPIX2=80, CD1_2=2e-5, CD2_1=2e-5)
    fits.writeto(tmp_path / "x.fits", noisy(np.zeros((40, 100))), header)
    expected = WCS(header).pixel_to_world(49.5, 19.5)
    assert open_survey(tmp_path)[0].position == pytest.approx(
        (expected.ra.deg, expected.dec.deg), abs=1e-9
    )


def test_a_saturated_frame_gets_a_row(tmp_path):
    write_fits(
        tmp_path / "x.fits", np.minimum(noisy(galaxy((600, 600), (300, 300), 200, peak=1e7)), 6e4)
    )
    assert lensview.find(tmp_path)["status"][0] == "ok"


@pytest.mark.parametrize(
    ("shape", "cause"), [((10**5, 10**5), "limit of 2048"), ((10**9, 64, 64), "the limit is")]
)
def test_a_header_that_claims_too_much_is_refused(tmp_path, shape, cause):
    cards = {"SIMPLE": True, "BITPIX": -32, "NAXIS": len(shape)}
    cards |= {f"NAXIS{axis}": length for axis, length in enumerate(shape[::-1], 1)}
    (tmp_path / "x.fits").write_text(fits.Header(cards).tostring() + " " * 2880)
    with pytest.raises(LensviewError, match=cause):
        open_survey(tmp_path)[0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on open files")
def test_2000_stamps_need_few_file_handles(tmp_path):
    content = write_fits(tmp_path / "0.fits", noisy(np.zeros((16, 16)))).read_bytes()
    for number in range(2000):
        (tmp_path / f"{number}.fits").write_bytes(content)
    code = (
        "import resource, lensview; resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256));"
        "assert len(list(lensview.open_survey('.'))) == 2000"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("folder", "said"),
    [
        ("band-suffix", "15 objects; g, r, i; analysing r; noise from the sky"),
        ("cube-per-band", "46 objects; g, r, i; analysing r; noise from the sky"),
        ("folder-per-object", "2 objects; band vis; noise from its rms map"),
        ("sidecar-files", "1 object; g, i; analysing i; noise from its rms map"),
        ("three-unnamed-bands", "10 objects; 1, 2, 3; analysing 2; noise from the sky"),
    ],
)
def test_real_layouts(real_data, folder, said):
    assert str(open_survey(real_data / "layouts" / folder).description) == said


def test_every_real_file_opens_or_says_why_not(real_data):
    # odd-inputs holds simulated products, some of which are no stamps.
    folders = [path for path in real_data.iterdir() if path.is_dir() and path.name != "odd-inputs"]
    survey, refused = open_survey(folders), {}
    for name in survey.ids:
        try:
            survey[name]
        except BadStamp as error:
            refused[name] = str(error)
    assert len(survey) > 800
    assert list(refused) == ["kids-tile"]
    assert "lensview cut" in refused["kids-tile"]


@pytest.mark.parametrize(
    "names", [("X_train", "X_test"), ("train/images", "test/images"), ("lenses", "others")]
)
def test_hdf5_sets_are_objects_and_not_bands(tmp_path, names):
    with h5py.File(tmp_path / "s.h5", "w") as file:
        file[names[0]], file[names[1]] = PIXELS[0], PIXELS[1]
    images = sorted(stamp.image.sum() for stamp in open_survey(tmp_path / "s.h5"))
    assert images == sorted(image.sum() for image in (*PIXELS[0], *PIXELS[1]))


def test_a_numpy_stack_with_objects_last_beside_its_labels(tmp_path):
    stack = noisy(np.zeros((20, 20, 30)))
    np.save(tmp_path / "images.npy", stack)
    np.save(tmp_path / "labels.npy", np.zeros(30))
    survey = open_survey(tmp_path)
    assert len(survey) == 30
    np.testing.assert_array_equal(survey[7].image, stack[..., 7])


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ("Band1/imageSDSS_R-1 Band2/imageSDSS_I-1", "1 object; R, I; analysing R"),
        ("J_f444w_i2d J_f150w_i2d J_f277w_i2d", "1 object; f150w, f277w, f444w; analysing f277w"),
    ],
)
def test_bands_in_the_middle_of_names(tmp_path, files, said):
    for name in files.split():
        write_fits(tmp_path / f"{name}.fits", PIXELS[0, 0])
    assert str(open_survey(tmp_path).description).startswith(said)


def psf_of_width(sigma, side=11):
    return spot(side // 2, side // 2, 7, sigma, (side, side))


def psf_sidecars(folder):
    for band, image, width in zip(BANDS, PIXELS[0], (1, 2, 3), strict=True):
        write_fits(folder / f"a_{band}.fits", image)
        write_fits(folder / f"a_{band}_psf.fits", psf_of_width(width))


def psf_in_band_folders(folder):
    for band, image, width in zip(BANDS, PIXELS[0], (1, 2, 3), strict=True):
        write_fits(folder / "a" / band / "data.fits", image)
        write_fits(folder / "a" / band / "psf.fits", psf_of_width(width))


def psf_extensions(folder):
    images = [fits.ImageHDU(im, name=f"{b}_FLUX") for b, im in zip(BANDS, PIXELS[0], strict=True)]
    psfs = [fits.ImageHDU(psf_of_width(n), name=f"{b}_PSF") for n, b in enumerate(BANDS, 1)]
    write_hdus(folder / "a.fits", *images, *psfs[::-1])


def psf_after_each_object(folder):
    hdus = []
    for number, bands in enumerate(PIXELS):
        hdus.append(fits.ImageHDU(bands[1], wcs_header(ra=number)))
        hdus.append(fits.ImageHDU(psf_of_width(4 - number), name="PSF"))
    write_hdus(folder / "x.fits", *hdus)


def psf_stack(folder):
    with h5py.File(folder / "s.h5", "w") as file:
        file["images"], file.attrs["bands"] = PIXELS, list(BANDS)
        file["psf"] = [[psf_of_width(3 - n + b) for b in (1, 1, 5)] for n in range(3)]


def one_psf_for_a_stack(folder):
    with h5py.File(folder / "s.h5", "w") as file:
        file["images"], file["id"], file["psf"] = PIXELS[:, 1], NAMES, psf_of_width(2)


@pytest.mark.parametrize(
    "write",
    [
        psf_sidecars,
        psf_in_band_folders,
        psf_extensions,
        psf_after_each_object,
        psf_stack,
        one_psf_for_a_stack,
    ],
)
def test_a_stamp_carries_the_psf_of_its_own_object_and_band(tmp_path, write):
    write(tmp_path)
    expected = psf_of_width(2)
    np.testing.assert_allclose(list(open_survey(tmp_path))[-1].psf, expected / expected.sum())


@pytest.mark.parametrize("fault", ["absent", "blank", "broken", "a segmentation map"])
def test_a_stamp_does_without_a_psf(tmp_path, fault):
    write_fits(tmp_path / "a.fits", PIXELS[0, 0])
    if fault == "blank":
        write_fits(tmp_path / "a_psf.fits", PSF * np.nan)
    elif fault == "broken":
        (tmp_path / "a_psf.fits").write_text("broken")
    elif fault == "a segmentation map":
        write_fits(tmp_path / "a_seg.fits", RMS)
    assert open_survey(tmp_path)[0].psf is None


def test_euclid_stamps_carry_their_psf(real_data):
    survey = open_survey(real_data / "layouts" / "folder-per-object")
    assert [stamp.psf.sum() for stamp in survey] == pytest.approx([1] * len(survey))


def test_a_compressed_stack_whose_chunks_span_objects_reads_in_any_order(tmp_path):
    images = np.random.default_rng(0).normal(size=(30, 40, 40)).astype("f4")
    with h5py.File(tmp_path / "s.h5", "w") as file:
        file.create_dataset("images", data=images, chunks=(8, 7, 16), compression="gzip")
    survey = lensview.open_survey(tmp_path / "s.h5")
    for row in (0, 1, 29, 8, 7):
        np.testing.assert_array_equal(survey[row].image, images[row])
