"""Find the objects in files and folders, opening as few of them as possible."""

import hashlib
import os
from array import array
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from zlib import crc32

import h5py
import numpy as np

from lensview.io.images.arrays import Container, explaining_errors
from lensview.io.images.containers.hdf5 import is_exported
from lensview.io.images.file_list import groups_listed_in
from lensview.io.images.folders import files_in
from lensview.io.images.grouping import Group, group_by_name
from lensview.io.images.hsc_cutouts import join_hsc_bands
from lensview.io.images.locator import FileState, Part, locator_of, revision_of
from lensview.io.images.names import parse_name
from lensview.io.images.readers import open_container, stem
from lensview.io.images.roles import MOST_BANDS, Layer, layers_of, planes_are
from lensview.io.outputs import FIGURE, may_be_figure
from lensview.model.catalogue import Catalogue
from lensview.model.errors import AmbiguousLayout, BadStamp, LensviewError
from lensview.model.locators import Locators
from lensview.model.reading import Reading
from lensview.model.stamp import FINGERPRINT, Objects
from lensview.model.text import storable

MAX_OBJECTS = 20_000_000  # their ids and locations take a few GB
_OPEN_ALL_BELOW, _PROBES = 60, 12  # files; opening more would delay the first picture
_PEERS = 5  # so many files of one kind are a file for each object
_OUTSIZE = 8  # times the median size; compression does not make stamps differ so much
_TABLE_SUFFIXES = ".csv .tsv .txt .ecsv .vot .xml .cat .lst .list .dat .parquet .parq".split()


class Naming(IntEnum):
    """Where an object's id comes from."""

    FILE = 0  # the name of its file, folder or dataset
    STATED = 1  # an id column, or an extension's name
    ROW = 2  # its index in a file that gives no names


class NoStamps(LensviewError):
    """None of the paths holds any stamps."""


@dataclass(eq=False)
class Listing:
    """The objects that were found, under the ids that their files suggest. These may repeat."""

    root: Path
    reading: Reading
    ids: list[str] = field(default_factory=list)
    locators: Locators = field(default_factory=Locators)
    namings: bytearray = field(default_factory=bytearray)
    tables: list[tuple[int, Catalogue]] = field(default_factory=list)  # from which row on
    set_aside: list[str] = field(default_factory=list)  # each with its reason
    _signatures: "array[int]" = field(default_factory=lambda: array("Q"))
    _revisions: "array[int]" = field(default_factory=lambda: array("Q"))
    _inodes: "array[int]" = field(default_factory=lambda: array("Q"))
    _states: dict[str, FileState] = field(default_factory=dict)

    @cached_property
    def objects(self) -> Objects:
        signatures, revisions, inodes = (
            np.frombuffer(numbers, np.uint64)
            for numbers in (self._signatures, self._revisions, self._inodes)
        )
        unread = np.zeros(len(self.ids), FINGERPRINT), np.zeros(len(self.ids), np.uint64)
        return Objects(
            self.root, self.ids, self.locators, signatures, revisions, inodes, *unread, self.reading
        )

    def add(
        self,
        name: str,
        parts: Sequence[Part],
        naming: Naming = Naming.FILE,
        *,
        is_from_table: bool = False,
    ) -> None:
        signature, revision, inode = self._hashes(parts)
        if is_from_table:  # its id may change with the table, while its files stay as they were
            inode ^= crc32(storable(name).encode())
        self.ids.append(storable(name))
        self.locators.append(locator_of(parts))
        self.namings.append(naming)
        self._signatures.append(signature)
        self._revisions.append(revision)
        self._inodes.append(inode)

    def add_stack(
        self, name: str, parts: Sequence[Part], count: int, table: Catalogue | None
    ) -> None:
        if count > MAX_OBJECTS:
            raise LensviewError(
                f"{parts[0].path} claims {count:,} objects; the limit is {MAX_OBJECTS:,}"
            )
        own = table.ids() if table and table.id_column else [""] * count
        if table:
            self.tables.append((len(self.ids), table))
        if all(own):
            self.ids += own
            self.namings += bytes([Naming.STATED]) * count
        else:
            name = storable(name)
            self.ids += [given or f"{name}_{index}" for index, given in enumerate(own)]
            self.namings += bytes(Naming.STATED if given else Naming.ROW for given in own)
        self.locators.append(locator_of(parts), count)
        signature, revision, inode = self._hashes(parts)
        self._signatures.frombytes(
            (np.arange(count, dtype=np.uint64) + np.uint64(signature)).tobytes()
        )
        self._revisions += array("Q", [revision]) * count
        self._inodes += array("Q", [inode]) * count

    def state_of(self, path: str) -> FileState:
        if path not in self._states:
            self._states[path] = FileState.of(f"{self.root}/{path}")
        return self._states[path]

    def _hashes(self, parts: Sequence[Part]) -> tuple[int, int, int]:
        """The signature, revision and inode of `Objects`."""
        states = [self.state_of(part.path) for part in parts]
        dated = repr([(*part, state[:2]) for part, state in zip(parts, states, strict=True)])
        dated += repr(self.reading.roles) if self.reading.roles else ""
        dated += self.reading.pixels
        signature = int.from_bytes(hashlib.blake2b(dated.encode(), digest_size=8).digest())
        return signature, revision_of(states), sum([state.inode for state in states]) % 2**64


