"""What the team decided on each object."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from lensview.io.images.locator import parse_locator
from lensview.io.images.stamps import is_as_listed, read_stamp
from lensview.model.arrays import Ints
from lensview.model.errors import BadStamp, StampChanged
from lensview.model.handwork import Handwork, handwork_of
from lensview.model.labels.consensus import (
    NO_VERDICT,
    Team,
    Verdict,
    verdicts_of,
)
from lensview.model.labels.grades import GRADES, Event
from lensview.model.results import OK, ResultTable
from lensview.model.stamp import Objects, StampLocation
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.candidate import Candidate
from lensview.workflows.survey.identity import without_suffix
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.columns import TEXT, ObjectColumns, joined_tables
from lensview.workflows.team.imported_scores import check_scored_pixels
from lensview.workflows.team.reading import read_events, team_of

CHANGED, MISSING = "changed", "missing"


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
        verdicts = dict.fromkeys(handwork_of(team), NO_VERDICT) | verdicts_of(team, survey.scheme)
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
    def handwork(self) -> dict[str, tuple[Handwork, ...]]:
        return handwork_of(self.team)

    def candidates(self, rows: Ints) -> list[Candidate]:
        locations = map(self.objects.__getitem__, rows.tolist())
        return [Candidate(each, self.handwork.get(each.id, ())) for each in locations]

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
