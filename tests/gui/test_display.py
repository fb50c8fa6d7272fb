import threading

import numpy as np
import pytest
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtTest import QTest
from skies import galaxy, noisy, spot, write_fits

from lensview.workflows.inspection.views import View
from lensview.workflows.pipeline import analysis


def place_of(panel, x, y):
    return panel.mapFromScene(panel.box.mapViewToScene(QPointF(x, y)))


def test_the_picture_lies_as_in_ds9(sit_down, tmp_path):
    image = noisy(np.zeros((40, 60)))
    image[28:36, 48:56] = 1000
    user = sit_down(write_fits(tmp_path / "corner.fits", image))
    panel = user.window.panels.original
    point, middle = place_of(panel, 52, 32), panel.rect().center()
    assert point.x() > middle.x() and point.y() < middle.y()
    picture = panel.grab().toImage()
    assert picture.pixelColor(point).lightness() > 250
    assert picture.pixelColor(place_of(panel, 47.3, 32)).lightness() < 200
    assert picture.pixelColor(place_of(panel, 47.7, 32)).lightness() > 250


def test_the_slider_changes_the_residual_but_not_the_levels(user):
    bar, panel = user.window.components, user.window.panels.residual
    before, limit = panel.picture.pixels.copy(), panel.legend.limit_sigma
    bar.slider.setValue(30)
    user.until(lambda: user.is_idle)
    residual = user.viewer.view.residual
    assert residual.components == 30
    assert f"q {residual.q:.2f}" in bar.quality.text()
    assert (panel.picture.pixels != before).any()
    assert panel.legend.limit_sigma == limit
    assert not bar.automatic.isChecked()


def test_one_count_for_all_or_automatic(user):
    user.window.components.slider.setValue(20)
    user.press("J")
    assert user.viewer.view.residual.components != 20
    user.press("K", "Shift+A", "J", "]", "J")
    assert user.viewer.view.residual.components == 21
    user.press("A")
    residual = user.viewer.view.residual
    assert residual.components == residual.automatic_components


def test_zoom_is_linked_and_outlasts_the_object(user):
    user.press("Z", "Z", "J")
    widths = [panel.box.viewRect().width() for panel in user.window.panels.images]
    assert widths == pytest.approx([widths[0]] * 3, rel=0.02)
    assert widths[0] < 50


def test_blink_model_and_mask(user):
    panel = user.window.panels.original
    user.press("J", "J")
    core = int(panel.picture.pixels[29, 36])
    user.press("B")
    assert panel.picture.pixels[29, 36] < core / 2
    user.press("M")
    assert (panel.legend.title, panel.picture.pixels[29, 36]) == (
        "Model",
        pytest.approx(core, abs=3),
    )
    user.press("M", "Shift+M")
    assert panel.legend.title == "Original"
    assert user.window.panels.residual.outlines


def test_the_readout_and_compass_follow_the_wcs(user):
    panel = user.window.panels.original
    panel.hovered.emit(35.5, 30)
    assert "RA 150.000000  Dec +2.000000" in user.window.status.hint.text()
    assert np.abs(np.degrees(panel.legend.compass)) == pytest.approx([90, 180], abs=0.1)


def test_click_to_recentre_and_brush(sit_down, tmp_path):
    path = write_fits(tmp_path / "pair.fits", noisy(galaxy() + spot(55, 40, 80, 2)))
    user = sit_down(path).wait_for_scores()
    panel = user.window.panels.residual
    for key, (x, y) in (("R", (55, 40)), ("P", (10, 50))):
        user.press(key)
        user.qtbot.mouseClick(
            panel.viewport(), Qt.MouseButton.LeftButton, pos=place_of(panel, x, y)
        )
    user.press("Esc")
    assert user.viewer.view.residual.centre == pytest.approx((55, 40), abs=0.3)
    assert user.viewer.view.residual.mask[50, 10]
    user.press("Shift+R")
    assert user.viewer.view.residual.centre == pytest.approx((36.3, 29.2), abs=0.3)


def test_nothing_of_one_object_stays_beside_the_next(user, monkeypatch):
    release, search = threading.Event(), analysis.search
    monkeypatch.setattr(analysis, "search", lambda *given: release.wait(60) and search(*given))
    panels = user.window.panels
    try:
        user.hit("End")
        user.until(lambda: user.viewer.view.residual)
        user.hit("Home")  # which is complete
        assert panels.denoised.picture and panels.profile.lines
        user.hit("End")  # which has its residual, but has not been searched
        assert user.viewer.view.residual and not user.viewer.view.detection
        assert not (panels.residual.outlines or panels.profile.lines)
        assert not (panels.denoised.picture or panels.polar.picture)
        assert user.window.heading.findings.text() == ""
    finally:
        release.set()


def test_a_late_and_poorer_view_does_not_replace_the_one_on_show(user):
    shown = user.viewer.view
    user.viewer.lanes[0].submit(lambda: [View(shown.request, shown.original)])
    user.until(lambda: user.is_idle)
    assert user.viewer.view is shown


def test_a_click_puts_a_companion_back_and_another_subtracts_it(sit_down, stamps):
    second = galaxy(centre=(54, 38), radius=3.5, axis_ratio=0.85, peak=90)
    image = noisy(galaxy() + second)
    image[10, 20] = -999
    write_fits(stamps / "g0.fits", image)
    user = sit_down(stamps).wait_for_scores()
    panels = user.window.panels

    def click(x, y):
        place = panels.original.box.mapViewToScene(QPointF(x, y))
        QTest.mouseClick(
            panels.original.viewport(),
            Qt.MouseButton.LeftButton,
            pos=panels.original.mapFromScene(place),
        )
        user.settle()

    def diamonds():
        return [
            (round(each.x[:4].mean()), round(each.y[:4].mean()))
            for each in panels.original.outlines
            if len(each.x) == 5
        ]

    assert (diamonds(), user.window.heading.flags.text()) == ([(54, 38)], "fill value")
    user.press("X")
    click(55, 37)
    assert diamonds() == []
    assert user.viewer.view.residual.image[38, 54] > 70
    user.window.close()

    user = sit_down(stamps).wait_for_scores()
    panels = user.window.panels
    assert diamonds() == []
    user.press("X")
    click(53, 39)
    assert diamonds() == [(54, 38)]
    user.press("Ctrl+Z")
    assert diamonds() == []
    assert user.inspection.filter("flags=fill_value,trail")
    assert user.inspection.order.entries.tolist() == [0]
    assert not user.inspection.filter("flags=value")
