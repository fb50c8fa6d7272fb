import subprocess
import sys
import threading

import h5py
import pytest
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QApplication
from skies import kept, ring

from lensview.workflows.inspection import views
from lensview.workflows.pipeline import learn


def send_key(window, key, held=False):
    """Unlike QTest, this gives the window no time to draw."""
    event = QKeyEvent(QEvent.Type.KeyPress, ord(key), Qt.KeyboardModifier(0), key, held)
    QApplication.sendEvent(window, event)


def test_grades_reach_the_file_with_what_was_seen(user):
    user.press("1", "]", "4")
    assert user.current == "g2"
    assert user.window.status.counts.text() == "2 of 8 graded · saved"
    user.window.close()
    with h5py.File(user.inspection.grader.label_file) as file:
        assert list(file["id"].asstr()) == ["g0", "g1"]
        assert list(file["grade"].asstr()) == ["A", "X"]
        assert file["components"][1] == user.inspection.scoring.results.values["components"][1] + 1
        assert file["ra"][1] == pytest.approx(150.01)
        assert (user.inspection.grader.workspace.bases / f"{file['basis'].asstr()[0]}.h5").exists()


def test_undo_and_redo_return_to_the_object(user):
    user.press("1", "2", "Ctrl+Z")
    assert (user.current, user.grades) == ("g1", {"g0": "A"})
    user.press("End", "Ctrl+Shift+Z")
    assert (user.current, user.grades) == ("g1", {"g0": "A", "g1": "B"})


def test_moving_about(user):
    user.press("J", "Right", "K", "1", "Home", "N")
    assert user.current == "g2"
    user.inspection.go_to_id("G6")
    assert user.current == "g6"


def test_a_comment_stays_with_its_object_and_its_digits_grade_nothing(user):
    user.press("Ctrl+3", "T", "1", "J", "PgDown")
    assert (user.current, user.grades) == ("g1", {})
    assert (user.book.label("g0").comment, user.book.label("g0").tags) == ("1j", "Ring")
    assert user.window.grade_bar.comment.text() == ""
    user.press("T", "2")
    user.window.close()
    assert user.book.label("g1").comment == "2"


def test_a_held_key_grades_one_object(user):
    user.press("1")
    for _ in range(5):
        send_key(user.window, "1", held=True)
        user.until(lambda: user.viewer.seen_at)
    assert user.grades == {"g0": "A"}


def test_keys_faster_than_the_screen_grade_nothing_unseen(user):
    for key in "1234":
        send_key(user.window, key)
    assert (user.current, user.grades) == ("g1", {"g0": "A"})


def test_a_slow_file_is_not_graded_nor_drawn_late(user, monkeypatch):
    release, read = threading.Event(), views.read_stamp
    monkeypatch.setattr(views, "read_stamp", lambda *a: release.wait(60) and read(*a))
    user.hit("End")
    user.window.repaint()
    user.qtbot.wait(20)
    user.hit("1")
    assert not user.window.panels.original.picture
    user.hit("Home")
    release.set()
    user.until(lambda: user.is_idle)
    assert (user.viewer.view.stamp.id, user.grades) == ("g0", {})


def test_an_unreadable_file_is_a_placeholder(sit_down, stamps):
    (stamps / "g1.fits").write_bytes((stamps / "g1.fits").read_bytes()[:5000])
    user = sit_down(stamps).wait_for_scores()
    user.press("1", "2")
    assert (user.current, user.grades) == ("g1", {"g0": "A"})
    assert "truncated" in user.window.panels.original.message
    assert not user.window.panels.residual.picture


def test_a_grade_that_cannot_be_saved_says_so_and_stays_put(user):
    journal = user.inspection.grader.label_file.with_suffix(".journal")
    journal.mkdir()
    user.press("1")
    assert user.window.banner.isVisible()
    assert "NOT SAVED" in user.window.banner.text.text()
    assert (user.current, user.grades) == ("g0", {})
    journal.rmdir()
    user.press("1")
    assert not user.window.banner.isVisible()


def test_reopening_resumes_place_order_and_grades(user, sit_down, stamps):
    assert list(user.inspection.order.entries) == list(range(8))
    user.press("Ctrl+R", "1", "2", "S")
    place, order = user.current, list(user.inspection.order.entries)
    assert set(user.grades) == {"g2", "g5"}
    user.window.close()
    again = sit_down(stamps.with_suffix(".lensview"))
    assert (again.current, list(again.inspection.order.entries)) == (place, order)
    assert (again.grades, again.inspection.grader.preferences.stretch) == (user.grades, "linear")


