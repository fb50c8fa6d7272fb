"""Score one stamp, and write its residual."""

from pathlib import Path
from typing import Any

from lensview.io.images.fits_output import file_name, write_image
from lensview.io.resources import built_in_scorer
from lensview.model.basis import Basis
from lensview.model.handwork import Handwork
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp
from lensview.workflows.pipeline.analysis import Analysis
from lensview.workflows.pipeline.batches import Row


def score_stamp(
    basis: Basis, settings: Settings, residuals: Path | None, stamp: Stamp, work: Handwork
) -> Row:
    """If a folder `residuals` is given, the residual is written there."""
    analysis = Analysis.of(stamp, basis, settings)
    row = analysis.row
    if residuals:
        write_residual(analysis, work, residuals)
    return row, analysis.description


def feature_count() -> int:
    """The length of `Analysis.description`."""
    arrays = built_in_scorer()
    return len(arrays["hidden biases"]) + len(arrays["features"])


def write_residual(analysis: Analysis, work: Handwork, folder: Path) -> None:
    stamp = analysis.stamp
    image = analysis.residual.image.astype(stamp.image.dtype)
    cards = fit_cards(analysis, work)
    write_image(folder / file_name(stamp.id), image, stamp.sky, stamp.unit, **cards)


def fit_cards(analysis: Analysis, work: Handwork) -> dict[str, Any]:
    cards = {
        "ID": analysis.stamp.id,
        "FILTER": analysis.stamp.band,
        "NCOMP": (analysis.residual.components, "PCA components"),
        "BASIS": analysis.basis.name,
    }
    return cards | ({"BY_HAND": work.words, "BY_WHOM": work.grader} if work.parts else {})
