import subprocess
import sys

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from skies import SHAPE, galaxy, kept, noisy, read_csv, ring, wcs_header, write_fits

import lensview
from lensview.cli.main import main


def find(*words):
    return main(["find", *map(str, words)])


def test_find_ranks_the_rings_first_and_writes_residuals(stamps, tmp_path):
    assert find(stamps, "-o", tmp_path / "t.csv", "--residuals", tmp_path / "r") == 0
    rows = read_csv(tmp_path / "t.csv")
    names = (
        "id status score ring_score island_score radius_px radius_arcsec components q q_fit ra dec"
    )
    assert list(rows[0])[:12] == names.split()
    assert {row["id"] for row in rows[:2]} == {"g2", "g5"}
    assert float(rows[0]["radius_arcsec"]) == pytest.approx(2.4, abs=0.08)
    assert float(rows[0]["dec"]) == pytest.approx(2)
    residual, header = fits.getdata(tmp_path / "r" / "g2.fits", header=True)
    assert kept(residual, ring()) == pytest.approx(1, abs=0.1)
    assert WCS(header).wcs.compare(WCS(wcs_header(ra=150.02)).wcs, tolerance=1e-12)
    assert not (tmp_path / "stamps.lensview").exists()


def test_bad_files_cost_a_row_each(stamps, tmp_path):
    (stamps / "cut.fits").write_bytes((stamps / "g0.fits").read_bytes()[:6000])
    (stamps / "text.fits").write_text("not an image")
    (stamps / "empty.fits").touch()
    write_fits(stamps / "blank.fits", np.zeros(SHAPE))
    write_fits(stamps / "no.wcs.FIT", noisy(galaxy()))
    assert find(stamps, "-o", tmp_path / "t.csv") == 0
    rows = {row["id"]: row for row in read_csv(tmp_path / "t.csv")}
    assert set(list(rows)[-4:]) == {"cut", "text", "empty", "blank"}
    assert "truncated" in rows["cut"]["status"]
    assert "blank" in rows["blank"]["status"]
    assert rows["text"]["score"] == rows["text"]["components"] == ""
    assert [rows["no.wcs"][name] for name in ("status", "ra", "radius_arcsec")] == ["ok", "", ""]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("find nowhere -o t.csv", "no such file"),
        ("find stamps -o t.docx", "format"),
        ("find stamps -o stamps/g0.fits", "one of the inputs"),
        ("find stamps -o t.csv --residuals stamps", "holds stamps"),
        ("find stamps -o t.csv --components 99", "1 to 32"),
        ("find stamps -o t.csv --band K", "no band K"),
        ("find stamps -o t.csv --basis-from nowhere", "no such file"),
        ("nowhere", "no such file"),
    ],
)
def test_a_wrong_request_gets_one_line(stamps, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(stamps.parent)
    assert main(words.split()) == 1
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "8 objects" not in line]
    assert cause in line


def test_a_wrong_option_gets_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        find("x", "-o", "t.csv", "--jobs", "0")
    assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.parametrize("name", ["t.fits", "t.vot", "t.ecsv"])
def test_other_table_formats(stamps, tmp_path, name):
    assert find(stamps, "-o", tmp_path / name, "--components", 3) == 0
    assert list(Table.read(tmp_path / name)["components"]) == [3] * 8


def test_processes_give_the_same_table_and_load_no_qt(tmp_path):
    for number in range(64):
        write_fits(tmp_path / "s" / f"{number}.fits", noisy(galaxy((32, 32), (16, 15)), number))
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import sys, lensview\n"
        "one, two = (lensview.find('s', jobs=jobs) for jobs in (1, 2))\n"
        "assert list(one['id']) == list(two['id']) and list(one['q']) == list(two['q'])\n"
        "assert not any('Qt' in name or 'pyqt' in name for name in sys.modules)"
    )
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True)


def test_the_cache_never_outlives_the_pixels(stamps, tmp_path):
    before = lensview.find(stamps, workspace=tmp_path / "w")
    assert list(lensview.find(tmp_path / "w")["score"]) == list(before["score"])
    write_fits(stamps / "g0.fits", noisy(galaxy() + ring(peak=6), 3))
    assert "g0" in list(lensview.find(tmp_path / "w")["id"][:3])


def test_euclid_files_are_analysed_in_vis(real_data):
    survey = lensview.open_survey(real_data / "euclid-lenses")
    assert [(stamp.band, stamp.rms is not None) for stamp in survey] == [("VIS", True)] * 4


@pytest.mark.parametrize("options", [{}, {"sizes": "rescale"}, {"recipe": "published"}])
def test_a_saved_basis_gives_the_same_table(stamps, tmp_path, options):
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    assert find(stamps, "-o", tmp_path / "a.csv", "--save-basis", tmp_path / "b.h5", *words) == 0
    assert find(stamps, "-o", tmp_path / "b.csv", "--basis-from", tmp_path / "b.h5") == 0
    assert read_csv(tmp_path / "a.csv") == read_csv(tmp_path / "b.csv")


def test_the_published_recipe_eats_an_arc_that_is_in_its_basis(stamps):
    survey = lensview.open_survey(stamps, recipe="published")
    residual = lensview.analyse(survey["g2"], lensview.learn_basis(survey)).residual
    assert abs(kept(residual.image, ring())) < 0.1


def test_thresholds_by_purity(stamps, tmp_path, capsys):
    assert find(stamps, "-o", tmp_path / "t.csv", "--purity", "95%") == 0
    passing = {row["id"] for row in read_csv(tmp_path / "t.csv") if row["score_passes"] == "1"}
    assert passing == {"g2", "g5"}
    assert "simulated non-lenses" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_the_window_points_to_find(stamps, monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert main([str(stamps)]) == 1
    assert "lensview find" in capsys.readouterr().err


def test_fill_values_are_flagged_and_do_not_rank_first(stamps, run, tmp_path):
    image = noisy(galaxy())
    image[[20, 21, 35], [30, 30, 44]] = -999
    image[12, 50] = 400
    write_fits(stamps / "filled.fits", image)
    run("find", stamps, "-o", tmp_path / "found.csv")
    rows = read_csv(tmp_path / "found.csv")
    assert {row["id"] for row in rows[:2]} == {"g2", "g5"}
    assert {row["id"]: row["flags"] for row in rows if row["flags"]} == {
        "filled": "fill_value,hot_pixel"
    }
    assert {row["companions"] for row in rows} == {"0"}
