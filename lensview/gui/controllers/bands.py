"""Colour, flipping between bands, and the choice of the band to analyse."""

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QInputDialog

from lensview.gui.controllers.scoring import Scoring
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.window import MainWindow
from lensview.model.bands import wavelength_order
from lensview.workflows.inspection.views import COLOUR
from lensview.workflows.team.grader import Grader


class Bands(QObject):
    def __init__(
        self, window: MainWindow, grader: Grader, viewer: Viewer, scoring: Scoring
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer, self._scoring = window, grader, viewer, scoring
        window.commands["colour"].setChecked(viewer.also == COLOUR)
        window.commands.connect(
            {"colour": self._toggle_colour, "flip band": self._flip, "band": self._ask_for_band}
        )

    def _bands(self) -> list[str]:
        """Of the current object; empty, with a word to the user, if it has only one."""
        stamp = self._viewer.view.stamp
        if stamp is None or len(stamp.bands) < 2:
            self._window.status.say("This object has only one band.")
            return []
        return sorted(stamp.bands, key=wavelength_order)

    def _show(self, also: str) -> None:
        self._viewer.also, self._grader.preferences.in_colour = also, also == COLOUR
        self._window.commands["colour"].setChecked(also == COLOUR)
        self._viewer.refresh()

    def _toggle_colour(self) -> None:
        self._show(COLOUR if self._viewer.also != COLOUR and self._bands() else "")

    def _flip(self) -> None:
        if (bands := self._bands()) and (stamp := self._viewer.view.stamp):
            current = self._viewer.also if self._viewer.also in bands else stamp.band
            following = bands[(bands.index(current) + 1) % len(bands)]
            self._show("" if following == stamp.band else following)

    def _ask_for_band(self) -> None:
        if (bands := self._bands()) and (stamp := self._viewer.view.stamp):
            question = "Which band should be searched?\nThe basis and the scores will be made anew."
            band, accepted = QInputDialog.getItem(
                self._window, "Band to analyse", question, bands, bands.index(stamp.band), False
            )
            if accepted and band != stamp.band:
                self._grader.use_band(band)
                self._scoring.restart()
                self._window.status.say(str(self._grader.survey.description))
