"""Bring what earlier releases stored of a grader's handwork into its present form."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

from lensview.io.images.stamps import read_stamp
from lensview.model.errors import BadStamp
from lensview.model.footprint import Footprint
from lensview.model.handwork import Handwork
from lensview.model.labels.grades import BY_HAND, Event, Label, Ledgers
from lensview.model.settings import Preferences
from lensview.model.stamp import Objects


def handwork_in(preferences: Preferences, ledgers: Ledgers) -> dict[str, Label]:
    """Labels for the corrections and hints that were kept only in the preferences, by id."""
    labels = {}
    for name, own in preferences.adjustments_of_objects.items():
        label = ledgers.get(BY_HAND, {}).get(name)
        work = Handwork.of(label) if label else Handwork(own.corrections)
        text = replace(work, lens=work.lens or own.lens_hint).as_text()
        if text != (work.as_text() if label else ""):
            labels[name] = replace(label or Label(name, band=preferences.band), comment=text)
    return labels


def lacks_footprint(event: Event) -> bool:
    text = event.label.comment
    return bool(event.ledger == BY_HAND and text and '"footprint"' not in text)


def with_footprints(events: list[Event], objects: Objects) -> list[Event]:
    """The events, with the footprint of the marked pixels wherever those are among the `objects`.

    An event keeps its uid, so it merges as before. If none changes, this returns `events` itself.
    """
    names = {event.label.id for event in events if lacks_footprint(event)}
    rows = objects.rows_named(names) if names else {}

    @cache
    def footprint_of(name: str, band: str) -> Footprint | None:
        with suppress(BadStamp):
            stamp = read_stamp(objects[rows[name]], band)
            return (
                Footprint.to_keep(stamp)
                if band in (stamp.band, "") or not stamp.bands[1:]
                else None
            )
        return None

    def upgraded(event: Event) -> Event:
        label = event.label
        is_due = label.id in rows and lacks_footprint(event)
        if not (is_due and (footprint := footprint_of(label.id, label.band))):
            return event
        text = replace(Handwork.of(label), footprint=footprint).as_text()
        return replace(event, label=replace(label, comment=text))

    new = list(map(upgraded, events)) if rows else events
    return events if new == events else new
