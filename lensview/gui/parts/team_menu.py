"""Grading as one of a team: blindness, hidden tests, the scheme, and settling disagreements."""

from PyQt6.QtWidgets import QWidget

from lensview.gui.actions import Actions
from lensview.gui.widgets.form import Number, ask_form
from lensview.gui.widgets.labels import ask, show_report
from lensview.gui.widgets.scheme_dialog import SchemeDialog
from lensview.model.labels.regrading import effects_of_change, grades_in_use
from lensview.workflows.inspection import tasks
from lensview.workflows.inspection.inspection import Inspection


class TeamMenu:
    def __init__(self, inspection: Inspection, commands: Actions, parent: QWidget) -> None:
        self._inspection = inspection
        self._parent = parent
        commands.connect(
            {
                "blind": self._toggle_blind,
                "hidden tests": self._ask_for_tests,
                "blind model": lambda: inspection.modelling.allow_in_blind(
                    not inspection.survey.settings.blind_model
                ),
                "scheme": self._edit_scheme,
                "disagreements": lambda: tasks.list_disagreements(inspection),
                "settle": self._settle,
                "team report": self._report,
            }
        )
        commands.follow(
            {
                "blind": lambda: inspection.preferences.is_blind,
                "blind model": lambda: inspection.survey.settings.blind_model,
            }
        )

    def _toggle_blind(self) -> None:
        self._inspection.choose(is_blind=not self._inspection.preferences.is_blind)
        self._inspection.events.reopening.emit()

    def _ask_for_tests(self) -> None:
        settings = self._inspection.survey.settings
        questions = {
            "Shown twice (%)": Number(settings.repeat_share * 100, 0, 50, 1),
            "Shown with a painted arc (%)": Number(settings.painted_share * 100, 0, 50, 1),
        }
        explanation = "These measure the consistency and completeness of everyone who grades blind."
        repeats, painted = ask_form(self._parent, "Hidden tests", explanation, questions)
        tasks.set_hidden_tests(self._inspection, repeats / 100, painted / 100)

    def _settle(self) -> None:
        inspection = self._inspection
        verdict = tasks.latest_verdict(inspection)
        given = ", ".join(
            f"{who} {each.grade}" for who, each in verdict.labels.items() if each.grade
        )
        question = f"Which grade has the team agreed on for {inspection.title}? "
        question += f"It overrules the votes ({given or 'there are none'})."
        answers = {name: name for name in inspection.survey.scheme.names} | {
            "Leave it to the votes": ""
        }
        inspection.settle(ask(self._parent, question, answers, default=verdict.grade))

    def _edit_scheme(self) -> None:
        team = self._inspection.team()
        before = self._inspection.survey.scheme
        dialog = SchemeDialog(before, grades_in_use(team), self._parent)
        is_accepted = dialog.exec()
        dialog.deleteLater()
        if is_accepted:
            if effects := effects_of_change(team, before, dialog.scheme):
                question = "\n".join(["This changes work that has been done:", *effects])
                ask(self._parent, question, {"Change the scheme": True}, default="")
            tasks.change_scheme(self._inspection, dialog.scheme)

    def _report(self) -> None:
        report = tasks.report_on_team(self._inspection)
        show_report(self._parent, "The team", report)
