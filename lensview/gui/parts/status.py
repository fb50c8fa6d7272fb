"""The status line, and the banner for what must not be missed."""

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QFrame, QProgressBar, QStatusBar

from lensview.gui import theme
from lensview.gui.actions import Actions
from lensview.gui.widgets.labels import button, plain_label, row_of, sentence, set_colour
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.inspection.order import FILE_ORDER

_MESSAGE_MS = 8000
_COUNTS_MS = 1000  # the label file's writer has no event of its own


class StatusLine(QStatusBar):
    def __init__(self, inspection: Inspection, commands: Actions) -> None:
        super().__init__()
        self._inspection = inspection
        self.setSizeGripEnabled(False)
        self.counts = plain_label(shrinks=True)
        self.hint = plain_label(colour=theme.MUTED, shrinks=True)
        self.progress = QProgressBar()
        self.progress.setFixedWidth(220)
        self.stop = button("Stop", "Stop the work in the background")
        self.sort = button("Sort by score", "Scoring has finished (Ctrl+R)")
        self.catch_up = button("Update the residual", "Use the survey's own basis here and now")
        self.addWidget(self.counts, 2)
        self.addWidget(self.hint, 5)
        for widget in (self.catch_up, self.progress, self.stop, self.sort):
            widget.setFixedHeight(self.fontMetrics().height() + 6)
            self.addPermanentWidget(widget)
            widget.hide()
        self.setFixedHeight(self.fontMetrics().height() + 12)
        self._fade = QTimer(self)
        self._fade.setSingleShot(True)
        self._fade.timeout.connect(self.hint.clear)
        watch = QTimer(self)
        watch.timeout.connect(self._show_counts)
        watch.start(_COUNTS_MS)
        self.stop.clicked.connect(inspection.scoring.toggle)
        self.sort.clicked.connect(commands["sort by score"].trigger)
        self.catch_up.clicked.connect(lambda: inspection.showing.catch_up())
        commands.connect({"scoring": inspection.scoring.toggle})
        events = inspection.events
        events.said.connect(self.say)
        events.moved.connect(lambda: self.hint.setText(""))
        events.scoring_changed.connect(self._show_scoring)
        events.labels_changed.connect(self._show_counts)
        events.save_tried.connect(self._show_counts)
        events.list_changed.connect(self._show_counts)
        events.list_changed.connect(self._offer_sorting)
        for event in (
            events.basis_changed,
            events.view_changed,
            events.mosaic_changed,
            events.page_changed,
        ):
            event.connect(self._offer_catching_up)
        self._show_counts()

    def say(self, text: str, is_urgent: bool = False) -> None:
        set_colour(self.hint, theme.WARNING if is_urgent else theme.MUTED)
        self.hint.setText(text)
        self._fade.start(_MESSAGE_MS)

    def _show_scoring(self) -> None:
        scoring = self._inspection.scoring
        if scoring.is_running:
            stage, done, total = scoring.progress
            self.progress.setRange(0, max(total, 1))
            self.progress.setValue(done)
            self.progress.setFormat(f"{stage} %p%")
        self.progress.setVisible(scoring.is_running)
        resume = (
            "Resume scoring" if scoring.basis or not scoring.has_residuals else "Learn the basis"
        )
        self.stop.setText("Stop" if scoring.is_running else resume)
        self.stop.setVisible(not scoring.is_complete)
        self._offer_sorting()

    def _offer_catching_up(self) -> None:
        self.catch_up.setVisible(self._inspection.showing.is_behind)

    def _offer_sorting(self) -> None:
        inspection = self._inspection
        is_unsorted = inspection.preferences.sort_by in (FILE_ORDER, "score")
        self.sort.setVisible(is_unsorted and inspection.is_out_of_score_order)

    def _show_counts(self) -> None:
        grader = self._inspection.grader
        state = "saved in the journal only" if grader.label_file_problem else "saved"
        if self._inspection.labelling.save_problem:
            state = "last change not saved"
        if (listed := len(self._inspection.order)) < len(grader.roster):
            state += f" · {listed:,} listed"
        self.counts.setText(f"{grader.graded_count:,} of {len(grader.roster):,} graded · {state}")
        self.counts.setToolTip(grader.label_file_problem or str(grader.label_file))


class Banner(QFrame):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self._is_about_saving = False
        inspection.events.save_tried.connect(self._show_saving)
        self.setStyleSheet(f"Banner {{ background: {theme.DANGER}; }}")
        self.text = plain_label(colour="white")
        self.text.setWordWrap(True)
        dismiss = button("Dismiss")
        dismiss.clicked.connect(self.hide)
        self.setLayout(row_of(self.text, dismiss, stretched=self.text))
        self.hide()

    def warn(self, text: str) -> None:
        self._is_about_saving = False
        self.text.setText(sentence(text))
        self.show()

    def _show_saving(self) -> None:
        if problem := self._inspection.labelling.save_problem:
            self.warn(f"NOT SAVED: {problem}. Earlier grades are safe. Fix that, then try again.")
        elif self._is_about_saving:
            self.hide()
        self._is_about_saving = bool(problem)
