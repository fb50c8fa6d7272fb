"""Grading as one of a team: blindness, hidden tests, the scheme, and everyone's votes."""

from collections.abc import Iterator

from PyQt6.QtCore import QObject, QTimer

from lensview.gui.controllers.browsing import Browsing
from lensview.gui.controllers.grading import Grading
from lensview.gui.controllers.ordering import Ordering
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import Lane, run_with_progress
from lensview.gui.widgets.form import Number, ask_form
from lensview.gui.widgets.labels import ask, tell
from lensview.gui.widgets.scheme_dialog import SchemeDialog
from lensview.gui.window import MainWindow
from lensview.model.labels.consensus import NO_VERDICT, Team, latest_settlements, verdicts_of
from lensview.model.labels.grades import GRADES, Ledgers
from lensview.model.labels.regrading import effects_of_change, grades_in_use
from lensview.model.text import grader_key
from lensview.workflows.team.grader import Grader
from lensview.workflows.team.reading import Colleagues, read_team, team_report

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
        grading: Grading,
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer = window, grader, viewer
        self._ordering, self._browsing, self._grading = ordering, browsing, grading
        self._colleagues = Colleagues(grader.inventory, grader.name)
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
        name = self._viewer.view.request.location.id
        parts = [
            f"{grader}: {label.grade} {label.comment[:60]}".strip()
            for grader, ledgers in self._others.items()
            if (label := ledgers[GRADES].get(name))
        ]
        if (
            settled := verdicts_of(self._team_on(name), self._grader.survey.scheme)
            .get(name, NO_VERDICT)
            .settled
        ):
            parts.insert(0, f"settled as {settled}")
        self._window.others.setText("   ".join(parts))
        self._window.others.setVisible(bool(parts or self._others))

    def _team_on(self, name: str) -> Team:
        """Everyone's labels of one object."""
        team = self._others | {grader_key(self._grader.name): self._grader.book.ledgers}
        return {
            grader: {
                ledger: {name: labels[name]} if name in labels else {}
                for ledger, labels in ledgers.items()
            }
            for grader, ledgers in team.items()
        }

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
        scheme = self._grader.survey.scheme
        seen = self._grader.label_as_seen(self._viewer.view, float("nan"))
        self._others = run_with_progress(
            self._window, "Reading everyone's labels…", lambda _: self._colleagues.read()
        )
        team = self._team_on(seen.id)
        verdict = verdicts_of(team, scheme).get(seen.id, NO_VERDICT)
        given = ", ".join(
            f"{who} {label.grade}" for who, label in verdict.labels.items() if label.grade
        )
        question = (
            f"Which grade has the team agreed on for {seen.id}? It overrules the votes "
            f"({given or 'there are none'})."
        )
        answer = ask(self._window, question, *scheme.names, _NOT_SETTLED, default=verdict.grade)
        grade = "" if answer == _NOT_SETTLED else answer
        latest = latest_settlements(team).get(seen.id, ("", None))[1]
        if self._grading.saving(lambda: self._grader.settle(seen, grade, latest)):
            self._browsing.step(1)
            self._show_others()
            self._window.status.say(f"{seen.id}: {answer}")

    def _edit_scheme(self) -> None:
        survey = self._grader.survey
        team = run_with_progress(
            self._window, "Reading everyone's labels…", lambda _: read_team(survey)
        )
        dialog = SchemeDialog(survey.scheme, grades_in_use(team), self._window)
        is_accepted, scheme = dialog.exec(), dialog.scheme
        dialog.deleteLater()
        if is_accepted:
            if effects := effects_of_change(team, survey.scheme, scheme):
                question = "\n".join(["This changes work that has been done:", *effects])
                ask(self._window, question, "Change the scheme", default="")
            self._grader.workspace.change_scheme(scheme)
            self._window.reopening.emit()

    def _list_disagreements(self) -> None:
        self.refresh()
        self._ordering.sort("spread", descending=True, text="disputed=1 settled=")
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
