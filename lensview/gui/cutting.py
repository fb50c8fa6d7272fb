"""From a survey tile to a file of stamps, in the window."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PyQt6.QtWidgets import QWidget

from lensview.gui.jobs import run_with_progress
from lensview.gui.widgets.cut_dialog import CutDialog
from lensview.gui.widgets.files import ask_where_to_save
from lensview.model.errors import Cancelled, LensviewError
from lensview.model.selection import Condition
from lensview.workflows import cut
from lensview.workflows.batch import Workers
from lensview.workflows.census import Census, take_census
from lensview.workflows.resuming import cache_folder
from lensview.workflows.survey import default_workspace


def cut_interactively(
    paths: Sequence[Path], band: str, planes: str | None, parent: QWidget | None
) -> Path:
    """The file of stamps. Raises `Cancelled` if the user gives up."""

    def work(workers: Workers) -> Census:
        with cache_folder(None) as cache:
            return take_census(paths, workers, cache, band=band, planes=planes)

    census = run_with_progress(parent, "Detecting sources…", work)

    def choose(keep_stars: bool, least_snr: float, conditions: Sequence[Condition]) -> Any:
        usual = cut.usual_conditions(census, keep_stars=keep_stars, least_snr=least_snr)
        return cut.choose(census, [*usual, *conditions])

    colours = [name for name in census.table.columns if "-" in name]
    dialog = CutDialog(census.table, colours, choose, cut.LEAST_SNR, cut.DEFAULT_SIDE_PX, parent)
    try:
        suggestion = f"{default_workspace(paths).stem}-stamps.h5"
        output = dialog.exec() and ask_where_to_save(dialog, "Save the stamps", suggestion, "h5")
        rows, side_px = dialog.rows, dialog.side.value()
    finally:
        dialog.deleteLater()
    if not output:
        raise Cancelled
    if output in paths:
        raise LensviewError(f"{output} is the tile itself; choose another name")
    run_with_progress(
        parent,
        "Cutting…",
        lambda workers: cut.write_stamps(census, rows, output, workers, side_px=side_px),
    )
    return output