def list_objects(
    paths: Sequence[Path], reading: Reading, *, may_be_missing: bool = False
) -> Listing:
    missing = [path for path in paths if not path.exists()]
    if missing and (not may_be_missing or len(missing) == len(paths)):
        raise NoStamps(f"no such file or folder: {missing[0]}")
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    listing = Listing(
        root, reading, set_aside=[f"{path}: no such file or folder" for path in missing]
    )
    paths = [path for path in paths if path.exists()] if missing else paths
    tables = [path for path in paths if _is_table(path, len(paths) == 1)]
    for path in tables:
        groups, table = groups_listed_in(path, root, reading)
        listing.tables.append((len(listing.ids), table))
        for group in groups:
            listing.add(group.name, group.members, Naming.STATED, is_from_table=True)
    found = [files_in(path) for path in paths if path not in tables]
    files = {file for best, _ in found for file in best}
    if lesser := sorted({file for _, rest in found for file in rest} - files):
        more = f" and {len(lesser) - 1:,} more" * (len(lesser) > 1)
        reason = "of another kind than the stamps; to open such files, name them"
        listing.set_aside.append(f"{os.path.relpath(lesser[0], root)}{more}: {reason}")
    start = len(str(root))
    relative = sorted(file[start:].lstrip(os.sep).replace(os.sep, "/") for file in files)
    if len(outputs := _own_outputs(listing, relative, paths)) < len(relative):
        relative = [path for path in relative if path not in outputs] if outputs else relative
        listing.set_aside += [f"{path}: lensview exported it" for path in sorted(outputs)]
    groups, aside = group_by_name(relative, root.name, reading)
    groups = join_hsc_bands(groups, root)
    listing.set_aside += [
        f"{path}: a PSF, weight or mask with no image of its own" for path in aside
    ]
    for group, is_opened in zip(groups, _worth_opening(listing, groups), strict=True):
        if is_opened:
            _add_contents(listing, group, has_peers=len(groups) >= _PEERS)
        else:
            listing.add(group.name, group.members)
    if not listing.ids:
        why = (
            f" ({listing.set_aside[0]})"
            if listing.set_aside
            else ": no FITS, HDF5, NumPy, ASDF, PNG or JPEG files"
        )
        raise NoStamps(f"no stamps in {', '.join(map(str, paths))}{why}")
    return listing


def _is_table(path: Path, is_alone: bool) -> bool:
    if not path.is_file() or path.suffix.lower() in _TABLE_SUFFIXES:
        return path.is_file()
    if is_alone:
        with suppress(BadStamp), explaining_errors(), open_container(path) as container:
            return container.has_table and not container.arrays and not h5py.is_hdf5(path)
    return False


def _own_outputs(listing: Listing, files: Sequence[str], named: Sequence[Path]) -> set[str]:
    """The files that lensview exported among the stamps, except any that the user named."""
    suspects = [path for path in files if path.lower().endswith((".h5", ".hdf5"))]
    if len(suspects) >= _OPEN_ALL_BELOW:
        suspects = _odd_ones(listing, suspects)
    pictures = (path for path in files if path[-4:].lower() == ".png")
    figures = (path for path in pictures if may_be_figure(listing.state_of(path).size))
    outputs = {path for path in suspects if is_exported(listing.root / path)}
    outputs |= {path for path in figures if FIGURE.is_kind_of(listing.root / path)}
    return {path for path in outputs if listing.root / path not in named}


def _odd_ones(listing: Listing, files: Sequence[str]) -> list[str]:
    """The newest of the files whose size is rare, as that of a catalogue among stamps is."""
    sizes = [listing.state_of(path).size for path in files]
    counts = Counter(sizes)
    odd = [path for path, size in zip(files, sizes, strict=True) if counts[size] <= _PEERS]
    return sorted(odd, key=lambda path: -listing.state_of(path).modified_ns)[:_PROBES]


