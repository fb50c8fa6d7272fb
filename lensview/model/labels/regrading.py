"""What a change of the scheme would do to the work that has been done."""

from collections import Counter
from dataclasses import replace

from lensview.model.labels.consensus import Team, verdicts_of
from lensview.model.labels.grades import pass_number
from lensview.model.labels.scheme import Scheme


def grades_in_use(team: Team) -> Counter[str]:
    return Counter(
        label.grade
        for ledgers in team.values()
        for ledger, labels in ledgers.items()
        if not pass_number(ledger)
        for label in labels.values()
    )


def effects_of_change(team: Team, old: Scheme, new: Scheme) -> list[str]:
    """A sentence for each vote or consensus that would change. Renaming a grade changes none."""
    renamed = new.grades_renamed_since(old)
    effects = []
    for grade, count in sorted(grades_in_use(team).items()):
        name = renamed.get(grade, grade)
        before, after = old.votes.get(grade), new.votes.get(name)
        if before != after:
            vote = "cast no vote" if after is None else f"vote {after:g}"
            effects.append(
                f"{count} label(s) {grade} will {f'be {name} and ' * (name != grade)}{vote}."
            )
    in_new = {
        grader: {
            ledger: labels
            if pass_number(ledger)
            else {
                n: replace(each, grade=renamed.get(each.grade, each.grade))
                for n, each in labels.items()
            }
            for ledger, labels in ledgers.items()
        }
        for grader, ledgers in team.items()
    }
    verdicts = verdicts_of(in_new, new)
    moves = Counter(
        (verdict.grade, verdicts[name].grade)
        for name, verdict in verdicts_of(team, old).items()
        if renamed.get(verdict.grade, verdict.grade) != verdicts[name].grade
    )
    return effects + [
        f"The consensus on {count} object(s) will go from {before} to {after}."
        for (before, after), count in moves.most_common()
    ]
