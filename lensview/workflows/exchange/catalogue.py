"""The columns of the exported catalogue."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lensview.io.tables.writing import Columns
from lensview.model.arrays import Floats, Ints
from lensview.model.catalogue import Catalogue
from lensview.model.column_notes import Note, Notes, note_on
from lensview.model.flags import flag_texts
from lensview.model.handwork import pooled
from lensview.model.labels.consensus import (
    Verdict,
    latest_settlements,
)
from lensview.model.labels.grades import BY_HAND, REJECTED, Label
from lensview.model.results import COLUMNS, words_in
from lensview.model.sky import Naming
from lensview.workflows.exchange.labelled_survey import LabelledSurvey
from lensview.workflows.exchange.reimporting import HANDWORK, handwork_text
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.photometry import measure_candidate
from lensview.workflows.survey.naming import unique_names
from lensview.workflows.team.reading import last_changes
from lensview.workflows.team.upgrading import with_footprints

_MOST_NAMED = 150  # graders with columns of their own; each has up to five, and FITS allows 999
_OF_GRADERS = ("grade_", "tags_", "comment_", "mosaic_", "time_")


def catalogue_columns(
    labelled: LabelledSurvey,
    rows: Ints,
    workers: Workers,
    naming: Naming | None = None,
    measures_all: bool = False,
) -> dict[str, np.ndarray]:
    """Objects that were marked or corrected by hand are always measured."""
    columns = verdict_columns(labelled, rows)
    if labelled.results.done.any():
        values = labelled.results.values[rows]
        columns |= {name: values[name] for name in COLUMNS if name not in columns}
        columns["morphology"] = words_in(values, "morphology")
    flags, band = columns.pop("flags"), columns.pop("band")
    columns |= {"flags": flags} if labelled.results.done.any() or flags.any() else {}
    columns["band"] = band
    measured = _measurements(labelled, rows, workers, measures_all)
    if labelled.results.done.any():
        corrected = measured.get("fit_verdict", "")
        plain = words_in(labelled.results.values[rows], "fit_verdict")
        measured["fit_verdict"] = np.where(corrected != "", corrected, plain)
    places = np.transpose(published_positions(columns | measured)).tolist()
    names = [(naming or Naming()).iau_name(*place) for place in places]
    columns |= ({"iau_name": np.array(names, object)} if any(names) else {}) | measured
    records = _records(labelled, rows)
    for name in labelled.columns.extra_names:
        extra = labelled.columns[name][rows]
        own = f"catalogue_{name}" if name in measured or name == "iau_name" else name
        if own not in columns and own not in records:
            columns[own] = extra if extra.dtype.kind == "f" else np.array(extra.tolist(), object)
    return columns | {name: column for name, column in records.items() if name not in columns}


def published_positions(columns: Columns) -> tuple[Floats, Floats]:
    """The RA and Dec that name each object: a centre set by hand, or else the stamp's middle."""
    ra, dec = (columns.get(f"centre_{name}", columns[name]) for name in ("ra", "dec"))
    return np.where(np.isnan(ra), columns["ra"], ra), np.where(np.isnan(dec), columns["dec"], dec)


def columns_named(columns: Columns, wanted: Sequence[str]) -> list[str]:
    """The exact names of the `wanted` columns, in any spelling."""
    listing = Catalogue("the catalogue", dict(columns), {})
    return [listing.require([name], name) for name in wanted]


def notes_on(labelled: LabelledSurvey, columns: Columns) -> Notes:
    theirs = {
        f"catalogue_{name}" if f"catalogue_{name}" in columns else name: note
        for name, note in labelled.columns.notes.items()
    }
    notes = {name: theirs.get(name) or note_on(name) or Note("") for name in columns}
    for name in (name for name in columns if name.startswith("flux_unit") and name not in theirs):
        if len(units := set(columns[name]) - {""}) == 1:
            for flux in (name.replace("flux_unit", part) for part in ("arc_flux", "host_flux")):
                notes[flux] = notes[flux]._replace(unit=min(units))
    return notes


def verdict_columns(labelled: LabelledSurvey, rows: Ints) -> dict[str, np.ndarray]:
    verdicts = labelled.verdicts(rows)
    facts = labelled.computed.stamp_facts(rows)
    values = facts.values[rows]

    def each(measure: Callable[[Verdict], Any], kind: type = object) -> np.ndarray:
        return np.array([measure(verdict) for verdict in verdicts], kind)

    def count(grade: str) -> np.ndarray:
        return each(lambda v: sum(label.grade == grade for label in v.labels.values()), np.int32)

    columns = {
        "id": np.array([labelled.objects.ids[row] for row in rows.tolist()], object),
        "grade": each(lambda v: v.grade),
    }
    places = each(lambda v: (v.pooled.ra, v.pooled.dec), float).reshape(-1, 2)
    # The position in a label serves only where the file now gives none, as when it has gone.
    for name, recorded in zip(("ra", "dec"), places.T, strict=True):
        columns[name] = np.where(np.isnan(values[name]), recorded, values[name])
    columns |= {
        "source": each(lambda v: v.source),
        "votes": each(lambda v: len(v.votes), np.int32),
        "mean_vote": each(lambda v: v.mean, float),
        "agreement": each(lambda v: v.agreement, float),
        **{f"n_{grade}": count(grade) for grade in labelled.survey.scheme.names},
        "mosaic_marked": each(
            lambda v: sum(m.grade != REJECTED for m in v.marks.values()), np.int32
        ),
        "mosaic_rejected": each(
            lambda v: sum(m.grade == REJECTED for m in v.marks.values()), np.int32
        ),
        "tags": each(lambda v: v.pooled.tags),
        "comment": each(lambda v: v.pooled.comment),
        **{f"grade_{grader}": _own(verdicts, grader, "grade") for grader in _named(labelled)},
        "status": np.array([labelled.statuses[row] for row in rows.tolist()], object),
        "flags": flag_texts(values["flags"]),
        "band": facts.bands[rows],
    }
    return columns


