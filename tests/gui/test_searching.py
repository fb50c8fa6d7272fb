import numpy as np
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QApplication, QDialog, QFileDialog, QInputDialog
from skies import read_csv, write_colour_stamps

from lensview.gui.app import Application
from lensview.gui.opening import OpenRequest
from lensview.gui.parts import file_menu, pictures, team_menu
from lensview.gui.theme import SUBTRACTED
from lensview.gui.widgets.figure_dialog import FigureDialog
from lensview.model.errors import Cancelled


def listed(user):
    return [user.inspection.grader.survey.ids[row] for row in user.inspection.order.entries]


def test_filter_and_sort_by_any_column(sit_down, stamps, tmp_path):
    (tmp_path / "c.csv").write_text(
        "name;z;kind\n" + "".join(f"g{n};0,{9 - n};{'ab'[n % 2]}\n" for n in range(7))
    )
    user = sit_down(stamps, catalogue=tmp_path / "c.csv").wait_for_scores()
    user.press("1", "Ctrl+3", "2", "4")
    for text, expected in (
        ("grade=a,B", "01"),
        ("tag=ring", "1"),
        ("grade= z < 0.55 kind=a", "46"),
        ("G3", "3"),
        ("nope>1", "3"),
    ):
        user.inspection.filter(text)
        assert listed(user) == [f"g{n}" for n in expected]
    assert "no nope column" in user.window.status.hint.text()
    user.inspection.sort("z", descending=False, text="")
    assert listed(user) == [f"g{n}" for n in "65432107"]


def test_colour_and_flipping_bands(sit_down, tmp_path):
    user = sit_down(write_colour_stamps(tmp_path / "s")).wait_for_scores()
    panels = user.window.panels
    user.press("V", "End")
    red, _, blue = panels.residual.picture.pixels[29, 48]
    assert (panels.residual.legend.title, blue > 1.5 * red) == ("Colour residual", True)
    user.press("F", "1")
    assert (panels.original.legend.note, user.book.label("c2").band) == ("i", "i")
    user.press("F", "F")
    assert (panels.original.legend.note, panels.original.picture.pixels.ndim) == ("r", 2)


def test_the_analysed_band_belongs_to_the_grader(sit_down, tmp_path, monkeypatch):
    user = sit_down(write_colour_stamps(tmp_path / "s")).wait_for_scores()
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: ("i", True))
    user.window.commands["band"].trigger()
    assert user.wait_for_scores().viewer.view.stamp.band == "i"
    user.window.close()
    assert [sit_down(tmp_path / "s", name).viewer.view.stamp.band for name in ("ana", "ben")] == [
        "i",
        "r",
    ]


def test_blind_grading_hides_what_it_should_and_tests_stay_apart(sit_down, stamps, vote):
    vote(stamps, "ben", **{f"g{n}": "C" for n in range(8)})
    user = sit_down(
        stamps, preferences={"is_blind": True}, repeat_share=0.4, painted_share=0.4
    ).wait_for_scores()
    roster, shown = user.inspection.grader.roster, {}
    for _ in range(len(roster)):
        window = user.window
        assert (
            window.heading.title.text().startswith("Object")
            and not window.heading.findings.text() + window.heading.others.text()
        )
        drawn = [*window.panels.denoised.outlines, *window.panels.residual.outlines]
        assert {outline.colour for outline in drawn} <= {SUBTRACTED}  # and no detector's marks
        shown[user.viewer.view.request.key] = user.viewer.view.stamp.image
        user.press("1")
    assert len(user.grades) == 8 and user.book.ledgers["repeats"]
    name = next(iter(user.book.ledgers["painted"]))
    assert (shown[name, "painted"] - shown[name, "grades"]).sum() > 50
    assert user.window.status.counts.text().startswith(f"{len(roster)} of {len(roster)}")
    assert not user.window.commands["copy id"].isEnabled()


