"""Give each object an id that stays with its pixels.

A renamed file keeps its id, and so its grades. A file whose pixels changed after someone graded
it becomes a new object, and the old grades stay with the old id.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from lensview.io.stamps import all_fingerprints
from lensview.model.stamp import Objects


@dataclass(frozen=True, eq=False)
class Identified:
    objects: Objects
    fingerprints: np.ndarray  # empty where the pixels have not been read
    changed: list[str]  # graded ids whose file now holds other pixels


def unique_names(names: list[str]) -> list[str]:
    """A name that repeats gets ~2, ~3, ..."""
    if len(set(map(str.casefold, names))) == len(names):
        return names
    taken: dict[str, int] = {}
    return [_claim(name, taken) for name in names]


def identify(
    found: Objects, known: Objects, fingerprints: np.ndarray, labelled: Callable[[], dict[str, str]]
) -> Identified:
    """Match the objects `found` now to those `known` before.

    `labelled` gives the fingerprint of each id that any grader has labelled. Pixels are read only
    where names and file dates leave a doubt.
    """
    if np.array_equal(found.signatures, known.signatures):
        return Identified(replace(found, ids=known.ids), fingerprints, [])

    graded = labelled()
    if not known and not graded:
        return Identified(
            replace(found, ids=unique_names(found.ids)), np.zeros(len(found), "S20"), []
        )
    before = dict(zip(known.ids, fingerprints.astype(str).tolist(), strict=True)) | graded
    by_signature = dict(zip(known.signatures.tolist(), known.ids, strict=True))
    by_locator = dict(zip(known.locators, known.ids, strict=True))
    ids = [by_signature.get(signature, "") for signature in found.signatures.tolist()]
    prints = [before.get(name, "") for name in ids]
    free = before.keys() - set(ids)

    @cache
    def pixels(row: int) -> list[str]:
        return all_fingerprints(found[row])

    def assign(row: int, name: str, fingerprint: str) -> None:
        ids[row], prints[row] = name, fingerprint
        free.remove(name)

    def unassigned() -> list[tuple[int, str]]:
        rows = [row for row, name in enumerate(ids) if not name]
        return [(row, by_locator.get(found.locators[row], found.ids[row])) for row in rows]

    for row, likely in unassigned():
        if likely in free and likely in graded and graded[likely] in pixels(row):
            assign(row, likely, graded[likely])

    # What is left may have been renamed. Ungraded objects are sought only if their file is gone.
    expected = {likely for _, likely in unassigned()}
    sought = {before[n]: n for n in sorted(free - expected - graded.keys()) if before[n]}
    sought |= {graded[name]: name for name in sorted(free & graded.keys()) if graded[name]}
    for row, _ in unassigned():
        if sought and (match := next(filter(sought.__contains__, pixels(row)), None)):
            assign(row, sought.pop(match), match)

    changed = []
    for row, likely in unassigned():
        if likely in free and (likely not in graded or not graded[likely] or not pixels(row)):
            assign(row, likely, graded.get(likely, ""))
        elif likely in free:
            changed.append(likely)
    taken = {name.casefold(): 1 for name in (*ids, *graded)}
    ids = [name or _claim(found.ids[row], taken) for row, name in enumerate(ids)]
    return Identified(replace(found, ids=ids), np.array(prints, "S20"), changed)


def _claim(wanted: str, taken: dict[str, int]) -> str:
    """Ids name files too, so they must differ by more than letter case."""
    name, key = wanted, wanted.casefold()
    while name.casefold() in taken:
        taken[key] += 1
        name = f"{wanted}~{taken[key]}"
    taken[name.casefold()] = 1
    return name
