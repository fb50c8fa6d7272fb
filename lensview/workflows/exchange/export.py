"""Export in whichever form the file's name asks for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lensview.io.atomic import check_writable
from lensview.io.images.stack_file import check_stack_path
from lensview.io.outputs import FOR_MODELLING
from lensview.io.tables.writing import TABLE_SUFFIXES, write_table
from lensview.model.arrays import Ints, Mask
from lensview.model.errors import LensviewError
from lensview.model.labels.regrading import grades_in_use
from lensview.model.results import OK
from lensview.model.selection import Condition
from lensview.model.settings import FINDER, MODELLING, QT_STAMP
from lensview.model.sky import Naming
from lensview.workflows.exchange import catalogue, publishing
from lensview.workflows.exchange.figures import FigureStyle, export_figure
from lensview.workflows.exchange.fits_files import export_for_modelling
from lensview.workflows.exchange.labelled_survey import LabelledSurvey
from lensview.workflows.exchange.qt_stamp import export_qt_stamp
from lensview.workflows.exchange.training_set import export_training_set
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.find import check_output_folder
from lensview.workflows.pipeline.resuming import cache_folder
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.columns import match_report

_SHEET_OBJECTS = 60
_TABLE, _LATEX, _REGIONS, _STACK, _SHEET = "table", "LaTeX", "regions", "stack", "sheet"
_FORMS = dict.fromkeys(TABLE_SUFFIXES, _TABLE) | {".tex": _LATEX, ".reg": _REGIONS}
_FORMS |= {".h5": _STACK, ".hdf5": _STACK, ".pdf": _SHEET, ".png": _SHEET}


@dataclass(frozen=True)
class ExportChoices:
    grader: str | None = None  # None for the consensus of everyone
    conditions: tuple[Condition, ...] = ()
    everything: bool = False
    top: int | None = None
    form: str = ""  # one of `EXPORT_FORMS`; or empty, and the file's name decides
    shares: tuple[float, ...] = (0.8, 0.1, 0.1)
    seed: int | None = None  # of a training set's split, or of Qt-stamp-visualizer's order
    style: FigureStyle = field(default_factory=FigureStyle)
    naming: Naming = Naming()
    measures_all: bool = False  # and not only the objects that were marked or corrected by hand
    columns: tuple[str, ...] = ()  # of a table, if not the usual ones
    only: Ints | None = None  # these rows, labelled or not
    keeps_order: bool = False  # that of `only`; otherwise the best come first
    is_blind: bool = False  # then it holds no names, positions, scores or other tables' columns
    more_columns: Mapping[str, np.ndarray] = field(default_factory=dict)


def export(survey: Survey, path: Path, choices: ExportChoices, workers: Workers) -> str:
    """Write the export, and return a sentence on it."""
    form = _checked_form(survey, path, choices)
    with cache_folder(survey.workspace) as cache:
        labelled = LabelledSurvey.of(survey, cache, workers, choices.grader)
        return _export(labelled, path, form, choices, workers)


def _export(
    labelled: LabelledSurvey, path: Path, form: str, choices: ExportChoices, workers: Workers
) -> str:
    survey = labelled.survey
    if choices.is_blind:
        labelled.columns.extra_names.clear()
    if form == QT_STAMP:
        said = export_qt_stamp(labelled, path, choices.grader, choices.seed)
        lost = len(labelled.objects) - len(survey)
        return f"{said}{_left_out(lost)}{_outside(labelled)}"
    chosen = _chosen(labelled, choices, is_figure=form in (_SHEET, FINDER))
    if choices.keeps_order and choices.only is not None:
        rows = choices.only[chosen[choices.only]]
        _score_if_needed(labelled, rows[: choices.top], form, choices)
    else:
        _score_if_needed(labelled, np.flatnonzero(chosen), form, choices)
        rows = labelled.best_first(chosen)
    lost = 0
    if form in (_SHEET, FINDER, MODELLING):
        lost = int(np.count_nonzero(rows >= len(survey)))
        rows = rows[rows < len(survey)]
    total = len(rows)
    rows = rows[: choices.top or (_SHEET_OBJECTS if form in (_SHEET, FINDER) else None)]
    if not len(rows):
        raise LensviewError(f"no object meets the conditions{_outside(labelled)}")
    labelled.columns.scope = rows
    if form == _STACK:
        written, remarks = export_training_set(
            labelled, rows, path, workers, shares=choices.shares, seed=choices.seed or 0
        )
        return f"Wrote {written} to {path}{remarks}{_outside(labelled)}"
    if form == MODELLING:
        return _for_modelling(labelled, rows, path, choices, workers) + _left_out(lost)
    if form in (_SHEET, FINDER):
        style, naming = choices.style, choices.naming
        export_figure(labelled, rows, style, naming, path, workers, is_finder=form == FINDER)
        first = "first" if choices.keeps_order else "best"
        return f"Wrote the {first} {len(rows)} of {total} objects to {path}{_left_out(lost)}"
    return _table(labelled, rows, path, form, choices, workers)


def _score_if_needed(
    labelled: LabelledSurvey, rows: Ints, form: str, choices: ExportChoices
) -> None:
    """Scores choose the best, and stand in a paper. Once a workspace has any, every export has them."""
    is_choosing = not choices.keeps_order and (choices.top or math.inf) < len(rows)
    is_usual = labelled.computed.was_scored and not labelled.survey.description.doubt
    if not choices.is_blind and (is_choosing or is_usual or form in (_SHEET, FINDER, _LATEX)):
        labelled.computed.score(rows)


def _checked_form(survey: Survey, path: Path, choices: ExportChoices) -> str:
    survey.check_not_input(path)
    by_name = _FORMS.get(path.suffix.lower())
    form = choices.form or by_name or ""
    if form == MODELLING:
        if by_name or path.is_file():
            raise LensviewError(f"each object gets a file of its own, so name a folder, not {path}")
        check_output_folder(survey, path, (), FOR_MODELLING)
    else:
        wanted = {QT_STAMP: _TABLE, FINDER: _SHEET}.get(form, form)
        if by_name != wanted:
            endings = (ending for ending, each in _FORMS.items() if wanted in ("", each))
            raise LensviewError(f"end the name of {path} in one of {', '.join(endings)}")
        (check_stack_path if form == _STACK else check_writable)(path)
    if choices.is_blind and form != _TABLE:
        raise LensviewError(
            "a blind grader can export only a catalogue; the other forms name the objects"
        )
    needs_pixels = form not in (_TABLE, _REGIONS, QT_STAMP) or choices.measures_all
    if needs_pixels and survey.description.doubt:
        raise survey.description.doubt
    if min(choices.shares) < 0 or not sum(choices.shares) > 0:
        raise LensviewError("the shares of the split must be positive")
    return form


def _table(
    labelled: LabelledSurvey,
    rows: Ints,
    path: Path,
    form: str,
    choices: ExportChoices,
    workers: Workers,
) -> str:
    survey = labelled.survey
    measures_all = choices.measures_all or form == _LATEX
    columns = catalogue.catalogue_columns(labelled, rows, workers, choices.naming, measures_all)
    if choices.is_blind:
        columns = catalogue.anonymous(columns)
    notes = catalogue.notes_on(labelled, columns)
    chosen = catalogue.columns_named(columns, choices.columns)
    written = f"{len(rows)} rows"
    if form == _LATEX:
        band = survey.description.band
        if codes := publishing.write_paper_table(
            columns, notes, chosen, band, choices.naming, path
        ):
            written += f" (plain LaTeX cannot set {codes[:20]}, so those stand as [U+…])"
    elif form == _REGIONS:
        arcsec = survey.description.pixel_arcsec
        count = publishing.write_catalogue_regions(
            columns, survey.scheme, arcsec, choices.naming, path
        )
        written = f"{count} circles" + f" ({len(rows) - count} have no position)" * (
            count < len(rows)
        )
    else:
        write_table({name: columns[name] for name in chosen or columns}, path, notes)
    unwell = sum(labelled.statuses[row] != OK for row in rows.tolist())
    where = "see the status column" if form == _TABLE else "--where status=ok leaves them out"
    note = f"; {unwell} of the stamps have changed, gone or cannot be read ({where})"
    lacks_zero = form != _REGIONS and "host_mag" in columns and np.isnan(columns["host_mag"]).all()
    remarks = [note if unwell else "", _outside(labelled), _strange_grades(labelled)]
    remarks.append(
        "; magnitudes need a zero point (--zero-point, or the Measure menu)" * bool(lacks_zero)
    )
    if not choices.is_blind and (matched := match_report(survey, labelled.columns.tables)):
        remarks.append(f"; {matched}")
    return f"Wrote {written} to {path}{''.join(remarks)}"


def _for_modelling(
    labelled: LabelledSurvey, rows: Ints, folder: Path, choices: ExportChoices, workers: Workers
) -> str:
    survey = labelled.survey
    grades = (verdict.grade for verdict in labelled.verdicts(rows))
    graded = list(zip(labelled.candidates(rows), grades, strict=True))
    check_output_folder(survey, folder, (each.location.id for each, _ in graded), FOR_MODELLING)
    basis = labelled.computed.basis
    failures = export_for_modelling(survey, basis, graded, choices.naming, folder, workers)
    if len(failures) == len(rows):
        raise LensviewError(f"no file could be written; {failures[0]}")
    note = f"; {len(failures)} could not be fitted, such as {failures[0]}" if failures else ""
    return f"Wrote {len(rows) - len(failures)} files to {folder}{note}"


def _chosen(labelled: LabelledSurvey, choices: ExportChoices, *, is_figure: bool) -> Mask:
    count = len(labelled.objects)
    listed = len(labelled.survey)
    labelled.add_columns(choices.more_columns)
    if choices.only is not None:
        among = np.isin(np.arange(count), choices.only[choices.only < listed])
        return labelled.meeting(choices.conditions, among)
    if choices.everything or is_figure:
        return labelled.meeting(choices.conditions)
    if not labelled.is_labelled.any():
        raise LensviewError(
            "nobody has graded these stamps yet"
            + (
                _outside(labelled)
                or "; if they have, name their workspace with -w. --all takes ungraded ones too"
            )
        )
    return labelled.meeting(choices.conditions, labelled.is_labelled)


def _left_out(lost: int) -> str:
    return f"; left out {lost} labelled object(s) whose pixels have changed or gone" if lost else ""


def _strange_grades(labelled: LabelledSurvey) -> str:
    grades = sorted(grades_in_use(labelled.team).keys() - {"", *labelled.survey.scheme.names})
    return f"; {', '.join(grades[:5])}: not in the scheme, and so no vote" if grades else ""


def _outside(labelled: LabelledSurvey) -> str:
    count = len(labelled.columns.verdicts) - np.count_nonzero(labelled.is_labelled)
    note = f"; {count} more have labels outside these stamps: export the workspace for all"
    return note if count else ""
