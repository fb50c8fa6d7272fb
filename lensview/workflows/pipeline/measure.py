"""Score one stamp, and write its residual."""

from pathlib import Path
from typing import Any

from lensview.io.images.fits_output import file_name, write_image
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp
from lensview.model.handwork import Handwork
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp
from lensview.workflows.pipeline.analysis import Analysis
from lensview.workflows.pipeline.batches import PartlyMeasured, Row
from lensview.workflows.pipeline.first_stage import FirstStage


def score_stamp(
    basis: Basis | None,
    settings: Settings,
    residuals: Path | None,
    stamp: Stamp,
    work: Handwork,
    *,
    quick: bool = False,
) -> Row:
    """If a folder `residuals` is given, the residual is written there.

    A picture is never subtracted; nor, if `quick`, is a stamp that the first stage turns away.
    """
    if basis is None or stamp.is_stretched:
        first = FirstStage.of(stamp)
        if not stamp.is_stretched:
            raise BadStamp("no basis could be learnt")
        return first.row(), first.embedding
    analysis = Analysis.of(stamp, basis, settings)
    first = analysis.first_stage
    if quick and not first.may_be_lens:
        return first.row(), first.embedding
    try:
        row = analysis.row
    except BadStamp as error:
        raise PartlyMeasured(str(error), first.row()) from error
    if residuals:
        write_residual(analysis, work, residuals)
    return row, first.embedding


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
