"""All the objects of a workspace, whichever of them a command was given."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from zlib import crc32

import numpy as np

from lensview.io.atomic import WriteError
from lensview.io.images.listing import Listing, NoStamps, list_objects
from lensview.io.images.locator import rebased
from lensview.io.workspace.folder import Gone, Manifest, Workspace
from lensview.io.workspace.label_folder import LabelFolder
from lensview.model.arrays import Ints
from lensview.model.catalogue import Catalogue
from lensview.model.reading import Reading
from lensview.model.stamp import Objects
from lensview.workflows.survey.identity import Labelled, has_new_files, identify, is_untouched

Joined = tuple[Ints, Catalogue]  # the object of each row of a table, or -1


@dataclass(eq=False)
class InputSet:
    """Paths that were opened together."""

    paths: tuple[Path, ...]
    listing: Listing | NoStamps
    objects: Objects  # as they were last seen, if there is no listing
    saved_fingerprints: int = -1  # how many its file holds; -1 if that file is out of date


@dataclass(frozen=True, eq=False)
class Contents:
    objects: Objects
    tables: list[Joined]  # that came with the stamps
    set_aside: tuple[str, ...]  # files that are no objects, each with the reason

    @classmethod
    def of(cls, listing: Listing, objects: Objects) -> "Contents":
        tables: list[Joined] = [
            (start + np.arange(len(table)), table) for start, table in listing.tables
        ]
        return cls(objects, tables, tuple(listing.set_aside))


class Inventory:
    """The objects of all a workspace's inputs. Opening stamps can add to it, but never shrinks it.

    Nothing is written until `save`.
    """

    def __init__(
        self, workspace: Workspace, manifest: Manifest, stored: Manifest | None, reading: Reading
    ) -> None:
        self._stored = stored
        self.workspace = workspace
        self.manifest = manifest
        self._reading = reading
        self.gone: Gone = set()  # labelled objects that have left
        self.newly_gone: list[str] = []
        self._sets: list[InputSet] = []
        self._visitor: InputSet | None = None  # what was opened, if it is not one of the sets
        self._is_trusted = True
        for number, paths in enumerate(manifest.inputs):
            self._sets.append(self._as_recorded(number, paths))
        self._before = [each.objects for each in self._sets]
        for each in self._sets:
            if isinstance(each.listing, Listing):
                others = [other.objects for other in self._sets if other is not each]
                each.objects = identify(each.listing, each.objects, lambda: self.labelled, others)

    def _as_recorded(self, number: int, paths: tuple[Path, ...]) -> InputSet:
        try:
            listing = list_objects(paths, self._reading, may_be_missing=True)
        except NoStamps as absence:
            known, gone = self.workspace.read_objects(number, paths[0], None)
            self.gone |= gone
            return InputSet(paths, absence, known, _count_read(known))
        known, gone = self.workspace.read_objects(number, listing.root, listing.objects)
        self.gone |= gone
        is_current = is_untouched(listing.objects, known)
        return InputSet(paths, listing, known, _count_read(known) if is_current else -1)

    def open(self, paths: tuple[Path, ...], *, may_add: bool) -> Contents:
        """The objects in `paths`, or all of them if no path is given. Call this once."""
        chosen = self._set_for(paths, may_add) if paths else None
        self._everything = self._combined()
        if any(each.saved_fingerprints < 0 or not _is_listed(each) for each in self._sets):
            self._note_gone()
        if chosen is None:
            return self._everything
        if isinstance(chosen.listing, NoStamps):
            return Contents(Objects.unlocated(self.workspace.folder, []), [], ())
        return Contents.of(chosen.listing, chosen.objects)

    @property
    def objects(self) -> Objects:
        """Every object once, even if it has copies among several inputs."""
        return self._everything.objects

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(path for each in self._sets for path in each.paths)

    @property
    def absence(self) -> NoStamps | None:
        """Why one of the sets of inputs holds nothing, if that is so."""
        return next(
            (each.listing for each in self._sets if isinstance(each.listing, NoStamps)), None
        )

    @cached_property
    def suggested_ids(self) -> set[str]:
        """The ids that the files themselves give to their objects."""
        listings = (each.listing for each in (*self._sets, self._visitor) if each)
        return {name for each in listings if isinstance(each, Listing) for name in each.ids}

    @cached_property
    def labelled(self) -> Labelled:
        """Every id that anyone has ever labelled, with the pixels that they last saw under it."""
        found: dict[str, set[str]] = defaultdict(set)
        for record in LabelFolder(self.workspace.labels, self.manifest.scheme).records():
            last: dict[str, str] = {}
            for event in record.events:
                last[event.label.id] = event.label.fingerprint or last.get(event.label.id, "")
            for name, fingerprint in last.items():
                found[name] |= {fingerprint} - {""}
        return dict(found)

    def _set_for(self, paths: tuple[Path, ...], may_add: bool) -> InputSet:
        for each in self._sets:
            if set(paths) == set(each.paths) or set(paths) == set(filter(Path.exists, each.paths)):
                return each
        listing = list_objects(paths, self._reading)
        nothing = Objects.unlocated(listing.root, [])
        others = [each.objects for each in self._sets]
        new = InputSet(paths, listing, identify(listing, nothing, lambda: self.labelled, others))
        listed = [each.objects for each in self._sets if _is_listed(each)]
        if may_add and has_new_files(new.objects, listed):
            kept = [each for each in self._sets if not _supersedes(new, each)]
            for each in kept:
                each.saved_fingerprints = -1  # its file may have another number now
            self._sets = [*kept, new]
            self.manifest = replace(self.manifest, inputs=tuple(each.paths for each in self._sets))
        else:
            self._visitor = new
        return new

    def _combined(self) -> Contents:
        sets = [*self._sets, *filter(None, [self._visitor])]
        parts = [Contents.of(s.listing, s.objects) for s in sets if isinstance(s.listing, Listing)]
        whole = (
            parts[0] if parts else Contents(Objects.unlocated(self.workspace.folder, []), [], ())
        )
        for part in parts[1:]:
            whole = _joined(whole, part)
        absent = tuple(str(each.listing) for each in self._sets if not _is_listed(each))
        return replace(whole, set_aside=whole.set_aside + absent)

    def _note_gone(self) -> None:
        left = {name for name, seen in self.labelled.items() if seen} - self.objects.rows_named(
            self.labelled
        ).keys()
        gone = {pair for pair in self.gone if pair[0] in left}
        for earlier in self._before:
            for name, row in earlier.rows_named(left).items():
                if (fingerprint := earlier.fingerprints[row].decode()) in self.labelled[name]:
                    gone.add((name, fingerprint))
        if gone:  # pixels that have newly appeared under another id have only moved
            arrived = _pairs(self.objects).difference(*map(_pairs, self._before))
            fingerprints = {fingerprint for _, fingerprint in arrived}
            gone = {pair for pair in gone if pair[1] not in fingerprints}
        if not any(earlier.revisions.any() for earlier in self._before):
            # With no earlier record to go by, every stamp has just been searched for them.
            present = set(self.objects.fingerprints.astype(str).tolist()) if left else set()
            gone |= {
                (name, each) for name in left for each in self.labelled[name] if each not in present
            }
        self.newly_gone = sorted({name for name, _ in gone - self.gone})
        if gone != self.gone:
            self.gone = gone
            self._sets[0].saved_fingerprints = -1

    def distrust_dates(self) -> None:
        """Make the next opening read the pixels, because a file has changed without a new date."""
        if self._is_trusted:
            self._is_trusted = False
            for each in self._sets:
                each.saved_fingerprints = -1
            self.save_objects()

    def save(self) -> None:
        if self.manifest != self._stored:
            self.workspace.write_manifest(self.manifest)
            self._stored = self.manifest
        self.save_objects()

    def save_objects(self) -> None:
        """Store the objects with the fingerprints read so far, unless the workspace is read-only."""
        for number, each in enumerate(self._sets):
            for read in (self.objects, *([self._visitor.objects] if self._visitor else [])):
                _copy_fingerprints(read, each.objects)
            count = _count_read(each.objects)
            if count != each.saved_fingerprints:
                objects = each.objects
                if not self._is_trusted:
                    objects = replace(objects, revisions=np.zeros_like(objects.revisions))
                with suppress(WriteError):
                    self.workspace.write_objects(number, objects, set() if number else self.gone)
                    each.saved_fingerprints = count


def _pairs(objects: Objects) -> Gone:
    return set(zip(objects.ids, objects.fingerprints.astype(str).tolist(), strict=True))


def _count_read(objects: Objects) -> int:
    return int(np.count_nonzero(objects.fingerprints != b""))


def _is_listed(inputs: InputSet) -> bool:
    return isinstance(inputs.listing, Listing)


def _supersedes(new: InputSet, old: InputSet) -> bool:
    """Whether the new paths hold the old ones, or are where they have moved to."""
    if not _is_listed(old):
        return not len(old.objects) or not set(old.objects.ids).isdisjoint(new.objects.ids)
    given = set(new.paths)
    return all(not given.isdisjoint((path, *path.parents)) for path in old.paths if path.exists())


def _joined(first: Contents, second: Contents) -> Contents:
    own = first.objects
    other = second.objects
    rows = [row for row, name in enumerate(other.ids) if name not in own.row_of]
    locators = rebased(other.locators, other.root, own.root)
    # Signatures know only the paths below their own root, which two sets may have in common.
    salt = np.uint64(crc32(os.fsencode(other.root)))
    objects = own.followed_by(
        replace(other, locators=locators, signatures=other.signatures ^ salt), rows
    )
    places = objects.rows_of(other.ids)
    tables = [(places[at], table) for at, table in second.tables]
    return Contents(objects, first.tables + tables, first.set_aside + second.set_aside)


def _copy_fingerprints(read: Objects, target: Objects) -> None:
    if read is not target:
        for row in np.flatnonzero(target.fingerprints == b"").tolist():
            at = read.row_of.get(target.ids[row])
            if at is not None and read.revisions[at] == target.revisions[row]:
                target.fingerprints[row] = read.fingerprints[at]
