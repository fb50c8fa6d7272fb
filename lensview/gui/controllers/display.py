"""Draw the current view as the user wants to see it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QObject

from lensview.gui import markers, theme
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.widgets.image_panel import Legend
from lensview.gui.widgets.labels import sentence
from lensview.gui.widgets.outlines import Outline
from lensview.gui.window import MainWindow
from lensview.model.analysis import Detection, Residual
from lensview.model.arrays import Floats
from lensview.model.bands import colour_bands
from lensview.model.errors import StampChanged
from lensview.science.image.stretch import (
    COLOUR_MAPS,
    RESIDUAL_COLOUR_MAPS,
    STRETCHES,
    colour_table,
    original_levels,
    tinted,
    to_indices,
)
from lensview.workflows.inspection.views import View
from lensview.workflows.team.grader import Grader

_CONTRAST_STEP, _ZOOM_STEP = 1.4, 1.4


class Display(QObject):
    """Levels come from the stamp and its automatic fit, so the slider never moves them."""

    def __init__(self, window: MainWindow, grader: Grader, viewer: Viewer) -> None:
        super().__init__(window)
        self._window, self._viewer, self._panels = window, viewer, window.panels
        self._preferences = preferences = grader.preferences
        self._mask_forced = False
        self._drawn: View | None = None
        self._panels.zoom(preferences.zoom)
        self._panels.zoomed.connect(lambda zoom: setattr(preferences, "zoom", zoom))
        viewer.moved.connect(self._forget)
        viewer.updated.connect(self._draw)
        viewer.detected.connect(lambda view: self._draw_detection(view.residual, view.detection))
        for panel in self._panels.images:
            panel.hovered.connect(self._read_out)
        commands = window.commands
        commands["mask"].setChecked(preferences.show_mask)
        commands["markers"].setChecked(preferences.show_markers)
        commands.connect(
            {
                "blink": lambda: self._show_instead("model"),
                "model": lambda: self._show_instead("blink"),
                "mask": lambda: self._set("show_mask", commands["mask"].isChecked()),
                "markers": lambda: self._set("show_markers", commands["markers"].isChecked()),
                "stretch": lambda: self._cycle("stretch", list(STRETCHES)),
                "colour map": lambda: self._cycle("colour_map", COLOUR_MAPS),
                "residual colour map": lambda: self._cycle(
                    "residual_colour_map", RESIDUAL_COLOUR_MAPS
                ),
                "more contrast": lambda: self._change_contrast(_CONTRAST_STEP),
                "less contrast": lambda: self._change_contrast(1 / _CONTRAST_STEP),
                "zoom in": lambda: self._panels.zoom(_ZOOM_STEP),
                "zoom out": lambda: self._panels.zoom(1 / _ZOOM_STEP),
                "reset view": self._reset,
            }
        )

    @property
    def residual_limit(self) -> float:
        return self._viewer.view.residual_limit / self._preferences.contrast

    def force_mask(self, forced: bool) -> None:
        self._mask_forced = forced
        self.redraw()

    def redraw(self) -> None:
        self._drawn = None
        self._draw()

    def _set(self, name: str, value: object) -> None:
        setattr(self._preferences, name, value)
        self.redraw()

    def _cycle(self, name: str, choices: Sequence[str]) -> None:
        choice = choices[(choices.index(getattr(self._preferences, name)) + 1) % len(choices)]
        self._set(name, choice)
        self._window.status.say(f"{sentence(name.replace('_', ' '))}: {choice}")

    def _change_contrast(self, factor: float) -> None:
        self._set("contrast", float(np.clip(self._preferences.contrast * factor, 1 / 30, 100)))

    def _show_instead(self, other: str) -> None:
        self._window.commands[other].setChecked(False)
        self.redraw()

    def _reset(self) -> None:
        self._panels.reset_zoom()
        self._set("contrast", 1.0)

    def _forget(self) -> None:
        """Nothing of one object may stay on the screen beside another."""
        self._drawn = None
        self._clear_detection("")
        self._panels.centre_view()
        self._window.status.say("")

    def _clear_detection(self, message: str) -> None:
        self._panels.denoised.show_message("Denoised", message)
        self._panels.polar.empty()
        self._panels.profile.empty()

    def _draw(self) -> None:
        view, drawn, panels = self._viewer.view, self._drawn, self._panels
        self._drawn = view
        is_new = drawn is None or view.residual is not drawn.residual
        overlaid = self._is_on("blink") or self._is_on("model") or self._shows_mask
        overlaid |= bool(view.request.also or (drawn and drawn.request.also))
        if drawn is None or view.stamp is not drawn.stamp or view.problem or (is_new and overlaid):
            self._draw_original(view)
        if view.residual is None:
            waiting = "Subtracting…" if view.request.basis else "Waiting for the PCA basis…"
            problem = sentence(view.problem) if view.stamp else ""
            panels.residual.show_message("PCA residual", problem if view.problem else waiting)
            panels.quality.empty()
            self._clear_detection("")
            return
        if is_new:
            self._draw_residual(view, view.residual)
        if view.detection:
            self._draw_detection(view.residual, view.detection)

    def _is_on(self, action: str) -> bool:
        return self._window.commands[action].isChecked()

    @property
    def _shows_mask(self) -> bool:
        return self._preferences.show_mask or self._mask_forced

    @property
    def _shows_markers(self) -> bool:
        return self._preferences.show_markers and not self._preferences.is_blind

    def _draw_original(self, view: View) -> None:
        panel, preferences = self._panels.original, self._preferences
        stamp, frame, residual = view.stamp, view.frame, view.residual
        if stamp is None or frame is None:
            cause = (
                f"{sentence(view.problem)}\n\nThis object takes no grade." if view.problem else ""
            )
            hint = " F5 opens the stamps again." if view.problem == StampChanged.CAUSE else ""
            panel.show_message("Original", cause + hint)
            return
        image, tint, note = np.where(frame.weight > 0, frame.image, np.nan), None, stamp.band
        title, (low, high), blinks = (
            "Original",
            view.levels,
            residual is not None and self._is_on("blink"),
        )
        if residual and self._is_on("model"):
            title, image = "Model", (residual.model - frame.sky) / frame.sigma
        elif view.colours:
            (low, high), shown = original_levels(view.colours[0].brightness), view.colours[blinks]
            image, tint, note = shown.brightness, shown.tint, " ".join(colour_bands(stamp.bands))
        elif other := view.bands.get(view.request.also):
            (low, high), note = original_levels(other.original), view.request.also
            image = other.residual if blinks else other.original
        elif residual and blinks:
            image = residual.image / frame.sigma
        indices = to_indices(
            image, low, low + (high - low) / preferences.contrast, preferences.stretch
        )
        pixels, table = (
            (indices, colour_table(preferences.colour_map))
            if tint is None
            else (tinted(indices, tint), None)
        )
        title = "Residual, at the original's levels" if blinks else title
        self._panels.fit_to(image.shape)
        panel.show_picture(pixels, table, Legend(title, note, stamp.sky.pixel_arcsec, view.compass))
        panel.show_markers(
            residual.mask if residual and self._shows_mask else None, self._strokes()
        )

    def _strokes(self) -> list[Outline]:
        discs = self._viewer.adjustment.corrections.ignored if self._shows_mask else ()
        return [markers.circle((x, y), radius, theme.WARNING) for x, y, radius in discs]

    def _about_zero(self, image: Floats) -> tuple[np.ndarray, np.ndarray]:
        limit, preferences = self.residual_limit, self._preferences
        indices = to_indices(image, -limit, limit, preferences.stretch)
        return indices, colour_table(preferences.residual_colour_map)

    def _draw_residual(self, view: View, residual: Residual) -> None:
        panel = self._panels.residual
        legend = Legend(
            "PCA residual", f"k = {residual.components}", limit_sigma=self.residual_limit
        )
        if view.colours:
            indices = to_indices(
                view.colours[1].brightness, -0.3, self.residual_limit, self._preferences.stretch
            )
            panel.show_picture(
                tinted(indices, view.colours[1].tint), None, Legend("Colour residual", legend.note)
            )
        elif other := view.bands.get(view.request.also):
            panel.show_picture(
                *self._about_zero(other.significance),
                replace(legend, title="Residual", note=view.request.also),
            )
        else:
            panel.show_picture(*self._about_zero(residual.significance), legend)
        if self._shows_mask:
            aperture = markers.circle(residual.centre, residual.aperture_px, theme.TEXT)
            panel.show_markers(
                residual.mask, [aperture, *self._strokes(), *markers.centre_cross(residual.centre)]
            )
        elif self._viewer.view.detection is not None or not self._shows_markers:
            panel.show_markers(None, ())
        self._panels.quality.show_residual(residual)

    def _draw_detection(self, residual: Residual, detection: Detection) -> None:
        panels, ring, marked = self._panels, detection.findings.ring, self._shows_markers
        panels.denoised.show_picture(*self._about_zero(detection.denoised), Legend("Denoised"))
        panels.denoised.show_markers(
            None, markers.found_outlines(residual.centre, detection.findings) if marked else ()
        )
        if marked and not self._shows_mask:
            panels.residual.show_markers(
                None, markers.peak_ticks(residual.centre, ring.peak_radius_px)
            )
        panels.polar.show_polar(*self._about_zero(detection.polar), ring, marked)
        panels.profile.show_ring(ring)

    def _read_out(self, x: float, y: float) -> None:
        stamp, residual = self._viewer.view.stamp, self._viewer.view.residual
        row, column = round(y), round(x)
        if stamp is None or not (
            0 <= row < stamp.image.shape[0] and 0 <= column < stamp.image.shape[1]
        ):
            return
        parts = [f"x {column}  y {row}", f"{stamp.image[row, column]:.4g} {stamp.unit}"]
        if residual:
            parts.append(f"residual {residual.significance[row, column]:+.1f}σ")
        ra, dec = stamp.sky.position(x, y)
        if np.isfinite(ra) and not self._preferences.is_blind:
            parts.append(f"RA {ra:.6f}  Dec {dec:+.6f}")
        self._window.status.say("   ·   ".join(parts))
