"""From a survey tile to a file of stamps, in the window."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtWidgets import QWidget

from lensview.gui.loop import QtLoop
from lensview.gui.widgets.cut_dialog import CutDialog
from lensview.gui.widgets.files import ask_where_to_save
from lensview.gui.widgets.form import Number, ask_form
from lensview.model.errors import Cancelled, LensviewError, NoZeroPoint
from lensview.model.selection import Condition
from lensview.workflows.acquire import cut
from lensview.workflows.acquire.tile_catalogue import (
    DEFAULT_SIDE_PX,
    TileCatalogue,
    catalogue_tiles,
)
from lensview.workflows.pipeline.resuming import cache_folder
from lensview.workflows.survey.survey import default_workspace

_USUAL_ZERO_POINT = 30.0


def cut_interactively(
    paths: Sequence[Path], band: str, reading: dict[str, Any], parent: QWidget | None
) -> Path:
    """Let the user cut a tile, and return the file of stamps. Raises `Cancelled` if they give up."""

    def detect(cache: Path, **choices: Any) -> TileCatalogue:
        work = partial(catalogue_tiles, paths, cache=cache, band=band, **reading, **choices)
        return QtLoop(parent).wait("Detecting sources…", work)

    with cache_folder(None) as cache:
        try:
            detected = detect(cache)
        except NoZeroPoint as absence:
            question = {"Zero point (AB)": Number(_USUAL_ZERO_POINT, -100, 100, 3)}
            (stated,) = ask_form(parent, "Zero point", f"{absence.cause}.", question)
            detected = detect(cache, zero_points={"": stated})

    def choose(keep_stars: bool, least_snr: float, conditions: Sequence[Condition]) -> Any:
        usual = cut.usual_conditions(detected, keep_stars=keep_stars, least_snr=least_snr)
        return cut.choose(detected, [*usual, *conditions])

    colours = [
        name for name in detected.table.columns if "-" in name and name not in detected.uncalibrated
    ]
    dialog = CutDialog(detected.table, colours, choose, cut.LEAST_SNR, DEFAULT_SIDE_PX, parent)
    try:
        if not dialog.exec():
            raise Cancelled
        suggestion = f"{default_workspace(paths).stem}-stamps.h5"
        output = ask_where_to_save(dialog, "Save the stamps", suggestion, "h5")
        rows = dialog.rows
        side_px = dialog.side.value()
    finally:
        dialog.deleteLater()
    if output in paths:
        raise LensviewError(f"{output} is the tile itself; choose another name")
    QtLoop(parent).wait(
        "Cutting…",
        lambda workers: cut.write_stamps(detected, rows, output, workers, side_px=side_px),
    )
    return output
