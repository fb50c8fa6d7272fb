"""The panels, showing the current object as the user wants to see it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtGui import QImage

from lensview.gui import markers, theme
from lensview.gui.actions import Actions
from lensview.gui.widgets.files import ask_where_to_save
from lensview.gui.widgets.image_panel import ImagePanel, Legend
from lensview.gui.widgets.labels import sentence
from lensview.gui.widgets.outlines import Outline
from lensview.gui.widgets.panels import Panels
from lensview.io.images.fits_output import file_name
from lensview.model.arrays import Floats
from lensview.model.bands import colour_bands
from lensview.model.colour import ColourImage
from lensview.model.errors import StampChanged
from lensview.science.image.stretch import (
    colour_table,
    original_levels,
    tinted,
    tinted_residual,
    to_indices,
)
from lensview.science.subtraction.residual import Residual
from lensview.workflows.inspection.fitting import BRUSHES, Tool
from lensview.workflows.inspection.inspection import Inspection, Overlay
from lensview.workflows.inspection.views import ALL_BANDS, View

_FIGURE_SCALE = 2  # a saved figure is sharper than the screen
_CLICK_MARK_PX = 3  # wider than the bright image that it lies on


class Pictures(Panels):
    """Levels come from the stamp and its automatic fit, so the slider never moves them."""

    def __init__(self, inspection: Inspection, commands: Actions) -> None:
        super().__init__(inspection.preferences.field_arcsec)
        self._enlarged: ImagePanel | None = None
        self._inspection = inspection
        self._preferences = inspection.preferences
        self._drawn: View | None = None
        self.zoomed.connect(inspection.zoom_to)
        for panel in self.images:
            panel.drawn.connect(lambda panel=panel: self._note_drawn(panel))
        inspection.events.marks_changed.connect(self._draw_marks)
        inspection.events.moved.connect(self._forget)
        inspection.events.view_changed.connect(self._draw)
        inspection.events.choices_changed.connect(self._follow_choices)
        inspection.events.searched.connect(self._draw_detection)
        inspection.events.model_changed.connect(self._follow_model)
        commands.connect({"enlarge": self._enlarge_next, "save panels": self._save})

    def follow_layout(self) -> None:
        inspection = self._inspection
        if not inspection.scoring.has_residuals:
            self.arrange(self.original, "")
        elif inspection.modelling.is_on:
            self.arrange(self._enlarged, "model")
        elif inspection.shows_components:
            self.arrange(self._enlarged, "components")
        elif inspection.viewer.also == ALL_BANDS:
            self.arrange(self._enlarged, "bands")
        else:
            has_plots = self._preferences.show_plots and not self._enlarged
            self.arrange(self._enlarged, "plots" if has_plots else "")

    def _enlarge_next(self) -> None:
        turns = [None, self.residual, self.original, self.denoised, None]
        self._enlarged = turns[turns.index(self._enlarged) + 1]
        self.follow_layout()

    def _note_drawn(self, panel: ImagePanel) -> None:
        """An object takes a grade once the leading panel has shown it, or why it cannot."""
        is_shown = panel.picture or self._inspection.view.problem
        if panel is (self._enlarged or self.original) and is_shown:
            self._inspection.viewer.note_drawn()

    def _draw_marks(self) -> None:
        measuring = self._inspection.measuring
        stamp = self._inspection.view.stamp
        marks = measuring.marks
        if self._inspection.fitting.tool == Tool.CIRCLE and not marks.circle:
            marks = replace(marks, circle=() if self._preferences.is_blind else measuring.circle)
        is_wanted = measuring.is_held or self._preferences.show_markers
        drawn = (
            markers.measuring_outlines(marks, stamp.sky.pixel_arcsec) if stamp and is_wanted else []
        )
        for panel in self.images:
            arc = measuring.arc if measuring.is_held and panel is self.residual else None
            panel.show_measures(drawn + ([] if arc is None else markers.edges_of(arc)))

    def _follow_model(self) -> None:
        self.follow_layout()
        if self._drawn is self._inspection.view:
            self._draw_detection(self._drawn)

    def _save(self) -> None:
        from lensview.io.plots.figures import picture_figure, save_figure

        name = Path(file_name(self._inspection.title)).stem
        path = ask_where_to_save(self, "Save the panels", f"{name}.png", "png", "pdf")
        image = QImage(self.size() * _FIGURE_SCALE, QImage.Format.Format_RGBX8888)
        image.setDevicePixelRatio(_FIGURE_SCALE)
        self.render(image)
        save_figure(picture_figure(pg.functions.ndarray_from_qimage(image)[..., :3]), path)
        self._inspection.events.say(f"Wrote {path}")

    @property
    def _shows_mask(self) -> bool:
        return self._preferences.show_mask or self._inspection.fitting.tool in BRUSHES

    @property
    def _shows_markers(self) -> bool:
        return self._preferences.show_markers and not self._preferences.is_blind

    def _follow_choices(self) -> None:
        for panel in self.images:
            panel.hold_tool(self._inspection.fitting.tool is not None)
        self.follow_layout()
        self._drawn = None
        self._draw()

    def _forget(self) -> None:
        """Clear the panels, so that nothing of the last object is shown beside the next."""
        self._drawn = None
        self.residual.show_markers(None, ())
        self._clear_detection()
        self.centre_view()

    def _clear_detection(self) -> None:
        self.denoised.show_message("Denoised", "")
        self.polar.empty()
        self.profile.empty()

    def _draw(self) -> None:
        view = self._inspection.view
        drawn = self._drawn
        self._drawn = view
        is_other = (
            drawn is None
            or (view.request.also, view.request.rgb) != (drawn.request.also, drawn.request.rgb)
            or view.stamp is not drawn.stamp
        )
        is_new = is_other or drawn is None or view.residual is not drawn.residual
        is_overlaid = self._inspection.overlay or self._shows_mask or view.request.also
        if is_other or view.problem or (is_new and is_overlaid):
            self._draw_original(view)
        if view.residual is None:
            problem = sentence(str(view.problem)) if view.stamp else ""
            self.residual.show_message("PCA residual", problem if view.problem else "Subtracting…")
            self.quality.empty()
            self._clear_detection()
        elif is_new:
            self._draw_residual(view, view.residual)
            self._mark_original(view)
        self._draw_detection(view)
        self._draw_marks()

    def _draw_original(self, view: View) -> None:
        if picture := view.picture:
            arcsec = picture.stamp.sky.pixel_arcsec
            legend = Legend(
                "Stretched, not linear: no residual or q", " ".join(picture.bands), arcsec
            )
            brighter = np.minimum(picture.pixels * self._preferences.contrast, 255)
            self.fit_to(picture.stamp.image.shape, arcsec)
            self.original.show_picture(brighter.astype(np.uint8), None, legend)
            return
        if view.original is None:
            hint = " F5 opens the stamps again." if isinstance(view.problem, StampChanged) else ""
            cause = f"{sentence(str(view.problem))}\n\nThis object takes no grade.{hint}"
            self.original.show_message("Original", cause if view.problem else "")
            return
        stamp = view.original.stamp
        frame = view.original.frame
        residual = view.second_opinion or view.residual
        overlay = self._inspection.overlay if residual else None
        blinks = overlay == Overlay.RESIDUAL
        title = (
            "Residual, at the original's levels" if blinks else "Model" if overlay else "Original"
        )
        image: Floats | ColourImage = frame.with_gaps
        levels = view.original.levels
        note = stamp.band
        if residual and overlay == Overlay.MODEL:
            image = (residual.model - frame.sky) / frame.sigma
        elif view.colours:
            image = view.colours[blinks]
            note = " ".join(colour_bands(stamp.bands, view.request.rgb))
            levels = original_levels(view.colours[0].brightness)
        elif other := view.other_band:
            image = other.residual if blinks else other.original
            note = view.request.also
            levels = original_levels(other.original)
        elif residual and blinks:
            image = residual.image / frame.sigma
        low, high = levels
        high = low + (high - low) / self._preferences.contrast
        legend = Legend(title, note, stamp.sky.pixel_arcsec, view.original.compass)
        if overlay:
            legend = replace(legend, is_provisional=view.is_provisional)
        self.fit_to(stamp.image.shape, stamp.sky.pixel_arcsec)
        self.original.show_picture(
            *self._shaded(image, low, high, self._preferences.colour_map), legend
        )
        self._mark_original(view)

    def _shaded(
        self, image: Floats | ColourImage, low: float, high: float, colour_map: str
    ) -> tuple[Any, Any]:
        """The pixels, with their colour table if they need one."""
        if isinstance(image, ColourImage):
            return tinted(image, low, high, self._preferences.stretch), None
        return to_indices(image, low, high, self._preferences.stretch), colour_table(colour_map)

    def _limit(self, view: View) -> float:
        assert view.analysis is not None
        return view.analysis.residual_limit / self._preferences.contrast

    def _about_zero(self, view: View, image: Floats) -> tuple[Any, Any]:
        return self._shaded(
            image, -self._limit(view), self._limit(view), self._preferences.residual_colour_map
        )

    def _mark_original(self, view: View) -> None:
        mask = view.residual.mask if view.residual and self._shows_mask else None
        self.original.show_markers(mask, [*self._strokes(), *self._subtracted(view)])

    def _subtracted(self, view: View) -> list[Outline]:
        """These show in blind grading too, since they are part of what the residual means."""
        is_wanted = self._preferences.show_markers or self._inspection.fitting.tool == Tool.GALAXY
        if view.residual is None or not is_wanted:
            return []
        return markers.subtracted_outlines(view.residual, view.residual.mask.shape)

    def _strokes(self) -> list[Outline]:
        corrections = self._inspection.fitting.adjustment.corrections
        brushes = (corrections.ignored, theme.WARNING), (corrections.unmasked, theme.ACCENT)
        return [
            markers.circle((x, y), radius, colour)
            for discs, colour in (brushes if self._shows_mask else ())
            for x, y, radius in discs
        ]

    def _draw_residual(self, view: View, residual: Residual) -> None:
        panel = self.residual
        limit = self._limit(view)
        count = f"k = {residual.components}"
        mask = (view.second_opinion or residual).mask
        if second := view.second_opinion:
            pixels = self._about_zero(view, second.significance)
            legend = Legend("Nothing masked", f"q {second.q:.2f}", limit_sigma=limit)
        elif view.colours:
            pixels = tinted_residual(view.colours[1], limit, self._preferences.stretch), None
            legend = Legend("Colour residual", count)
        elif other := view.other_band:
            pixels = self._about_zero(view, other.significance)
            legend = Legend("Residual", view.request.also, limit_sigma=limit)
        else:
            pixels = self._about_zero(view, residual.significance)
            legend = Legend("PCA residual", count, limit_sigma=limit)
        panel.show_picture(*pixels, replace(legend, is_provisional=view.is_provisional))
        if self._shows_mask:
            aperture = markers.circle(residual.centre, residual.aperture_px, theme.TEXT)
            panel.show_markers(
                mask, [aperture, *self._strokes(), *markers.centre_cross(residual.centre)]
            )
        elif view.detection or not self._shows_markers:
            panel.show_markers(None, self._subtracted(view))
        self.quality.show_residual(residual)

    def _draw_detection(self, view: View) -> None:
        if not (view.residual and view.detection):
            return
        centre = view.residual.centre
        findings = view.detection.findings
        legend = Legend("Denoised", is_provisional=view.is_provisional)
        self.denoised.show_picture(*self._about_zero(view, view.detection.denoised), legend)
        radius_px = self._inspection.modelling.radius_px if self._shows_markers else None
        found = [markers.circle(centre, radius_px, theme.MARKER)] if radius_px else []
        if self._preferences.show_islands and not self._preferences.is_blind:
            found += markers.found_outlines(centre, findings)
        self.denoised.show_markers(None, found)
        if not self._shows_mask:
            self.residual.show_markers(
                None, [*self._lens_marks(centre, radius_px), *self._subtracted(view)]
            )
        self.polar.show_polar(
            *self._about_zero(view, view.detection.polar), findings.ring, radius_px
        )
        self.profile.show_ring(findings.ring, radius_px)

    def _lens_marks(self, centre: tuple[float, float], radius_px: float | None) -> list[Outline]:
        modelling = self._inspection.modelling
        clicked = modelling.hint.images if modelling.is_on and modelling.hint else ()
        marks = [
            line
            for place in clicked
            for line in markers.centre_cross(place, theme.SUBTRACTED, _CLICK_MARK_PX)
        ]
        if modelling.model and modelling.radius_px and self._preferences.show_markers:
            return marks + markers.lens_outlines(modelling.model)
        return marks + (markers.radius_ticks(centre, radius_px) if radius_px else [])
