from contextlib import closing

import numpy as np
from PyQt6.QtWidgets import QFileDialog
from skies import galaxy, noisy, tile_image, write_fits

from lensview.gui import cutting, opening
from lensview.gui.app import Application
from lensview.gui.opening import OpenRequest, open_for_grading
from lensview.gui.window import MainWindow


def test_a_bare_cube_is_asked_about_once(tmp_path, monkeypatch):
    path = write_fits(tmp_path / "x.fits", np.array([noisy(galaxy(), n) for n in range(5)]))
    answers = ["5 objects"]
    monkeypatch.setattr(opening, "ask", lambda _, __, choices: choices[answers.pop()])
    for _ in range(2):
        with closing(open_for_grading(OpenRequest((path,)))) as grader:
            assert len(grader.survey) == 5


def test_a_workspace_that_cannot_go_beside_the_stamps_is_asked_for_once(stamps, monkeypatch):
    stamps.with_suffix(".lensview").write_text("a file is in the way")
    folders = [str(stamps.parent / "mine")]
    monkeypatch.setattr(opening, "tell", print)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: folders.pop())
    for _ in range(2):
        with closing(open_for_grading(OpenRequest((stamps,)))) as grader:
            assert grader.workspace.folder == stamps.parent / "mine" / "stamps.lensview"


def test_a_tile_is_cut_as_the_histograms_say(tmp_path, monkeypatch):
    def drag_a_limit(dialog):
        assert len(dialog.rows) == 5
        assert 19 < dialog.histograms[0].region.getRegion()[0] < 22
        region = dialog.histograms[0].region
        region.setRegion((region.getRegion()[0], region.getRegion()[0] + 0.2))
        assert "1 kept" in dialog.report.text()
        return True

    monkeypatch.setattr(opening, "ask", lambda _, __, choices: choices["Find its galaxies"])
    monkeypatch.setattr(cutting, "ask_form", lambda *_: [30])  # the zero point
    monkeypatch.setattr(cutting.CutDialog, "exec", drag_a_limit)
    monkeypatch.setattr(cutting, "ask_where_to_save", lambda *_: tmp_path / "s.h5")
    with closing(
        open_for_grading(OpenRequest((write_fits(tmp_path / "t.fits", tile_image(3)),)))
    ) as grader:
        assert grader.survey.ids == ["t_x00100_y00060"]


def test_the_start_page_opens_a_recent_workspace(stamps, qtbot):
    open_for_grading(OpenRequest((stamps,))).close()
    application = Application("ana")
    application.show_start_page()
    application.window.recent.itemActivated.emit(application.window.recent.item(0))
    qtbot.waitUntil(lambda: isinstance(application.window, MainWindow), timeout=60_000)
    qtbot.addWidget(application.window)
    assert len(application.window.inspection.grader.survey) == 8
