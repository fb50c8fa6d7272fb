"""Find the objects in files and folders, opening as few of them as possible."""

import hashlib
import os
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from lensview.io.layouts.arrays import Container, explaining_errors, open_container
from lensview.io.layouts.contents import MOST_BANDS, Layer, layers_of, planes_are
from lensview.io.layouts.file_list import groups_listed_in
from lensview.io.layouts.grouping import Group, group_by_name
from lensview.io.layouts.locator import Part, locator_of
from lensview.io.layouts.names import parse_name, stem
from lensview.io.workspace import MANIFEST
from lensview.model.catalogue import Catalogue
from lensview.model.errors import AmbiguousLayout, BadStamp, LensviewError
from lensview.model.stamp import Objects

MAX_OBJECTS = 20_000_000
_OPEN_ALL_BELOW, _PROBES, _PEERS = 60, 12, 5
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".ecsv", ".vot", ".xml", ".cat", ".lst", ".list", ".dat")


@dataclass(eq=False)
class Listing:
    """Ids are those that the files suggest; they may repeat."""

    root: Path
    ids: list[str] = field(default_factory=list)
    locators: list[str] = field(default_factory=list)
    signatures: "array[int]" = field(default_factory=lambda: array("Q"))
    tables: list[tuple[int, Catalogue]] = field(default_factory=list)  # from which row on
    set_aside: list[str] = field(default_factory=list)  # each with its reason
    _states: dict[str, tuple[int, int]] = field(default_factory=dict)

    @property
    def objects(self) -> Objects:
        signatures = np.frombuffer(self.signatures, np.uint64)
        return Objects(self.root, self.ids, self.locators, signatures)

    def add(self, name: str, parts: Sequence[Part]) -> None:
        self.ids.append(name)
        self.locators.append(locator_of(parts))
        self.signatures.append(self._signature(parts))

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
        locator = locator_of(parts)
        self.ids += (
            own if all(own) else [given or f"{name}_{index}" for index, given in enumerate(own)]
        )
        self.locators += [f"{locator}{index}" for index in range(count)]
        self.signatures.frombytes(
            (np.arange(count, dtype=np.uint64) + np.uint64(self._signature(parts))).tobytes()
        )

    def state_of(self, path: str) -> tuple[int, int]:
        """A file's size and date; zeros if it is missing."""
        if path not in self._states:
            try:
                status = os.stat(f"{self.root}/{path}")
                self._states[path] = status.st_size, status.st_mtime_ns
            except OSError:
                self._states[path] = 0, 0
        return self._states[path]

    def _signature(self, parts: Sequence[Part]) -> int:
        state = repr([(*part, self.state_of(part.path)) for part in parts])
        return int.from_bytes(hashlib.blake2b(state.encode(), digest_size=8).digest())


def list_objects(paths: Sequence[Path], planes: str = "") -> Listing:
    """`planes` settles what a file's planes are, "bands" or "objects", where the file does not."""
    for path in paths:
        if not path.exists():
            raise LensviewError(f"no such file or folder: {path}")
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    listing = Listing(root)
    tables = [path for path in paths if _is_table(path, len(paths) == 1)]
    for path in tables:
        groups, table = groups_listed_in(path, root)
        listing.tables.append((len(listing.ids), table))
        for group in groups:
            listing.add(group.name, _parts(group))

    files = {file for path in paths if path not in tables for file in _files(path)}
    relative = sorted(file[len(str(root)) :].lstrip(os.sep).replace(os.sep, "/") for file in files)
    groups, aside = group_by_name(relative, root.name)
    listing.set_aside += [
        f"{path}: a PSF, weight or mask with no image of its own" for path in aside
    ]
    for group, is_opened in zip(groups, _worth_opening(listing, groups, planes), strict=True):
        if is_opened:
            _add_contents(listing, group, planes, has_peers=len(groups) >= _PEERS)
        else:
            listing.add(group.name, _parts(group))
    if not listing.ids:
        why = f" ({listing.set_aside[0]})" if listing.set_aside else ": no FITS, HDF5 or .npy files"
        raise LensviewError(f"no stamps in {', '.join(map(str, paths))}{why}")
    return listing


