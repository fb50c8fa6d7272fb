"""Tie the labels in a file to the objects of this workspace, by the pixels that were seen.

A file may come from another workspace, where the same pixels had another id, or the same id other
pixels.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import compress

import numpy as np

from lensview.io.images.stamps import all_fingerprints, is_as_listed, other_fingerprints
from lensview.model.labels.grades import Event
from lensview.model.stamp import FINGERPRINT, Objects
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.identity import read_fingerprints
from lensview.workflows.survey.inventory import Inventory

_SUFFIX_LENGTH = 6  # of a fingerprint, after an id that is another object's here


def pixels_seen(events: Iterable[Event]) -> dict[str, str]:
    """The latest fingerprint under each id."""
    return {event.label.id: event.label.fingerprint for event in events if event.label.fingerprint}


def own_ids(
    seen: Mapping[str, str], inventory: Inventory, workers: Workers | None
) -> dict[str, str]:
    """Map each id that means other pixels here to this workspace's id. No two ids are merged.

    With no `workers`, stamps that have never been read are not searched.
    """
    if not seen:
        return {}
    objects = inventory.objects
    rows = objects.rows_named(seen)
    recorded = objects.fingerprints[list(rows.values())]
    is_same = recorded == np.array([seen[name].encode() for name in rows], "S")
    same = set(compress(rows, is_same.tolist()))
    strays = {
        name: fingerprint
        for name, fingerprint in seen.items()
        if name not in same
        if not (
            _holds(objects, rows[name], fingerprint)
            if name in rows
            else (name, fingerprint) in inventory.gone
        )
    }
    if not strays:
        return {}
    sought = np.array(list(strays.values()), FINGERPRINT)
    if workers and not np.isin(sought, objects.fingerprints).all():
        read_fingerprints(objects, range(len(objects)), workers)
    holders = defaultdict(list)
    for row in np.flatnonzero(np.isin(objects.fingerprints, sought)).tolist():
        holders[objects.fingerprints[row].decode()].append(objects.ids[row])
    for name, fingerprint in sorted(inventory.gone):
        holders[fingerprint].append(name)
    taken = seen.keys() - strays.keys()
    ids = {}
    absent = (
        _ids_of_absent(inventory, strays)
        if any(not holders[each] for each in strays.values())
        else {}
    )
    for name, fingerprint in strays.items():
        choices = [
            *(holders[fingerprint] or absent[fingerprint]),
            _apart(name, fingerprint, inventory),
        ]
        ids[name] = next((each for each in choices if each not in taken), f"{name}~{fingerprint}")
        taken.add(ids[name])
    return {name: own for name, own in ids.items() if own != name}


def _ids_of_absent(inventory: Inventory, strays: Mapping[str, str]) -> dict[str, list[str]]:
    """Ids for pixels that were never in this workspace, by fingerprint. All files get the same."""
    names: dict[str, list[str]] = {fingerprint: [] for fingerprint in strays.values()}
    for name, fingerprints in sorted(inventory.labelled.items()):
        for fingerprint in filter(names.__contains__, fingerprints):
            names[fingerprint].append(_apart(name, fingerprint, inventory))
    return names


def _apart(name: str, fingerprint: str, inventory: Inventory) -> str:
    """The name, followed by part of the fingerprint if it is also in use for other pixels."""
    others = set(inventory.labelled.get(name, ())) - {fingerprint}
    is_in_use = others or name in inventory.objects.row_of
    return f"{name}~{fingerprint[:_SUFFIX_LENGTH]}" if is_in_use else name


def _holds(objects: Objects, row: int, fingerprint: str) -> bool:
    """Whether any plane of the object has this fingerprint. An unreadable stamp is assumed to."""
    known = objects.fingerprints[row].decode()
    source = objects[row]
    found = all_fingerprints(source) if is_as_listed(source) else []
    if found and fingerprint not in found:
        found += other_fingerprints(source)
    if found and not known:
        objects.fingerprints[row] = fingerprint if fingerprint in found else found[0]
    return fingerprint in found or not (found or known)
