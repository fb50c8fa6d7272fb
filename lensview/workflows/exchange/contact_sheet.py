"""Pages of captioned thumbnails."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.thumbnails import ThumbnailStyle, make_thumbnail
from lensview.workflows.survey.survey import Survey


def export_contact_sheet(
    survey: Survey,
    rows: Sequence[int],
    notes: Sequence[str],
    style: ThumbnailStyle,
    path: Path,
    workers: Workers,
) -> None:
    """Each picture is captioned with its id, and with its note beneath."""
    from lensview.io.plots.contact_sheet import check_sheet, write_contact_sheet

    check_sheet(path, len(rows))
    blank = np.full((8, 8, 3), 200, np.uint8)
    thumbnails = workers.each("Drawing", make_thumbnail, [survey.objects[r] for r in rows], style)
    pictures = [
        (blank, f"{rank}. {each.seen.id}\nunreadable")
        if each.pixels is None
        else (each.pixels, f"{rank}. {each.seen.id}\n{note}   {each.width} across")
        for rank, (each, note) in enumerate(zip(thumbnails, notes, strict=True), 1)
    ]
    write_contact_sheet(pictures, path)


def grade_and_score(grade: str, score: float) -> str:
    return "   ".join(filter(None, (grade, f"score {score:.1f}" if np.isfinite(score) else "")))
