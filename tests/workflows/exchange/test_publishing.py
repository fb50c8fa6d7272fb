import re
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from hypothesis import given
from hypothesis import strategies as st
from skies import CENTRE, SHAPE, galaxy, noisy, ring, spot, swap, wcs_header, write_fits

import lensview
from lensview.cli.main import main
from lensview.io.plots import sky_panel
from lensview.io.tables.latex import escaped

MIDDLE = (35.5, 30.0)
IMAGES = ((CENTRE[0] - 12, CENTRE[1]), (CENTRE[0], CENTRE[1] + 12))  # east, and north


@pytest.fixture
def marked(stamps, vote, by_hand):
    vote(stamps, "ana", g2="A", g5="B", g1="X")
    by_hand(stamps, "ana", "g2", circle=(*CENTRE, 12), images=IMAGES, ruler=((0, 0), (3, 4)))
    return stamps


def test_marks_reach_the_catalogue_with_their_author(marked, by_hand, exported):
    by_hand(marked, "ben", "g2", centre=CENTRE, circle=(*CENTRE, 11))
    by_hand(marked, "ben", "g7", ruler=((0, 0), (0, 10)))
    rows = exported(marked)
    row = rows["g2"]
    assert set(row["by_hand"].split(",")) == {"centre", "ruler", "circle", "images"}
    assert row["by_hand_grader"] == "ana,ben"
    names = (
        "circle_arcsec ruler_arcsec image_separation_arcsec image1_east image2_north image2_east"
    )
    assert [float(row[name]) for name in names.split()] == pytest.approx(
        [2.2, 1, 2.4 * 2**0.5, 2.4, 2.4, 0], abs=0.05
    )
    assert (rows["g5"]["by_hand"], rows["g5"]["arc_flux"]) == ("", "")
    assert (rows["g7"]["grade"], rows["g7"]["ra"], rows["g7"]["ruler_px"]) == ("", "150.07", "10.0")
    own = exported(marked, "--grader", "ana", "--measure", "--zero-point", 25)
    assert float(own["g2"]["circle_px"]) == 12
    assert float(own["g5"]["arc_mag"]) == pytest.approx(25 - 2.5 * np.log10(ring().sum()), abs=0.15)
    assert list(exported(marked, "--where", "by_hand~centre")) == ["g2"]


def test_marks_follow_their_pixels(marked, exported):
    swap(marked / "g2.fits", marked / "g3.fits")
    (row,) = [row for row in exported(marked).values() if row["by_hand"]]
    assert (row["grade"], row["ra"]) == ("A", "150.02")


def test_marks_are_carried_to_a_band_with_other_pixels(tmp_path, by_hand, exported):
    fine = noisy(galaxy((122, 144), (73.1, 58.9), radius=8, psf=2))
    write_fits(tmp_path / "s" / "a_r.fits", noisy(galaxy()), ra=150)
    fits.writeto(tmp_path / "s" / "a_i.fits", fine, wcs_header(fine.shape, arcsec=0.1))
    by_hand(tmp_path / "s", "ana", "a", circle=(*CENTRE, 12), images=IMAGES)
    row = exported(tmp_path / "s", "--band", "i")["a"]
    found = [float(row[name]) for name in ("circle_px", "circle_arcsec", "circle_x", "image1_east")]
    assert found == pytest.approx([24, 2.4, 73.1, 2.4], abs=0.05)


def test_a_correction_reaches_residuals_and_training_sets(stamps, tmp_path, vote, by_hand, run):
    write_fits(
        stamps / "pair.fits", noisy(galaxy() + galaxy(centre=(55, 40), radius=3, peak=70)), ra=9
    )
    vote(stamps, "ana", pair="X", g2="A")

    def companion_light():
        run("find", stamps, "-o", tmp_path / "f.csv", "--residuals", tmp_path / "r")
        run("export", stamps, "-o", tmp_path / "t.h5")
        with h5py.File(tmp_path / "t.h5") as file:
            row = list(file["id"].asstr()).index("pair")
            light = (
                fits.getdata(tmp_path / "r" / "pair.fits")[40, 55],
                file["residuals"][row, 0, 40, 55],
            )
            words = fits.getheader(tmp_path / "r" / "pair.fits").get("BY_HAND", "")
            assert words == file["by_hand"].asstr()[row]
        return light, words

    assert companion_light() == (pytest.approx((0, 0), abs=8), "")
    by_hand(stamps, "ana", "pair", removed=((55, 40),))
    assert companion_light() == (pytest.approx((70, 70), abs=8), "galaxies")
    lensview.find(stamps, residuals=tmp_path / "api")
    assert fits.getheader(tmp_path / "api" / "pair.fits")["BY_WHOM"] == "ana"