def _is_table(path: Path, is_alone: bool) -> bool:
    if not path.is_file() or path.suffix.lower() in _TABLE_SUFFIXES:
        return path.is_file()
    if is_alone:
        with suppress(BadStamp), explaining_errors(), open_container(path) as container:
            return container.has_table and not container.arrays and not h5py.is_hdf5(path)
    return False


def _files(path: Path) -> Iterator[str]:
    if not path.is_dir():
        yield str(path)
    visited = set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        is_wanted = MANIFEST not in names and os.path.realpath(folder) not in visited
        visited.add(os.path.realpath(folder))
        subfolders[:] = sorted(
            n for n in subfolders if is_wanted and n[0] != "." and n != "__MACOSX"
        )
        yield from (os.path.join(folder, n) for n in names if is_wanted and n[0] != "." and stem(n))


def _parts(group: Group) -> list[Part]:
    return [Part(member.path, member.band, member.role) for member in group.members]


def _worth_opening(listing: Listing, groups: Sequence[Group], planes: str) -> list[bool]:
    """Among many files, only outsize ones can be stacks, unless a sample of the rest says so."""
    if len(groups) < _OPEN_ALL_BELOW:
        return [True] * len(groups)
    trial = Listing(listing.root)
    sample = groups[:: len(groups) // _PROBES]
    for group in sample:
        _add_contents(trial, group, planes, has_peers=True)
    if len(trial.ids) > len(sample):
        return [True] * len(groups)
    sizes = np.array([listing.state_of(group.members[0].path)[0] for group in groups])
    return list((sizes > 8 * np.median(sizes)).tolist())


def _add_contents(listing: Listing, group: Group, planes: str, *, has_peers: bool) -> None:
    path = group.members[0].path
    try:
        with explaining_errors(), open_container(listing.root / path) as container:
            layers = layers_of(container.arrays)
            images = [layer for layer in layers if layer.role == "image"]
            if not images and (container.arrays or container.has_table):
                listing.set_aside.append(f"{path}: it holds no galaxy image")
            elif images and images[0].array.sky_at and _is_one_each(images):
                _add_datasets(listing, path, container)
            elif images and images[0].array.sky_at and len(stacks := _stacks_in(container)) > 1:
                _add_stacks(listing, group, stacks, container)
            elif images and _holds_many(
                group, images, planes or _hint(container, images), has_peers
            ):
                _add_many(listing, group, layers, container)
            else:
                listing.add(group.name, _parts(group))
    except BadStamp:
        listing.add(group.name, _parts(group))  # reading it will say why


def _is_one_each(images: Sequence[Layer]) -> bool:
    """Whether HDF5 datasets are an object each, not a stack."""
    shape = images[0].array.shape
    return len(shape) == 2 or (
        len(images) > MOST_BANDS and len(shape) == 3 and shape[0] <= MOST_BANDS
    )


def _hint(container: Container, images: Sequence[Layer]) -> str:
    """A cube that comes with an id for each plane is a stack."""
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
        listing.add_stack(group.name, _parts(group), count, container.columns(count, images[0].key))
        return
    # An object to an extension. Sidecar files and other bands hold theirs at the same places.
    starts = [number for number, layer in enumerate(layers) if layer.role == "image"]
    has_names = len({array.name for array in images} - {""}) == len(images)
    for index, (start, end) in enumerate(zip(starts, [*starts[1:], len(layers)], strict=True)):
        parts = [
            Part(
                member.path,
                member.band,
                member.role if member.role not in ("", "image") else layer.role,
                layer.array.key,
            )
            for member in group.members
            for layer in layers[start:end]
        ]
        name = images[index].name
        listing.add(
            parse_name(name, bands=False).rest if has_names else f"{group.name}_{index}", parts
        )


def _add_datasets(listing: Listing, path: str, container: Container) -> None:
    """HDF5 groups and datasets are named as folders and files would be."""
    groups, _ = group_by_name([array.key for array in container.arrays], stem(path) or path)
    for group in groups:
        listing.add(
            group.name, [Part(path, m.band, m.role or "image", m.path) for m in group.members]
        )


def _stacks_in(container: Container) -> list[Group]:
    """Datasets such as X_train and X_test are sets of objects, unlike g and r."""
    return group_by_name([array.key for array in container.arrays], "")[0]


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
