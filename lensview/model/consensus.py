"""What a team makes of each object."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from math import nan
from statistics import fmean

from lensview.model.grades import (
    GRADES,
    PAINTED,
    REJECTED,
    REPEATS,
    SETTLED,
    Label,
    Ledgers,
    Scheme,
    last_marks,
)

Team = Mapping[str, Ledgers]  # by grader


@dataclass(frozen=True)
class Verdict:
    grade: str  # empty while nobody has decided
    source: str
    labels: dict[str, Label]  # by grader
    marks: dict[str, Label]  # each grader's latest from the mosaic
    votes: list[float] = field(default_factory=list)

    @property
    def mean(self) -> float:
        return fmean(self.votes) if self.votes else nan

    @property
    def spread(self) -> float:
        return max(self.votes) - min(self.votes) if self.votes else nan

    @property
    def settled(self) -> str:
        return self.grade if self.source == SETTLED else ""

    @property
    def agreement(self) -> float:
        """The share of the votes that went to the commonest one."""
        return max(Counter(self.votes).values()) / len(self.votes) if self.votes else nan

    @cached_property
    def pooled(self) -> Label:
        """One label for the team: the consensus, with everyone's tags and comments."""
        labels = self.labels.values()
        record = max(
            [*labels, *self.marks.values(), Label("")], key=lambda label: bool(label.fingerprint)
        )
        tags = ",".join(dict.fromkeys(tag for label in labels for tag in label.tag_list))
        comment = " | ".join(label.comment for label in labels if label.comment)
        return replace(record, grade=self.grade, tags=tags, comment=comment)


def verdicts_of(team: Team, scheme: Scheme) -> dict[str, Verdict]:
    """By id. Hidden repeats and painted lenses take no part.

    The latest settlement decides; failing that, the votes. Without any, an object is a non-lens if
    everyone who saw it in the mosaic left it unmarked. A flag is no vote, and stands as the grade
    only if there is nothing else.
    """
    labels: dict[str, dict[str, Label]] = defaultdict(dict)
    marks: dict[str, dict[str, Label]] = defaultdict(dict)
    for grader, ledgers in team.items():
        for found, own in ((labels, ledgers[GRADES]), (marks, last_marks(ledgers))):
            for name, label in own.items():
                found[name][grader] = label
    names = dict.fromkeys([*labels, *marks])
    verdicts = {name: _verdict(labels.get(name, {}), marks.get(name, {}), scheme) for name in names}
    settlements = (
        label for ledgers in team.values() for label in ledgers.get(SETTLED, {}).values()
    )
    for label in sorted(settlements, key=lambda label: label.time):
        voted = verdicts.get(label.id) or Verdict("", "", {}, {})
        verdicts[label.id] = replace(voted, grade=label.grade, source=SETTLED)
    return verdicts


def _verdict(labels: dict[str, Label], marks: dict[str, Label], scheme: Scheme) -> Verdict:
    graded = [label for label in labels.values() if label.grade]
    voting = [label for label in graded if label.grade in scheme.votes]
    source = ",".join(sorted({label.source for label in voting or graded}))
    if votes := [scheme.votes[label.grade] for label in voting]:
        return Verdict(scheme.grade_for(fmean(votes)), source, labels, marks, votes)
    if graded:
        return Verdict(
            Counter(label.grade for label in graded).most_common(1)[0][0], source, labels, marks
        )
    if marks and all(mark.grade == REJECTED for mark in marks.values()):
        return Verdict(
            scheme.lowest, "mosaic", labels, marks, [scheme.votes[scheme.lowest]] * len(marks)
        )
    return Verdict("", "", labels, marks)


@dataclass(frozen=True)
class Performance:
    """Shares are NaN where there is nothing to count."""

    graded: int
    agreement: float  # with each colleague, on the objects that both voted on
    repeats: int
    consistency: float  # the same grade both times
    painted: int
    completeness: float  # given any vote above the lowest


def performances(team: Team, scheme: Scheme) -> dict[str, Performance]:
    def share(outcomes: list[bool]) -> float:
        return fmean(outcomes) if outcomes else nan

    def grades(grader: str, ledger: str) -> dict[str, str]:
        return {
            name: label.grade for name, label in team[grader].get(ledger, {}).items() if label.grade
        }

    votes = {
        g: {n: grade for n, grade in grades(g, GRADES).items() if grade in scheme.votes}
        for g in team
    }
    agreed: dict[str, list[bool]] = defaultdict(list)
    for first, second in combinations(team, 2):
        same = [
            votes[first][name] == votes[second][name]
            for name in votes[first].keys() & votes[second].keys()
        ]
        agreed[first] += same
        agreed[second] += same
    figures = {}
    for grader in team:
        own = grades(grader, GRADES)
        again = [
            grade == own[name] for name, grade in grades(grader, REPEATS).items() if name in own
        ]
        found = [
            grade in scheme.votes and grade != scheme.lowest
            for grade in grades(grader, PAINTED).values()
        ]
        figures[grader] = Performance(
            len(own), share(agreed[grader]), len(again), share(again), len(found), share(found)
        )
    return figures
