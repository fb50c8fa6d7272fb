"""Everyone's labels in a workspace."""

from contextlib import suppress
from pathlib import Path

from lensview.io.label_store import grader_file, graders_in, read_events
from lensview.model.consensus import performances, verdicts_of
from lensview.model.errors import LensviewError
from lensview.model.grades import GRADES, Ledgers, replay
from lensview.workflows.survey import Survey


def read_team(survey: Survey, only: str | None = None) -> dict[str, Ledgers]:
    """Takes no lock, and sees grades that are so far only in a journal."""
    if survey.workspace is None:
        return {}
    folder = survey.workspace.labels
    names = graders_in(folder)
    if only is not None and only.strip().lower() not in names:
        raise LensviewError(
            f"{only} has no labels here; the graders are {', '.join(names) or 'none'}"
        )
    chosen = names if only is None else [only.strip().lower()]
    team = {name: replay(read_events(grader_file(folder, name, ".h5"))) for name in chosen}
    return {name: ledgers for name, ledgers in team.items() if any(ledgers.values())}


def team_report(survey: Survey) -> str:
    team = read_team(survey)
    if not team:
        raise LensviewError("nobody has graded these stamps yet")

    def percent(share: float, count: int | None = None) -> str:
        return "–" if share != share else f"{share:.0%}" + (f" of {count}" if count else "")

    lines = [f"{'grader':20}{'graded':>8}{'agrees':>8}{'repeats alike':>16}{'painted found':>16}"]
    for name, each in performances(team, survey.scheme).items():
        tests = f"{percent(each.consistency, each.repeats):>16}{percent(each.completeness, each.painted):>16}"
        lines.append(f"{name:20}{each.graded:8}{percent(each.agreement):>8}{tests}")
    verdicts = verdicts_of(team, survey.scheme).values()
    counts = ", ".join(
        f"{sum(v.grade == grade.name for v in verdicts)} {grade.name}"
        for grade in survey.scheme.grades
    )
    shared = [verdict for verdict in verdicts if len(verdict.votes) > 1]
    disputed = sum(verdict.spread > 0 for verdict in shared)
    return "\n".join(
        [
            *lines,
            "(agrees: same grade as a colleague on shared objects; – : nothing to count yet)",
            "",
            f"Consensus: {counts}",
            f"The votes differ on {disputed} of the {len(shared)} objects that have several.",
        ]
    )


class Colleagues:
    """Everyone else's labels, read again only when their files have changed."""

    def __init__(self, folder: Path, own_name: str) -> None:
        self._folder, self._own_name = folder, own_name.strip().lower()
        self._read: dict[str, tuple[list[int], Ledgers]] = {}

    def read(self) -> dict[str, Ledgers]:
        for name in set(graders_in(self._folder)) - {self._own_name}:
            with suppress(LensviewError, OSError):  # their trouble must not stop this grader
                path = grader_file(self._folder, name, ".h5")
                sizes = [
                    file.stat().st_size
                    for file in (path, path.with_suffix(".journal"))
                    if file.exists()
                ]
                if name not in self._read or self._read[name][0] != sizes:
                    self._read[name] = sizes, replay(read_events(path))
        return {
            name: ledgers for name, (_, ledgers) in sorted(self._read.items()) if ledgers[GRADES]
        }
