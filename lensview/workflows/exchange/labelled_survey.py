"""What the team decided on each object, and its catalogue."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lensview.io.images.locator import parse_locator
from lensview.io.images.stamps import is_as_listed, read_stamp
from lensview.io.tables.writing import write_table
from lensview.model.arrays import Ints
from lensview.model.errors import BadStamp, StampChanged
from lensview.model.flags import flag_texts
from lensview.model.labels.consensus import (
    NO_VERDICT,
    Team,
    Verdict,
    latest_settlements,
    verdicts_of,
)
from lensview.model.labels.grades import GRADES, REJECTED, Event, Label
from lensview.model.results import COLUMNS, OK, ResultTable
from lensview.model.stamp import Objects, StampLocation
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.identity import without_suffix
from lensview.workflows.survey.matching import Matcher
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.columns import TEXT, ObjectColumns, joined_tables
from lensview.workflows.team.imported_scores import check_scored_pixels
from lensview.workflows.team.reading import last_changes, read_events, team_of

CHANGED, MISSING = "changed", "missing"
_MOST_NAMED = 150  # graders with columns of their own; each has up to five, and FITS allows 999


@dataclass(frozen=True, eq=False)
class LabelledSurvey:
    """A survey with its labels and results. In `columns`, "grade" means the consensus.

    Its rows are the survey's, followed by the labelled objects whose pixels have gone.
    """

    survey: Survey
    objects: Objects
    team: Team
    events: dict[str, list[Event]]  # by grader
    results: ResultTable
    columns: ObjectColumns

    @classmethod
    def of(
        cls, survey: Survey, results: ResultTable, workers: Workers, grader: str | None = None
    ) -> "LabelledSurvey":
        events = read_events(survey, grader, workers)
        team = team_of(events)
        check_scored_pixels(survey, workers)
        survey.save_fingerprints()
        verdicts = verdicts_of(team, survey.scheme)
        lost = sorted(verdicts.keys() - survey.objects.row_of.keys()) if survey.is_whole else []
        objects = survey.objects
        if lost:
            objects = objects.followed_by(Objects.unlocated(objects.root, lost), range(len(lost)))
            results = results.with_blank_rows(len(lost))
        listed = replace(survey, objects=objects)
        pooled = {GRADES: {name: verdict.pooled for name, verdict in verdicts.items()}}
        columns = ObjectColumns(
            listed, results, pooled, lambda: team, joined_tables(listed, workers)
        )
        columns.verdicts = verdicts
        labelled = cls(survey, objects, team, events, results, columns)
        columns.add_built_in("status", lambda: np.array(labelled.statuses, TEXT))
        return labelled

    def add_columns(self, more: Mapping[str, np.ndarray]) -> None:
        """Columns of numbers, with a value for each object of the survey."""
        blanks = np.full(len(self.objects) - len(self.survey), np.nan)
        for name, values in more.items():
            self.columns.add(name, np.append(values, blanks).view)

    def verdicts(self, rows: Ints) -> list[Verdict]:
        return [
            self.columns.verdicts.get(self.objects.ids[row], NO_VERDICT) for row in rows.tolist()
        ]

    @cached_property
    def is_labelled(self) -> np.ndarray:
        return self.columns.spread_out(dict.fromkeys(self.columns.verdicts, 1), 0.0) > 0

    @cached_property
    def statuses(self) -> list[str]:
        """For each object, `OK` if its labelled pixels are still there, or else the reason why not."""
        statuses = [OK] * len(self.objects)
        for row in np.flatnonzero(self.is_labelled).tolist():
            statuses[row] = self._status(self.objects[row])
        return statuses

    def _status(self, location: StampLocation) -> str:
        inventory = self.survey.inventory
        if not location.locator:
            name = without_suffix(location.id)
            is_replaced = inventory and not inventory.suggested_ids.isdisjoint([location.id, name])
            return CHANGED if is_replaced else MISSING
        try:
            if not (location.fingerprint and is_as_listed(location)):
                read_stamp(location)
        except StampChanged:
            files = (location.root / part.path for part in parse_locator(location.locator)[0])
            return CHANGED if any(map(Path.exists, files)) else MISSING
        except BadStamp as error:
            return str(error)
        return OK

    def best_first(self, chosen: np.ndarray) -> Ints:
        """The `chosen` rows, sorted by the team's verdict and then by score."""
        scheme = self.survey.scheme
        row_of = self.objects.row_of
        standings = np.full((len(self.objects), 2), NO_VERDICT.standing(scheme), float)
        for name, verdict in self.columns.verdicts.items():
            if name in row_of:
                standings[row_of[name]] = verdict.standing(scheme)
        order = np.lexsort([-self.results.values["score"], standings[:, 1], standings[:, 0]])
        return order[chosen[order]]


