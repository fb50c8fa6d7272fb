"""Bring in grades and scores from other tools and other people.

Everything is read and matched before anything is written.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import h5py
import numpy as np

from lensview.io import grade_tables, score_files
from lensview.io.label_file import read_label_file
from lensview.io.label_store import read_events
from lensview.io.tables import read_table
from lensview.model.catalogue import Catalogue
from lensview.model.errors import LensviewError
from lensview.model.gradebook import GradeBook
from lensview.model.grades import GRADES, Label, Scheme
from lensview.workflows.columns import is_built_in
from lensview.workflows.grading import Grader, login_name
from lensview.workflows.matching import Matcher, rows_by_id
from lensview.workflows.survey import Survey

_LISTED = 8
Entry = tuple[str, int, str, Label]  # grader, row, ledger


@dataclass
class Plan:
    labels: dict[str, dict[tuple[str, str], Label]] = field(
        default_factory=lambda: defaultdict(dict)
    )  # by grader, then (ledger, id)
    scores: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    report: list[str] = field(default_factory=list)
    assumed: str = ""  # the grader of tables that name none


def plan_import(
    survey: Survey,
    paths: Sequence[Path],
    matcher: Matcher,
    *,
    grader: str | None = None,
    default_grader: str | None = None,
    renames: Mapping[str, str] | None = None,
    grade: str | None = None,
    scores: Sequence[str] = (),
) -> Plan:
    """`grader` overrules the name that a file gives; `default_grader` stands in for none."""
    plan = Plan()
    for path in paths:
        if path.is_file() and h5py.is_hdf5(path):
            _plan_label_file(plan, survey, path, matcher, grader)
        else:
            table = read_table(path)
            whose = grader or grade_tables.grader_in_name(path)
            entries = _entries(
                table, survey.scheme, renames or {}, grade, whose, is_forced=bool(grader)
            )
            columns = [
                table.require([name], name) for name in scores
            ] or grade_tables.score_columns(table)
            if not (columns or entries or table.find(grade_tables.GRADE_COLUMNS)):
                raise LensviewError(
                    f"{path} has no grade or score column; name one with --grade or --score"
                )
            rows = matcher.rows_of(table)
            _report_matches(plan, path, table.ids() if table.id_column else [""] * len(table), rows)
            if not all(owner for owner, *_ in entries):
                plan.assumed = (default_grader or login_name()).strip().lower()
            matched = [
                (owner or plan.assumed, int(rows[row]), ledger, label)
                for owner, row, ledger, label in entries
                if rows[row] >= 0
            ]
            _plan_grades(plan, survey, matched, matcher)
            _plan_scores(plan, survey, path, table, columns, rows)
    plan.report += matcher.cautions
    return plan


def _entries(
    table: Catalogue,
    scheme: Scheme,
    renames: Mapping[str, str],
    column: str | None,
    whose: str | None,
    *,
    is_forced: bool,
) -> list[Entry]:
    """With the table's rows, and an empty grader where nothing says whose they are."""
    is_pooled = table.find("mean_vote") or not table.find(grade_tables.GRADE_COLUMNS)
    if (
        is_pooled
        and not (column or is_forced)
        and (by_grader := grade_tables.grader_columns(table))
    ):
        # The table's tags and comments are nobody's in particular.
        bare = {
            name: Catalogue(table.origin, {name: table.columns[name]}, {})
            for name in by_grader.values()
        }
        return [
            (owner, *entry)
            for owner, name in by_grader.items()
            for entry in grade_tables.grade_entries(bare[name], scheme, renames, name)
        ]
    column = table.require([column], column) if column else table.find(grade_tables.GRADE_COLUMNS)
    named = None if is_forced else table.find("grader user classifier")
    owners = table.text(named) if named else [""] * len(table)
    return [
        (owners[entry[0]] or whose or "", *entry)
        for entry in grade_tables.grade_entries(table, scheme, renames, column)
    ]


def _report_matches(plan: Plan, path: Path, names: Sequence[str], rows: np.ndarray) -> None:
    missed = [names[row] or f"row {row + 1}" for row in np.flatnonzero(rows < 0).tolist()]
    listed = ", ".join(missed[:_LISTED]) + (", …" if len(missed) > _LISTED else "")
    if missed and len(missed) == len(rows):
        raise LensviewError(
            f"none of the {len(rows)} rows of {path} matches a stamp, by id or position ({listed})"
        )
    rest = f"; {len(missed)} matched nothing: {listed}" if missed else ""
    plan.report.append(f"{path.name}: {len(rows) - len(missed)} rows matched{rest}")