def test_two_graders_at_once_and_their_disagreements(sit_down, stamps, monkeypatch):
    ben = sit_down(stamps, "ben")
    ben.press("1", "2", "1")
    ana = sit_down(stamps)
    ana.press("1", "3", "4")
    ana.window.commands["disagreements"].trigger()
    assert listed(ana) == ["g2", "g1"]
    ana.until(lambda: ana.window.heading.others.text() == "ben: A")
    monkeypatch.setattr(team_menu, "ask", lambda *_, **__: "B")
    ana.settle()
    ana.press("E")
    ana.window.commands["disagreements"].trigger()
    assert (listed(ana), ana.inspection.columns()["consensus"][2], ana.grades["g2"]) == (
        ["g1"],
        "B",
        "X",
    )


def test_an_edited_scheme_takes_over_its_keys(stamps, qtbot, monkeypatch):
    def edit(dialog):
        dialog.grades.item(0, 0).setText("Lens")
        dialog.grades.item(0, 2).setText("j")
        dialog.accept()
        return True

    monkeypatch.setattr(team_menu.SchemeDialog, "exec", edit)
    application = Application("ana")
    application.open(OpenRequest((stamps,)))
    first = application.window
    first.commands["scheme"].trigger()
    qtbot.waitUntil(lambda: application.window is not first, timeout=60_000)
    qtbot.addWidget(application.window)
    keys = {
        name: [key.toString() for key in application.window.commands[name].shortcuts()]
        for name in ("grade Lens", "next")
    }
    assert keys == {"grade Lens": ["J"], "next": ["Right", "Down", "PgDown"]}


def test_re_ranking_leaves_the_score_alone(user):
    scores = user.inspection.scoring.results.values["score"].copy()
    user.press("4", "4", "1", "3", "3", "J", "4", "Ctrl+Shift+R")
    assert (user.current, listed(user)[:2]) == ("g5", ["g5", "g7"])
    np.testing.assert_array_equal(user.inspection.scoring.results.values["score"], scores)
    user.window.commands["progress"].trigger()
    assert user.window.findChild(FigureDialog).isVisible()


def test_copying_and_links(user, monkeypatch):
    sent = []
    monkeypatch.setattr(
        QDesktopServices, "openUrl", lambda url: not sent.append(bytes(url.toEncoded()).decode())
    )
    for key, expected in (("C", "g0"), ("Ctrl+C", "150.000000 +2.000000")):
        user.press(key)
        assert QApplication.clipboard().text() == expected
    user.window.commands["ESASky"].trigger()
    assert sent[0] == "https://sky.esa.int/esasky/?target=150.000000%202.000000&fov=0.02"


def test_import_export_and_figures_from_the_window(user, tmp_path, monkeypatch):
    (tmp_path / "in.csv").write_text("id,grade,comment\ng0,B,<b>=1+1</b>\n")
    monkeypatch.setattr(
        QFileDialog, "getOpenFileNames", lambda *_: ([str(tmp_path / "in.csv")], "")
    )
    monkeypatch.setattr(QDialog, "exec", lambda _: True)
    monkeypatch.setattr(file_menu, "tell", lambda *_, **__: None)
    for module in (file_menu, pictures):
        monkeypatch.setattr(module, "ask_where_to_save", lambda _, __, name, *___: tmp_path / name)
    for action in ("import", "export", "export training set", "contact sheet", "save panels"):
        user.window.commands[action].trigger()
    assert user.window.grade_bar.comment.text() == "<b>=1+1</b>"
    assert [(row["id"], row["grade_ana"]) for row in read_csv(tmp_path / "catalogue.csv")] == [
        ("g0", "B")
    ]
    assert all(
        (tmp_path / name).stat().st_size > 10_000
        for name in ("training.h5", "candidates.pdf", "g0.png")
    )


def test_a_blind_export_offers_no_count_and_no_one_else_s_grades(sit_down, stamps, monkeypatch):
    def give_up(_, __, ___, questions):
        offered.extend(option for name in ("Grades", "Objects") for option in questions[name])
        raise Cancelled

    offered = []
    monkeypatch.setattr(file_menu, "ask_form", give_up)
    sit_down(stamps, preferences={"is_blind": True}, repeat_share=0.4).press("Ctrl+E")
    assert offered == ["Only mine", "Every one that has a label"]
