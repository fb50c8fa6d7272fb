"""Open stamps, with or without a workspace."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lensview.io.atomic import WriteError
from lensview.io.label_store import grader_file, graders_in, read_events
from lensview.io.layouts.listing import list_objects
from lensview.io.layouts.locator import parse_locator
from lensview.io.layouts.names import stem
from lensview.io.stamps import read_stamp
from lensview.io.workspace import SUFFIX, Manifest, Workspace, is_workspace
from lensview.model.catalogue import Catalogue
from lensview.model.errors import BadStamp, LensviewError, LooksLikeTile
from lensview.model.grades import Scheme
from lensview.model.settings import Settings
from lensview.model.stamp import Objects, Source, Stamp
from lensview.workflows.description import Description, describe
from lensview.workflows.identity import identify, unique_names

_TILE_PX = 350
Paths = str | Path | Sequence[str | Path]


@dataclass(frozen=True, eq=False)
class Survey:
    """A sequence of stamps, read on demand by position or by id."""

    objects: Objects
    fingerprints: np.ndarray
    inputs: tuple[Path, ...]
    settings: Settings
    scheme: Scheme
    description: Description
    tables: list[
        tuple[int, Catalogue]
    ]  # that came with the stamps, and the row at which each starts
    workspace: Workspace | None = None
    set_aside: tuple[str, ...] = ()  # files that are no objects, each with the reason
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.objects)

    def __getitem__(self, key: int | str) -> Stamp:
        row = self.objects.row_of[key] if isinstance(key, str) else key
        return read_stamp(self.objects[row], self.settings.band)

    def __iter__(self) -> Iterator[Stamp]:
        """Every stamp that can be read."""
        for row in range(len(self)):
            with suppress(BadStamp):
                yield self[row]

    @property
    def ids(self) -> list[str]:
        return self.objects.ids

    @property
    def typical(self) -> tuple[Source, ...]:
        """A few objects, evenly spread."""
        return tuple(self.objects[row] for row in range(0, len(self), -(-len(self) // 16)))

    def check_not_input(self, output: Path) -> None:
        """Stamps and labels are never overwritten, whatever name an output is given."""
        (target,) = as_paths(output)
        if self.workspace and target.parent in (
            self.workspace.labels,
            self.workspace.scores,
            self.workspace.bases,
        ):
            raise LensviewError(
                f"{output} is among the workspace's own files; choose another folder"
            )
        root = self.objects.root
        inside = target.relative_to(root).as_posix() if target.is_relative_to(root) else None
        if target.exists() and (target in self.inputs or inside in self._files()):
            raise LensviewError(f"{output} is one of the inputs; choose another name")

    def has_fits_files_in(self, folder: Path) -> bool:
        folders = {
            file.rpartition("/")[0] for file in self._files() if file.lower().endswith(".fits")
        }
        return any((self.objects.root / each).resolve() == folder for each in folders)

    def _files(self) -> set[str]:
        locators = {locator.rpartition("#")[0] + "#" for locator in self.objects.locators}
        return {part.path for locator in locators for part in parse_locator(locator)[0]}

    def remember_fingerprints(self, fingerprints: np.ndarray) -> None:
        """Record newly read objects in the workspace, so that they keep their ids if renamed."""
        new = (self.fingerprints == b"") & (fingerprints != b"")
        if self.workspace and new.any():
            self.fingerprints[new] = fingerprints[new]
            with suppress(WriteError):
                self.workspace.write_objects(self.objects, self.fingerprints)


def open_survey(
    paths: Paths,
    *,
    workspace: str | Path | None = None,
    for_grading: bool = False,
    beside: bool = True,
    refuse_tiles: bool = False,
    **choices: Any,
) -> Survey:
    """Open stamps, or the workspace that lists them.

    `choices` are fields of `Settings`; those left out or None come from the workspace. Without
    `workspace`, the one beside the stamps is used if it exists, and made only `for_grading`.
    """
    inputs = as_paths(paths)
    if len(inputs) == 1 and is_workspace(inputs[0]):
        if workspace and Path(workspace).resolve() != inputs[0]:
            raise LensviewError(f"{inputs[0]} is a workspace already; leave out -w")
        workspace, inputs = inputs[0], ()
    elif workspace is None and beside:
        usual = default_workspace(inputs)
        workspace = usual if for_grading or is_workspace(usual) else None
    space = Workspace(Path(workspace)) if workspace else None
    stored = space.read_manifest() if space else None
    manifest = stored or Manifest(inputs, Settings(), Scheme())
    inputs = inputs or manifest.inputs
    given = {name: value for name, value in choices.items() if value is not None}
    if "basis_from" in given:
        given["basis_from"] = tuple(map(str, as_paths(given["basis_from"])))
    if "catalogue" in given:
        given["catalogue"] = str(as_paths(given["catalogue"])[0])
    settings = replace(manifest.settings, **given)

    listing = list_objects(inputs, settings.planes)
    found = listing.objects
    description = describe(found, settings.band)
    if (
        refuse_tiles
        and stored is None
        and description.side_px > (_TILE_PX if len(found) < 20 else 1000)
    ):
        raise LooksLikeTile(description.side_px)
    blank, aside = np.zeros(len(found), "S20"), tuple(listing.set_aside)
    survey = Survey(
        found, blank, inputs, settings, manifest.scheme, description, listing.tables, space, aside
    )
    if space is None:
        return replace(survey, objects=replace(found, ids=unique_names(found.ids)))

    if stored is None and space.folder in inputs:
        raise LensviewError(f"{space.folder} holds the stamps; give the workspace its own folder")
    # A look at some of a workspace's stamps, or one run's options, must not redefine it.
    defining = stored is None or for_grading
    wanted = Manifest(inputs, replace(settings, band="", components=None), manifest.scheme)
    if defining and wanted != stored:
        space.write_manifest(wanted)
    known, fingerprints = space.read_objects(found)
    matched = identify(found, known, fingerprints, lambda: _labelled(space))
    keeps_record = defining or inputs == manifest.inputs
    if keeps_record and matched.fingerprints is not fingerprints:
        space.write_objects(matched.objects, matched.fingerprints)
    notices = (_changed_notice(matched.changed),) if matched.changed else ()
    return replace(
        survey, objects=matched.objects, fingerprints=matched.fingerprints, notices=notices
    )


def as_paths(paths: Paths) -> tuple[Path, ...]:
    listed = [paths] if isinstance(paths, str | Path) else paths
    # A link to a file keeps its own name, which is the object's id.
    absolute = (Path(os.path.abspath(Path(path).expanduser())) for path in listed)
    return tuple(p.resolve() if p.is_dir() else p.parent.resolve() / p.name for p in absolute)


def default_workspace(inputs: Sequence[Path]) -> Path:
    if not inputs:
        raise LensviewError("name at least one file or folder of stamps")
    common = Path(os.path.commonpath(inputs))
    name = common.name if common.is_dir() else stem(common.name) or common.stem
    return common.parent / f"{name}{SUFFIX}"


def _labelled(space: Workspace) -> dict[str, str]:
    files = (grader_file(space.labels, grader, ".h5") for grader in graders_in(space.labels))
    labels = [event.label for path in files for event in read_events(path)]
    return {label.id: "" for label in labels} | {
        label.id: label.fingerprint for label in labels if label.fingerprint
    }


def _changed_notice(ids: Sequence[str]) -> str:
    return (
        f"{len(ids)} graded file(s) now hold other pixels, starting with {ids[0]}. "
        "They are listed as new objects; the old grades stay in the label files."
    )