def catalogue_columns(labelled: LabelledSurvey, rows: Ints) -> dict[str, np.ndarray]:
    verdicts = labelled.verdicts(rows)
    values = labelled.results.values[rows]
    is_crowd = len(labelled.team) > _MOST_NAMED
    named = {} if is_crowd else labelled.team

    def each(measure: Callable[[Verdict], Any], kind: type = object) -> np.ndarray:
        return np.array([measure(verdict) for verdict in verdicts], kind)

    def count(grade: str) -> np.ndarray:
        return each(lambda v: sum(label.grade == grade for label in v.labels.values()), np.int32)

    def own(grader: str, part: str) -> np.ndarray:
        if part == "mosaic":
            return each(lambda v: v.marks[grader].grade if grader in v.marks else "")
        return each(lambda v: getattr(v.labels[grader], part) if grader in v.labels else "")

    columns = {
        "id": np.array([labelled.objects.ids[row] for row in rows.tolist()], object),
        "grade": each(lambda v: v.grade),
    }
    places = each(lambda v: (v.pooled.ra, v.pooled.dec), float).reshape(-1, 2)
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
        **{f"grade_{grader}": own(grader, "grade") for grader in named},
        "status": np.array([labelled.statuses[row] for row in rows.tolist()], object),
    }
    if labelled.results.done.any():
        columns |= {name: values[name] for name in COLUMNS if name not in columns}
        columns["flags"] = flag_texts(values["flags"])
    # What it takes to import the catalogue again, whole.
    records = {
        f"{part}_{grader}": column
        for part in ("tags", "comment", "mosaic")
        for grader in named
        if (column := own(grader, part)).any()
    }
    for grader, events in () if is_crowd else labelled.events.items():
        times = last_changes(events)
        records[f"time_{grader}"] = np.array(
            [times.get(name, "") for name in columns["id"]], object
        )
    settlements = latest_settlements(labelled.team)
    settled = [settlements.get(name, ("", Label(name))) for name in columns["id"]]
    records["settled_by"] = np.array([grader for grader, _ in settled], object)
    records["settled_time"] = np.array([label.time for _, label in settled], object)
    records["fingerprint"] = each(lambda v: v.pooled.fingerprint)
    for name in labelled.columns.extra_names:
        if name not in columns and name not in records:
            extra = labelled.columns[name][rows]
            columns[name] = extra if extra.dtype.kind == "f" else np.array(extra.tolist(), object)
    return columns | {name: column for name, column in records.items() if name not in columns}


def export_catalogue(labelled: LabelledSurvey, rows: Ints, path: Path, workers: Workers) -> None:
    columns = catalogue_columns(labelled, rows)
    is_unread = ~labelled.results.done[rows] & ~labelled.is_labelled[rows]
    unplaced = np.flatnonzero(np.isnan(columns["ra"]) & is_unread)
    records = Matcher(labelled.objects, workers).records(rows[unplaced].tolist())
    for place, record in zip(unplaced, records, strict=True):
        columns["ra"][place] = record.ra
        columns["dec"][place] = record.dec
    write_table(columns, path)
