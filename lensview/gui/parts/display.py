"""The commands that choose how the panels look: overlays, colours, contrast and zoom."""

from collections.abc import Sequence

import numpy as np

from lensview.gui.actions import Actions
from lensview.gui.widgets.labels import sentence
from lensview.gui.widgets.panels import Panels
from lensview.model.field import LENSING_FIELD_ARCSEC, WHOLE_FIELD
from lensview.science.image.stretch import COLOUR_MAPS, RESIDUAL_COLOUR_MAPS, STRETCHES
from lensview.workflows.inspection.inspection import Inspection, Overlay

_CONTRAST_STEP, _ZOOM_STEP = 1.4, 1.4
_CONTRASTS = (1 / 30, 100)


class Display:
    def __init__(self, inspection: Inspection, commands: Actions, panels: Panels) -> None:
        self._inspection = inspection
        self._preferences = preferences = inspection.preferences
        self._panels = panels
        commands.connect(
            {
                "blink": lambda: inspection.toggle_overlay(Overlay.RESIDUAL),
                "model": lambda: inspection.toggle_overlay(Overlay.MODEL),
                "mask": lambda: inspection.choose(show_mask=not preferences.show_mask),
                "markers": lambda: inspection.choose(show_markers=not preferences.show_markers),
                "islands": lambda: inspection.choose(show_islands=not preferences.show_islands),
                "plots": lambda: inspection.choose(show_plots=not preferences.show_plots),
                "lensing region": lambda: panels.show_field(LENSING_FIELD_ARCSEC),
                "stretch": lambda: self._cycle("stretch", list(STRETCHES)),
                "colour map": lambda: self._cycle("colour_map", COLOUR_MAPS),
                "residual colour map": lambda: self._cycle(
                    "residual_colour_map", RESIDUAL_COLOUR_MAPS
                ),
                "more contrast": lambda: self._change_contrast(_CONTRAST_STEP),
                "less contrast": lambda: self._change_contrast(1 / _CONTRAST_STEP),
                "zoom in": lambda: panels.zoom(_ZOOM_STEP),
                "zoom out": lambda: panels.zoom(1 / _ZOOM_STEP),
                "reset view": self._reset,
            }
        )
        commands.follow(
            {
                "blink": lambda: inspection.overlay == Overlay.RESIDUAL,
                "model": lambda: inspection.overlay == Overlay.MODEL,
                "mask": lambda: preferences.show_mask,
                "markers": lambda: preferences.show_markers,
                "islands": lambda: preferences.show_islands,
                "plots": lambda: preferences.show_plots,
            }
        )

    def _cycle(self, name: str, choices: Sequence[str]) -> None:
        choice = choices[(choices.index(getattr(self._preferences, name)) + 1) % len(choices)]
        self._inspection.choose(**{name: choice})
        self._inspection.events.say(f"{sentence(name.replace('_', ' '))}: {choice}")

    def _change_contrast(self, factor: float) -> None:
        self._inspection.choose(
            contrast=float(np.clip(self._preferences.contrast * factor, *_CONTRASTS))
        )

    def _reset(self) -> None:
        self._panels.centre_view()
        self._panels.show_field(WHOLE_FIELD)
        self._inspection.choose(contrast=1.0)
