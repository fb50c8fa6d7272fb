"""What the mouse does on the pictures: it reads out a pixel, or uses the tool that is held."""

from functools import partial

import numpy as np

from lensview.gui.actions import Actions
from lensview.gui.widgets.panels import Panels
from lensview.model.handwork import Marks
from lensview.workflows.inspection.fitting import BRUSHES, Tool
from lensview.workflows.inspection.inspection import Inspection

_BRUSH_SHARE = 1 / 30  # of the visible width
_COMMANDS = {
    "recentre": Tool.RECENTRE,
    "galaxy": Tool.GALAXY,
    "brush": Tool.BRUSH,
    "unmask": Tool.UNMASK,
    "ruler": Tool.RULER,
    "circle": Tool.CIRCLE,
    "images": Tool.IMAGES,
}
_TOOL_HINTS = {
    Tool.RECENTRE: "Click the galaxy's centre. Shift+R forgets it.",
    Tool.GALAXY: "Click a galaxy to subtract it too, or a diamond to put it back. Esc when done.",
    Tool.BRUSH: "Drag over what the fit should ignore; zoom in for a finer brush. Esc when done.",
    Tool.UNMASK: "Drag over masked light that is the galaxy's own. Esc when done.",
    Tool.RULER: "Drag from one place to another; a click takes the ruler away. Esc when done.",
    Tool.CIRCLE: "Drag the circle's edge onto the arc, or its middle to move it. Esc when done.",
    Tool.IMAGES: "Click each image of the source, or a mark to take it off. Esc when done.",
}


class Tools:
    def __init__(self, inspection: Inspection, commands: Actions, panels: Panels) -> None:
        self._inspection = inspection
        self._preferences = inspection.preferences
        self._panels = panels
        self._stroke = object()  # a new one at each press of the mouse
        self._clicked: object = None
        for panel in panels.images:
            panel.pressed.connect(inspection.measuring.begin)
            panel.hovered.connect(self._read_out)
            panel.pressed.connect(lambda: setattr(self, "_stroke", object()))
            panel.touched.connect(self._touch)
            panel.clicked.connect(self._click)
            panel.dragged.connect(self._drag)
        commands.connect(
            {name: partial(self._toggle_tool, tool) for name, tool in _COMMANDS.items()}
        )
        commands.follow({name: partial(self._is_held, tool) for name, tool in _COMMANDS.items()})
        commands.connect(
            {
                "escape": lambda: self._toggle_tool(None),
                "forget marks": lambda: inspection.fitting.mark(Marks()),
                "reset fit": inspection.fitting.reset,
            }
        )

    def _is_held(self, tool: Tool) -> bool:
        return self._inspection.fitting.tool == tool

    def _toggle_tool(self, tool: Tool | None) -> None:
        tool = None if tool == self._inspection.fitting.tool else tool
        self._inspection.fitting.hold(tool)
        self._inspection.events.say(_TOOL_HINTS[tool] if tool else "")

    def _touch(self, x: float, y: float) -> None:
        inspection = self._inspection
        stamp = self._inspection.view.stamp
        if stamp and -1 < x < stamp.image.shape[1] and -1 < y < stamp.image.shape[0]:
            if inspection.measuring.is_held:
                inspection.measuring.drag_to((x, y))
            elif inspection.fitting.tool == Tool.RECENTRE:
                inspection.fitting.recentre(x, y)
            elif inspection.fitting.tool == Tool.GALAXY and self._stroke is not self._clicked:
                self._clicked = self._stroke  # a drag is still one click
                inspection.events.say("")  # the value under the mouse is about to change
                inspection.fitting.toggle_galaxy(x, y)
            elif inspection.fitting.tool in BRUSHES:
                radius = max(1.0, self._panels.original.box.viewRect().width() * _BRUSH_SHARE)
                inspection.fitting.brush(x, y, radius, self._stroke)

    def _click(self, x: float, y: float) -> None:
        if self._inspection.fitting.tool == Tool.LENS:
            self._inspection.modelling.toggle_image(x, y)
        self._inspection.measuring.let_go((x, y), is_click=True)

    def _drag(self, x: float, y: float) -> None:
        if self._inspection.fitting.tool == Tool.LENS:
            self._inspection.modelling.drag_radius((x, y))
        self._inspection.measuring.let_go((x, y), is_click=False)

    def _read_out(self, x: float, y: float) -> None:
        stamp = self._inspection.view.stamp
        residual = self._inspection.view.residual
        row, column = round(y), round(x)
        if stamp and 0 <= row < stamp.image.shape[0] and 0 <= column < stamp.image.shape[1]:
            parts = [f"x {column}  y {row}", f"{stamp.image[row, column]:.4g} {stamp.unit}"]
            if residual and residual.defects[row, column]:
                parts.append("a defect, left out of the fit")
            elif residual:
                parts.append(f"residual {residual.significance[row, column]:+.1f}σ")
            ra, dec = stamp.sky.position(x, y)
            if np.isfinite(ra) and not self._preferences.is_blind:
                parts.append(f"RA {ra:.6f}  Dec {dec:+.6f}")
            self._inspection.events.say("   ·   ".join(parts))
