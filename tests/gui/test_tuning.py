import numpy as np
import pytest
from PyQt6.QtCore import Qt
from skies import CENTRE, galaxy, kept, noisy, ring, spot, write_fits

import lensview
from lensview.gui.widgets.figure_dialog import FigureDialog
from lensview.model.errors import LensviewError
from lensview.model.selection import parse_conditions
from lensview.science.image.frame import brushed
from lensview.workflows.inspection import tuning


def listed(user):
    return sorted(user.inspection.survey.ids[row] for row in user.inspection.order.entries)


def test_the_second_opinion_shows_on_one_key_and_stays_behind(user):
    user.press("J", "J")
    panel, first = user.window.panels.residual, user.viewer.view.residual
    user.press("Shift+B")
    second = user.viewer.view.second_opinion
    assert panel.legend.title == "Nothing masked"
    assert second.components == first.components
    assert first.mask.any() and not second.mask.any()
    assert kept(second.image, ring()) < 0.9 * kept(first.image, ring())
    user.press("1")
    assert user.book.labels["g2"].q == pytest.approx(first.q)
    assert panel.legend.title == "PCA residual"


def test_each_brush_rubs_out_the_other(sit_down, tmp_path):
    user = sit_down(
        write_fits(tmp_path / "a.fits", noisy(galaxy() + spot(44, 31, 8)))
    ).wait_for_scores()
    fitting, masked = user.inspection.fitting, [user.viewer.view.residual.mask[31, 44]]
    for key in ("Shift+P", "P", "Shift+P"):
        user.press(key)
        fitting.brush(44, 31, 4, object())
        user.settle()
        masked.append(user.viewer.view.residual.mask[31, 44])
    assert masked == [True, False, True, False]
    assert fitting.adjustment.corrections == lensview.Corrections(unmasked=((44, 31, 4),))


def test_a_quick_stroke_of_the_brush_leaves_no_gap(user):
    user.press("P")
    fitting, stroke = user.inspection.fitting, object()
    for x in (10, 50):
        fitting.brush(x, 12, 2, stroke)
    fitting.brush(30, 50, 2, object())
    user.settle()
    pixels = brushed(fitting.adjustment.corrections.ignored, (64, 64))
    assert pixels[11:14, 10:51].all() and pixels[50, 30] and not pixels[16:46].any()


def test_the_components_take_the_lens_models_place(user):
    user.press("Shift+K", "Q", "Shift+K")
    assert user.window.own_components.isVisible()


def test_a_verdict_of_two_words_filters_as_it_is_printed():
    conditions = parse_conditions("fit_verdict=good,mostly masked q>1 comment=No galaxy")
    assert [each.value for each in conditions] == ["good,mostly masked", "1", "No galaxy"]


def test_the_components_follow_the_slider_and_a_click_sets_it(user):
    user.press("Shift+K")
    strip = user.window.own_components
    before = user.viewer.view.residual.components
    assert strip.isVisible() and (strip.count, len(strip.pictures)) == (before, 32)
    user.press("]")
    assert strip.count == before + 1
    user.qtbot.mouseClick(
        strip, Qt.MouseButton.LeftButton, pos=strip._cells()[20].center().toPoint()
    )
    user.settle()
    assert user.viewer.view.residual.components == strip.count == 20
    assert not strip.grab().isNull()


def test_the_recommended_count_is_adopted_with_one_click(user):
    user.window.commands["sample quality"].trigger()
    (dialog,) = user.window.findChildren(FigureDialog)
    text = dialog.offered.text()
    dialog.offered.click()
    user.press("J")
    assert text == f"Use k = {user.viewer.view.residual.components} for every stamp"
    assert user.inspection.preferences.components_for_all == user.viewer.view.residual.components


def test_the_galaxies_of_the_basis_can_be_listed_and_chosen(user, stamps, monkeypatch):
    act, names = user.window.commands, [f"g{number}" for number in range(8)]
    first = user.inspection.scoring.basis.name
    act["exclude"].trigger()
    user.wait_for_scores()
    act["exclude"].trigger()
    assert "no part" in user.window.statusBar().hint.text()
    act["list basis"].trigger()
    assert listed(user) == names[1:]
    assert user.inspection.scoring.basis.name != first
    user.inspection.go_to_id("g1")
    act["exclude"].trigger()
    assert listed(user) == names[2:]

    user.inspection.filter("id=g3,g4")
    with pytest.raises(LensviewError, match="fewer than 10"):
        tuning.learn_from_list(user.inspection)
    monkeypatch.setattr(tuning, "_MIN_LISTED", 2)
    act["basis from list"].trigger()
    user.wait_for_scores()
    assert user.viewer.view.residual.basis == user.inspection.scoring.basis.name
    assert list(lensview.learn_basis(lensview.open_survey(stamps)).members) == ["g3", "g4"]
    act["own basis"].trigger()
    assert user.wait_for_scores().inspection.scoring.basis.name == first


def test_no_radius_is_shown_over_noise_but_an_undecided_arc_keeps_it(sit_down, tmp_path):
    write_fits(tmp_path / "s" / "a.fits", noisy(galaxy()))
    write_fits(tmp_path / "s" / "b.fits", noisy(galaxy() + spot(CENTRE[0] + 11, CENTRE[1], 6), 1))
    user = sit_down(tmp_path / "s").wait_for_scores()
    shown = []
    for key in ("Q", "J", "Q", "K"):
        user.press(key)
        user.until(lambda: user.inspection.modelling.model or not user.inspection.modelling.is_on)
        assert key != "J" or user.inspection.modelling.model.verdict == "undecided"
        shown.append(
            (
                "θE" in user.window.heading.findings.text(),
                bool(user.window.panels.denoised.outlines),
            )
        )
    assert shown == [(False, False), (True, True), (True, True), (False, False)]
    assert np.isfinite(user.inspection.scoring.results.values["radius_px"]).all()
