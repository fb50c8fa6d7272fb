"""Export in whichever form the file's name asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lensview.io.stack_file import check_stack_path
from lensview.io.table_output import TABLE_SUFFIXES, check_table_path
from lensview.model.arrays import Ints
from lensview.model.errors import LensviewError
from lensview.model.selection import Condition
from lensview.workflows import outcome as writing
from lensview.workflows.batch import Workers
from lensview.workflows.find import results_for
from lensview.workflows.learn import learn_basis
from lensview.workflows.survey import Survey
from lensview.workflows.thumbnails import Look
from lensview.workflows.training_set import export_training_set

_SHEET_OBJECTS = 60


@dataclass(frozen=True)
class ExportChoices:
    grader: str | None = None  # None for the consensus of everyone
    conditions: tuple[Condition, ...] = ()
    everything: bool = False
    top: int | None = None
    qt_stamp: bool = False
    shares: tuple[float, ...] = (0.8, 0.1, 0.1)
    seed: int = 0
    kind: str = "colour pair"
    zoom: float = 1.0
    only: Ints | None = None  # these rows, labelled or not
    more_columns: Mapping[str, np.ndarray] = field(default_factory=dict)


def export(survey: Survey, path: Path, choices: ExportChoices, workers: Workers) -> str:
    """Says what was written. Scores are included if the workspace has them."""
    is_sheet, is_stack = (
        path.suffix.lower() in (".pdf", ".png"),
        path.suffix.lower() in (".h5", ".hdf5"),
    )
    survey.check_not_input(path)
    if not (is_sheet or is_stack or path.suffix.lower() in TABLE_SUFFIXES):
        raise LensviewError(
            f"end the name of {path} in {', '.join(TABLE_SUFFIXES)}, .h5, .pdf or .png"
        )
    if not is_sheet:
        (check_stack_path if is_stack else check_table_path)(path)
    if min(choices.shares) < 0 or not sum(choices.shares) > 0:
        raise LensviewError("the shares of the split must be positive")
    results = results_for(survey, choices.conditions, workers, needs_scores=is_sheet)
    outcome = writing.Outcome.of(survey, results, workers, choices.grader)
    if choices.qt_stamp:
        writing.export_qt_stamp(outcome, path)
        return f"Wrote {len(survey)} rows to {path}"

    for name, values in choices.more_columns.items():
        outcome.columns.add(name, values.view)
    chosen = outcome.columns.meeting(choices.conditions)
    if choices.only is not None:
        chosen &= np.isin(np.arange(len(survey)), choices.only)
    elif not (choices.everything or is_sheet):
        if not outcome.is_labelled.any():
            raise LensviewError(
                "nobody has graded these stamps yet; if they have, name their workspace with -w"
            )
        chosen &= outcome.is_labelled
    rows = outcome.best_first(chosen)[: choices.top or (_SHEET_OBJECTS if is_sheet else None)]
    if not len(rows):
        raise LensviewError("no object meets the conditions")
    if is_stack:
        written = export_training_set(
            outcome, rows, path, workers, shares=choices.shares, seed=choices.seed
        )
        return f"Wrote {written} to {path}"
    if is_sheet:
        look = Look(
            choices.kind,
            survey.settings.band,
            learn_basis(survey, workers),
            survey.typical,
            choices.zoom,
        )
        notes = [
            writing.grade_and_score(v.grade, s)
            for v, s in zip(outcome.verdicts(rows), results.values["score"][rows], strict=True)
        ]
        writing.export_contact_sheet(survey, rows.tolist(), notes, look, path, workers)
        return f"Wrote the best {len(rows)} of {np.count_nonzero(chosen)} objects to {path}"
    writing.export_catalogue(outcome, rows, path, workers)
    return f"Wrote {len(rows)} rows to {path}"