@pytest.mark.parametrize("ending", ["fits", "ecsv", "vot"])
def test_columns_have_units_and_descriptions(marked, tmp_path, run, ending):
    known = Table(
        {"name": ["Ring é"], "ra": [150.02], "dec": [2.0002], "v": [250.0], "host_mag": [1.0]}
    )
    known["v"].unit = "km / s"
    known.write(tmp_path / "known.ecsv")
    path = tmp_path / f"c.{ending}"
    run("find", marked, "-o", tmp_path / "f.csv")
    run("export", marked, "-o", path, "--prefix", "DEMO", "--catalogue", tmp_path / "known.ecsv")
    table = Table.read(path)
    assert [name for name in table.colnames if not table[name].description] == []
    names = "ra", "circle_arcsec", "arc_mag", "separation", "v"
    assert [table[name].unit for name in names] == ["deg", "arcsec", "mag", "arcsec", "km/s"]
    assert table["iau_name"][0] == "DEMO J100004.80+020000.0"
    assert (table["separation"][0], table["catalogue_host_mag"][0]) == (pytest.approx(0.72), 1)
    assert table["catalogue_name"][0] in ("Ring é", "Ring é".encode())
    run("import", marked, path)


def test_a_latex_table(marked, tmp_path, run):
    run("export", marked, "-o", tmp_path / "t.tex", "--where", "grade=A,B", "--zero-point", 30)
    rows = [
        line.split(" & ") for line in (tmp_path / "t.tex").read_text().splitlines() if "&" in line
    ]
    assert rows[0][:5] == ["Name", "RA", "Dec", "Grade", "Score"]
    assert rows[0][5] == "Radius"
    assert (rows[2][5], rows[3][5][:12]) == ("2.40", r"$\approx$ 2.")
    assert rows[2][:4] == [
        r"J100004.80$+$020000.0$^\dagger$",
        "10:00:04.80",
        "$+$02:00:00.0",
        "A",
    ]
    assert float(rows[3][7]) == pytest.approx(30 - 2.5 * np.log10(ring().sum()), abs=0.15)


LETTERS = (
    "θE 1.2±0.1″ ≈ 5 Å, ΛCDM, χ², M☉, 10 µm, 3° (Šimon; Michał; Åsa; Erdős; Nguyễn; Ørsted; ½) ≲"
)


def test_latex_sets_the_letters_of_science_and_of_names():
    assert "U+" not in escaped(LETTERS)
    assert escaped("θ±Å") == r"$\theta$$\pm$\r{A}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_awkward_text_compiles_alone_and_in_a_paper(tmp_path, run):
    ids = ["[a]_1", "*b&c%", "d#$^~{é", "λ銀河"]
    for number, name in enumerate(ids):
        write_fits(tmp_path / "s" / f"{name}.fits", noisy(galaxy(), number))
    notes = Table(
        {"id": ids, "grade": list("AABC"), "comment": ["\\input{x}", "a\n\nb", "<|>", LETTERS]}
    )
    notes.write(tmp_path / "g.csv")
    run("import", tmp_path / "s", tmp_path / "g.csv")
    run(
        "export",
        tmp_path / "s",
        "-o",
        tmp_path / "t.tex",
        "--columns",
        "comment,arc_flux,host_flux",
    )
    paper = r"\documentclass[twocolumn]{article}\begin{document}A\input{t}\label{end}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    for name in ("t", "paper"):
        command = ["pdflatex", "-halt-on-error", "-no-shell-escape", name]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert "{end}" in (tmp_path / "paper.aux").read_text()


@given(st.text())
def test_no_text_is_left_for_latex_to_act_on(text):
    harmless = r"\\[&%$#_{}]|\$[_^]?(\\\w+([<>]\\sim)?|[<>|-]|'+)\$|\\[A-Za-z]+\{\}"
    rest = re.sub(harmless, "", escaped(text))
    while (
        less := re.sub(r"\\(text\w+script|[`'^~\"=.uvrHcd])\{([^{}\\]*)\}", r"\2", rest)
    ) != rest:
        rest = less
    assert rest.isascii() and not set(rest) & set("\\&%$#_{}^~\n")


def test_regions(marked, tmp_path, run):
    run("export", marked, "-o", tmp_path / "c.reg")
    assert (tmp_path / "c.reg").read_text().splitlines()[1:4] == [
        "icrs",
        "circle(150.0199555,1.9999556,0.0006667) # color=green text={g2 A (by hand)}",
        "circle(150.0500000,2.0000000,0.0008333) # color=yellow text={g5 B}",
    ]


@pytest.fixture
def pages(monkeypatch):
    def keep(figures, path):
        kept[:] = figures
        save(kept, path)

    kept, save = [], sky_panel.save_pages
    monkeypatch.setattr(sky_panel, "save_pages", keep)
    return kept


def texts(owner):
    return [each.get_text() for each in owner.texts]


def test_a_contact_sheet_has_names_grades_scale_and_compass(marked, tmp_path, run, pages):
    show = "--show", "original, model,denoised", "--field", 10
    run("export", marked, "-o", tmp_path / "s.pdf", "--top", 2, *show)
    (page,) = pages
    assert texts(page) == ["J100004.80+020000.0†", "A", "J100012.00+020000.0", "B"]
    first = page.axes[0]
    assert (len(page.axes), texts(first)) == (6, ["original", "2″", "N", "E"])
    assert first.get_xlim() == pytest.approx((CENTRE[0] - 25, CENTRE[0] + 25), abs=0.3)
    bar, arms = (line.get_xydata() for line in first.lines)
    assert bar[1, 0] - bar[0, 0] == pytest.approx(2 / 10)
    north, east = arms[0] - arms[1], arms[2] - arms[1]
    assert north[1] > 10 * abs(north[0]) and -east[0] > 10 * abs(east[1])
    run("export", marked, "-o", tmp_path / "s.png", "--top", 1, "--ids", "--zoom", 1)
    assert (texts(pages[0])[0], np.ptp(pages[0].axes[0].get_xlim())) == (
        "g2†",
        pytest.approx(min(SHAPE)),
    )


