"""Grading as one of a team: blindness, hidden tests, the scheme, and everyone's votes."""

from collections.abc import Iterator

from PyQt6.QtCore import QObject, QTimer
from PyQt6.QtWidgets import QInputDialog

from lensview.gui.controllers.browsing import Browsing
from lensview.gui.controllers.ordering import Ordering
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import Lane, run_with_progress
from lensview.gui.widgets.labels import tell
from lensview.gui.widgets.scheme_dialog import SchemeDialog
from lensview.gui.window import MainWindow
from lensview.model.grades import GRADES, Ledgers
from lensview.workflows.grading import Grader
from lensview.workflows.team import Colleagues, team_report

_REFRESH_MS = 15_000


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
        settings, shares = self._grader.survey.settings, {}
        for name, kind in (
            ("repeat_share", "shown a second time"),
            ("painted_share", "shown again with a painted arc"),
        ):
            question = f"Per cent of the objects to be {kind},\nto everyone who grades blind:"
            percent, accepted = QInputDialog.getDouble(
                self._window, "Hidden tests", question, getattr(settings, name) * 100, 0, 50, 1
            )
            if not accepted:
                return
            shares[name] = percent / 100
        self._grader.change_settings(**shares)
        self._window.status.say("The tests appear with Team > Grade blind.")

    def _edit_scheme(self) -> None:
        dialog = SchemeDialog(self._grader.survey.scheme, self._window)
        if dialog.exec():
            self._grader.workspace.change_scheme(dialog.scheme)
            self._window.reopening.emit()
        dialog.deleteLater()

    def _list_disagreements(self) -> None:
        self.refresh()
        self._ordering.sort("spread", descending=True, text="spread>0")
        self._browsing.go_to_position(0)

    def _report(self) -> None:
        report = run_with_progress(
            self._window, "Reading everyone's labels…", lambda _: team_report(self._grader.survey)
        )
        tell(self._window, report, as_table=True)
