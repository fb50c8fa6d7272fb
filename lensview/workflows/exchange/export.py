"""Export in whichever form the file's name asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lensview.io.images.stack_file import check_stack_path
from lensview.io.tables.writing import TABLE_SUFFIXES, check_table_path
from lensview.model.arrays import Ints, Mask
from lensview.model.errors import LensviewError
from lensview.model.labels.regrading import grades_in_use
from lensview.model.results import OK
from lensview.model.selection import Condition
from lensview.workflows.exchange.contact_sheet import export_contact_sheet, grade_and_score
from lensview.workflows.exchange.labelled_survey import (
    LabelledSurvey,
    export_catalogue,
)
from lensview.workflows.exchange.qt_stamp import export_qt_stamp
from lensview.workflows.exchange.training_set import export_training_set
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.find import results_for
from lensview.workflows.pipeline.learn import learn_basis
from lensview.workflows.pipeline.thumbnails import ThumbnailStyle
from lensview.workflows.survey.survey import Survey

_SHEET_OBJECTS = 60


@dataclass(frozen=True)
class ExportChoices:
    grader: str | None = None  # None for the consensus of everyone
    conditions: tuple[Condition, ...] = ()
    everything: bool = False
    top: int | None = None
    qt_stamp: bool = False
    shares: tuple[float, ...] = (0.8, 0.1, 0.1)
    seed: int | None = None  # of a training set's split, or of Qt-stamp-visualizer's order
    kind: str = "colour pair"
    zoom: float = 1.0
    only: Ints | None = None  # these rows, labelled or not
    more_columns: Mapping[str, np.ndarray] = field(default_factory=dict)


def export(survey: Survey, path: Path, choices: ExportChoices, workers: Workers) -> str:
    """Write the export, and return a sentence on it. Scores are included if the workspace has them."""
    is_sheet = path.suffix.lower() in (".pdf", ".png")
    is_stack = path.suffix.lower() in (".h5", ".hdf5")
    survey.check_not_input(path)
    if not (is_sheet or is_stack or path.suffix.lower() in TABLE_SUFFIXES):
        raise LensviewError(
            f"end the name of {path} in {', '.join(TABLE_SUFFIXES)}, .h5, .pdf or .png"
        )
    if (is_sheet or is_stack) and survey.description.doubt:
        raise survey.description.doubt
    if not is_sheet:
        (check_stack_path if is_stack else check_table_path)(path)
    if min(choices.shares) < 0 or not sum(choices.shares) > 0:
        raise LensviewError("the shares of the split must be positive")
    results = results_for(survey, choices.conditions, workers, needs_scores=is_sheet)
    labelled = LabelledSurvey.of(survey, results, workers, choices.grader)
    if choices.qt_stamp:
        said = export_qt_stamp(labelled, path, choices.grader, choices.seed)
        lost = len(labelled.objects) - len(survey)
        return f"{said}{_left_out(lost)}{_outside(labelled)}"
    chosen = _chosen(labelled, choices, is_sheet=is_sheet)
    rows = labelled.best_first(chosen)
    if is_sheet:
        lost = int(np.count_nonzero(rows >= len(survey)))
        rows = rows[rows < len(survey)]
    rows = rows[: choices.top or (_SHEET_OBJECTS if is_sheet else None)]
    if not len(rows):
        raise LensviewError(f"no object meets the conditions{_outside(labelled)}")
    if is_stack:
        written, left_out = export_training_set(
            labelled, rows, path, workers, shares=choices.shares, seed=choices.seed or 0
        )
        return f"Wrote {written} to {path}{left_out}{_outside(labelled)}"
    if is_sheet:
        basis = None if survey.description.is_stretched else learn_basis(survey, workers)
        style = ThumbnailStyle(
            choices.kind, survey.settings.band, basis, survey.typical, choices.zoom
        )
        verdicts = zip(labelled.verdicts(rows), results.values["score"][rows], strict=True)
        notes = [grade_and_score(verdict.grade, score) for verdict, score in verdicts]
        export_contact_sheet(survey, rows.tolist(), notes, style, path, workers)
        total = np.count_nonzero(chosen) - lost
        return f"Wrote the best {len(rows)} of {total} objects to {path}{_left_out(lost)}"
    export_catalogue(labelled, rows, path, workers)
    unwell = sum(labelled.statuses[row] != OK for row in rows.tolist())
    note = f"; {unwell} of the stamps have changed, gone or cannot be read (see the status column)"
    notes = [note if unwell else "", _outside(labelled), _strange_grades(labelled)]
    return f"Wrote {len(rows)} rows to {path}{''.join(notes)}"


def _chosen(labelled: LabelledSurvey, choices: ExportChoices, *, is_sheet: bool) -> Mask:
    count = len(labelled.objects)
    listed = len(labelled.survey)
    labelled.add_columns(choices.more_columns)
    chosen = labelled.columns.meeting(choices.conditions)
    if choices.only is not None:
        return chosen & np.isin(np.arange(count), choices.only[choices.only < listed])
    if choices.everything or is_sheet:
        return chosen
    if not labelled.is_labelled.any():
        raise LensviewError(
            "nobody has graded these stamps yet"
            + (
                _outside(labelled)
                or "; if they have, name their workspace with -w. --all takes ungraded ones too"
            )
        )
    return chosen & labelled.is_labelled


def _left_out(lost: int) -> str:
    return f"; left out {lost} labelled object(s) whose pixels have changed or gone" if lost else ""


def _strange_grades(labelled: LabelledSurvey) -> str:
    grades = sorted(grades_in_use(labelled.team).keys() - {"", *labelled.survey.scheme.names})
    return f"; {', '.join(grades[:5])}: not in the scheme, and so no vote" if grades else ""


def _outside(labelled: LabelledSurvey) -> str:
    count = len(labelled.columns.verdicts) - np.count_nonzero(labelled.is_labelled)
    note = f"; {count} more have labels outside these stamps: export the workspace for all"
    return note if count else ""
