"""Merge two records of one person's labels, so that the latest label of each object stands."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from lensview.model.labels.grades import IMPORTED, Event, pass_number
from lensview.model.labels.scheme import Scheme


def merged(ours: list[Event], theirs: Sequence[Event]) -> list[Event]:
    """The events of both records, each once. If `theirs` adds none, this returns `ours` itself."""
    our_uids = {event.uid for event in ours}
    new = [event for event in theirs if event.uid not in our_uids]
    if not new:
        return ours
    their_uids = {event.uid for event in theirs}
    our_histories = _by_object(ours)

    def is_later(key: tuple[str, str], history: list[Event]) -> bool:
        own = our_histories.get(key)
        if history[-1].uid in our_uids:
            return False
        # If one record continues the other, the order is known without comparing clocks.
        return not own or own[-1].uid in their_uids or _outranks(history, own)

    later = {key for key, history in _by_object(theirs).items() if is_later(key, history)}
    events = [
        *(event for event in new if event.key not in later),
        *ours,
        *(event for event in new if event.key in later),
    ]
    return [
        event if event.sequence == number else replace(event, sequence=number)
        for number, event in enumerate(events, 1)
    ]


def _by_object(events: Sequence[Event]) -> dict[tuple[str, str], list[Event]]:
    histories = defaultdict(list)
    for event in events:
        histories[event.key].append(event)
    return histories


def _outranks(first: Sequence[Event], second: Sequence[Event]) -> bool:
    """Whether `first` is the one that stands, of two diverged histories of one object."""
    labels = first[-1].label, second[-1].label
    from_table = [label.source == IMPORTED for label in labels]
    if from_table[0] != from_table[1] and not any(label.is_empty for label in labels):
        return from_table[1]  # a table's label has only the date of its import, so it loses

    def recency(history: Sequence[Event]) -> tuple[float, bool, str]:
        return max(event.moment for event in history), history[-1].action != "set", history[-1].uid

    return recency(first) > recency(second)


def with_ids(events: list[Event], ids: Mapping[str, str]) -> list[Event]:
    """The events with their objects renamed. `ids` maps an old id to the new one."""
    if not ids:
        return events
    return [
        replace(event, label=replace(event.label, id=ids[event.label.id]))
        if event.label.id in ids
        else event
        for event in events
    ]


def in_scheme(events: list[Event], given_in: Scheme, scheme: Scheme) -> list[Event]:
    """The events with their grades and tags renamed from the scheme `given_in` to `scheme`."""
    grades = scheme.grades_renamed_since(given_in)
    tags = scheme.tags_renamed_since(given_in)

    def renamed(event: Event) -> Event:
        label = event.label
        if pass_number(event.ledger) or not (label.grade in grades or (label.tags and tags)):
            return event
        tag_list = ",".join(tags.get(tag, tag) for tag in label.tag_list)
        grade = grades.get(label.grade, label.grade)
        return replace(event, label=replace(label, grade=grade, tags=tag_list))

    return list(map(renamed, events)) if grades or tags else events
