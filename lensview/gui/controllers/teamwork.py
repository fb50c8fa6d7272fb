"""Grading as one of a team: blindness, hidden tests, the scheme, and everyone's votes."""

from collections.abc import Iterator
from dataclasses import replace

from PyQt6.QtCore import QObject, QTimer

from lensview.gui.controllers.browsing import Browsing
from lensview.gui.controllers.ordering import Ordering
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import Lane, run_with_progress
from lensview.gui.widgets.form import Number, ask_form
from lensview.gui.widgets.labels import ask, tell
from lensview.gui.widgets.scheme_dialog import SchemeDialog
from lensview.gui.window import MainWindow
from lensview.model.grades import GRADES, SETTLED, Ledgers
from lensview.workflows.grading import Grader
from lensview.workflows.team import Colleagues, team_report

_REFRESH_MS = 15_000
_NOT_SETTLED = "Leave it to the votes"


class Teamwork(QObject):
    def __init__(
        self,
        window: MainWindow,
        grader: Grader,
        viewer: Viewer,
        ordering: Ordering,
        browsing: Browsing,
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer = window, grader, viewer
        self._ordering, self._browsing = ordering, browsing
        self._colleagues = Colleagues(grader.workspace.labels, grader.name)
        self._others: dict[str, Ledgers] = {}
        self._lane, self._timer = Lane(viewer.pool, self), QTimer(self)
        self._lane.ready.connect(self._receive)
        if not grader.preferences.is_blind:
            self._timer.timeout.connect(self.refresh)
            self._timer.start(_REFRESH_MS)
            viewer.moved.connect(self._show_others)
            self.refresh()
        window.commands["blind"].setChecked(grader.preferences.is_blind)
        window.commands.connect(
            {
                "blind": self._toggle_blind,
                "hidden tests": self._ask_for_tests,
                "scheme": self._edit_scheme,
                "disagreements": self._list_disagreements,
                "settle": self._settle,
                "team report": self._report,
            }
        )

    def close(self) -> None:
        self._timer.stop()
        self._lane.close()

    def refresh(self) -> None:
        def job() -> Iterator[dict[str, Ledgers]]:
            yield self._colleagues.read()

        self._lane.submit(job)

    def _receive(self, others: dict[str, Ledgers]) -> None:
        self._others = others
        self._show_others()

    def _show_others(self) -> None:
        name = self._viewer.view.request.source.id
        labels = {
            grader: label
            for grader, ledgers in self._others.items()
            if (label := ledgers[GRADES].get(name))
        }
        self._window.others.setText(
            "   ".join(
                f"{grader}: {label.grade} {label.comment[:60]}".strip()
                for grader, label in labels.items()
            )
        )
        self._window.others.setVisible(bool(self._others))

    def _toggle_blind(self) -> None:
        self._grader.preferences.is_blind = not self._grader.preferences.is_blind
        self._window.reopening.emit()

    def _ask_for_tests(self) -> None:
        settings = self._grader.survey.settings
        questions = {
            "Shown twice (%)": Number(settings.repeat_share * 100, 0, 50, 1),
            "Shown with a painted arc (%)": Number(settings.painted_share * 100, 0, 50, 1),
        }
        explanation = "These measure the consistency and completeness of everyone who grades blind."
        repeats, painted = ask_form(self._window, "Hidden tests", explanation, questions)
        self._grader.change_settings(repeat_share=repeats / 100, painted_share=painted / 100)
        self._window.status.say("The tests appear with Team > Grade blind.")

    def _settle(self) -> None:
        """The team's final word is kept apart, so that everyone's votes stay as they were."""
        view, names = self._viewer.view, [grade.name for grade in self._grader.survey.scheme.grades]
        seen = self._grader.label_as_seen(view, float("nan"))
        question = f"Which grade has the team agreed on for {seen.id}? It overrules the votes."
        answer = ask(self._window, question, *names, _NOT_SETTLED)
        grade = "" if answer == _NOT_SETTLED else answer
        self._grader.book.set([replace(seen, grade=grade, tags="", comment="")], SETTLED)
        self._browsing.step(1)
        self._window.status.say(f"{seen.id}: {answer}")

    def _edit_scheme(self) -> None:
        dialog = SchemeDialog(self._grader.survey.scheme, self._window)
        if dialog.exec():
            self._grader.workspace.change_scheme(dialog.scheme)
            self._window.reopening.emit()
        dialog.deleteLater()

    def _list_disagreements(self) -> None:
        self.refresh()
        self._ordering.sort("spread", descending=True, text="spread>0 settled=")
        self._browsing.go_to_position(0)
        self._window.status.say(
            "Change your own grade, or press E to settle an object for the team."
        )

    def _report(self) -> None:
        report = run_with_progress(
            self._window, "Reading everyone's labels…", lambda _: team_report(self._grader.survey)
        )
        tell(
            self._window,
            f"{report}\nTeam > List the disagreements goes through them.",
            as_table=True,
        )
