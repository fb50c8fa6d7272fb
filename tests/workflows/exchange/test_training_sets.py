import shutil

import h5py
import numpy as np
import pytest
from astropy.io import fits
from skies import pattern, write_colour_stamps, write_fits


@pytest.fixture
def sides(run, tmp_path):
    def sides(stamps, *more, name="t.h5"):
        run("export", stamps, "-o", tmp_path / name, "--split", 2, 1, 1, *more)
        with h5py.File(tmp_path / name) as file:
            left_out = zip(
                file["left_out/id"].asstr(), file["left_out/reason"].asstr(), strict=True
            )
            return dict(zip(file["id"].asstr(), file["split"].asstr(), strict=True)) | dict(
                left_out
            )

    return sides


def scatter(folder, places):
    """Pictures 3.6″ wide, at these arcseconds along a line."""
    for number, place in enumerate(places):
        picture = (100 + 10 * pattern(number)).astype(np.uint8)
        write_fits(folder / f"n{number}.fits", picture, ra=150 + place / 3600)
    return folder


@pytest.mark.parametrize("record", ["kept", "lost"])
def test_objects_keep_their_sides_as_labels_are_added_and_changed(tmp_path, vote, sides, record):
    stamps = scatter(tmp_path / "s", range(0, 1000, 20))
    vote(stamps, "ana", **{f"n{n}": "AX"[n % 4 > 0] for n in range(10, 50)})
    first = sides(stamps)
    assert sorted(first[f"n{n}"] for n in range(12, 44, 4)).count("train") in (3, 4, 5)
    vote(stamps, "ana", **{f"n{n}": "BX"[n % 3 > 0] for n in range(20)})
    if record == "lost":  # as with a set that an earlier release wrote
        shutil.rmtree(tmp_path / "s.lensview" / "splits")
    second = sides(stamps, name="t.h5" if record == "lost" else "u.h5")
    assert len(second) == 50 and first.items() <= second.items()
    assert sides(stamps, "--seed", 1) != second


def test_neighbours_follow_even_an_object_that_has_gone(tmp_path, vote, sides, capsys):
    stamps = scatter(tmp_path / "s", [0, 8, 4, -3, 11])
    vote(stamps, "ana", n0="A", n1="A")
    first = sides(stamps)
    assert first["n0"] != first["n1"]
    assert "no lenses in" in capsys.readouterr().err
    (stamps / "n0.fits").unlink()
    vote(stamps, "ana", n2="X", n3="X", n4="X")
    second = sides(stamps)
    assert [second[f"n{n}"] for n in (2, 3, 4)] == ["overlaps two sides", first["n0"], first["n1"]]


def test_images_over_noise_are_finite_where_the_mask_is_clear(tmp_path, vote, run):
    stamps = write_colour_stamps(tmp_path / "s")
    (stamps / "c0_g.fits").write_bytes(b"")
    image = np.random.default_rng(0).normal(size=(40, 40)).astype("f4")
    image[:5], image[5:8] = np.nan, 0
    write_fits(stamps / "small_r.fits", image)
    vote(stamps, "ana", c0="X", c1="X", c2="A", small="X")
    run("export", stamps, "-o", tmp_path / "t.h5")
    with h5py.File(tmp_path / "t.h5") as file:
        images, noise, mask = (file[name][:] for name in ("images", "noise", "mask"))
    assert np.isfinite(images[~mask] / noise[~mask]).all() and (noise[~mask] > 0).all()
    clear = (~mask).sum(axis=(2, 3)).tolist()
    assert clear == [[0, 4392, 4392], [4392] * 3, [4392] * 3, [0, 32 * 40, 0]]


def test_a_new_cut_takes_over_the_sides_with_the_labels(tmp_path, vote, run, sides):
    vote(
        old := scatter(tmp_path / "s", range(0, 400, 20)),
        "ana",
        **{f"n{n}": "A" for n in range(20)},
    )
    first = sides(old)
    new = scatter(tmp_path / "new", range(380, -1, -20))
    for path in new.iterdir():
        with fits.open(path, "update") as file:
            file[0].data += 1
    run("import", new, tmp_path / "s.lensview/labels/ana.h5")
    assert sides(new, name="u.h5") == {f"n{19 - n}": first[f"n{n}"] for n in range(20)}
