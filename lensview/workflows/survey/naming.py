"""Give each object an id that stays with its pixels.

A renamed file keeps its id, and so its grades. A file whose pixels changed after someone graded
it becomes a new object, and the old grades stay with the old id. Sizes and dates only ever save
the reading of a file that nobody has touched; they never say which object a file is.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from os.path import normpath

import numpy as np

from lensview.io.images.listing import Listing, Naming
from lensview.io.images.locator import parse_locator
from lensview.io.images.stamps import band_fingerprints, is_as_listed
from lensview.model.stamp import Objects, StampLocation
from lensview.workflows.survey.pairing import Pairing, Records


def unique_names(names: list[str]) -> list[str]:
    """The names, with ~2, ~3, ... added to those that repeat."""
    if len(set(map(str.casefold, names))) == len(names):
        return names
    taken: dict[str, int] = {}
    return [_claim(name, taken) for name in names]


def without_suffix(name: str) -> str:
    """An id without the ~ suffix that made it unique."""
    return re.sub(r"~[0-9a-f]+$", "", name)


def _claim(wanted: str, taken: dict[str, int]) -> str:
    """Reserve a unique id. Ids also name files, so they must differ by more than letter case."""
    name = wanted
    key = wanted.casefold()
    while name.casefold() in taken:
        taken[key] += 1
        name = f"{wanted}~{taken[key]}"
    taken[name.casefold()] = 1
    return name


def is_untouched(found: Objects, known: Objects) -> bool:
    return all(
        np.array_equal(getattr(found, name), getattr(known, name))
        for name in ("signatures", "revisions", "inodes")
    )


def identify(
    listing: Listing, known: Objects, labelled: Callable[[], Records], elsewhere: Sequence[Objects]
) -> Objects:
    """The listed objects under their lasting ids.

    `known` is what the same inputs held when they were last opened, and `elsewhere` is what the
    workspace's other inputs hold. An object shares an id with one of those if it is a copy of it.
    """
    found = listing.objects
    if is_untouched(found, known):
        return replace(
            found, ids=known.ids, fingerprints=known.fingerprints, contents=known.contents
        )
    if not (len(known) or elsewhere or labelled()):
        return replace(found, ids=unique_names(found.ids))
    return _Namer(listing, known, labelled(), elsewhere).run()


class _Namer:
    """Gives each row an id. The rules run from the surest down, each on the rows that have none yet."""

    def __init__(
        self, listing: Listing, known: Objects, labelled: Records, elsewhere: Sequence[Objects]
    ) -> None:
        self._found = listing.objects
        self._namings = listing.namings
        self._known = known
        self._labelled = labelled
        self._elsewhere = elsewhere
        self._recorded = dict(zip(known.ids, known.fingerprints.astype(str).tolist(), strict=True))
        self._earlier_rows, self._is_same_date = known.rows_with(self._found.signatures)
        self._ids = [""] * len(self._found)
        self._fingerprints = np.zeros_like(self._found.fingerprints)
        self._contents = np.zeros_like(self._found.contents)
        self._taken: set[str] = set()  # in lower case
        self._pairing = Pairing(self._found)
        self._renumbered: set[str] = set()  # labelled ids whose pixels a stack now calls otherwise

    def run(self) -> Objects:
        self._keep_untouched()
        self._follow_shared_files()
        self._follow_labelled_pixels()
        self._follow_unlabelled_pixels()
        self._keep_names()
        reserved = (*self._labelled, *(name for other in self._elsewhere for name in other.ids))
        taken = dict.fromkeys([*self._taken, *map(str.casefold, reserved)], 1)
        for row in self._waiting():
            self._assign(row, _claim(self._found.ids[row], taken))
        return replace(
            self._found, ids=self._ids, fingerprints=self._fingerprints, contents=self._contents
        )

    def _keep_untouched(self) -> None:
        found = self._found
        known = self._known
        rows = np.flatnonzero(self._is_same_date)
        earlier = self._earlier_rows[rows]
        same = (found.revisions[rows] == known.revisions[earlier]) & (
            found.inodes[rows] == known.inodes[earlier]
        )
        self._contents[rows[same]] = known.contents[earlier[same]]
        for row, old in zip(rows[same].tolist(), earlier[same].tolist(), strict=True):
            if self._is_free(name := known.ids[old]):
                self._assign(row, name, self._recorded[name])

    def _follow_shared_files(self) -> None:
        """Reuse the id that the same file has among the workspace's other inputs."""
        for other in self._elsewhere:
            if waiting := self._waiting():
                rows = {place: row for row in range(len(other)) for place in _places(other, row)}
            for row in waiting:
                if shared := [rows[place] for place in _places(self._found, row) if place in rows]:
                    location = other[shared[0]]
                    if self._is_free(location.id) and is_as_listed(location):
                        is_whole = location.revision == self._found.revisions[row]
                        self._assign(row, location.id, location.fingerprint if is_whole else "")

    def _follow_labelled_pixels(self) -> None:
        records = {
            name: {*seen, self._recorded.get(name, "")} - {""}
            for name, seen in self._labelled.items()
            if seen and self._is_free(name)
        }
        # An unlabelled copy of labelled pixels keeps its own id, and does not take the label.
        sought = set().union(*records.values())
        copies = {name: {seen} for name, seen in self._recorded.items() if seen in sought}
        self._follow(copies | records, self._waiting(), records)

    def _follow_unlabelled_pixels(self) -> None:
        """Keep the ids of moved objects that have no label, so that tables still name them."""

        def may_have_moved(row: int) -> bool:
            if self._namings[row] == Naming.STATED:
                return False
            if self._namings[row] == Naming.ROW and not self._is_same_date[row]:
                return True
            name = self._likely_id(row)
            return name not in self._recorded or name in self._labelled or not self._is_free(name)

        movers = list(filter(may_have_moved, self._waiting()))
        staying = set(map(self._likely_id, set(self._waiting()).difference(movers)))
        records = {
            name: {seen} for name, seen in self._recorded.items() if seen and name not in staying
        }
        self._follow(records, movers, records)

    def _follow(self, records: Records, rows: list[int], first: Records) -> None:
        """Give each record's id to the row that has its pixels. The ids in `first` take precedence."""
        records = {name: seen for name, seen in records.items() if self._is_free(name)}
        earlier = self._known.rows_named(records)
        inodes = {name: int(self._known.inodes[row]) for name, row in earlier.items()}
        usual = set(inodes.values())

        def likeness(name: str, row: int) -> tuple[bool, ...]:
            """Among copies: a renamed file keeps its inode, and a moved one its name."""
            is_renamed = inodes.get(name) == int(self._found.inodes[row])
            return is_renamed, name == self._found.ids[row], name in first

        self._pairing.pair(
            records,
            ((self._likely_id(row), row) for row in rows),
            lambda _: sorted(rows, key=lambda row: int(self._found.inodes[row]) not in usual),
            likeness,
        )
        for name in records.keys() & self._pairing.rows.keys():
            row = self._pairing.rows[name]
            # A stack's own id stands. The labels follow when their files are read.
            own_names = name, without_suffix(name)
            if self._namings[row] == Naming.STATED and self._likely_id(row) not in own_names:
                self._renumbered.add(name)
            elif self._is_free(name):
                self._assign(row, name)

    def _keep_names(self) -> None:
        """Keep the names that are free. An unreadable file keeps a labelled id, as it may recover."""
        held = (name for name, fingerprints in self._labelled.items() if fingerprints)
        reserved = {name.casefold() for name in held if name not in self._renumbered}
        for row in self._waiting():
            name = self._likely_id(row)
            if not self._is_free(name):
                continue
            if name.casefold() in reserved and not self._pairing.is_unreadable(row):
                continue
            others = (o[o.row_of[name]] for o in self._elsewhere if name in o.row_of)
            if not any(self._differs(row, other) for other in others):
                self._assign(row, name)

    def _differs(self, row: int, other: StampLocation) -> bool:
        theirs = set(filter(None, band_fingerprints(other) if is_as_listed(other) else ()))
        return bool(theirs) and theirs.isdisjoint(band_fingerprints(self._found[row]))

    def _likely_id(self, row: int) -> str:
        """The object's id if nothing has moved. A row's position in its file is never evidence."""
        naming = self._namings[row]
        name = self._found.ids[row]
        if naming == Naming.STATED:
            return name
        if self._is_same_date[row]:
            return self._known.ids[self._earlier_rows[row]]
        return name if naming == Naming.ROW else self._by_file.get(self._found.locators[row], name)

    @cached_property
    def _by_file(self) -> dict[str, str]:
        return dict(zip(self._known.locators, self._known.ids, strict=True))

    def _waiting(self) -> list[int]:
        return [row for row, name in enumerate(self._ids) if not name]

    def _is_free(self, name: str) -> bool:
        return name.casefold() not in self._taken

    def _assign(self, row: int, name: str, fingerprint: str = "") -> None:
        self._ids[row] = name
        self._fingerprints[row] = fingerprint or self._pairing.fingerprint(row)
        self._taken.add(name.casefold())


def _places(objects: Objects, row: int) -> list[tuple[str, str, str]]:
    """The file, the array in it and the index of each of an object's images."""
    files, _, index = objects.locators[row].rpartition("#")
    return [(normpath(objects.root / path), key, index) for path, key in _images_in(files)]


@lru_cache(maxsize=64)
def _images_in(files: str) -> list[tuple[str, str]]:
    parts = parse_locator(f"{files}#")[0]
    return [(part.path, part.key) for part in parts if part.is_image]


def has_new_files(objects: Objects, others: Iterable[Objects]) -> bool:
    known = {
        place for other in others for row in range(len(other)) for place in _places(other, row)
    }
    return any(known.isdisjoint(_places(objects, row)) for row in range(len(objects)))
