"""Undo, settling, the scheme, and files that change under an open window."""

import os

import h5py
import pytest
from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QApplication, QFileDialog
from skies import pattern, write_stack

from lensview.gui.app import Application
from lensview.gui.opening import OpenRequest
from lensview.gui.parts import file_menu, team_menu
from lensview.model.analysis import Corrections
from lensview.model.stamp import fingerprint_of


def answer(user, button=None):
    """Press this button of the next question, or else Enter. Returns a list for its text."""
    asked = []

    def reply():
        if (box := QApplication.activeModalWidget()) is None or not hasattr(box, "buttons"):
            QTimer.singleShot(10, reply)
            return
        asked.append(box.text())
        if button:
            next(each for each in box.buttons() if each.text() == button).click()
        else:
            user.qtbot.keyClick(box, Qt.Key.Key_Return)

    QTimer.singleShot(0, reply)
    return asked


def stroke(user, *points):
    panel = user.window.panels.original
    panel.pressed.emit()
    for point in points:
        panel.touched.emit(*point)


def test_undo_takes_back_the_last_thing_done(user):
    user.press("1", "R")
    stroke(user, (30, 30))
    user.press("P")
    stroke(user, (10, 10), (20, 10))
    stroke(user, (50, 50))
    user.press("Esc", "]", "]", "J")

    def state():
        fit = user.viewer.view.request.adjustment
        return (
            user.current,
            bool(fit.components),
            len({y for _, y, _ in fit.corrections.ignored}),  # one for each stroke
            fit.corrections.centre,
        )

    for expected in (
        (False, 2, (30, 30)),
        (False, 1, (30, 30)),
        (False, 0, (30, 30)),
        (False, 0, None),
    ):
        user.press("Ctrl+Z")
        assert (state(), user.grades) == (("g1", *expected), {"g0": "A"})
    user.press("Ctrl+Z")
    assert (user.current, user.grades) == ("g0", {})
    user.press("Ctrl+Shift+Z", "Ctrl+Shift+Z")
    assert user.viewer.view.request.adjustment.corrections == Corrections((30, 30))
    assert user.viewer.view.residual.centre == pytest.approx((30, 30), abs=2)


def test_undo_takes_back_a_mark_before_a_grade(user):
    user.press("1", "W", "Right", "Space", "Ctrl+Z")
    assert (user.grades, {tile.mark for tile in user.window.mosaic.grid.tiles}) == (
        {"g0": "A"},
        {""},
    )


def test_undo_takes_back_an_import_before_a_grade(user, tmp_path, monkeypatch):
    (tmp_path / "in.csv").write_text("id,grade,grader\ng3,B,ana\ng4,B,ben\n")
    monkeypatch.setattr(
        QFileDialog, "getOpenFileNames", lambda *_: ([str(tmp_path / "in.csv")], "")
    )
    monkeypatch.setattr(file_menu, "tell", lambda *_, **__: None)
    user.press("1")
    for _ in range(2):
        user.window.commands["import"].trigger()
        assert user.grades == {"g0": "A", "g3": "B"}
        user.press("Ctrl+Z")
        assert user.grades == {"g0": "A"}


def test_enter_settles_on_the_consensus(sit_down, stamps, vote, exported):
    vote(stamps, "ben", g0="X", g1="A")
    vote(stamps, "cy", g0="X", g1="I")
    vote(stamps, "cy", "settled", g1="C")
    user = sit_down(stamps)
    asked = answer(user)
    user.press("E")
    assert "ben X, cy X" in asked[0]
    assert user.window.heading.others.text().startswith("settled as C")
    answer(user, "Leave it to the votes")
    user.press("E")
    rows = exported(stamps)
    assert [(rows[name]["grade"], rows[name]["source"]) for name in ("g0", "g1")] == [
        ("X", "settled"),
        ("A", "inspected"),
    ]
    answer(user)
    user.press("E")  # on an object with no votes
    assert "g2" not in exported(stamps)
    user.window.commands["disagreements"].trigger()
    assert list(user.inspection.order.entries) == [1]


@pytest.mark.parametrize(("button", "expected"), [(None, "A"), ("Change the scheme", "yes")])
def test_a_change_of_votes_is_asked_about(
    sit_down, stamps, vote, exported, monkeypatch, button, expected
):
    def edit(dialog):
        dialog.grades.item(0, 0).setText("yes")
        dialog.grades.item(0, 3).setText("1")
        dialog.accept()
        return True

    vote(stamps, "ben", g0="A", g1="X")
    monkeypatch.setattr(team_menu.SchemeDialog, "exec", edit)
    user = sit_down(stamps)
    asked = answer(user, button)
    user.window.commands["scheme"].trigger()
    assert "1 label(s) A will be yes and vote 1" in asked[0]
    user.press("J", "J", "1")  # in a window that still has the old scheme
    assert {name: row["grade"] for name, row in exported(stamps).items()} == dict(
        g0=expected, g2=expected, g1="X"
    )


def test_a_stack_rewritten_under_the_window(tmp_path, qtbot):
    application = Application("ana")
    application.open(OpenRequest((write_stack(tmp_path / "s.h5", range(20)),)))
    first = application.window
    qtbot.waitUntil(lambda: first.inspection.scoring.is_complete, timeout=60_000)
    write_stack(tmp_path / "s.h5", range(19, -1, -1))
    first.inspection.go_to_id("J15")
    qtbot.waitUntil(lambda: bool(first.inspection.viewer.seen_at), timeout=60_000)
    first.inspection.grade("A")
    assert "F5" in first.panels.original.message
    assert not first.inspection.grader.book.labels
    first.commands["reload"].trigger()
    qtbot.waitUntil(
        lambda: (
            application.window is not first and bool(application.window.inspection.viewer.seen_at)
        ),
        timeout=60_000,
    )
    qtbot.addWidget(application.window)
    application.window.inspection.grade("A")
    assert application.window.inspection.grader.book.label("J15").fingerprint == fingerprint_of(
        pattern(15)
    )


def test_a_file_name_that_is_not_utf8_is_saved(sit_down, stamps):
    (stamps / "g0.fits").rename(stamps / os.fsdecode(b"caf\xe9.fits"))
    user = sit_down(stamps)
    user.press("1", "2")
    user.window.close()
    with h5py.File(user.inspection.grader.label_file) as file:
        assert list(file["id"].asstr()) == ["caf%E9", "g1"]
