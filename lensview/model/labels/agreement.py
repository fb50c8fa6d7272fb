"""How far a team agrees, and what each pass kept: the figures for a paper's methods."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import nan
from statistics import fmean

from lensview.model.labels.consensus import Team, Verdict
from lensview.model.labels.grades import REJECTED, pass_number

Confusion = Counter[tuple[str, str]]  # objects, by the first grader's grade and the second's


def fleiss_kappa(ratings: Sequence[Sequence[object]]) -> float:
    """Of each object's ratings, of which it must have two or more. NaN if all are the same.

    Objects may have different numbers of ratings. Each object then has the same weight.
    """
    agreed = []
    shares: dict[object, float] = defaultdict(float)
    for own in ratings:
        counts = Counter(own)
        agreed.append(sum(n * (n - 1) for n in counts.values()) / (len(own) * (len(own) - 1)))
        for rating, count in counts.items():
            shares[rating] += count / len(own) / len(ratings)
    if len(shares) < 2:
        return nan
    chance = sum(share**2 for share in shares.values())
    return (fmean(agreed) - chance) / (1 - chance)


def confusions(verdicts: Iterable[Verdict]) -> dict[tuple[str, str], Confusion]:
    """For each pair of graders who have graded the same object singly."""
    found: dict[tuple[str, str], Confusion] = defaultdict(Counter)
    for verdict in verdicts:
        given = sorted((who, label.grade) for who, label in verdict.labels.items() if label.grade)
        for (first, one), (second, other) in combinations(given, 2):
            found[first, second][one, other] += 1
    return dict(found)


def passes(team: Team) -> dict[int, tuple[int, int]]:
    """For each pass of the mosaic, how many objects anyone saw, and how many anyone marked."""
    kept: dict[int, dict[str, bool]] = defaultdict(dict)
    for ledgers in team.values():
        for ledger, labels in ledgers.items():
            for name, label in labels.items() if (number := pass_number(ledger)) else ():
                kept[number][name] = kept[number].get(name, False) or label.grade != REJECTED
    return {number: (len(kept[number]), sum(kept[number].values())) for number in sorted(kept)}
