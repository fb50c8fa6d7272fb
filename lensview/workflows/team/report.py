"""The text of `lensview team`."""

import math
from collections.abc import Sequence

from lensview.model.errors import LensviewError
from lensview.model.labels.agreement import Confusion, confusions, fleiss_kappa, passes
from lensview.model.labels.consensus import Team, Verdict, performances, verdicts_of
from lensview.model.labels.scheme import Scheme
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.reading import read_team

_MOST_PAIRS = 190  # of 20 graders; a crowd has too many to read


def team_report(survey: Survey) -> str:
    team = read_team(survey)
    scheme = survey.scheme
    verdicts = list(verdicts_of(team, scheme).values())
    if not team:
        raise LensviewError("nobody has graded these stamps yet")
    sections = (
        _graders(team, scheme),
        _consensus(verdicts, scheme),
        _passes(team, verdicts, survey),
        *_pairs(verdicts, scheme),
    )
    return "\n\n".join("\n".join(lines) for lines in sections)


def _graders(team: Team, scheme: Scheme) -> list[str]:
    def percent(share: float, count: int | None = None) -> str:
        return "–" if math.isnan(share) else f"{share:.0%}" + (f" of {count}" if count else "")

    lines = [f"{'grader':20}{'graded':>8}{'agrees':>8}{'repeats alike':>16}{'painted found':>16}"]
    for name, each in performances(team, scheme).items():
        repeats = percent(each.consistency, each.repeats)
        painted = percent(each.completeness, each.painted)
        lines.append(
            f"{name:20}{each.graded:8}{percent(each.agreement):>8}{repeats:>16}{painted:>16}"
        )
    return [
        *lines,
        "(agrees: same grade as a colleague on shared objects; – : nothing to count yet)",
    ]


def _consensus(verdicts: Sequence[Verdict], scheme: Scheme) -> list[str]:
    counts = ", ".join(f"{sum(v.grade == name for v in verdicts)} {name}" for name in scheme.names)
    given = [[label.grade for label in v.labels.values() if label.grade] for v in verdicts]
    shared = [grades for grades in given if len(grades) > 1]
    disputed = sum(len(set(grades)) > 1 for grades in shared)
    votes = [[grade for grade in grades if grade in scheme.votes] for grades in shared]
    voted = [grades for grades in votes if len(grades) > 1]
    kappas = (
        fleiss_kappa(voted),
        fleiss_kappa([[g == scheme.lowest for g in own] for own in voted]),
    )
    by_grade, in_two = ("–" if math.isnan(kappa) else f"{kappa:.3f}" for kappa in kappas)
    return [
        f"Consensus: {counts}",
        f"The grades differ on {disputed} of the {len(shared)} objects that have several.",
        f"Fleiss' κ: {by_grade} on the {len(voted)} objects with several votes; "
        f"{in_two} for {scheme.lowest} against the rest.",
    ]


def _passes(team: Team, verdicts: Sequence[Verdict], survey: Survey) -> list[str]:
    scheme = survey.scheme
    singly = [v for v in verdicts if v.grade and v.source != "mosaic"]
    rows = {f"mosaic pass {number}": counts for number, counts in passes(team).items()}
    rows["graded"] = (
        len(singly),
        sum(v.grade in scheme.votes and v.grade != scheme.lowest for v in singly),
    )
    return [
        f"{f'pass, of {len(survey)} stamps':28}{'seen':>8}{'kept':>8}",
        *(f"{name:28}{seen:8}{kept:8}" for name, (seen, kept) in rows.items()),
        f"(kept: marked by anyone in the mosaic; or graded, with a consensus above {scheme.lowest})",
    ]


def _pairs(verdicts: Sequence[Verdict], scheme: Scheme) -> list[list[str]]:
    found = confusions(verdicts)
    shown = sorted(sorted(found, key=lambda pair: -found[pair].total())[:_MOST_PAIRS])
    sections = [_matrix(*pair, found[pair], scheme) for pair in shown]
    if len(found) > len(shown):
        sections.append([f"Of {len(found)} pairs, those are the {len(shown)} who share the most."])
    return sections


def _matrix(first: str, second: str, counts: Confusion, scheme: Scheme) -> list[str]:
    grades = list(dict.fromkeys([*scheme.names, *sorted({g for pair in counts for g in pair})]))
    width = max(len(str(counts.total())), *map(len, grades)) + 3
    rows = [
        ["", *grades],
        *([one, *(str(counts[one, other]) for other in grades)] for one in grades),
    ]
    title = f"{first} (rows) against {second} (columns), on {counts.total()} objects"
    return [title, *("".join(f"{cell:>{width}}" for cell in row) for row in rows)]