def test_a_finder_chart_gives_the_offsets(marked, tmp_path, run, pages):
    run("export", marked, "-o", tmp_path / "f.pdf", "--format", "finder", "--where", "grade=A,B")
    assert len(pages) == 2
    name, position, _, first, second = texts(pages[0])
    assert name.split() == ["J100004.80+020000.0†", "A"] and "RA 10:00:04.7" in position
    assert list(map(float, first.split())) == pytest.approx(
        [1, 2.4, 0, 2.4, 90], abs=0.05, rel=0.02
    )
    assert list(map(float, second.split()[:4])) == pytest.approx([2, 0, 2.4, 2.4], abs=0.05)


def test_files_for_modelling(stamps, tmp_path, vote, by_hand, run):
    image = 3 * noisy(galaxy() + ring(peak=8) + spot(66, 54, 15)) + 100
    image[:2, :2] = np.nan
    write_fits(stamps / "lé.fits", image, ra=20, BUNIT="nJy")
    vote(stamps, "ana", lé="A")
    by_hand(stamps, "ana", "lé", ignored=((8, 50, 2), (*IMAGES[0], 2)))
    run("export", stamps, "--format", "modelling", "-o", tmp_path / "m")
    with fits.open(tmp_path / "m" / "lé.fits") as file:
        data, noise, mask, model, residual, sky, psf = (hdu.data for hdu in file[1:])
        good = np.isfinite(image)
        assert np.isfinite([data, noise, model]).all() and noise[0, 0] > 1e6
        assert (data + sky)[good] == pytest.approx(image[good], abs=1e-3)
        assert data - model == pytest.approx(residual, abs=1e-3)
        assert np.median(noise) == pytest.approx(3, rel=0.1)
        assert model[15:45, 21:51].sum() == pytest.approx(3 * galaxy()[15:45, 21:51].sum(), rel=0.1)
        assert [mask[0, 0], mask[54, 66], mask[50, 8] & 4] == [1, 2, 4]
        assert not mask[ring() > 1].any()
        assert psf.sum() == pytest.approx(1, abs=1e-4)
        assert WCS(file["DATA"].header).pixel_to_world_values(*MIDDLE) == pytest.approx((20, 2))
        cards = [file[0].header[name] for name in ("GRADE", "BY_HAND", "MAGZERO")]
        assert cards == ["A", "mask", pytest.approx(31.4)]
    assert list(lensview.open_survey(tmp_path / "m").ids) == ["lé"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-o f.png --format finder", "one finder chart"),
        ("-o f.csv --format finder", ".pdf, .png"),
        ("-o m.fits --format modelling", "name a folder"),
        ("-o stamps --format modelling", "stamps"),
        ("-o s.pdf --show polar", "choose the panels"),
        ("-o t.tex --columns redshift", "redshift"),
    ],
)
def test_a_wrong_choice_is_named(marked, tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    before = (marked / "g2.fits").read_bytes()
    assert main(["export", "stamps", *words.split()]) == 1
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert (marked / "g2.fits").read_bytes() == before


def test_a_recentred_object_has_one_name_and_its_light(
    stamps, tmp_path, vote, by_hand, run, exported, pages
):
    vote(stamps, "ana", g2="A")
    before = exported(stamps, "--measure")["g2"]
    by_hand(stamps, "ana", "g2", centre=(CENTRE[0] + 2, CENTRE[1] + 1))
    row = exported(stamps)["g2"]
    assert float(row["arc_flux"]) == pytest.approx(float(before["arc_flux"]), rel=0.03)
    assert (float(row["centre_x"]), float(row["host_x"])) == pytest.approx((38.3, 36.3), abs=0.1)
    run("export", stamps, "-o", tmp_path / "s.pdf", "--top", 1)
    assert texts(pages[0])[0] == f"{row['iau_name']}†" != f"{before['iau_name']}†"


def test_known_lenses_may_match_nothing_or_have_a_namesake(marked, tmp_path, exported, capsys):
    (tmp_path / "k.csv").write_text("name,ra,dec,z\ng2,100,5,0.3\nother,10,10,0.4\n")
    rows = exported(marked, "--catalogue", tmp_path / "k.csv")
    assert {row["separation"] + row["z"] for row in rows.values()} == {""}
    assert "0 of the objects are in k.csv" in capsys.readouterr().err
    (tmp_path / "k.csv").write_text("id,name,ra,dec\n1,Eye,150.02,2\n2,other,10,10\n")
    assert exported(marked, "--catalogue", tmp_path / "k.csv")["g2"]["catalogue_name"] == "Eye"
