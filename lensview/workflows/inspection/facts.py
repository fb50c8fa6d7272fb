"""Everything that is known of the current object, as text."""

import math
from collections.abc import Iterator

import numpy as np
from psygnal import Signal

from lensview.model.arrays import Mask
from lensview.model.bands import wavelength_order
from lensview.model.errors import BadStamp
from lensview.model.handwork import Handwork, Marks
from lensview.model.quiet import quietly
from lensview.model.results import COLUMNS, words_in
from lensview.model.sky import position_name, sexagesimal
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.inspection.jobs import Lane
from lensview.workflows.inspection.views import View
from lensview.workflows.pipeline.candidate import published_position

Section = list[tuple[str, str]]  # names and values


class Facts:
    """While it is on, it has the object measured in the background."""

    changed = Signal()

    def __init__(self, inspection: Inspection) -> None:
        self._inspection = inspection
        self._wanted: object = None
        self._measured: dict[str, float] = {}
        self.is_on = False
        self.lane = Lane(inspection.pool, inspection.loop, self._receive)
        events = inspection.events
        for event in (events.view_changed, events.labels_changed, events.colleagues_changed):
            event.connect(self.refresh)
        events.catalogue_changed.connect(self.refresh)

    def refresh(self) -> None:
        if not self.is_on:
            return
        inspection = self._inspection
        view = inspection.view
        settings = inspection.survey.settings
        marks = inspection.fitting.adjustment.marks
        wanted = (view.analysis, marks, settings) if view.detection else (view.picture, marks)
        if wanted != self._wanted:
            self._wanted = wanted
            self._measured = {}
            inspection.measuring.show_arc(None)
            if view.picture:
                from lensview.workflows.pipeline.photometry import measure_by_hand

                self._measured = measure_by_hand(view.picture.stamp, Handwork(marks=marks))
            elif view.detection:
                self.lane.submit(lambda: self._measure(wanted, view, marks))
        self.changed.emit()

    def _measure(
        self, wanted: object, view: View, marks: Marks
    ) -> Iterator[tuple[object, dict[str, float], Mask]]:
        from lensview.workflows.pipeline.photometry import arc_of, measure

        assert view.analysis is not None
        settings = self._inspection.survey.settings
        band = self._inspection.survey.description.band
        # As in an export, whatever the slider says.
        analysis = view.analysis.with_components(settings.components)
        try:
            yield wanted, measure(analysis, marks, settings, band), arc_of(analysis, marks)
        except BadStamp:
            return

    def _receive(self, news: tuple[object, dict[str, float], Mask]) -> None:
        if news[0] == self._wanted:
            self._measured = news[1]
            self._inspection.measuring.show_arc(news[2])
            self.changed.emit()

    @property
    def sections(self) -> dict[str, Section]:
        """A blind grader gets only what the pixels themselves show."""
        inspection = self._inspection
        is_blind = inspection.preferences.is_blind
        measured = [
            (name, _text(value))
            for name, value in self._measured.items()
            if math.isfinite(value) and not name.endswith(("_ra", "_dec", "_x", "_y"))
            if not (name.endswith("_px") and math.isfinite(self._measured[f"{name[:-2]}arcsec"]))
            if not (
                is_blind and name.startswith("circle") and not inspection.measuring.marks.circle
            )
        ]
        if math.isnan(self._measured.get("host_mag", 0)):
            measured.append(("magnitudes", "need a zero point"))
        title = "Measured, provisionally" if inspection.view.is_provisional else "Measured"
        found = {"Stamp": self._stamp(is_blind), title: measured}
        if not is_blind:
            row = inspection.viewer.entry
            values = inspection.scoring.results.values[row]
            found["Grades"] = self._grades()
            works = inspection.colleagues.handwork_on(inspection.view.request.key[0])
            found["Set by hand, and exported"] = list(works.items())
            found["Catalogue"] = list(inspection.catalogues.row(row).items())
            found["Scores"] = [
                (name, _text(values[name]))
                for name in COLUMNS
                if np.isfinite(values[name]) and name not in ("ra", "dec")
            ]
            if morphology := words_in(values[None], "morphology")[0]:
                found["Scores"].append(("morphology", morphology))
        return {title: rows for title, rows in found.items() if rows}

    def _stamp(self, is_blind: bool) -> Section:
        view = self._inspection.view
        if (stamp := view.stamp) is None:
            return []
        rows = [] if is_blind else [("id", stamp.id)]
        ra, dec = stamp.position
        if math.isfinite(ra + dec) and not is_blind:
            work = Handwork(self._inspection.fitting.adjustment.corrections)
            name = position_name(*published_position(stamp, work))
            rows += [("name", name), ("RA, Dec", f"{ra:.6f} {dec:+.6f}")]
            rows.append(("", " ".join(sexagesimal(ra, dec))))
        height, width = stamp.image.shape
        scale = stamp.sky.pixel_arcsec
        flags = self._inspection.flags
        rest = {
            "bands": ", ".join(sorted(stamp.bands, key=wavelength_order)),
            "size": f"{width} × {height} px",
            "pixel scale": f"{scale:.4g}″" if math.isfinite(scale) else "unknown",
            "unit": stamp.unit,
            "flags": ", ".join(flags) or "none" * bool(view.residual),
        }
        return rows + [(name, text) for name, text in rest.items() if text]

    def _grades(self) -> Section:
        verdict = self._inspection.colleagues.verdict_on(self._inspection.view.request.key[0])
        rows = [("settled" if verdict.settled else "consensus", verdict.grade)] * bool(
            verdict.grade
        )
        rows += [
            (name, "  ".join(filter(None, own.verdict))) for name, own in verdict.labels.items()
        ]
        return rows + [(name, f"{own.grade} in the mosaic") for name, own in verdict.marks.items()]

    @property
    def header(self) -> str:
        stamp = self._inspection.view.stamp
        if stamp is None or self._inspection.preferences.is_blind or not stamp.header:
            return ""
        with quietly():
            return "\n".join(card.image.rstrip() for card in stamp.header.cards)


def _text(value: float) -> str:
    return f"{value:.4g}"
