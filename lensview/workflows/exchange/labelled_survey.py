"""What the team decided on each object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from lensview.io.images.locator import parse_locator
from lensview.io.images.stamps import UNREADABLE, band_fingerprints, is_as_listed, read_stamp
from lensview.model.arrays import Ints, Mask
from lensview.model.errors import BadStamp, StampChanged
from lensview.model.handwork import Works, pooled
from lensview.model.labels.consensus import (
    NO_VERDICT,
    Team,
    Verdict,
    verdicts_of,
)
from lensview.model.labels.grades import GRADES, Event
from lensview.model.lens_table import SHARED
from lensview.model.results import COLUMNS, OK, WORDS, ResultTable
from lensview.model.selection import Condition
from lensview.model.stamp import Objects, StampLocation
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.candidate import Candidate
from lensview.workflows.pipeline.computed import Computed
from lensview.workflows.survey.naming import without_suffix
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.columns import TEXT, ObjectColumns, has_models, joined_tables
from lensview.workflows.team.reading import read_events, read_handwork, team_of

CHANGED, MISSING = "changed", "missing"
_SCORED = (*COLUMNS, "flags", "band", *WORDS)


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
    handwork: Works
    computed: Computed

    @classmethod
    def of(
        cls,
        survey: Survey,
        cache: Path,
        workers: Workers,
        grader: str | None = None,
        results: ResultTable | None = None,
    ) -> "LabelledSurvey":
        """It starts with no scores but the given `results`. What it computes is kept in `cache`."""
        events = read_events(survey, grader, workers)
        team = team_of(events)
        works = read_handwork(survey, team, grader)
        verdicts = dict.fromkeys(works, NO_VERDICT) | verdicts_of(team, survey.scheme)
        lost = sorted(verdicts.keys() - survey.objects.row_of.keys()) if survey.is_whole else []
        objects = survey.objects
        if lost:
            objects = objects.followed_by(Objects.unlocated(objects.root, lost), range(len(lost)))
        results = (results or ResultTable(len(survey))).with_blank_rows(len(lost))
        computed = Computed(survey, cache, workers, results)
        listed = replace(survey, objects=objects)
        is_modelled = has_models(survey, works)
        columns = ObjectColumns(
            listed,
            results,
            {GRADES: {name: verdict.pooled for name, verdict in verdicts.items()}},
            lambda: team,
            joined_tables(listed, workers),
            lambda work: work(workers),
            partial(computed.models, works=works) if is_modelled else None,
        )
        columns.verdicts = verdicts
        labelled = cls(survey, objects, team, events, results, columns, works, computed)
        columns.add_built_in("status", lambda: np.array(labelled.statuses, TEXT))
        words = {name: pooled(own).words for name, own in works.items()}
        columns.add_built_in("by_hand", lambda: columns.spread_out(words, ""))
        everyone = np.arange(len(objects))
        columns.add_built_in("in_basis", lambda: np.isin(everyone, computed.basis_rows()) * 1.0)
        columns.add_built_in("fit_verdict", lambda: computed.corrected_verdicts(works).astype(TEXT))
        return labelled

    def meeting(self, conditions: Sequence[Condition], among: Mask | None = None) -> Mask:
        """The rows that meet the conditions. Only those still in question are scored or modelled."""
        kept = np.ones(len(self.objects), bool) if among is None else among.copy()
        names = [self.columns.resolve(condition.column) for condition in conditions]
        costs = [(name in _SCORED) + 2 * (name in SHARED) for name in names]
        for number in np.argsort(costs, kind="stable").tolist():
            self.columns.scope = np.flatnonzero(kept)
            if names[number] in _SCORED:
                self.computed.score(self.columns.scope)
            kept &= self.columns.meeting([conditions[number]])
        return kept

    def add_columns(self, more: Mapping[str, np.ndarray]) -> None:
        """Columns of numbers, with a value for each object of the survey."""
        blanks = np.full(len(self.objects) - len(self.survey), np.nan)
        for name, values in more.items():
            self.columns.add(name, np.append(values, blanks).view)

    def verdicts(self, rows: Ints) -> list[Verdict]:
        return [
            self.columns.verdicts.get(self.objects.ids[row], NO_VERDICT) for row in rows.tolist()
        ]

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
        if not location.locator:
            name = without_suffix(location.id)
            is_replaced = not self.survey.registry.suggested_ids.isdisjoint([location.id, name])
            return CHANGED if is_replaced else MISSING
        try:
            graded = self.columns.verdicts[location.id].pooled.fingerprint
            if not (graded == location.fingerprint != "" and is_as_listed(location)):
                read_stamp(location)
                found = band_fingerprints(location)
                if graded and graded not in found and UNREADABLE in found:
                    return "unreadable: the band that was graded is damaged"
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
