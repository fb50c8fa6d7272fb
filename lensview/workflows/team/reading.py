"""Everyone's labels in a workspace."""

from collections.abc import Iterable, Mapping

from lensview.io.workspace.label_folder import LabelFolder, LabelRecord
from lensview.model.errors import LensviewError
from lensview.model.handwork import Works, handwork_of
from lensview.model.labels.grades import (
    BY_HAND,
    GRADES,
    SETTLED,
    Event,
    Ledgers,
    iso_time,
    pass_number,
    pixels_seen,
    replay,
)
from lensview.model.labels.merging import merged, with_ids
from lensview.model.text import grader_key
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.registry import Registry
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.upgrading import handwork_in


def read_team(survey: Survey, workers: Workers | None = None) -> dict[str, Ledgers]:
    return team_of(read_events(survey, None, workers or Workers(1)))


def team_of(events: Mapping[str, list[Event]]) -> dict[str, Ledgers]:
    team = {name: replay(own) for name, own in events.items()}
    return {name: ledgers for name, ledgers in team.items() if any(ledgers.values())}


def read_handwork(survey: Survey, team: Mapping[str, Ledgers], only: str | None = None) -> Works:
    """What the team has set by hand, with any of it that an earlier release kept in the preferences."""
    workspace = survey.workspace
    whole = dict(team)
    for name in workspace.graders_with_preferences() if workspace else ():
        if workspace and (only is None or grader_key(only) == name):
            own = team.get(name, {})
            old = handwork_in(workspace.read_preferences(name), own)
            whole[name] = {BY_HAND: own.get(BY_HAND, {}) | old}
    return handwork_of(whole)


def last_changes(events: Iterable[Event]) -> dict[str, str]:
    """When one grader last changed, or cleared, each object's label or mark; in ISO 8601."""
    times = {}
    for event in events:
        if event.ledger == GRADES or pass_number(event.ledger):
            is_new = event.action == "set"
            times[event.label.id] = event.label.time if is_new else iso_time(event.moment)
    return times


def read_events(survey: Survey, only: str | None, workers: Workers) -> dict[str, list[Event]]:
    """Each grader's events, including those that are so far only in a journal. It takes no lock.

    With `only`, it reads that grader's labels and leaves out settlements, which are the team's.
    """
    if survey.workspace is None:
        return {}
    folder = LabelFolder(survey.workspace.labels, survey.scheme)
    records = folder.records()
    for error in folder.failures.values():
        raise error
    if only is not None:
        names = ", ".join(sorted({record.grader for record in records}))
        records = [record for record in records if record.grader == grader_key(only)]
        if not records:
            raise LensviewError(f"{only} has no labels here; the graders are {names or 'none'}")
    events = events_by_grader(records, survey.registry, workers)
    if only is None:
        return events
    return {name: [e for e in own if e.ledger != SETTLED] for name, own in events.items()}


def events_by_grader(
    records: Iterable[LabelRecord], registry: Registry, workers: Workers | None
) -> dict[str, list[Event]]:
    events: dict[str, list[Event]] = {}
    # A grader's usual files come before any copies, as they do when that grader opens the window.
    for record in sorted(records, key=lambda record: (record.grader, not record.is_usual)):
        placed = with_ids(record.events, registry.place(pixels_seen(record.events), workers))
        earlier = events.get(record.grader)
        events[record.grader] = merged(earlier, placed) if earlier else placed
    return events
