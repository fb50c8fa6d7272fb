import h5py
import numpy as np
import pytest
from scipy import ndimage
from skies import galaxy, noisy, read_csv, ring, spot, write_fits

from lensview.cli.main import main

SQUARE = (65, 65), (32, 32)


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes") / "stamps"
    for n in range(4):
        kinds = {
            "plain": 0,
            "ring": ring(*SQUARE, radius=9 + n / 2, peak=5 + n),
            "quad": sum(
                spot(32 + 10 * np.cos(a), 32 + 10 * np.sin(a), 14 + 3 * n, shape=SQUARE[0])
                for a in n + np.arange(4) * 1.57
            ),
        }
        for seed, (kind, light) in enumerate(kinds.items()):
            write_fits(
                folder / f"{kind}{n}.fits",
                image := noisy(galaxy(*SQUARE, angle=n) + light, 3 * n + seed),
            )
    for name, turned in (
        ("turned", np.rot90(image)),
        ("mirrored", image[::-1]),
        ("tilted", ndimage.rotate(image, 33, reshape=False)),
    ):
        write_fits(folder / f"quad_{name}.fits", np.ascontiguousarray(turned))
    write_fits(folder / "blank.fits", np.full(SQUARE[0], np.nan))
    return folder


def test_shapes_group_by_kind_whatever_their_orientation(shapes, tmp_path, run, capsys):
    run(
        "cluster",
        shapes,
        "-o",
        tmp_path / "t.csv",
        "--clusters",
        3,
        "--vectors",
        tmp_path / "v.h5",
        "--figures",
        tmp_path / "f",
    )
    *rows, blank = read_csv(tmp_path / "t.csv")
    assert (
        len({(row["id"][:4], row["cluster"]) for row in rows})
        == len({row["cluster"] for row in rows})
        == 3
    )
    assert (blank["cluster"], blank["status"][:5]) == ("", "blank")
    assert "4 images" in capsys.readouterr().out
    with h5py.File(tmp_path / "v.h5") as file:
        points = dict(zip(file["id"].asstr(), file["points"], strict=True))
    for name, among in (("turned", 1), ("mirrored", 1), ("tilted", 5)):
        originals = sorted(
            (n for n in points if "_" not in n),
            key=lambda n: np.linalg.norm(points[n] - points[f"quad_{name}"]),
        )
        assert "quad3" in originals[:among]
    assert {"dendrogram.png", "cluster_03.png", "clusters.csv"} < {
        path.name for path in (tmp_path / "f").iterdir()
    }
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    "words",
    [
        "--features published",
        "--features pixels",
        "--features pca --no-residual",
        "--features embedding",
    ],
)
def test_other_features(shapes, tmp_path, run, words):
    run("cluster", shapes, "-o", tmp_path / "t.csv", "--clusters", 2, *words.split())
    assert {row["cluster"] for row in read_csv(tmp_path / "t.csv")} == {"1", "2", ""}


def test_a_selection_by_grade_and_too_few_objects(stamps, vote, run, tmp_path, capsys):
    vote(stamps, "ana", g1="A", g2="A", g5="A", g0="X")
    words = ["cluster", str(stamps), "-o", str(tmp_path / "t.csv"), "--where", "grade=A"]
    assert main(words) == 1
    assert "3 object(s) cannot make 10 clusters" in capsys.readouterr().err
    run(*words, "--clusters", 2)
    assert {row["id"]: row["cluster"] for row in read_csv(tmp_path / "t.csv")} == {
        "g2": "1",
        "g5": "1",
        "g1": "2",
    }
    assert "100% A" in capsys.readouterr().out
