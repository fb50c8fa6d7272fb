"""Write a planned import: all of it, or none."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext, suppress
from dataclasses import replace
from functools import partial, reduce

from lensview.io.atomic import write_bytes
from lensview.io.workspace import score_files
from lensview.io.workspace.label_folder import LabelFolder
from lensview.model.errors import LensviewError
from lensview.model.labels.gradebook import LabelChange
from lensview.model.labels.grades import GRADES, IMPORTED, Event, Label, Ledgers
from lensview.model.labels.history import ImportChange
from lensview.model.labels.merging import merged
from lensview.model.labels.scheme import Scheme
from lensview.model.text import grader_key
from lensview.workflows.exchange.importing import Plan
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.columns import placed_scores
from lensview.workflows.team.grader import Grader

_MOST_LISTED = 20  # graders, in the report


def apply_import(survey: Survey, plan: Plan, own: Grader | None = None) -> list[str]:
    """Write the plan, and return a report. `own` is the grader in whose window this runs."""
    workspace = survey.workspace
    assert workspace is not None
    files = LabelFolder(workspace.labels, survey.scheme).paths_by_grader()

    def opened(name: str) -> AbstractContextManager[Grader]:
        """Graders are opened one at a time, since there may be thousands of volunteers."""
        if own and grader_key(own.name) == name:
            return nullcontext(own)
        return closing(Grader(survey, name, files=files.get(name, [])))

    lines = []
    undoable: list[LabelChange] = []
    has_more = False
    with ExitStack() as undoing:
        for name in dict.fromkeys([*plan.events, *plan.labels]):
            with opened(name) as grader:
                before = list(grader.events)
                said = _verdicts(grader.book.ledgers)
                undoing.callback(_restore, partial(opened, name), before)
                others = plan.events.get(name, [])
                events = reduce(merged, others, _translated(before, others, survey.scheme))
                if events is not before:
                    grader.replace_events(events)
                    has_more = True
                is_assumed = name == plan.assumed
                changes, kept = _changes(grader, plan.labels.get(name, {}), is_assumed=is_assumed)
                done = [grader.book.set(labels, ledger) for ledger, labels in changes.items()]
                undoable += done if grader is own else []
                has_more |= bool(done) and grader is not own
                changed = {key for key, _ in said.items() ^ _verdicts(grader.book.ledgers).items()}
            note = f"; kept {kept} earlier ones that differ" if kept else ""
            if kept and is_assumed:
                note += " (if the table is someone else's, name them with --grader)"
            lines.append(f"{name}: {len(changed)} labels added or changed{note}")
        if len(lines) > _MOST_LISTED:
            lines[_MOST_LISTED - 1 :] = [f"and {len(lines) - _MOST_LISTED + 1:,} more graders"]
        for name, scores in plan.scores.items():
            stored = score_files.read_scores(workspace.scores, name)
            placed = placed_scores(stored, survey, Workers(1))
            if count := sum(placed.get(key) != value for key, value in scores.items()):
                score_files.write_scores(workspace.scores, name, placed | scores)
                undoing.callback(score_files.write_scores, workspace.scores, name, stored)
                has_more = True
            lines.append(f"column {name}: {count} values added or changed")
        for path in plan.splits:  # so that a new cut's training sets keep the old one's sides
            if not (copy := workspace.splits / path.name).exists():
                write_bytes(copy, path.read_bytes())
                undoing.callback(copy.unlink)
        if own is None:
            survey.registry.save()
        undoing.pop_all()
    if own and (undoable or has_more):
        own.history.add(ImportChange(tuple(undoable), has_more))
    return plan.report + lines


def _verdicts(ledgers: Ledgers) -> dict[tuple[str, str], tuple[str, str, str]]:
    return {
        (ledger, name): label.verdict
        for ledger, labels in ledgers.items()
        for name, label in labels.items()
        if not label.is_empty
    }


def _translated(events: list[Event], files: Sequence[list[Event]], scheme: Scheme) -> list[Event]:
    """The events, with grades outside the scheme replaced from a file imported again with --map."""
    grades = {e.uid: e.label.grade for file in files for e in file if e.label.grade in scheme.names}
    strange = {e.uid for e in events if e.uid in grades and e.label.grade not in scheme.names}
    if not strange:
        return events
    return [
        replace(e, label=replace(e.label, grade=grades[e.uid])) if e.uid in strange else e
        for e in events
    ]


def _restore(opened: Callable[[], AbstractContextManager[Grader]], events: list[Event]) -> None:
    with suppress(LensviewError), opened() as grader:
        if grader.events != events:
            grader.replace_events(events)


def _changes(
    grader: Grader, planned: Mapping[tuple[str, str], Label], *, is_assumed: bool
) -> tuple[dict[str, list[Label]], int]:
    """The labels that a table adds, by ledger, and the number that earlier labels overrule.

    A table never overrules what was done in the window. It updates an earlier import only if both
    are known to be the same person's, and the table is not known to be older.
    """
    histories: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in grader.events if planned else ():
        histories[event.key].append(event)
    changes: dict[str, list[Label]] = defaultdict(list)
    kept = 0
    grades = grader.survey.scheme.names
    for (ledger, name), label in planned.items():
        old = grader.book.label(name, ledger)
        history = histories[ledger, name]
        new = label if label.time else label.filled_from(old)  # only lensview's catalogue has dates
        if new.verdict == old.verdict and (history or not new.time):
            continue
        is_newer = not (new.time and history) or new.time > history[-1].label.time
        is_real = new.grade in grades
        if old.is_empty:
            is_allowed = not _was_taken_back(new, history) and (
                is_newer or history[-1].action == "undo"
            )
        elif ledger == GRADES and old.grade and new.grade and is_real != (old.grade in grades):
            is_allowed = old.source == IMPORTED and is_real  # a real grade beats any other word
        else:
            is_same_person = not is_assumed or new.grade == old.grade
            is_allowed = old.source == IMPORTED and is_same_person and is_newer
        if is_allowed:
            changes[ledger].append(new)
        else:
            kept += 1
    return changes, kept


def _was_taken_back(label: Label, history: Sequence[Event]) -> bool:
    """Whether the grader cleared the object, or undid this very grade."""
    given = [event for event in history if event.action == "set" and event.label.source != IMPORTED]
    return bool(given) and (
        given[-1].label.is_empty or any(e.label.grade == label.grade for e in given)
    )
