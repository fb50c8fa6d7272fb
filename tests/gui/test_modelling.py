import threading

import numpy as np
import pytest
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtTest import QTest
from skies import CENTRE, galaxy, lensed, noisy, write_fits

from lensview.science.modelling import fit as lens_fit

HOST = galaxy(radius=7, peak=200)


@pytest.fixture
def lenses(tmp_path):
    """The first has two lenses in it, of which the larger wins."""
    first = lensed(8, (2, 0.5), 0, flux=25)[0] + lensed(20, (1, -1), size=0.6, flux=50)[0]
    for seed, image in enumerate([HOST + first, HOST + lensed(12)[0], 0 * HOST]):
        write_fits(tmp_path / "lenses" / f"g{seed}.fits", noisy(image, seed), ra=10 + seed)
    return tmp_path / "lenses"


def radius(user):
    modelling = user.inspection.modelling
    user.until(lambda: user.is_idle and modelling.lane.is_idle and modelling.model)
    return modelling.model.einstein_radius_px


def drag(panel, start, end):
    first, last = (
        panel.mapFromScene(panel.box.mapViewToScene(QPointF(*each))) for each in (start, end)
    )
    QTest.mousePress(panel.viewport(), Qt.MouseButton.LeftButton, pos=first)
    QTest.mouseRelease(panel.viewport(), Qt.MouseButton.LeftButton, pos=last)


def test_one_key_shows_the_model_and_it_follows(sit_down, lenses):
    user = sit_down(lenses).wait_for_scores()
    panels, lens = user.window.panels, user.window.lens_panels
    user.press("Q")
    assert radius(user) == pytest.approx(20, rel=0.03)
    assert lens.isVisible() and not panels.polar.isVisible()
    user.hit("J")
    assert not (lens.lensed.picture or lens.summary.text().strip())
    found = radius(user)
    assert found == pytest.approx(12, rel=0.03)
    assert lens.summary.text().startswith("lens") and lens.source.outlines
    assert f"θE {found:.1f} ±" in user.window.heading.findings.text()
    curve = max(panels.residual.outlines, key=lambda outline: len(outline.x))
    assert np.hypot(curve.x - CENTRE[0], curve.y - CENTRE[1]).mean() == pytest.approx(12, rel=0.05)
    user.press("J")
    user.until(lambda: "no galaxy" in lens.lensed.message)
    assert "θE" not in user.window.heading.findings.text()
    user.press("Q")
    assert panels.polar.isVisible() and not lens.isVisible()


def test_without_a_model_one_radius_is_drawn_everywhere(sit_down, lenses):
    user = sit_down(lenses).wait_for_scores()
    panels = user.window.panels
    quick = user.viewer.view.detection.findings.einstein_radius_px
    (ring,) = [outline for outline in panels.denoised.outlines if outline.dashed]
    drawn = [np.ptp(ring.x) / 2, panels.polar.lines[0].y[0], panels.profile.lines[-1].x[0]]
    assert drawn == pytest.approx([quick] * 3)
    assert f"θE ≈ {quick:.1f} px" in user.window.heading.findings.text()


def test_the_filter_has_the_models_of_a_batch(sit_down, lenses, run, tmp_path):
    user = sit_down(lenses)
    workspace = user.inspection.grader.survey.workspace.folder
    user.window.close()
    run("model", workspace, "-o", tmp_path / "m.csv", "--jobs", 1)
    inspection = sit_down(lenses).wait_for_scores().inspection
    inspection.filter("model_verdict=lens model_radius_px<15")
    assert [inspection.grader.survey.ids[row] for row in inspection.order.entries] == ["g1"]


def test_a_grade_does_not_wait_for_the_model(sit_down, lenses, monkeypatch):
    fit, may_end = lens_fit.fit_lens, threading.Event()
    monkeypatch.setattr(lens_fit, "fit_lens", lambda *given: may_end.wait(60) and fit(*given))
    user = sit_down(lenses).wait_for_scores()
    user.press("Q", "1")
    assert (user.grades, user.current, user.inspection.modelling.model) == ({"g0": "A"}, "g1", None)
    may_end.set()
    assert radius(user) == pytest.approx(12, rel=0.03)


def test_a_fit_is_given_up_when_the_user_moves_on(sit_down, lenses, monkeypatch):
    fit, began, may_go_on, ended = lens_fit.fit_lens, threading.Event(), threading.Event(), []

    def held(*given):
        began.set()
        may_go_on.wait(60)
        ended.append(fit(*given))
        return ended[-1]

    monkeypatch.setattr(lens_fit, "fit_lens", held)
    user = sit_down(lenses).wait_for_scores()
    user.press("Q")
    user.until(began.is_set)
    user.press("J")
    may_go_on.set()
    assert (radius(user), len(ended)) == (pytest.approx(12, rel=0.03), 1)


def test_clicks_and_drags_refit_it_and_are_undone_and_kept(sit_down, lenses):
    user = sit_down(lenses).wait_for_scores()
    user.press("Shift+Q")
    assert radius(user) > 19
    residual = user.window.panels.residual
    for place in lensed(8, (2, 0.5), 0)[1]:
        drag(residual, place, place)
    assert radius(user) == pytest.approx(8, rel=0.05)
    user.press("Shift+R")
    assert radius(user) > 19
    drag(residual, (CENTRE[0] + 20, CENTRE[1]), (CENTRE[0] + 8.4, CENTRE[1]))
    assert radius(user) == pytest.approx(8, rel=0.05)
    drag(user.window.lens_panels.source, CENTRE, (CENTRE[0] + 2.4, CENTRE[1]))
    hint = user.inspection.modelling.hint
    assert hint.source == pytest.approx((CENTRE[0] + 2.4, CENTRE[1]), abs=0.2)
    assert radius(user) == pytest.approx(8, rel=0.05)
    user.press("Ctrl+Z", "Ctrl+Z")
    assert radius(user) > 19
    user.press("Ctrl+Y", "Ctrl+Y")
    user.window.close()
    assert sit_down(lenses).inspection.modelling.hint == hint


@pytest.mark.parametrize("is_allowed", [False, True])
def test_blind_graders_see_it_only_if_the_team_allows(sit_down, lenses, is_allowed):
    lead = sit_down(lenses, "lead")
    if is_allowed:
        lead.window.commands["blind model"].trigger()
    lead.window.close()
    user = sit_down(lenses, preferences={"is_blind": True})
    user.press("Shift+Q")
    assert user.window.lens_panels.isVisible() == is_allowed
    assert not user.window.commands["blind model"].isEnabled()
