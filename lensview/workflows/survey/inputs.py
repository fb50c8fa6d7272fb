"""The sets of paths that a workspace was given, and how their objects join into one list."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

import numpy as np

from lensview.io.images.listing import Listing, NoStamps
from lensview.io.images.locator import rebased
from lensview.model.arrays import Ints
from lensview.model.catalogue import Catalogue
from lensview.model.stamp import Objects

Joined = tuple[Ints, Catalogue]  # the object of each row of a table, or -1


@dataclass(eq=False)
class InputSet:
    """Paths that were opened together."""

    paths: tuple[Path, ...]
    listing: Listing | NoStamps
    objects: Objects  # as they were last seen, if there is no listing
    is_saved: bool = False  # whether its file in the workspace is up to date

    @property
    def is_listed(self) -> bool:
        return isinstance(self.listing, Listing)

    def supersedes(self, old: "InputSet") -> bool:
        """Whether these paths hold the old ones, or are where they have moved to."""
        if not old.is_listed:
            return not len(old.objects) or not set(old.objects.ids).isdisjoint(self.objects.ids)
        given = set(self.paths)
        return all(not given.isdisjoint((p, *p.parents)) for p in old.paths if p.exists())


@dataclass(frozen=True, eq=False)
class Contents:
    objects: Objects
    tables: list[Joined]  # that came with the stamps
    set_aside: tuple[str, ...]  # files that are no objects, each with the reason

    @classmethod
    def of(cls, inputs: InputSet) -> "Contents":
        listing = inputs.listing
        if isinstance(listing, NoStamps):
            return cls(Objects.unlocated(inputs.objects.root, []), [], (str(listing),))
        tables: list[Joined] = [
            (start + np.arange(len(table)), table) for start, table in listing.tables
        ]
        return cls(inputs.objects, tables, tuple(listing.set_aside))

    def joined(self, second: "Contents") -> "Contents":
        """These objects, followed by those of `second` that are not among them."""
        own = self.objects
        other = second.objects
        set_aside = self.set_aside + second.set_aside
        if not (len(own) and len(other)):
            return replace(self if len(own) else second, set_aside=set_aside)
        rows = [row for row, name in enumerate(other.ids) if name not in own.row_of]
        locators = rebased(other.locators, other.root, own.root)
        # Signatures know only the paths below their own root, which two sets may have in common.
        salt = np.uint64(crc32(os.fsencode(other.root)))
        objects = own.followed_by(
            replace(other, locators=locators, signatures=other.signatures ^ salt), rows
        )
        places = objects.rows_of(other.ids)
        tables = [(places[at], table) for at, table in second.tables]
        return Contents(objects, self.tables + tables, set_aside)
