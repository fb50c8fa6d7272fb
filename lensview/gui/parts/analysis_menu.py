"""Look into the method, and change it: bands, basis, recipe, thresholds and ranking."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from PyQt6.QtWidgets import QInputDialog, QWidget

from lensview.gui.actions import Actions
from lensview.gui.widgets.figure_dialog import FigureDialog
from lensview.gui.widgets.files import ask_for_file, ask_where_to_save
from lensview.gui.widgets.form import Number, ask_form
from lensview.gui.widgets.labels import tell
from lensview.model.bands import colour_bands, wavelength_order
from lensview.model.errors import Cancelled, LensviewError
from lensview.workflows.inspection import tasks, tuning
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.inspection.views import COLOUR


class AnalysisMenu:
    def __init__(self, inspection: Inspection, commands: Actions, parent: QWidget) -> None:
        self._inspection = inspection
        self._parent = parent
        commands.connect(
            {
                "colour": self._toggle_colour,
                "colour bands": self._ask_for_colours,
                "zero points": self._ask_for_zero_points,
                "flip band": self._flip,
                "band": self._ask_for_band,
                "second opinion": inspection.viewer.toggle_second_opinion,
                "sample quality": self._show_quality,
                "list basis": lambda: tuning.list_basis(inspection),
                "exclude": lambda: tuning.exclude_from_basis(inspection),
                "basis from list": lambda: tuning.learn_from_list(inspection),
                "progress": lambda: self._show("Lenses found", tasks.draw_progress),
                "relearn": lambda: tasks.rerank(inspection),
                "save basis": self._save_basis,
                "use basis": lambda: tuning.use_basis(
                    inspection, ask_for_file(parent, "Use a saved basis", "*.h5")
                ),
                "own basis": inspection.learn_basis_anew,
                "published": self._toggle_recipe,
                "purity": self._ask_for_purity,
                "tune islands": lambda: tell(parent, tasks.refit_islands(inspection)),
            }
        )
        commands.follow(
            {"colour": lambda: inspection.preferences.in_colour, "published": self._is_published}
        )

    def _bands(self) -> tuple[list[str], str]:
        """The current object's bands, and the analysed one. Raises `Cancelled` if it has only one."""
        stamp = self._inspection.view.stamp
        if stamp is None or len(stamp.bands) < 2:
            self._inspection.events.say("This object has only one band.")
            raise Cancelled
        return sorted(stamp.bands, key=wavelength_order), stamp.band

    def _toggle_colour(self) -> None:
        self._inspection.show_also(
            COLOUR if not self._inspection.preferences.in_colour and self._bands() else ""
        )

    def _ask_for_colours(self) -> None:
        bands, _ = self._bands()
        red, *_, blue = now = colour_bands(bands, self._inspection.preferences.colour_bands)
        questions = {
            colour: {band: band for band in (first, *bands)}
            for colour, first in (("Red", red), ("Green", now[len(now) // 2]), ("Blue", blue))
        }
        chosen = list(dict.fromkeys(ask_form(self._parent, "Colour", "Which bands?", questions)))
        if len(chosen) < 2:
            raise LensviewError("a colour picture needs at least two different bands")
        self._inspection.choose(colour_bands=chosen)
        self._inspection.show_also(COLOUR)
        self._inspection.mosaic.refresh()

    def _ask_for_zero_points(self) -> None:
        survey = self._inspection.survey
        stated = dict(survey.settings.zero_points)
        bands = [band.lower() for band in survey.description.bands]
        questions = {
            band or "Zero point": str(stated.get(band, stated.get("", ""))) for band in bands
        }
        explanation = (
            "The AB magnitude of a flux of 1, for everyone. An empty box means the header's."
        )
        texts = ask_form(self._parent, "Zero points", explanation, questions)
        given = [
            (band, _zero_point(text))
            for band, text in zip(bands, texts, strict=True)
            if text.strip()
        ]
        self._inspection.grader.change_settings(zero_points=tuple(given))
        self._inspection.events.view_changed.emit()

    def _flip(self) -> None:
        bands, analysed = self._bands()
        shown = self._inspection.viewer.also
        following = bands[(bands.index(shown if shown in bands else analysed) + 1) % len(bands)]
        self._inspection.show_also("" if following == analysed else following)

    def _ask_for_band(self) -> None:
        bands, analysed = self._bands()
        question = "Which band should be searched?\nThe basis and the scores will be made anew."
        band, accepted = QInputDialog.getItem(
            self._parent, "Band to analyse", question, bands, bands.index(analysed), False
        )
        if accepted and band != analysed:
            self._inspection.analyse_band(band)

    def _show(self, title: str, draw: Callable[..., Any]) -> None:
        FigureDialog(title, *tasks.drawn(self._inspection, draw), self._parent).show()

    def _show_quality(self) -> None:
        drawn, count = tuning.sample_quality(self._inspection)
        dialog = FigureDialog("The fit over the whole sample", *drawn, self._parent)
        adopt = partial(self._inspection.fitting.set_components, count, for_all=True)
        dialog.offer(f"Use k = {count} for every stamp", adopt)
        dialog.show()

    def _save_basis(self) -> None:
        tuning.save_own_basis(
            self._inspection, ask_where_to_save(self._parent, "Save the basis", "basis.h5", "h5")
        )

    def _is_published(self) -> bool:
        return self._inspection.survey.settings.recipe == "published"

    def _toggle_recipe(self) -> None:
        self._inspection.change_settings(recipe="lensview" if self._is_published() else "published")

    def _ask_for_purity(self) -> None:
        scoring = self._inspection.scoring
        explanation = "Purity here, as in the PCA paper, is the share of non-lenses turned away. "
        explanation += "It is not the share of the candidates that are lenses."
        question = {"Purity (%)": Number(self._inspection.preferences.purity * 100, 50, 99.99, 2)}
        (percent,) = ask_form(self._parent, "Thresholds", explanation, question)
        scoring.set_purity(percent / 100)
        tell(
            self._parent, str(scoring.thresholds or "Thresholds are set once scoring has finished.")
        )


def _zero_point(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text.replace(",", "."))):
            return value
    raise LensviewError(f"“{text}” is not a zero point; write it like 29.5")
