"""Which objects are known to be lenses: from a table, or from a grader's labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lensview.io.label_store import grader_file, read_events
from lensview.io.tables import read_table
from lensview.model.arrays import Floats, Ints, Mask
from lensview.model.errors import LensviewError
from lensview.model.grades import GRADES, replay
from lensview.workflows.matching import rows_by_id
from lensview.workflows.survey import Survey

_LENS_VOTE = 2  # grade B or better


@dataclass(frozen=True, eq=False)
class Truth:
    rows: Ints  # in the survey
    is_lens: Mask
    snr: Floats
    radius_px: Floats
    unmatched: int = 0  # rows of the table that name no stamp


def truth_from_table(survey: Survey, path: Path) -> Truth:
    table = read_table(path)
    rows = rows_by_id(survey.objects, table.ids())
    matched, rows = table.only(rows >= 0), rows[rows >= 0]
    if not len(rows):
        raise LensviewError(f"no id in {path} names one of these stamps")
    is_lens = matched.flags(matched.require("is_lens lens label", "is_lens"))
    snr, radius = (
        matched.numbers(name) if (name := matched.find(names)) else np.full(len(rows), np.nan)
        for names in ("snr", "einstein_radius_px radius_px")
    )
    _, firsts, inverse = np.unique(rows, return_index=True, return_inverse=True)
    if (clash := is_lens != is_lens[firsts][inverse]).any():
        raise LensviewError(f"{path} lists {survey.ids[rows[clash][0]]} both as a lens and as none")
    return Truth(rows[firsts], is_lens[firsts], snr[firsts], radius[firsts], len(table) - len(rows))


def truth_from_grades(survey: Survey, grader: str) -> Truth:
    """A and B count as lenses, X as none; the rest are left out."""
    events = (
        read_events(grader_file(survey.workspace.labels, grader, ".h5")) if survey.workspace else []
    )
    votes = {grade.name: grade.vote for grade in survey.scheme.grades}
    verdicts = {
        survey.objects.row_of[name]: vote > 0
        for name, label in replay(events)[GRADES].items()
        if name in survey.objects.row_of
        and (vote := votes.get(label.grade)) is not None
        and not 0 < vote < _LENS_VOTE
    }
    unknown = np.full(len(verdicts), np.nan)
    return Truth(
        np.array(list(verdicts), int), np.array(list(verdicts.values()), bool), unknown, unknown
    )
