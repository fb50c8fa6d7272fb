import pytest
from PyQt6.QtCore import Qt
from skies import galaxy, noisy, ring, write_fits

from lensview.gui.parts import mosaic


@pytest.fixture
def user(sit_down, stamps):
    for number in range(8, 15):
        write_fits(stamps / f"h{number:02}.fits", noisy(galaxy() + (number == 9) * ring(), number))
    (stamps / "g7.fits").write_text("broken")
    return sit_down(stamps, preferences={"mosaic_size": 12}).wait_for_scores()


def marks(user, number=1):
    return {
        name: label.grade for name, label in user.book.ledgers.get(f"pass {number}", {}).items()
    }


def click(user, tile, modifier=Qt.KeyboardModifier.NoModifier):
    grid = user.window.mosaic.grid
    user.qtbot.mouseClick(grid, Qt.MouseButton.LeftButton, modifier, grid.places()[tile].center())


def test_a_page_is_one_step_and_unseen_is_not_rejected(user):
    user.press("W", "Right", "Right", "Space", "1")
    click(user, 5, Qt.KeyboardModifier.ShiftModifier)
    assert marks(user) == {}
    user.hit("Return")
    user.hit("Return")  # before the second page can have been seen
    confirmed = marks(user)
    assert {name: mark for name, mark in confirmed.items() if mark != "rejected"} == {
        "g2": "lens",
        "g5": "interesting",
    }
    assert len(confirmed) == 11 and not {"g7", "h12"} & confirmed.keys()
    assert user.grades == {}
    user.press("Ctrl+Z")
    assert (marks(user), user.inspection.mosaic.start, user.window.mosaic.grid.tiles[2].mark) == (
        {},
        0,
        "lens",
    )


def test_the_marked_ones_are_the_next_pass_and_then_the_list(user):
    user.press("W")
    for tile in (2, 3, 5):
        click(user, tile)
    user.press("Return")
    user.window.commands["next pass"].trigger()
    user.press("Space", "Right", "Right", "Space", "Return")
    assert marks(user, 2) == {"g2": "lens", "g3": "rejected", "g5": "lens"}
    user.window.commands["grade marked"].trigger()
    assert (user.inspection.mosaic.is_open, list(user.inspection.order.entries)) == (False, [2, 5])


def test_marks_outlast_the_window_before_they_are_confirmed(user, sit_down, stamps):
    user.press("W", "Right", "Space", "O")
    assert (user.inspection.mosaic.is_open, user.current) == (False, "g1")
    user.window.close()
    again = sit_down(stamps).wait_for_scores()
    again.press("W")
    assert [tile.mark for tile in again.window.mosaic.grid.tiles[:2]] == ["", "lens"]


def test_similar_objects_and_the_diagram(user):
    user.press("J", "J", "H")
    loops = user.window.shapes.diagram.points[1]
    user.until(lambda: loops.getData()[1] is not None and len(loops.getData()[1]))
    assert max(loops.getData()[1]) > 1.5
    user.press("Y")
    ids = [user.inspection.grader.survey.ids[row] for row in user.inspection.mosaic.members[:3]]
    assert ids[0] == "g2" and set(ids) == {"g2", "g5", "h09"}


def test_a_branch_is_graded_as_one_step(user, monkeypatch):
    user.press("J", "J", "2", "Ctrl+G")
    tree = user.window.shapes.dendrogram
    tree.cut.setValue(0.9 * user.window.shapes.model.grouping.tree.linkage[-1, 2])
    tree.cut.sigPositionChangeFinished.emit(tree.cut)
    assert tree.clusters.count() == 2
    for x in (5, 135):
        tree.choose_at(x)
        if len(user.inspection.mosaic.members) == 3:
            break
    monkeypatch.setattr(mosaic, "ask", lambda _, __, answers: answers["Keep those"])
    user.window.mosaic.grade_all.activated.emit(1)
    assert user.grades == {"g2": "B", "g5": "A", "h09": "A"}
    assert user.book.label("g5").source == "group"
    user.press("Ctrl+Z")
    assert user.grades == {"g2": "B"}
