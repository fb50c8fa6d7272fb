from lensview.gui.parts import analysis_menu


def test_the_overlay_shows_the_ring_and_on_request_the_points(user):
    user.press("J", "J")
    outlines = user.window.panels.denoised.outlines
    assert any(outline.dashed for outline in outlines)
    assert len(outlines) == 1 and "islands" not in user.window.heading.findings.text()
    user.press("Shift+O")
    assert any(outline.caption for outline in user.window.panels.denoised.outlines)
    assert "islands" in user.window.heading.findings.text()
    assert user.window.heading.findings.text().count("✓") >= 2
    user.press("Shift+O", "O")
    assert not user.window.panels.denoised.outlines


def test_a_lower_purity_lowers_the_thresholds(user, monkeypatch):
    before = user.inspection.scoring.thresholds.by_detector
    monkeypatch.setattr(analysis_menu, "ask_form", lambda *_: [60.0])
    monkeypatch.setattr(analysis_menu, "tell", print)
    user.window.commands["purity"].trigger()
    assert all(
        user.inspection.scoring.thresholds.by_detector[name] < before[name] for name in before
    )


def test_the_published_recipe_can_be_switched_on_and_off(user):
    for recipe in ("published", "lensview"):
        user.window.commands["published"].trigger()
        view = user.wait_for_scores().viewer.view
        assert (view.request.basis.recipe, view.residual.basis) == (recipe, view.request.basis.name)
