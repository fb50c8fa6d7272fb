"""The user's say in the fit: component count, centre and painted mask."""

from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QObject

from lensview.gui.controllers.display import Display
from lensview.gui.controllers.grading import Grading
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.window import MainWindow
from lensview.model.analysis import Corrections
from lensview.workflows.team.grader import Grader

_TOOL_HINTS = {
    "recentre": "Click the galaxy's centre. Shift+R forgets it.",
    "paint": "Drag over what the fit should ignore; zoom in for a finer brush. Esc when done.",
}
_BRUSH_SHARE = 1 / 30  # of the visible width


class Tuning(QObject):
    def __init__(
        self, window: MainWindow, grader: Grader, viewer: Viewer, display: Display, grading: Grading
    ) -> None:
        super().__init__(window)
        self._window, self._viewer, self._display = window, viewer, display
        self._bar, self._preferences = window.components, grader.preferences
        self._grader = grader
        self.tool = ""
        self._stroke = object()  # a new one at each press of the mouse
        grading.travelled.connect(lambda _: viewer.refresh())
        grading.travelled.connect(lambda _: self._show_mode())
        slider = self._bar.slider
        slider.valueChanged.connect(self.set_components)
        self._bar.automatic.clicked.connect(self._toggle_automatic)
        self._bar.for_all.clicked.connect(self._toggle_for_all)
        viewer.updated.connect(self._show)
        for panel in window.panels.images:
            panel.pressed.connect(lambda: setattr(self, "_stroke", object()))
            panel.touched.connect(self.touch)
        window.commands.connect(
            {
                "more components": lambda: self._nudge(1),
                "fewer components": lambda: self._nudge(-1),
                "automatic": lambda: self.set_components(None),
                "same for all": self._toggle_for_all,
                "recentre": lambda: self._hold("" if self.tool == "recentre" else "recentre"),
                "paint": lambda: self._hold("" if self.tool == "paint" else "paint"),
                "escape": lambda: self._hold(""),
                "reset fit": lambda: self._correct(Corrections()),
            }
        )

    def set_components(self, count: int | None) -> None:
        """For every stamp if that is the mode, else for this one. None is automatic."""
        self._set_components(count, for_all=bool(count and self._preferences.components_for_all))

    def _set_components(self, count: int | None, *, for_all: bool) -> None:
        own = (
            self._viewer.adjustment
            if for_all
            else replace(self._viewer.adjustment, components=count)
        )
        self._grader.adjust(self._viewer.view.request.key, own, count if for_all else None, "count")
        self._viewer.refresh()
        self._show_mode()

    def touch(self, x: float, y: float) -> None:
        stamp, corrections = self._viewer.view.stamp, self._viewer.adjustment.corrections
        if stamp is None or not (-1 < x < stamp.image.shape[1] and -1 < y < stamp.image.shape[0]):
            return
        if self.tool == "recentre":
            self._hold("")
            self._correct(replace(corrections, centre=(x, y)))
        elif self.tool == "paint":
            radius = max(1.0, self._window.panels.original.box.viewRect().width() * _BRUSH_SHARE)
            if not any(np.hypot(x - a, y - b) < r / 2 for a, b, r in corrections.ignored):
                disc = round(x, 1), round(y, 1), round(radius, 1)
                self._correct(
                    replace(corrections, ignored=(*corrections.ignored, disc)), self._stroke
                )

    def _nudge(self, by: int) -> None:
        if self._bar.slider.isEnabled():
            self._bar.slider.setValue(self._bar.slider.value() + by)

    def _toggle_automatic(self) -> None:
        self.set_components(None if self._bar.automatic.isChecked() else self._bar.slider.value())

    def _toggle_for_all(self) -> None:
        if self._preferences.components_for_all or not self._viewer.view.residual:
            self.set_components(None)
        else:
            self._set_components(self._bar.slider.value(), for_all=True)

    def _correct(self, corrections: Corrections, gesture: object = None) -> None:
        adjustment = replace(self._viewer.adjustment, corrections=corrections)
        key, for_all = self._viewer.view.request.key, self._preferences.components_for_all
        self._grader.adjust(key, adjustment, for_all, gesture)
        self._viewer.refresh()

    def _hold(self, tool: str) -> None:
        self.tool = tool
        for name in _TOOL_HINTS:
            self._window.commands[name].setChecked(name == tool)
        for panel in self._window.panels.images:
            panel.hold_tool(bool(tool))
        self._display.force_mask(tool == "paint")
        self._window.status.say(_TOOL_HINTS.get(tool, ""))

    def _show(self) -> None:
        residual = self._viewer.view.residual
        self._bar.show_residual(residual)
        if residual:
            wanted = self._preferences.components_for_all or self._viewer.adjustment.components
            self._bar.show_count(wanted or residual.automatic_components, len(residual.q_curve))
        self._show_mode()

    def _show_mode(self) -> None:
        for_all = bool(self._preferences.components_for_all)
        self._bar.for_all.setChecked(for_all)
        self._window.commands["same for all"].setChecked(for_all)
        self._bar.automatic.setChecked(not for_all and not self._viewer.adjustment.components)
