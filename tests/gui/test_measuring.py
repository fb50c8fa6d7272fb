import numpy as np
import pytest
from astropy.io import fits
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QDialog, QFileDialog
from skies import CENTRE, galaxy, noisy, read_csv, ring, wcs_header, write_colour_stamps, write_fits

from lensview.gui.parts import analysis_menu, file_menu
from lensview.io.atomic import WriteError
from lensview.model.handwork import Marks
from lensview.workflows.inspection import tasks


def drag(user, start, end=None):
    panel = user.window.panels.residual
    first, last = (
        panel.mapFromScene(panel.box.mapViewToScene(QPointF(*each)))
        for each in (start, end or start)
    )
    QTest.mousePress(panel.viewport(), Qt.MouseButton.LeftButton, pos=first)
    QTest.mouseMove(panel.viewport(), last)
    QTest.mouseRelease(panel.viewport(), Qt.MouseButton.LeftButton, pos=last)
    user.settle()


def marks(user):
    return user.inspection.fitting.adjustment.marks


def pane(user):
    user.until(lambda: user.window.object_pane.facts.lane.is_idle)
    lines = user.window.object_pane.pages[0].toPlainText().splitlines()
    return dict(line.split(maxsplit=1) for line in lines[::-1] if len(line.split()) > 1)


def field_px(user):
    seen = user.window.panels.residual.box.viewRect()
    return min(seen.width(), seen.height())


def test_the_field_is_kept_in_arcseconds(sit_down, tmp_path):
    (tmp_path / "s").mkdir()
    for name, arcsec in (("a", 0.2), ("b", 0.1)):
        image = noisy(galaxy((150, 150), (75, 75), radius=1 / arcsec))
        fits.writeto(tmp_path / "s" / f"{name}.fits", image, wcs_header(image.shape, arcsec=arcsec))
    user = sit_down(tmp_path / "s").wait_for_scores()
    for keys, pixels in (
        ("", 60),
        ("J", 120),
        ("Z K", 60 / 1.4),
        ("0", 150),
        ("J", 150),
        ("9", 120),
    ):
        user.press(*keys.split())
        assert field_px(user) == pytest.approx(pixels, rel=0.02)


def test_marks_are_saved_at_once_undone_and_exported(user, sit_down, stamps, exported):
    user.press("J", "J", "F7")
    drag(user, (CENTRE[0] + 12, CENTRE[1]), (CENTRE[0] + 13, CENTRE[1]))
    user.press("F6")
    drag(user, (20, 20), (20, 35))
    assert float(pane(user)["arc_flux"]) == pytest.approx(ring().sum(), rel=0.1)
    user.press("F8")
    for place in ((48, 29), (24, 29), (36, 41), (36, 41)):
        drag(user, place)
    assert np.array(marks(user).images) == pytest.approx(np.array([(48, 29), (24, 29)]), abs=0.5)
    shown = pane(user)
    row = exported(stamps)["g2"]  # while the window is open
    assert row["by_hand"] == "ruler,circle,images"
    for name, wanted in (
        ("circle_arcsec", 2.6),
        ("ruler_arcsec", 3),
        ("image_separation_arcsec", 4.8),
    ):
        assert float(row[name]) == pytest.approx(wanted, abs=0.15)
    assert float(shown["arc_flux"]) == pytest.approx(float(row["arc_flux"]), rel=1e-3)
    user.press("J", *["Ctrl+Z"] * 4)
    assert (user.current, exported(stamps)["g2"]["by_hand"]) == ("g2", "ruler,circle")
    kept = marks(user)
    user.window.close()
    assert marks(sit_down(stamps)) == kept


def test_a_mark_that_cannot_be_saved_is_not_shown(user, monkeypatch):
    def disk_full(*_):
        raise WriteError(user.inspection.grader.label_file, OSError("the disk is full"))

    user.press("F8")
    monkeypatch.setattr(user.book, "_save", disk_full)
    drag(user, (40, 30))
    assert marks(user) == Marks() and not user.window.panels.residual.measures
    assert "full" in user.inspection.labelling.save_problem


def test_marks_on_a_hidden_test_reach_nothing(sit_down, stamps):
    user = sit_down(stamps, preferences={"is_blind": True}, painted_share=0.5).wait_for_scores()
    while user.viewer.view.request.ledger == "grades":
        user.press("J")
    user.press("F8")
    drag(user, (40, 30))
    assert marks(user).images and not user.inspection.grader.events