def _worth_opening(listing: Listing, groups: Sequence[Group]) -> list[bool]:
    """Which files may be stacks. Among many, that is the outsize ones, unless a sample shows more."""
    if len(groups) < _OPEN_ALL_BELOW:
        return [True] * len(groups)
    trial = Listing(listing.root, listing.reading)
    sample = groups[:: len(groups) // _PROBES]
    for group in sample:
        _add_contents(trial, group, has_peers=True)
    if len(trial.ids) > len(sample):
        return [True] * len(groups)
    files = [group.members[0].path for group in groups]
    sizes = np.array([listing.state_of(path).size for path in files])
    odd = set(_odd_ones(listing, files))
    is_outsize = (sizes > _OUTSIZE * np.median(sizes)).tolist()
    return [large or path in odd for path, large in zip(files, is_outsize, strict=True)]


def _add_contents(listing: Listing, group: Group, *, has_peers: bool) -> None:
    path = group.members[0].path
    reading = listing.reading
    try:
        with explaining_errors(), open_container(listing.root / path) as container:
            layers = layers_of(container.arrays, reading, path)
            images = [layer for layer in layers if layer.role == "image"]
            if not images and (container.arrays or container.has_table):
                listing.set_aside.append(f"{path}: it holds no galaxy image")
            elif images and images[0].array.sky_at and _is_one_each(images):
                _add_datasets(listing, path, container)
            elif (
                images and images[0].array.sky_at and len(stacks := _stacks_in(layers, reading)) > 1
            ):
                _add_stacks(listing, group, stacks, container)
            elif images and _holds_many(
                group, images, reading.planes or _hint(container, images), has_peers
            ):
                _add_many(listing, group, layers, container)
            else:
                listing.add(group.name, group.members)
    except BadStamp:
        listing.add(group.name, group.members)  # reading it will say why


def _is_one_each(images: Sequence[Layer]) -> bool:
    """Whether HDF5 datasets are an object each, not a stack."""
    shape = images[0].array.shape
    return len(shape) == 2 or (
        len(images) > MOST_BANDS and len(shape) == 3 and shape[0] <= MOST_BANDS
    )


def _hint(container: Container, images: Sequence[Layer]) -> str:
    """Returns "objects" for a cube that comes with an id for each plane."""
    shape = images[0].array.shape
    table = container.columns(shape[0], "") if len(shape) == 3 and shape[0] <= MOST_BANDS else None
    return "objects" if table and table.id_column else ""


def _holds_many(group: Group, images: Sequence[Layer], planes: str, has_peers: bool) -> bool:
    one_band = bool(group.members[0].band) and len(group.members) > 1
    guess, is_certain = planes_are(images, one_band=one_band, has_peers=has_peers)
    answer = guess if is_certain else planes or guess
    if not answer:
        count = len(images) if len(images) > 1 else images[0].array.shape[0]
        raise AmbiguousLayout(group.members[0].path, count)
    return answer == "objects"


def _add_many(
    listing: Listing, group: Group, layers: Sequence[Layer], container: Container
) -> None:
    images = [layer.array for layer in layers if layer.role == "image"]
    if len(images[0].shape) > 2:
        count = images[0].shape[0]
        listing.add_stack(group.name, group.members, count, container.columns(count, images[0].key))
        return
    # An object to an extension. Sidecar files and other bands hold theirs at the same places.
    starts = [number for number, layer in enumerate(layers) if layer.role == "image"]
    has_names = len({array.name for array in images} - {""}) == len(images)
    for index, (start, end) in enumerate(zip(starts, [*starts[1:], len(layers)], strict=True)):
        parts = [
            Part(
                member.path,
                member.band,
                layer.role if member.is_image else member.role,
                layer.array.key,
            )
            for member in group.members
            for layer in layers[start:end]
        ]
        if has_names:
            listing.add(parse_name(images[index].name, bands=False).rest, parts, Naming.STATED)
        else:
            listing.add(f"{group.name}_{index}", parts, Naming.ROW)


def _add_datasets(listing: Listing, path: str, container: Container) -> None:
    """Add an HDF5 file's objects, reading its groups and datasets as folders and files."""
    groups, _ = group_by_name(
        [array.key for array in container.arrays], stem(path) or path, listing.reading
    )
    for group in groups:
        listing.add(
            group.name, [Part(path, m.band, m.role or "image", m.path) for m in group.members]
        )


def _stacks_in(layers: Sequence[Layer], reading: Reading) -> list[Group]:
    """Group datasets into stacks. X_train and X_test are two stacks, while g and r are one."""
    images = {layer.array.key for layer in layers if layer.role == "image"}
    groups, _ = group_by_name([layer.array.key for layer in layers], "", reading)
    return [group for group in groups if group.members[0].path in images]


def _add_stacks(
    listing: Listing, file: Group, stacks: Sequence[Group], container: Container
) -> None:
    counts = {array.key: array.shape[0] for array in container.arrays}
    for stack in stacks:
        key = stack.members[0].path
        parts = [
            Part(f.path, m.band or f.band, m.role or f.role or "image", m.path)
            for f in file.members
            for m in stack.members
        ]
        is_only_fit = (
            "/" in key or sum(counts[other.members[0].path] == counts[key] for other in stacks) == 1
        )
        table = container.columns(counts[key], key) if is_only_fit else None
        listing.add_stack(f"{file.name}_{stack.name}", parts, counts[key], table)
