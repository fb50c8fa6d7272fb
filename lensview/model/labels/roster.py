"""What one grader is shown: every object, and perhaps hidden tests."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from lensview.model.arrays import Floats, Ints
from lensview.model.labels.grades import GRADES, PAINTED, REPEATS


def lottery(ids: Sequence[str], seed: int, draw: int = 0) -> Floats:
    """A repeatable random number from 0 to 1 for each id. It does not depend on the other ids."""
    mixed = np.array([crc32(name.encode(errors="replace")) for name in ids], np.uint64)
    mixed += np.uint64((seed * 8 + draw + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed / 2.0**64


class Roster:
    """Numbers the *entries* to show: first each object, by its row, and then the hidden tests."""

    def __init__(
        self, ids: Sequence[str], repeat_share: float = 0, painted_share: float = 0
    ) -> None:
        self._ids = ids
        self._repeats, self._painted = (
            np.flatnonzero(lottery(ids, 0, draw) < share) if share else np.zeros(0, int)
            for draw, share in ((1, repeat_share), (2, painted_share))
        )
        self._rows = np.concatenate([np.arange(len(ids)), self._repeats, self._painted])

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, entry: int) -> int:
        return int(self._rows[entry])

    def key(self, entry: int) -> tuple[str, str]:
        """The object's id, and the ledger in which this entry's label is kept."""
        beyond = entry - len(self._ids)
        ledger = GRADES if beyond < 0 else REPEATS if beyond < len(self._repeats) else PAINTED
        return self._ids[self.row(entry)], ledger

    def entry(self, row: int, ledger: str) -> int:
        """The entry of an object's hidden test in this ledger, or its own row if it has none."""
        tests = len(self._ids) + np.flatnonzero(self._rows[len(self._ids) :] == row)
        return next((int(each) for each in tests if self.key(int(each))[1] == ledger), row)

    def shuffled(self, seed: int) -> Ints:
        """All entries in a seeded order, in which a repeat comes well after its first showing."""
        places = lottery(self._ids, seed)
        spare = lottery(self._ids, seed, 3) if len(self) > len(places) else places
        later = (places + (1 - places) * (0.3 + 0.7 * spare))[self._repeats]
        return np.argsort(np.concatenate([places, later, spare[self._painted]]), kind="stable")
