"""Work beside TOPCAT, Aladin and DS9."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import numpy as np

from lensview.io.regions import Region
from lensview.io.remote.ds9 import commands_for, send_to_ds9
from lensview.io.remote.samp import Hub, NoHub
from lensview.model.arrays import Ints
from lensview.model.errors import LensviewError
from lensview.model.stamp import Stamp
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.inspection.jobs import Lane
from lensview.workflows.inspection.views import View
from lensview.workflows.parallel.workers import Workers

_MOST_ROWS = 100_000  # a VOTable of more takes minutes to write
_ECHO_S = 2  # another program may send back the row that it was sent, after the user has moved on
_HIGHLIGHT, _SELECT, _POINT = "table.highlight.row", "table.select.rowList", "coord.pointAt.sky"


class Linking:
    """Connects to the hub when it is first needed. Nothing here holds up a step to the next object."""

    def __init__(self, inspection: Inspection) -> None:
        self._inspection = inspection
        self._hub: Hub | None = None
        self._scratch: TemporaryDirectory[str] | None = None
        self._tables: dict[tuple[str, str], Ints] = {}  # the rows that were sent, by id and URL
        self._told: object = None  # the id that the others know of
        self._chosen_there = -1  # the row that another program has just asked for
        self._told_at: dict[int, float] = {}  # by row
        self.is_pointing = False
        self.lane = Lane(inspection.pool, inspection.loop, self._lose_hub)
        inspection.events.view_changed.connect(self._tell_others)
        inspection.events.closed.connect(self._close)

    def send_list(self) -> None:
        inspection = self._inspection
        rows = inspection.order.entries.copy()
        if len(rows) > _MOST_ROWS:
            raise LensviewError(f"filter the list to at most {_MOST_ROWS:,} objects, or export it")
        name = uuid4().hex
        path = self._folder / f"{name}.vot"
        fields = {
            "table-id": name,
            "url": path.as_uri(),
            "name": inspection.grader.workspace.folder.stem,
        }

        def work(workers: Workers) -> list[str]:
            from lensview.io.tables.writing import write_table
            from lensview.workflows.exchange.catalogue import catalogue_columns, notes_on
            from lensview.workflows.exchange.labelled_survey import LabelledSurvey

            hub = self._connected()
            cache, results = inspection.grader.workspace.cache, inspection.scoring.results
            labelled = LabelledSurvey.of(inspection.survey, cache, workers, results=results)
            labelled.columns.scope = rows
            labelled.add_columns(inspection.own_columns)
            columns = catalogue_columns(labelled, rows, workers)
            write_table(columns, path, notes_on(labelled, columns))
            return hub.tell("table.load.votable", fields)

        if not (takers := inspection.loop.wait("Sending the list…", work)):
            raise LensviewError("no program on the SAMP hub takes a table; start TOPCAT")
        self._tables[name, fields["url"]] = rows
        inspection.events.say(
            f"Sent {len(rows):,} rows to {', '.join(takers)}. To be followed from TOPCAT, tick "
            "Send Row Index in its Activation Actions."
        )

    def toggle_pointing(self) -> None:
        inspection = self._inspection
        if not self.is_pointing and not inspection.loop.wait(
            "Looking for Aladin…", lambda _: self._connected().takers(_POINT)
        ):
            raise LensviewError("no program on the SAMP hub shows the sky; start Aladin")
        self.is_pointing = not self.is_pointing
        self._told = None
        self._tell_others()

    def show_in_ds9(self, stamp: Stamp) -> None:
        view = self._inspection.view
        regions = _regions(view, self._inspection.modelling.radius_px)

        def work(_: Workers) -> None:
            residual = view.residual.image if view.residual else None
            commands = commands_for(stamp, residual, view.is_provisional, regions, self._folder)
            hub = None
            with suppress(NoHub):
                hub = self._connected()
            send_to_ds9(commands, hub)

        self._inspection.loop.wait("Sending to DS9…", work)

    @property
    def _folder(self) -> Path:
        """Not in the workspace, whose path may hold signs that other programs misread."""
        self._scratch = self._scratch or TemporaryDirectory(
            prefix="lensview-", ignore_cleanup_errors=True
        )
        return Path(self._scratch.name)

    def _connected(self) -> Hub:
        if self._hub:
            try:
                self._hub.takers(_POINT)
                return self._hub
            except NoHub:  # it has stopped, and another may have started
                self._hub.close()
                self._hub = None

        def listener(fields: Mapping[str, Any]) -> None:
            self._inspection.loop.post(partial(self._follow, fields))

        self._hub = Hub(dict.fromkeys((_HIGHLIGHT, _SELECT), listener))
        return self._hub

    def _follow(self, fields: Mapping[str, Any]) -> None:
        """Go to the row that another program names, or to the first of its selection."""
        number = str(next(iter(fields.get("row-list") or [fields.get("row", "")])))
        for (name, url), rows in self._tables.items():
            is_meant = fields.get("table-id") == name or fields.get("url") == url
            if is_meant and number.isdecimal() and int(number) < len(rows):
                row = int(rows[int(number)])
                if time.monotonic() < self._told_at.get(row, -np.inf) + _ECHO_S:
                    return
                self._chosen_there = row
                self._inspection.mosaic.set_open(False)
                if row != self._inspection.viewer.entry:
                    self._inspection.go_to_entry(row)

    def _tell_others(self) -> None:
        stamp = self._inspection.view.stamp
        row = self._inspection.viewer.entry
        hub = self._hub
        if hub is None or stamp is None or stamp.id == self._told:
            return
        self._told = stamp.id
        tables = {} if row == self._chosen_there else dict(self._tables)
        self._chosen_there = -1
        if tables:
            self._told_at[row] = time.monotonic()
        is_pointing = self.is_pointing

        def tell() -> Iterator[NoHub]:
            try:
                for (name, url), rows in tables.items():
                    for number in np.flatnonzero(rows == row):
                        hub.tell(_HIGHLIGHT, {"table-id": name, "url": url, "row": str(number)})
                if is_pointing and np.isfinite(stamp.position).all():
                    hub.tell(
                        _POINT,
                        {"ra": f"{stamp.position[0]:.7f}", "dec": f"{stamp.position[1]:.7f}"},
                    )
            except NoHub as absence:
                yield absence

        self.lane.submit(tell)

    def _lose_hub(self, _: NoHub) -> None:
        self._tables.clear()
        self.is_pointing = False
        self._inspection.events.choices_changed.emit()
        self._inspection.events.say("The SAMP hub has gone.")

    def _close(self) -> None:
        if self._hub:
            self._hub.close()
        if self._scratch:
            self._scratch.cleanup()


def _regions(view: View, radius_px: float | None) -> list[Region]:
    """The markers of the panels."""
    if not (residual := view.residual):
        return []
    x, y = np.add(residual.centre, 1).tolist()
    regions = [Region("point", (x, y), point="cross")]
    for place in (*residual.companions, *residual.stars):
        regions.append(Region("point", (place[0] + 1, place[1] + 1), "magenta", point="diamond"))
    if radius_px:
        regions.append(Region("circle", (x, y, radius_px)))
    if view.detection:
        findings = view.detection.findings
        for dx, dy, major, minor, angle, _ in findings.outlined_sources:
            regions.append(
                Region("ellipse", (x + dx, y + dy, major, minor, np.degrees(angle)), "cyan")
            )
        regions += [
            Region("point", (x + dx, y + dy), "cyan", point="x")
            for dx, dy, _ in findings.point_images
        ]
    return regions
