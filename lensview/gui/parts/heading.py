"""The line above the panels: the object, what colleagues made of it, and what the detectors found."""

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QHBoxLayout, QWidget

from lensview.gui import theme
from lensview.gui.widgets.labels import plain_label
from lensview.model.labels.consensus import latest_settlements
from lensview.model.labels.grades import GRADES
from lensview.workflows.inspection.inspection import Inspection

_TIP = (
    "score: the log-odds of a lens, from the automatic fit.\n"
    "ring: the significance of the best arc. islands: the points of the marked sources.\n"
    "✓: above that detector's threshold (Analysis menu). θE: the Einstein radius, if it is a lens;\n"
    "it lies between the arc and the counter-image. It is a quick estimate until Q fits a model."
)
_FLAGS_TIP = (
    "What is wrong with this stamp. Defects stay in the original; they are purple in the residual,\n"
    "and take no part in the fit or the score. B shows the residual with them."
)
_MOST_POINTS, _LONGEST_COMMENT = 999_999, 60  # that the line has room for


class Heading(QWidget):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self.title = plain_label(shrinks=True)
        self.flags = plain_label(colour=theme.WARNING, shrinks=True)
        self.flags.setToolTip(_FLAGS_TIP)
        self.others = plain_label(colour=theme.WARNING, shrinks=True)
        self.findings = plain_label(colour=theme.MUTED, shrinks=True)
        bold = self.title.font()
        bold.setBold(True)
        self.title.setFont(bold)
        self.findings.setAlignment(Qt.AlignmentFlag.AlignRight)
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 0, 4, 0)
        self.known = plain_label(colour=theme.GOOD, shrinks=True)
        self.known.hide()
        for label, share in (
            (self.title, 4),
            (self.known, 5),
            (self.flags, 2),
            (self.others, 2),
            (self.findings, 5),
        ):
            row.addWidget(label, share)
        self.others.hide()
        events = inspection.events
        events.moved.connect(self._show_title)
        events.labels_changed.connect(self._show_title)
        events.view_changed.connect(self._show_flags)
        if not inspection.preferences.is_blind:
            self.findings.setToolTip(_TIP)
            for event in (events.moved, events.colleagues_changed, events.labels_changed):
                event.connect(self._show_others)
            events.moved.connect(self._show_known)
            events.catalogue_changed.connect(self._show_known)
            events.choices_changed.connect(self._show_findings)
            events.moved.connect(lambda: self.findings.setText(""))
            events.view_changed.connect(self._show_findings)
            events.scoring_changed.connect(self._show_findings)
            events.model_changed.connect(self._show_findings)

    def _show_title(self) -> None:
        self.title.setText(f"{self._inspection.title}    {self._inspection.label.grade}".rstrip())

    def _show_known(self) -> None:
        self.known.setText(self._inspection.catalogues.known_as(self._inspection.viewer.entry))
        self.known.setVisible(bool(self.known.text()))

    def _show_flags(self) -> None:
        flags = self._inspection.flags
        text = ", ".join(flags).replace("_", " ")
        if stamp := self._inspection.view.stamp:
            text = text.replace("other band", f"analysed in {stamp.band or 'another band'}")
        self.flags.setText(text)
        self.flags.setVisible(bool(flags))

    def _show_others(self) -> None:
        colleagues = self._inspection.colleagues
        name = self._inspection.view.request.key[0]
        _, settlement = latest_settlements(colleagues.team_on(name)).get(name, ("", None))
        settled = settlement.grade if settlement else ""
        parts = [f"settled as {settled}"] if settled else []
        for grader, ledgers in colleagues.others.items():
            if label := ledgers[GRADES].get(name):
                parts.append(f"{grader}: {label.grade} {label.comment[:_LONGEST_COMMENT]}".strip())
        for grader, words in colleagues.handwork_on(name).items():
            if grader in colleagues.others:
                parts.append(f"{grader} set {words.replace(',', ', ')}")
        self.others.setText("   ".join(parts))
        self.others.setVisible(bool(parts or colleagues.others))

    def _show_findings(self) -> None:
        view = self._inspection.view
        scoring = self._inspection.scoring
        parts = []
        entry = self._inspection.viewer.entry
        score = scoring.results.values["score"][entry] if scoring.results.done[entry] else np.nan
        will_adapt = (
            self._inspection.survey.settings.scorer == "adapted" and not scoring.is_complete
        )
        if view.picture and np.isfinite(score) and not self._inspection.preferences.is_blind:
            passes = scoring.thresholds and score > scoring.thresholds.by_detector["score"]
            self.findings.setText(f"score {score:z.2f}" + " ✓" * bool(passes))
        if view.detection is None or view.stamp is None:
            return
        findings = view.detection.findings
        ring = findings.ring.significance
        for detector, value, text in (
            ("score", score, f"score {score:z.2f}" + " (provisional)" * will_adapt),
            ("ring_score", ring, "provisional: " * view.is_provisional + f"ring {ring:.1f}"),
            (
                "island_score",
                findings.island_score,
                f"islands {min(findings.island_score, _MOST_POINTS):,.0f}",
            ),
        ):
            is_wanted = detector != "island_score" or self._inspection.preferences.show_islands
            if np.isfinite(value) and is_wanted:
                passes = scoring.thresholds and value > scoring.thresholds.by_detector.get(
                    detector, np.inf
                )
                is_comparable = detector == "score" or not view.is_provisional
                parts.append(f"{text} ✓" if passes and is_comparable else text)
        modelling = self._inspection.modelling
        radius = modelling.radius_px
        error = modelling.model.radius_error_px if modelling.model else None
        pixel = view.stamp.sky.pixel_arcsec
        if radius:
            text = f"θE {radius:.1f} ± {error:.1f} px" if error else f"θE ≈ {radius:.1f} px"
            if np.isfinite(pixel):
                text += f" = {radius * pixel:.2f}" + (f" ± {error * pixel:.2f}″" if error else "″")
            parts.append(text)
        self.findings.setText("  ·  ".join(parts))