def _plan_grades(plan: Plan, survey: Survey, entries: Sequence[Entry], matcher: Matcher) -> None:
    records = matcher.records([row for _, row, _, _ in entries])
    for (owner, _, ledger, label), record in zip(entries, records, strict=True):
        label = replace(
            label, id=record.id, fingerprint=record.fingerprint, ra=record.ra, dec=record.dec
        )
        planned = plan.labels[owner.strip().lower()]
        if (earlier := planned.get((ledger, record.id), label)).grade != label.grade:
            raise LensviewError(
                f"{record.id} is graded both “{earlier.grade}” and “{label.grade}” by {owner}; "
                "correct that, or import each person's table with their own --grader"
            )
        planned[ledger, record.id] = label
    known = {"", *(grade.name for grade in survey.scheme.grades)}
    if odd := Counter(
        label.grade
        for _, _, ledger, label in entries
        if ledger == GRADES and label.grade not in known
    ):
        listed = ", ".join(f"{grade} ({count})" for grade, count in odd.most_common(_LISTED))
        plan.report.append(
            f"Kept as they are, but counted as no vote: {listed}. Translate them with --map OLD=NEW."
        )


def _plan_scores(
    plan: Plan,
    survey: Survey,
    path: Path,
    table: Catalogue,
    columns: Sequence[str],
    rows: np.ndarray,
) -> None:
    for column in columns:
        name = f"{path.stem}_{column}" if is_built_in(column) else column
        values = table.numbers(column)
        known = (rows >= 0) & np.isfinite(values)
        plan.scores[name.replace(" ", "_")] |= {
            survey.ids[row]: float(value)
            for row, value in zip(rows[known], values[known], strict=True)
        }


def _plan_label_file(
    plan: Plan, survey: Survey, path: Path, matcher: Matcher, grader: str | None
) -> None:
    """Each object's last word, with its time and source. The pixels identify it before its name."""
    events = read_events(path)
    owner = grader or read_label_file(path)[0]
    latest = list(
        {(event.ledger, event.label.id): (event.ledger, event.label) for event in events}.values()
    )
    prints = {
        event.label.id: event.label.fingerprint for event in events if event.label.fingerprint
    }
    names = [label.id for _, label in latest]
    rows = rows_by_id(survey.objects, names)
    here = dict(
        zip(rows[rows >= 0].tolist(), matcher.records(rows[rows >= 0].tolist()), strict=True)
    )
    doubtful = [
        n
        for n, name in enumerate(names)
        if rows[n] < 0 or prints.get(name, here[rows[n]].fingerprint) != here[rows[n]].fingerprint
    ]
    if doubtful:
        by_pixels = {
            record.fingerprint: row
            for row, record in enumerate(matcher.records(range(len(survey))))
        }
        rows[doubtful] = [by_pixels.get(prints.get(names[n], "?"), -1) for n in doubtful]
        rest = np.flatnonzero(rows < 0)
        places = np.array([(latest[n][1].ra, latest[n][1].dec) for n in rest]).reshape(-1, 2)
        rows[rest] = matcher.rows_at(places[:, 0], places[:, 1], taken=rows)
    _report_matches(plan, path, names, rows)
    _plan_grades(
        plan,
        survey,
        [(owner, int(row), *entry) for row, entry in zip(rows, latest, strict=True) if row >= 0],
        matcher,
    )


def apply_import(survey: Survey, plan: Plan, own: Grader | None = None) -> list[str]:
    """Write the plan, and say what changed. If any of it fails, the labels are taken back."""
    assert survey.workspace is not None
    report, folder = list(plan.report), survey.workspace.scores
    with ExitStack() as locks, ExitStack() as undoing:
        books = {
            name: own.book
            if own and own.name.lower() == name
            else locks.enter_context(closing(Grader(survey, name))).book
            for name in plan.labels
        }
        for name, book in books.items():
            changes, kept = _changes(book, plan.labels[name], is_assumed=name == plan.assumed)
            for ledger, labels in changes.items():
                book.set(labels, ledger)
                undoing.callback(book.undo)
            note = f"; kept {kept} earlier ones that differ" if kept else ""
            note += " (if the table is someone else's, name them with --grader)" * bool(
                kept and name == plan.assumed
            )
            report.append(
                f"{name}: {sum(map(len, changes.values()))} labels added or changed{note}"
            )
        for name, scores in plan.scores.items():
            stored = score_files.read_scores(folder, name)
            if stored | scores != stored:
                score_files.write_scores(folder, name, stored | scores)
                undoing.callback(score_files.write_scores, folder, name, stored)
            changed = sum(stored.get(key) != value for key, value in scores.items())
            report.append(f"column {name}: {changed} values added or changed")
        undoing.pop_all()
    return report


def _changes(
    book: GradeBook, planned: Mapping[tuple[str, str], Label], *, is_assumed: bool
) -> tuple[dict[str, list[Label]], int]:
    """A table never overwrites a label that was given here; a label file does if it is newer.

    A table updates an earlier import only if it is known to be the same person's.
    """
    changes: dict[str, list[Label]] = defaultdict(list)
    kept = 0
    for (ledger, name), new in planned.items():
        old = book.label(name, ledger)
        if (old.grade, old.tags, old.comment) != (new.grade, new.tags, new.comment):
            if old.is_empty or (old.source == "imported" and not is_assumed) or new.time > old.time:
                changes[ledger].append(new)
            else:
                kept += 1
    return changes, kept