def test_the_pane_tells_all_except_to_the_blind(sit_down, stamps, tmp_path, vote):
    (tmp_path / "known.csv").write_text("name,RA [deg],DEC [deg],zlens\n<b>Eye,150.0,2.0002,0.3\n")
    vote(stamps, "ben", g0="B")
    user = sit_down(stamps, catalogue=tmp_path / "known.csv").wait_for_scores()
    assert user.window.object_pane.isHidden()
    user.until(lambda: "<b>Eye, 0.72″" in user.window.heading.known.text())
    user.press("I")
    user.until(lambda: "ben" in pane(user))
    wanted = {
        "id": "g0",
        "name": "J100000.00+020000.0",
        "zlens": "0.3",
        "ben": "B",
        "pixel": "scale 0.2″",
    }
    assert wanted.items() <= pane(user).items()
    assert "CRVAL1" in user.window.object_pane.pages[1].toPlainText()
    user.inspection.sort("separation", descending=False, text="separation<1")
    assert len(user.inspection.order) == 1
    user.window.close()
    blind = sit_down(stamps, preferences={"is_blind": True}).wait_for_scores()
    blind.press("I")
    assert not pane(blind).keys() & {"id", "name", "RA,", "zlens", "ben", "score", "circle_arcsec"}
    assert "host_flux" in pane(blind) and len(blind.window.object_pane.pages) == 1
    assert not blind.window.heading.known.text()
    tasks.export_to(blind.inspection, tmp_path / "blind.csv")
    assert not read_csv(tmp_path / "blind.csv")[0].keys() & {"score", "zlens", "separation"}


def test_plots_hide_and_an_enlarged_panel_takes_a_grade(user):
    panels = user.window.panels
    user.press("F3")
    assert panels.polar.isHidden()
    user.press("F4", "J", "1")
    assert [panel.isVisible() for panel in panels.images] == [False, True, False]
    assert user.grades == {"g1": "A"}


def test_all_bands_and_a_choice_of_colours(sit_down, tmp_path, monkeypatch):
    user = sit_down(write_colour_stamps(tmp_path / "s")).wait_for_scores()
    user.press("Shift+F")
    assert [panel.legend.title for panel in user.window.band_strip.panels] == ["g", "r", "i"]
    user.press("End", "V")
    panel = user.window.panels.original
    red, _, blue = panel.picture.pixels[29, 48].astype(int)
    assert blue > red
    monkeypatch.setattr(analysis_menu, "ask_form", lambda *_: ["g", "r", "i"])
    user.window.commands["colour bands"].trigger()
    user.settle()
    red, _, blue = panel.picture.pixels[29, 48].astype(int)
    assert red > blue


def test_long_ids_fit_the_list_and_label_the_mosaic(sit_down, stamps):
    name = "102018666_NEG531234567891234567_x"
    (stamps / "g0.fits").rename(stamps / f"{name}.fits")
    user = sit_down(stamps).wait_for_scores()
    table = user.window.list_pane.objects
    assert table.columnWidth(1) > table.fontMetrics().horizontalAdvance(name)
    user.press("W", "L")
    score = user.inspection.scoring.results.values["score"][0]
    assert user.window.mosaic.grid.tiles[0].caption == (name, f"{score:.1f}")


def test_the_file_menu_publishes_the_list(user, tmp_path, monkeypatch):
    monkeypatch.setattr(QDialog, "exec", lambda _: True)
    monkeypatch.setattr(file_menu, "ask_where_to_save", lambda _, __, name, *___: tmp_path / name)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "m"))
    user.press("1", "2")
    user.inspection.sort("id", descending=True, text="grade=A,B")
    for name in ("export latex", "export regions", "export modelling", "finder chart"):
        user.window.commands[name].trigger()
    table = (tmp_path / "candidates.tex").read_text()
    assert table.index("J100002.40") < table.index("J100000.00")
    assert (tmp_path / "candidates.reg").read_text().count("circle") == 2
    assert sorted(path.name for path in (tmp_path / "m").iterdir()) == ["g0.fits", "g1.fits"]
    assert (tmp_path / "finder.pdf").stat().st_size > 10_000


def test_a_zero_point_is_the_headers_until_one_is_typed(sit_down, tmp_path, monkeypatch):
    write_fits(tmp_path / "s" / "a.fits", noisy(galaxy()), MAGZERO=28)
    user = sit_down(tmp_path / "s").wait_for_scores()
    user.press("I")
    mag = float(pane(user)["host_mag"])
    for typed, change in (("", 0), ("29,5", 1.5), (" ", 0)):
        monkeypatch.setattr(analysis_menu, "ask_form", lambda *_, typed=typed: [typed])
        user.window.commands["zero points"].trigger()
        assert float(pane(user)["host_mag"]) == pytest.approx(mag + change, abs=0.01)


def test_a_colleagues_handwork_is_announced(sit_down, stamps, by_hand):
    by_hand(stamps, "ben", "g0", centre=CENTRE)
    user = sit_down(stamps)
    user.until(lambda: "ben set centre" in user.window.heading.others.text())
