"""From a survey tile to a file of stamps, in the window."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PyQt6.QtWidgets import QWidget

from lensview.gui.loop import QtLoop
from lensview.gui.widgets.cut_dialog import CutDialog
from lensview.gui.widgets.files import ask_where_to_save
from lensview.model.errors import Cancelled, LensviewError
from lensview.model.selection import Condition
from lensview.workflows.acquire import cut
from lensview.workflows.acquire.tile_catalogue import TileCatalogue, catalogue_tiles
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.resuming import cache_folder
from lensview.workflows.survey.survey import default_workspace


def cut_interactively(
    paths: Sequence[Path], band: str, planes: str | None, parent: QWidget | None
) -> Path:
    """Let the user cut a tile, and return the file of stamps. Raises `Cancelled` if they give up."""

    def work(workers: Workers) -> TileCatalogue:
        with cache_folder(None) as cache:
            return catalogue_tiles(paths, workers, cache, band=band, planes=planes)

    detected = QtLoop(parent).wait("Detecting sources…", work)

    def choose(keep_stars: bool, least_snr: float, conditions: Sequence[Condition]) -> Any:
        usual = cut.usual_conditions(detected, keep_stars=keep_stars, least_snr=least_snr)
        return cut.choose(detected, [*usual, *conditions])

    colours = [name for name in detected.table.columns if "-" in name]
    dialog = CutDialog(detected.table, colours, choose, cut.LEAST_SNR, cut.DEFAULT_SIDE_PX, parent)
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
