"""Find the objects that stored records mean. This is the only way in which pixels are matched.

A record is an id with the fingerprints of the pixels that were seen under it. It means the object
that goes by that id if the object has those pixels, and otherwise whichever object does have them.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from lensview.io.images.stamps import (
    UNREADABLE,
    band_fingerprints,
    is_as_listed,
    other_fingerprints,
)
from lensview.model.stamp import Objects

Records = Mapping[str, Collection[str]]  # fingerprints, by id


class Pairing:
    """Pairs each id with at most one row, and each row with at most one id."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._read: dict[int, list[str]] = {}
        self.rows: dict[str, int] = {}
        self._fingerprints: dict[int, str] = {}  # by which the rows were paired

    def pair(
        self,
        records: Records,
        named: Iterable[tuple[str, int]],
        search: Callable[[set[str]], Iterable[int]],
        likeness: Callable[[str, int], tuple[bool, ...]] = lambda name, row: (),
    ) -> None:
        """Try the ids' `named` rows, and then those that `search` gives for the fingerprints left.

        Of several records of the same pixels, the one with the highest `likeness` gets the row.
        """
        for name, row in named:
            if name in records and name not in self.rows and row not in self._fingerprints:
                self._pair_in_place(name, row, records[name])
        sought = defaultdict(list)
        for name in sorted(records.keys() - self.rows.keys()):
            for fingerprint in records[name]:
                sought[fingerprint].append(name)
        wanted = {name for names in sought.values() for name in names}
        for row in search(set(sought)) if wanted else ():
            for fingerprint in () if row in self._fingerprints else self._bands(row):
                if names := [name for name in sought.get(fingerprint, ()) if name in wanted]:
                    name = max(names, key=lambda name: likeness(name, row))
                    self.rows[name], self._fingerprints[row] = row, fingerprint
                    wanted.remove(name)
                    break
            if not wanted:
                return

    def _pair_in_place(self, name: str, row: int, fingerprints: Collection[str]) -> None:
        found = [each for each in self._bands(row) if each in fingerprints] or [
            each for each in other_fingerprints(self._objects[row]) if each in fingerprints
        ]
        if found:
            self.rows[name], self._fingerprints[row] = row, found[0]

    def is_unreadable(self, row: int) -> bool:
        """Whether the object's default band cannot be read, so that it may be any object."""
        self._bands(row)
        return UNREADABLE in self._read[row]

    def fingerprint(self, row: int) -> str:
        """The one by which the row was paired, or else its own if it has been read."""
        return self._fingerprints.get(row) or self._read.get(row, [""])[0]

    def _bands(self, row: int) -> list[str]:
        location = self._objects[row]
        if row not in self._read:
            is_there = is_as_listed(location)
            found = band_fingerprints(location) if is_there else [location.fingerprint]
            self._read[row] = found
        return list(filter(None, [*self._read[row], location.fingerprint]))
