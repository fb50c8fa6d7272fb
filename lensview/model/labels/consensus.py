"""Combine a team's labels into one verdict on each object."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from math import nan
from statistics import fmean, mode

from lensview.model.labels.grades import (
    GRADES,
    MARKED,
    PAINTED,
    REJECTED,
    REPEATS,
    SETTLED,
    Label,
    Ledgers,
    last_marks,
)
from lensview.model.labels.scheme import Scheme

Team = Mapping[str, Ledgers]  # by grader
COMMENT_SEPARATOR = " | "


@dataclass(frozen=True)
class Verdict:
    grade: str  # empty while nobody has decided
    source: str
    labels: dict[str, Label]  # by grader
    marks: dict[str, Label]  # each grader's latest from the mosaic
    votes: list[float] = field(default_factory=list)
    settlement: Label | None = None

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
    def disputed(self) -> bool:
        """Whether the graders gave different grades. A flag against a vote counts."""
        return len({label.grade for label in self.labels.values()} - {""}) > 1

    def standing(self, scheme: Scheme) -> tuple[int, float]:
        """A sort key, lowest for the best.

        First come the grades above the lowest, then lenses marked in the mosaic, flags, objects
        that nobody has decided on, and non-lenses.
        """
        ladder = sorted(set(scheme.votes.values()), reverse=True)
        vote = scheme.votes.get(self.grade)
        if vote is not None:
            step = ladder.index(vote) if vote > ladder[-1] else len(ladder) + 3
            return step, -(vote if self.settled else self.mean)
        marks = {mark.grade for mark in self.marks.values()} - {REJECTED}
        if MARKED in marks and not self.settled:
            return len(ladder), 0
        return len(ladder) + (1 if self.grade or marks else 2), 0

    @property
    def agreement(self) -> float:
        """The share of the votes that went to the commonest one."""
        return max(Counter(self.votes).values()) / len(self.votes) if self.votes else nan

    @cached_property
    def pooled(self) -> Label:
        """One label for the team: the consensus, with everyone's tags and comments."""
        labels = self.labels.values()
        record = max(
            [*labels, *self.marks.values(), self.settlement or Label("")],
            key=lambda label: bool(label.fingerprint),
        )
        tags = ",".join(dict.fromkeys(tag for label in labels for tag in label.tag_list))
        comment = COMMENT_SEPARATOR.join(label.comment for label in labels if label.comment)
        return replace(record, grade=self.grade, tags=tags, comment=comment)


NO_VERDICT = Verdict("", "", {}, {})


def verdicts_of(team: Team, scheme: Scheme) -> dict[str, Verdict]:
    """The verdict on each object, by id. Hidden repeats and painted lenses are not counted.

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
    for name, (_, label) in latest_settlements(team).items():
        if label.grade:
            voted = verdicts.get(name) or NO_VERDICT
            verdicts[name] = replace(voted, grade=label.grade, source=SETTLED, settlement=label)
    return verdicts


def latest_settlements(team: Team) -> dict[str, tuple[str, Label]]:
    """Each object's latest settlement and its author. One with no grade leaves it to the votes."""
    given = [
        (grader, label)
        for grader, ledgers in team.items()
        for label in ledgers.get(SETTLED, {}).values()
    ]
    return {label.id: (grader, label) for grader, label in sorted(given, key=lambda e: e[1].time)}


def _verdict(labels: dict[str, Label], marks: dict[str, Label], scheme: Scheme) -> Verdict:
    graded = [label for label in labels.values() if label.grade]
    voting = [label for label in graded if label.grade in scheme.votes]
    source = ",".join(sorted({label.source for label in voting or graded}))
    if votes := [scheme.votes[label.grade] for label in voting]:
        grade = scheme.grade_for(fmean(votes))
        # Where two grades cast the same vote, the consensus is the one that was given.
        given = [each.grade for each in voting if scheme.votes[each.grade] == scheme.votes[grade]]
        return Verdict(mode(given or [grade]), source, labels, marks, votes)
    if graded:
        return Verdict(mode(label.grade for label in graded), source, labels, marks)
    if marks and all(mark.grade == REJECTED for mark in marks.values()):
        return Verdict(
            scheme.lowest, "mosaic", labels, marks, [scheme.votes[scheme.lowest]] * len(marks)
        )
    return Verdict("", "", labels, marks)


@dataclass(frozen=True)
class Performance:
    """How one grader did. A share is NaN if there was nothing to count."""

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
