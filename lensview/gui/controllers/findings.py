"""The line of figures above the panels."""

import numpy as np
from PyQt6.QtCore import QObject

from lensview.gui.controllers.scoring import Scoring
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.window import MainWindow

_TIP = (
    "score: the log-odds of a lens, from the automatic fit.\n"
    "ring: the significance of the best arc. islands: the points of the marked sources.\n"
    "✓: above that detector's threshold (Analysis menu). θE: the Einstein radius, if it is a lens;\n"
    "it lies between the arc, which the plots mark, and the counter-image."
)


class FindingsLine(QObject):
    def __init__(self, window: MainWindow, viewer: Viewer, scoring: Scoring) -> None:
        super().__init__(window)
        self._label, self._viewer, self._scoring = window.findings, viewer, scoring
        self._label.setToolTip(_TIP)
        viewer.moved.connect(self._label.clear)
        viewer.updated.connect(self._show)
        scoring.advanced.connect(self._show)

    def _show(self) -> None:
        view, thresholds = self._viewer.view, self._scoring.thresholds
        if view.detection is None or view.stamp is None:
            return
        findings, parts = view.detection.findings, []
        for name, detector, value, style in (
            ("score", "score", self._scoring.results.values["score"][self._viewer.entry], ".2f"),
            ("ring", "ring_score", findings.ring.significance, ".1f"),
            ("islands", "island_score", min(findings.island_score, 999_999), ",.0f"),
        ):
            if np.isfinite(value):
                passes = thresholds and value > thresholds.by_detector[detector]
                parts.append(f"{name} {value:{style}}" + (" ✓" if passes else ""))
        if parts[0].startswith("score") and not self._scoring.is_complete:
            parts[0] += " (provisional)"
        radius = findings.einstein_radius_px
        arcsec = radius * view.stamp.sky.pixel_arcsec
        parts.append(f"θE {radius:.1f} px" + (f" = {arcsec:.2f}″" if np.isfinite(arcsec) else ""))
        self._label.setText("  ·  ".join(parts))
