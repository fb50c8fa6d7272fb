"""Every band side by side, in place of the plots."""

from collections.abc import Callable

from PyQt6.QtWidgets import QHBoxLayout, QWidget

from lensview.gui.actions import Actions
from lensview.gui.widgets.image_panel import ImagePanel, Legend
from lensview.science.image.stretch import colour_table, original_levels, to_indices
from lensview.workflows.inspection.inspection import Inspection, Overlay
from lensview.workflows.inspection.views import ALL_BANDS

_LEAST_SIDE_PX = 60


class BandStrip(QWidget):
    """`link` has a new panel zoom and pan with the others."""

    def __init__(
        self, inspection: Inspection, commands: Actions, link: Callable[[ImagePanel], None]
    ) -> None:
        super().__init__()
        self._inspection = inspection
        self._link = link
        self.panels: list[ImagePanel] = []
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(3)
        inspection.events.view_changed.connect(self._draw)
        inspection.events.choices_changed.connect(self._draw)
        commands.connect(
            {"all bands": lambda: inspection.show_also("" if self._is_on() else ALL_BANDS)}
        )
        commands.follow({"all bands": self._is_on})

    def _is_on(self) -> bool:
        return self._inspection.viewer.also == ALL_BANDS

    def _draw(self) -> None:
        if not self._is_on():
            return
        view = self._inspection.view
        bands = view.all_bands
        while len(self.panels) < len(bands):
            self.panels.append(panel := ImagePanel(""))
            panel.setMinimumSize(_LEAST_SIDE_PX, _LEAST_SIDE_PX)
            self._row.addWidget(panel, 1)
            self._link(panel)
        for number, panel in enumerate(self.panels):
            panel.show_message("", "")
            panel.setVisible(number < len(bands) or not bands)
        chosen = self._inspection.preferences
        for panel, (name, band) in zip(self.panels, bands.items(), strict=False):
            if band is None or view.analysis is None:
                panel.show_message(name, "No usable data")
            elif self._inspection.overlay == Overlay.RESIDUAL:
                limit = view.analysis.residual_limit / chosen.contrast
                pixels = to_indices(band.significance, -limit, limit, chosen.stretch)
                legend = Legend(name, is_provisional=view.is_provisional)
                panel.show_picture(pixels, colour_table(chosen.residual_colour_map), legend)
            else:
                low, high = original_levels(band.original)
                high = low + (high - low) / chosen.contrast
                pixels = to_indices(band.original, low, high, chosen.stretch)
                panel.show_picture(pixels, colour_table(chosen.colour_map), Legend(name))