def _named(labelled: LabelledSurvey) -> list[str]:
    return [] if len(labelled.team) > _MOST_NAMED else list(labelled.team)


def _own(verdicts: Sequence[Verdict], grader: str, part: str) -> np.ndarray:
    labels = ((v.marks if part == "mosaic" else v.labels).get(grader) for v in verdicts)
    name = "grade" if part == "mosaic" else part
    return np.array([getattr(label, name) if label else "" for label in labels], object)


def _measurements(
    labelled: LabelledSurvey, rows: Ints, workers: Workers, measures_all: bool
) -> dict[str, np.ndarray]:
    survey = labelled.survey
    works = [labelled.handwork.get(labelled.objects.ids[row], ()) for row in rows.tolist()]
    is_marked = np.array([bool(own) for own in works])
    columns = {}
    if is_marked.any():
        columns["by_hand"] = np.array([pooled(own).words if own else "" for own in works], object)
        columns["by_hand_grader"] = np.array(
            [pooled(own).grader if own else "" for own in works], object
        )
    wanted = np.flatnonzero((is_marked | measures_all) & (rows < len(survey)))
    if not len(wanted):
        return columns
    basis = None if survey.description.doubt else labelled.computed.basis_if_any
    candidates = labelled.candidates(rows[wanted])
    shared = basis, survey.settings, survey.description.band
    found = workers.each("Measuring", measure_candidate, candidates, *shared)
    by_length = sorted(found, key=len, reverse=True)  # the fullest row sets the order
    for name, value in {name: v for own in by_length for name, v in own.items()}.items():
        blank = "" if isinstance(value, str) else math.nan
        columns[name] = np.full(len(rows), blank, object if isinstance(value, str) else float)
        columns[name][wanted] = [own.get(name, blank) for own in found]
    return columns


def _records(labelled: LabelledSurvey, rows: Ints) -> dict[str, np.ndarray]:
    """What it takes to import the catalogue again."""
    verdicts = labelled.verdicts(rows)
    ids = [labelled.objects.ids[row] for row in rows.tolist()]
    records = {
        f"{part}_{grader}": column
        for part in ("tags", "comment", "mosaic")
        for grader in _named(labelled)
        if (column := _own(verdicts, grader, part)).any()
    }
    for grader, events in labelled.events.items() if len(labelled.team) <= _MOST_NAMED else ():
        times = last_changes(events)
        records[f"time_{grader}"] = np.array([times.get(name, "") for name in ids], object)
    settlements = latest_settlements(labelled.team)
    settled = [settlements.get(name, ("", Label(name))) for name in ids]
    records["settled_by"] = np.array([grader for grader, _ in settled], object)
    records["settled_time"] = np.array([label.time for _, label in settled], object)
    marked = {
        name: label.fingerprint
        for own in labelled.team.values()
        for name, label in own.get(BY_HAND, {}).items()
    }
    if not labelled.handwork.keys().isdisjoint(ids):
        records[HANDWORK] = _handwork_texts(labelled, ids)
    pixels = (v.pooled.fingerprint or marked.get(n, "") for v, n in zip(verdicts, ids, strict=True))
    records["fingerprint"] = np.array(list(pixels), object)
    return records


def _handwork_texts(labelled: LabelledSurvey, ids: Sequence[str]) -> np.ndarray:
    works: dict[str, dict[str, Label]] = defaultdict(dict)
    for grader, events in labelled.events.items():
        latest = {e.label.id: e for e in events if e.ledger == BY_HAND}
        for event in with_footprints(list(latest.values()), labelled.survey.objects):
            if event.label.comment:
                works[event.label.id][grader] = event.label
    return np.array([handwork_text(works[name]) if name in works else "" for name in ids], object)


def anonymous(columns: Columns) -> dict[str, np.ndarray]:
    """The catalogue with nothing that names or locates an object. Its fingerprints still import."""
    order = np.argsort(columns["fingerprint"], kind="stable")
    hidden = re.compile(rf"(.*_)?(ra|dec)|iau_name|{HANDWORK}")
    kept = {
        name: values[order]
        for name, values in columns.items()
        if name.startswith(_OF_GRADERS) or not hidden.fullmatch(name)
    }
    kept["id"] = np.array(unique_names([each or "unread" for each in kept["fingerprint"]]), object)
    kept["status"] = np.array([each.partition(":")[0] for each in kept["status"]], object)
    return kept
