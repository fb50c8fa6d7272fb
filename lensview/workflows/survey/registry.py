"""The one owner of identity: which pixels each object has, and under which id.

An object's key is its id with the fingerprint of its pixels. Labels, marks, imported scores, lens
models and training sets are stored under keys, and `Registry.place` says which objects those mean
now. Computed results are stored under `Objects.contents`, which covers every band.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path

import numpy as np

from lensview.io.atomic import WriteError
from lensview.io.images.listing import Listing, NoStamps, list_objects
from lensview.io.images.stamps import band_fingerprints, is_as_listed
from lensview.io.workspace.folder import Gone, Manifest, Workspace
from lensview.io.workspace.label_folder import LabelFolder
from lensview.model.arrays import Ints
from lensview.model.reading import Reading
from lensview.model.results import ResultBatch
from lensview.model.stamp import FINGERPRINT, Objects, StampLocation
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.inputs import Contents, InputSet
from lensview.workflows.survey.naming import has_new_files, identify, is_untouched
from lensview.workflows.survey.pairing import Pairing, Records

Keys = Mapping[str, str]  # a fingerprint for each id
_SUFFIX_LENGTH = 6  # of a fingerprint, after an id that is another object's here


class Registry:
    """The objects of all a workspace's inputs. Opening stamps can add to it, but never shrinks it.

    Nothing is written until `save`. From then on, what it learns of the pixels is stored at once.
    """

    def __init__(
        self,
        workspace: Workspace | None,
        manifest: Manifest,
        stored: Manifest | None,
        reading: Reading,
    ) -> None:
        self._stored = stored
        self.workspace = workspace
        self.manifest = manifest
        self._reading = reading
        self._gone: Gone = set()  # labelled objects that have left
        self.newly_gone: list[str] = []
        self._visitor: InputSet | None = None  # what was opened, if it is not one of the sets
        self._is_trusted = True
        self._may_write = False
        self._sets = [self._as_recorded(*each) for each in enumerate(manifest.inputs)]
        self._before = [each.objects for each in self._sets]
        for each in self._sets:
            if isinstance(each.listing, Listing):
                others = [other.objects for other in self._sets if other is not each]
                each.objects = identify(each.listing, each.objects, lambda: self.labelled, others)

    # Opening

    def _as_recorded(self, number: int, paths: tuple[Path, ...]) -> InputSet:
        if self.workspace is None:
            found = list_objects(paths, self._reading)
            return InputSet(paths, found, Objects.unlocated(found.root, []))
        try:
            listing = list_objects(paths, self._reading, may_be_missing=True)
        except NoStamps as absence:
            known, gone = self.workspace.read_objects(number, paths[0], None)
            self._gone |= gone
            return InputSet(paths, absence, known, is_saved=True)
        known, gone = self.workspace.read_objects(number, listing.root, listing.objects)
        self._gone |= gone
        return InputSet(paths, listing, known, is_untouched(listing.objects, known))

    def open(self, paths: tuple[Path, ...], *, may_add: bool) -> Contents:
        """The objects in `paths`, or all of them if no path is given. Call this once."""
        chosen = self._set_for(paths, may_add) if paths else None
        self._all_sets = [*self._sets, *filter(None, [self._visitor])]
        everything = reduce(Contents.joined, map(Contents.of, self._all_sets))
        self.objects = everything.objects  # each once, even if it has copies among several inputs
        if self.workspace and not all(each.is_saved and each.is_listed for each in self._sets):
            self._note_gone()
        return Contents.of(chosen) if chosen else everything

    def _set_for(self, paths: tuple[Path, ...], may_add: bool) -> InputSet:
        for each in self._sets:
            if set(paths) == set(each.paths) or set(paths) == set(filter(Path.exists, each.paths)):
                return each
        listing = list_objects(paths, self._reading)
        nothing = Objects.unlocated(listing.root, [])
        others = [each.objects for each in self._sets]
        new = InputSet(paths, listing, identify(listing, nothing, lambda: self.labelled, others))
        listed = [each.objects for each in self._sets if each.is_listed]
        if may_add and has_new_files(new.objects, listed):
            kept = [each for each in self._sets if not new.supersedes(each)]
            for each in kept:
                each.is_saved = False  # its file may have another number now
            self._sets = [*kept, new]
            self.manifest = replace(self.manifest, inputs=tuple(each.paths for each in self._sets))
        else:
            self._visitor = new
        return new

    def _note_gone(self) -> None:
        here = self.objects.rows_named(self.labelled)
        left = {name for name, seen in self.labelled.items() if seen and name not in here}
        gone = {pair for pair in self._gone if pair[0] in left}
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
        self.newly_gone = sorted({name for name, _ in gone - self._gone})
        if gone != self._gone:
            self._gone = gone
            self._sets[0].is_saved = False

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(path for each in self._sets for path in each.paths)

    @property
    def absence(self) -> NoStamps | None:
        """Why one of the sets of inputs holds nothing, if that is so."""
        listings = (each.listing for each in self._sets)
        return next((each for each in listings if isinstance(each, NoStamps)), None)

    @cached_property
    def suggested_ids(self) -> set[str]:
        """The ids that the files themselves give to their objects."""
        listings = (each.listing for each in self._all_sets)
        return {name for each in listings if isinstance(each, Listing) for name in each.ids}

    @cached_property
    def labelled(self) -> Records:
        """Every id that anyone has ever labelled, with the pixels that they last saw under it."""
        found: dict[str, set[str]] = defaultdict(set)
        folder = self.workspace and LabelFolder(self.workspace.labels, self.manifest.scheme)
        for record in folder.records() if folder else ():
            last: dict[str, str] = {}
            for event in record.events:
                last[event.label.id] = event.label.fingerprint or last.get(event.label.id, "")
            for name, fingerprint in last.items():
                found[name] |= {fingerprint} - {""}
        return dict(found)

    # Keys

    def keys(self, names: Iterable[str], workers: Workers) -> dict[str, str]:
        """The keys under which to store something about these objects."""
        objects = self.objects
        rows = objects.rows_named(set(names))
        self._read(rows.values(), workers)
        return {name: objects.fingerprints[row].decode() for name, row in rows.items()}

    def place(self, keys: Keys, workers: Workers | None) -> dict[str, str]:
        """The present id of each stored key, where that differs from the stored id.

        No two keys get the same id, and a key whose pixels are not here gets an id that no object
        has. A key with no fingerprint goes by its id. With no `workers`, stamps that have never
        been read are not searched.
        """
        objects = self.objects
        keys = {name: fingerprint for name, fingerprint in keys.items() if fingerprint}
        rows = objects.rows_named(keys) if keys else {}
        at = np.array(list(rows.values()), int)
        if workers:
            self._read(at, workers)
        is_same = objects.fingerprints[at] == np.array([keys[name] for name in rows], FINGERPRINT)
        settled = {name for name, same in zip(rows, is_same.tolist(), strict=True) if same}
        settled |= {name for name, seen in self._gone if keys.get(name) == seen} - rows.keys()
        strays = {name: keys[name] for name in keys.keys() - settled}
        if not strays:
            return {}
        pairing = Pairing(objects)
        named = [(name, rows[name]) for name in strays.keys() & rows.keys()]
        # An object that cannot be read may recover, so it keeps what is stored under its id.
        settled |= {name for name, row in named if pairing.is_unreadable(row)}

        def search(fingerprints: set[str]) -> list[int]:
            sought = np.array(list(fingerprints), FINGERPRINT)
            if workers and not np.isin(sought, objects.fingerprints).all():
                self._read(range(len(objects)), workers)
            holders = np.flatnonzero(np.isin(objects.fingerprints, sought)).tolist()
            return [row for row in holders if objects.ids[row] not in settled]

        pairing.pair({name: [strays[name]] for name in strays.keys() - settled}, named, search)
        ids = {name: objects.ids[row] for name, row in pairing.rows.items()}
        absent = {name: strays[name] for name in sorted(strays.keys() - settled - ids.keys())}
        ids |= self._ids_of_absent(absent, {*settled, *ids.values()}) if absent else {}
        return {name: own for name, own in ids.items() if own != name}

    def rows_in(self, objects: Objects, keys: Keys, workers: Workers) -> Ints:
        """The rows of these `objects` that the stored keys mean now."""
        ids = self.place(keys, workers)
        return objects.rows_of(ids.get(name, name) for name in keys)

    def _ids_of_absent(self, keys: Keys, taken: set[str]) -> dict[str, str]:
        """Ids for pixels that are not here. Every file that has those pixels gets the same id."""

        def apart(name: str, fingerprint: str) -> str:
            others = set(self.labelled.get(name, ())) - {fingerprint}
            is_in_use = others or name in self.objects.row_of
            return f"{name}~{fingerprint[:_SUFFIX_LENGTH]}" if is_in_use else name

        earlier: dict[str, list[str]] = {fingerprint: [] for fingerprint in keys.values()}
        for name, fingerprint in sorted(self._gone):
            earlier.get(fingerprint, []).append(name)
        for name, fingerprints in sorted(self.labelled.items()):
            for fingerprint in filter(earlier.__contains__, fingerprints):
                earlier[fingerprint].append(apart(name, fingerprint))
        ids = {}
        for name, fingerprint in keys.items():
            choices = (*earlier[fingerprint], apart(name, fingerprint), f"{name}~{fingerprint}")
            ids[name] = next((each for each in choices if each not in taken), choices[-1])
            taken.add(ids[name])
        return ids

    # Learning what the files hold

    def note_seen(self, keys: Keys) -> None:
        """Keep the fingerprints of stamps that were shown, so that they are known if they are renamed."""
        rows = self.objects.rows_named(keys) if keys else {}
        self._note(self.objects, list(rows.values()), [keys[name] for name in rows])
        self.store()

    def note_measured(self, objects: Objects, rows: Ints, batch: ResultBatch) -> None:
        """Keep what a worker found in these rows' files. Call `store` after the last batch."""
        self._note(objects, rows, batch.fingerprints, batch.contents)

    def note_changed(self, location: StampLocation) -> None:
        """If a file has changed without a new date, make the next opening read all the pixels."""
        if self._is_trusted and is_as_listed(location):
            self._is_trusted = False
            for each in self._sets:
                each.is_saved = False
            self.store()

    def _read(self, rows: Iterable[int], workers: Workers) -> None:
        objects = self.objects
        unread = np.fromiter(rows, int)
        unread = unread[objects.fingerprints[unread] == b""]
        if len(unread):
            locations = [objects[row] for row in unread.tolist()]
            self._note(objects, unread, workers.each("Checking the pixels", _own, locations))
            self.store()

    def _note(
        self,
        objects: Objects,
        rows: Sequence[int] | Ints,
        fingerprints: Sequence[str] | np.ndarray,
        contents: Ints | int = 0,
    ) -> None:
        """Fill in what is unknown, in every list of objects that has these rows' files."""
        rows = np.array(rows, int)
        news = np.array(fingerprints, FINGERPRINT), np.broadcast_to(np.uint64(contents), len(rows))
        for target in {objects, self.objects, *(each.objects for each in self._all_sets)}:
            at = rows
            if target is not objects:
                at = np.array([target.row_of.get(objects.ids[row], -1) for row in rows], int)
            is_same = at >= 0
            is_same[is_same] = target.revisions[at[is_same]] == objects.revisions[rows[is_same]]
            for column, values in zip((target.fingerprints, target.contents), news, strict=True):
                unknown = column.dtype.type()
                is_new = is_same & (values != unknown)
                is_new[is_new] = column[at[is_new]] == unknown
                column[at[is_new]] = values[is_new]
                for each in self._sets:
                    each.is_saved &= not (each.objects is target and is_new.any())

    def save(self) -> None:
        if self.workspace and self.manifest != self._stored:
            self.workspace.write_manifest(self.manifest)
            self._stored = self.manifest
        self._may_write = True
        self.store()

    def store(self) -> None:
        """Write down what has been learnt of the objects, unless the workspace is read-only."""
        for number, each in enumerate(self._sets):
            if self.workspace and self._may_write and not each.is_saved:
                objects = each.objects
                if not self._is_trusted:
                    objects = replace(objects, revisions=np.zeros_like(objects.revisions))
                each.is_saved = True
                with suppress(WriteError):
                    self.workspace.write_objects(number, objects, set() if number else self._gone)


def _own(location: StampLocation) -> str:
    return band_fingerprints(location)[0] if is_as_listed(location) else ""


def _pairs(objects: Objects) -> Gone:
    return set(zip(objects.ids, objects.fingerprints.astype(str).tolist(), strict=True))
