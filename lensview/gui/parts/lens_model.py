"""The lens model's three panels and its evidence, in the place of the plots."""

from typing import TYPE_CHECKING

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtWidgets import QGridLayout, QWidget

from lensview.gui import markers, theme
from lensview.gui.actions import Actions
from lensview.gui.widgets.image_panel import ImagePanel, Legend
from lensview.gui.widgets.labels import plain_label, sentence, set_colour
from lensview.model.lens_table import ModelVerdict
from lensview.science.image.stretch import colour_table, to_indices
from lensview.workflows.inspection.fitting import Tool
from lensview.workflows.inspection.inspection import Inspection

if TYPE_CHECKING:
    from lensview.science.modelling.lens_model import LensModel

_TITLES = "Lensed model", "What it leaves", "Source plane"
_HINT = (
    "Click the images of one source; or drag to where the ring should be; or drag the source. "
    "Shift+R forgets it. Esc when done."
)
_EXPLANATION = (
    "The evidence is a log-odds that this is a lens with this radius.\n"
    "A model can look good on a spiral, so judge by what it leaves, too. Shift+Q corrects it."
)


class LensPanels(QWidget):
    def __init__(self, inspection: Inspection, commands: Actions) -> None:
        super().__init__()
        self._inspection = inspection
        self._modelling = modelling = inspection.modelling
        self.lensed, self.left, self.source = self._panels = list(map(ImagePanel, _TITLES))
        self.source.box.setMouseEnabled(False, False)
        self.source.setToolTip("The source as it would be without the lens, and the caustic.")
        self.summary = plain_label(shrinks=True)
        self.summary.setToolTip(_EXPLANATION)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        for column, panel in enumerate(self._panels):
            grid.addWidget(panel, 0, column)
            grid.setColumnStretch(column, 1)
        grid.addWidget(self.summary, 1, 0, 1, len(self._panels))
        grid.setRowStretch(0, 1)
        for panel in (self.lensed, self.left):
            panel.clicked.connect(modelling.toggle_image)
            panel.dragged.connect(lambda x, y: modelling.drag_radius((x, y)))
        for gesture in (self.source.clicked, self.source.dragged):
            gesture.connect(lambda x, y: modelling.drag_source((x, y)))
        inspection.events.model_changed.connect(self._draw)
        inspection.events.view_changed.connect(self._draw_problem)
        inspection.events.choices_changed.connect(self._draw)
        commands.connect({"lens model": modelling.toggle, "correct lens": self._toggle_tool})
        commands.follow(
            {
                "lens model": lambda: modelling.is_on,
                "correct lens": lambda: inspection.fitting.tool == Tool.LENS,
            }
        )

    def _toggle_tool(self) -> None:
        fitting = self._inspection.fitting
        if not self._modelling.is_on:
            self._modelling.toggle()
        if self._modelling.is_on:
            fitting.hold(None if fitting.tool == Tool.LENS else Tool.LENS)
            self._inspection.events.say(_HINT if fitting.tool else "")

    def _draw_problem(self) -> None:
        if not self._modelling.model:
            self._draw()

    def _draw(self) -> None:
        if not self._modelling.is_on:
            return
        for panel in self._panels:
            panel.hold_tool(self._inspection.fitting.tool == Tool.LENS)
        if model := self._modelling.model:
            self._draw_sky(model)
            self._draw_source(model)
            self._summarise(model)
            return
        problem = self._modelling.problem
        for panel, title in zip(self._panels, _TITLES, strict=True):
            panel.show_message(title, "")
        self.lensed.show_message(_TITLES[0], sentence(str(problem)) if problem else "Fitting…")
        self.summary.setText(" ")

    def _draw_sky(self, model: "LensModel") -> None:
        """At the residual's own levels, so that the three can be compared."""
        analysis = self._inspection.view.analysis
        assert analysis is not None
        preferences = self._inspection.preferences
        limit = analysis.residual_limit / preferences.contrast
        colours = colour_table(preferences.residual_colour_map)
        light = model.light / analysis.subtraction.noise
        band = analysis.stamp.band if self._inspection.view.request.also else ""
        note = f"{band} from your hint".strip() if self._modelling.hint else band
        for panel, image, legend in (
            (self.lensed, np.nan_to_num(light), Legend(_TITLES[0], note)),
            (self.left, analysis.residual.significance - light, Legend(_TITLES[1], band)),
        ):
            panel.show_picture(
                to_indices(image, -limit, limit, preferences.stretch), colours, legend
            )

    def _draw_source(self, model: "LensModel") -> None:
        stamp = self._inspection.view.stamp
        assert stamp is not None
        (x, y), reach = model.source_view
        image = model.source_plane((x, y), reach)
        area = QRectF(x - reach, y - reach, 2 * reach, 2 * reach)
        self.source.show_picture(
            to_indices(image, 0, float(image.max()), "square root"),
            colour_table(self._inspection.preferences.colour_map),
            Legend(_TITLES[2], pixel_arcsec=stamp.sky.pixel_arcsec),
            area,
        )
        self.source.box.setRange(area, padding=0)
        self.source.show_markers(None, markers.curves(model.caustics))

    def _summarise(self, model: "LensModel") -> None:
        gains = model.gains
        verdict = f"{model.verdict}: {model.doubt}" if model.doubt else model.verdict
        if self._inspection.view.is_provisional:
            verdict = f"provisional  ·  {verdict}"
        self.summary.setText(
            f"{verdict}  ·  evidence {model.evidence:+.1f}  ·  "
            f"explains {model.explained_share:.0%} of the light  ·  "
            f"Δχ²: lensed light {gains.lensed:,.0f}, counter-image {gains.counter_image:z,.0f}, "
            f"over unlensed sources {gains.over_unlensed:+,.0f}"
        )
        colour = theme.GOOD if model.verdict == ModelVerdict.LENS else theme.TEXT
        set_colour(self.summary, colour)
