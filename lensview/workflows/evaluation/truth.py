"""Which objects are known to be lenses: from a table, or from a grader's labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lensview.io.tables.reading import read_table
from lensview.model.arrays import Floats, Ints, Mask
from lensview.model.errors import LensviewError
from lensview.model.labels.grades import GRADES
from lensview.model.text import grader_key
from lensview.workflows.survey.matching import rows_by_id
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.reading import read_team

_LENS_SHARE = 2 / 3  # of the way from the lowest vote to the highest: grade B or better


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
    matched = table.only(rows >= 0)
    rows = rows[rows >= 0]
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
    labels = read_team(survey).get(grader_key(grader), {}).get(GRADES, {})
    votes = survey.scheme.votes
    lowest, highest = min(votes.values()), max(votes.values())
    verdicts = {
        survey.objects.row_of[name]: vote > lowest
        for name, label in labels.items()
        if name in survey.objects.row_of
        and (vote := votes.get(label.grade)) is not None
        and not lowest < vote < lowest + _LENS_SHARE * (highest - lowest)
    }
    unknown = np.full(len(verdicts), np.nan)
    return Truth(
        np.array(list(verdicts), int), np.array(list(verdicts.values()), bool), unknown, unknown
    )