@pytest.fixture
def early(sit_down, stamps, monkeypatch):
    """A user whose survey has no basis until `finish_learning`."""

    def never(sources, settings, workers):
        while True:
            workers.check_cancelled()
            threading.Event().wait(0.01)

    monkeypatch.setattr(learn, "_learn", never)
    user = sit_down(stamps)
    scoring = user.inspection.scoring
    user.until(lambda: scoring.is_running)

    def finish_learning():
        user.window.status.stop.click()
        user.until(lambda: not scoring.is_running)
        monkeypatch.undo()
        user.window.status.stop.click()
        user.until(lambda: scoring.is_complete and user.is_idle)

    user.finish_learning = finish_learning
    return user


def test_a_provisional_residual_comes_first_and_holds_still(early, sit_down, stamps):
    user = early
    scoring, panel = user.inspection.scoring, user.window.panels.residual
    user.press("1", "J")
    assert panel.legend.is_provisional
    assert kept(user.viewer.view.residual.image, ring()) == pytest.approx(1, abs=0.1)
    picture = panel.picture.pixels
    user.finish_learning()
    assert panel.picture.pixels is picture
    user.press("2", "3")
    assert not panel.legend.is_provisional
    first, second, third = (user.book.label(name).basis for name in ("g0", "g2", "g3"))
    assert first.startswith("built-in-") and (second, third) == (first, scoring.basis.name)
    assert (user.inspection.grader.workspace.bases / f"{first}.h5").exists()
    user.window.close()
    again = sit_down(stamps)
    again.until(lambda: again.viewer.view.residual)
    assert again.viewer.view.residual.basis == third


def test_a_provisional_residual_is_marked_everywhere_until_the_user_asks_for_the_surveys(early):
    window, panels = early.window, early.window.panels
    early.press("1", "J")  # g2 has a ring that passes
    assert window.status.catch_up.isHidden()
    early.finish_learning()
    for key in ("M", "B", "Shift+M", "S", ".", "F3", "F7", "Esc", "]", "[", "Shift+F", "Q"):
        early.press(key)
        assert early.viewer.view.is_provisional, key
    early.until(lambda: early.inspection.modelling.model)
    assert all(panel.legend.is_provisional for panel in panels.images)
    assert window.lens_panels.summary.text().startswith("provisional")
    assert "✓" not in window.heading.findings.text().split("provisional: ")[1]
    assert window.status.catch_up.isVisible()
    early.press("A")
    assert not any(panel.legend.is_provisional for panel in panels.images)
    assert "✓" in window.heading.findings.text().split("ring")[1]
    assert window.status.catch_up.isHidden()


def test_a_provisional_fit_is_never_called_good(early):
    early.settle()
    said = {}
    for _ in range(5):
        said[early.viewer.view.residual.verdict] = early.window.components.verdict.text()
        early.press("J")
    assert said["good"] == "provisional"


def test_a_tag_leaves_a_grade_the_basis_that_it_was_given_on(early):
    early.press("1", "K")
    given = early.book.label("g0")
    early.finish_learning()
    early.window.status.catch_up.click()
    early.press("Ctrl+1")
    tagged = early.book.label("g0")
    assert tagged.tags and not early.viewer.view.is_provisional
    assert (tagged.basis, tagged.components, tagged.q) == (given.basis, given.components, given.q)
    early.press("2")
    assert early.book.label("g0").basis == early.inspection.scoring.basis.name != given.basis


def test_a_provisional_page_of_the_mosaic_is_updated_on_request(early):
    early.press("W")
    early.finish_learning()
    assert "provisional" in early.window.mosaic.title.text()
    assert early.window.status.catch_up.isVisible()
    early.window.status.catch_up.click()
    early.settle()
    assert "provisional" not in early.window.mosaic.title.text()
    assert {each.seen.basis for each in early.inspection.mosaic.page} == {
        early.inspection.scoring.basis.name
    }


APPLICATION = """
import os, sys
from PyQt6.QtCore import QEvent, Qt, QTimer
from PyQt6.QtGui import QKeyEvent
from lensview.cli.main import main
from lensview.gui import app

def opened(application, request, original=app.Application.open):
    original(application, request)
    window = application.window
    def type_a_burst():
        for key, held in (("1", False), ("1", True), ("2", False), ("3", False)):
            event = QKeyEvent(QEvent.Type.KeyPress, ord(key), Qt.KeyboardModifier(0), key, held)
            app.QApplication.sendEvent(window, event)
        os._exit(9) if sys.argv[1] == "crash" else window.close()
    window.inspection.events.seen.connect(lambda: QTimer.singleShot(0, type_a_burst))

app.Application.open = opened
sys.exit(main(sys.argv[2:]))
"""


@pytest.mark.parametrize(("ending", "code"), [("close", 0), ("crash", 9)])
def test_the_real_program_ends_during_work_with_the_grade_kept(sit_down, tmp_path, ending, code):
    command = [sys.executable, "-c", APPLICATION, ending, "demo", "-w", tmp_path, "--grader", "ana"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert run.returncode == code
    assert code or "Traceback" not in run.stderr
    assert sit_down(tmp_path).grades == {"demo_000": "A"}
