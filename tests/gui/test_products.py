from contextlib import closing

import numpy as np
import pytest
from products import RMS, colour_pictures, hdu, write_cutana, write_each, write_eight_bit_stack
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QApplication, QDialogButtonBox, QFileDialog

from lensview import open_survey
from lensview.gui import top_row
from lensview.gui.opening import OpenRequest, open_for_grading
from lensview.gui.parts import file_menu
from lensview.gui.widgets.roles_dialog import RolesDialog


def test_an_unclear_plane_is_shown_and_asked_about_once(tmp_path, monkeypatch):
    def answer(dialog):
        ok = dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok)
        shown.append({name: box.currentText() for name, box in dialog.boxes.items()})
        assert not ok.isEnabled()
        dialog.boxes["FOO"].setCurrentText("rms")
        return ok.isEnabled()

    shown = []
    monkeypatch.setattr(RolesDialog, "exec", answer)
    stamps = write_each(tmp_path / "stamps", lambda _: [hdu(RMS, "FOO")])
    for _ in range(2):
        with closing(open_for_grading(OpenRequest((stamps,)))) as grader:
            np.testing.assert_array_equal(grader.survey[0].rms, RMS)
    assert shown == [{"SCI": "science", "FOO": ""}]


def test_a_role_can_be_corrected_from_the_menu(sit_down, tmp_path, monkeypatch):
    stamps = write_each(tmp_path / "stamps", lambda _: [hdu(RMS, "ERR")])
    monkeypatch.setattr(RolesDialog, "exec", lambda d: not d.boxes["ERR"].setCurrentText("ignore"))
    sit_down(stamps).window.commands["roles"].trigger()
    assert open_survey(stamps)[0].rms is None


@pytest.mark.parametrize(
    ("write", "channels"), [(write_eight_bit_stack, [0, 1, 2]), (write_cutana, [0] * 3)]
)
def test_stretched_stamps_are_graded_singly_and_in_the_mosaic(sit_down, tmp_path, write, channels):
    user = sit_down(write(tmp_path / "stamps"))
    window = user.window
    np.testing.assert_array_equal(
        window.panels.original.picture.pixels, colour_pictures()[0][..., channels]
    )
    assert "not linear" in window.panels.original.legend.title
    assert not (window.components.isVisible() or window.panels.residual.isVisible())
    user.press("1", "V", "F", "Q", "4", "W", "Return")
    assert list(user.grades.values()) == ["A", "X"]
    assert all(np.isnan(label.q) for label in user.book.labels.values())
    assert len(user.book.ledgers["pass 1"]) >= 1
    assert not user.inspection.scoring.is_running


def test_the_top_row_of_a_french_keyboard_needs_no_shift(user):
    def press(sign, place, modifier=Qt.KeyboardModifier.NoModifier):
        user.hit("Esc")
        for kind in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            event = QKeyEvent(kind, ord(sign.upper()), modifier, place, place, 0, sign)
            QApplication.sendEvent(QApplication.focusWidget() or user.window, event)
        user.settle()

    places = top_row._PLACES.get(top_row.sys.platform, top_row._X11_PLACES)
    press("é", places[1], Qt.KeyboardModifier.ControlModifier)
    press("&", places[0])
    press("'", 48)  # where an English keyboard has it
    press("'", places[3])
    assert user.grades == {"g0": "A", "g1": "X"}
    assert user.book.label("g0").tags == user.inspection.survey.scheme.tags[1]


def test_answers_that_are_no_grades_are_asked_about(user, tmp_path, monkeypatch):
    (tmp_path / "in.csv").write_text("id,grade\ng0,Yes\ng1,No\n")
    monkeypatch.setattr(
        QFileDialog, "getOpenFileNames", lambda *_: ([str(tmp_path / "in.csv")], "")
    )
    monkeypatch.setattr(file_menu, "tell", lambda *_, **__: None)
    monkeypatch.setattr(
        file_menu, "ask_form", lambda *a: [{"Yes": "A", "No": "X"}[w] for w in a[3]]
    )
    user.window.commands["import"].trigger()
    assert user.grades == {"g0": "A", "g1": "X"}
