"""Open stamps, with or without a workspace."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lensview.io.images.locator import parse_locator
from lensview.io.images.readers import stem
from lensview.io.images.stamps import read_stamp
from lensview.io.workspace.folder import SUFFIX, Manifest, Workspace, is_workspace
from lensview.io.workspace.label_file import is_label_file
from lensview.model.errors import BadStamp, LensviewError, LooksLikeTile, StretchedPixels
from lensview.model.labels.scheme import Scheme
from lensview.model.reading import FORGET, merged_roles
from lensview.model.settings import Settings
from lensview.model.stamp import Objects, Stamp, StampLocation
from lensview.workflows.survey.description import Description, describe
from lensview.workflows.survey.doubts import TILE_PX
from lensview.workflows.survey.inputs import Joined
from lensview.workflows.survey.registry import Registry
from lensview.workflows.survey.stated_roles import check_roles

_CERTAIN_TILE_PX = 1000  # no stamp is larger
_MOST_TILES = 20  # more images than this are stamps, unless they are certainly tiles
Paths = str | Path | Sequence[str | Path]


@dataclass(frozen=True, eq=False)
class Survey:
    """A sequence of stamps, read on demand by position or by id."""

    objects: Objects
    inputs: tuple[Path, ...]
    settings: Settings
    scheme: Scheme
    description: Description
    tables: list[Joined]  # that came with the stamps
    registry: Registry  # of its workspace, of which it may be only a part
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
    def workspace(self) -> Workspace | None:
        return self.registry.workspace

    @property
    def is_whole(self) -> bool:
        """Whether it has every object of its workspace."""
        return len(self.registry.objects) == len(self)

    @property
    def ids(self) -> list[str]:
        return self.objects.ids

    @property
    def typical(self) -> tuple[StampLocation, ...]:
        """A few objects, evenly spread."""
        return tuple(self.objects[row] for row in range(0, len(self), -(-len(self) // 16)))

    def check_analysable(self) -> None:
        if self.description.doubt:
            raise self.description.doubt
        if self.description.is_stretched:
            raise LensviewError(
                f"{StretchedPixels.CAUSE}. They can be scored and graded, but not subtracted; "
                "if they are linear, give --pixels linear"
            )

    def check_not_input(self, output: Path, *others: Path | None) -> None:
        """Raise `LensviewError` if writing `output` would overwrite anything that the search reads."""
        target = output.expanduser().resolve()
        space = next(filter(is_workspace, target.parents[:2]), None)
        if space and _is_kept_by_workspace(target.relative_to(space)):
            raise LensviewError(f"{output} is among a workspace's own files; choose another folder")
        if not target.exists():
            return
        stored = self.registry.manifest.settings
        named = [
            *self.inputs,
            *self.registry.paths,
            *(path for s in (self.settings, stored) for path in (s.catalogue, *s.basis_from)),
            *others,
        ]
        inputs = [*(Path(path) for path in named if path), *self._files()]
        if is_label_file(target) or any(_is_same_file(path, target) for path in inputs):
            raise LensviewError(f"{output} is one of the inputs; choose another name")

    def has_fits_files_in(self, folder: Path) -> bool:
        folders = {file.parent for file in self._files() if file.suffix.lower() == ".fits"}
        return any(each.resolve() == folder for each in folders)

    def _files(self) -> list[Path]:
        objects = self.registry.objects
        locators = {locator.rpartition("#")[0] + "#" for locator in objects.locators}
        paths = {part.path for locator in locators for part in parse_locator(locator)[0]}
        return [objects.root / path for path in paths]


def _is_kept_by_workspace(path: Path) -> bool:
    is_in_folder = len(path.parts) > 1 and path.parts[0] in (
        "labels",
        "scores",
        "bases",
        "graders",
        "splits",
    )
    return is_in_folder or path.name == "objects.h5" or path.match("objects-*.h5")


def _is_same_file(first: Path, second: Path) -> bool:
    with suppress(OSError):
        return first.samefile(second)
    return False


def open_survey(
    paths: Paths,
    *,
    workspace: str | Path | None = None,
    for_grading: bool = False,
    on_trial: bool = False,
    may_be_empty: bool = False,
    despite_doubt: bool = False,
    beside: bool = True,
    refuse_tiles: bool = False,
    **choices: Any,
) -> Survey:
    """Open stamps, or the workspace that lists them.

    `choices` are fields of `Settings`; those left out or None come from the workspace. Without
    `workspace`, the one beside the stamps is used if it exists, and made only `for_grading`.
    A survey `on_trial` writes nothing until its registry is saved, and never changes the settings.
    A workspace whose stamps have all gone opens only if it `may_be_empty`. Unless it is opened
    `despite_doubt`, for the sake of its labels, a plane whose role is unclear raises `UnclearRoles`.
    """
    inputs = as_paths(paths)
    if len(inputs) == 1 and is_workspace(inputs[0]):
        if workspace and Path(workspace).resolve() != inputs[0]:
            raise LensviewError(f"{inputs[0]} is a workspace already; leave out -w")
        workspace = inputs[0]
        inputs = ()
    elif workspace is None and beside:
        usual = default_workspace(inputs)
        workspace = usual if for_grading or is_workspace(usual) else None
    space = Workspace(Path(workspace)) if workspace else None
    stored = space.read_manifest() if space else None
    manifest = stored or Manifest((inputs,), Settings(), Scheme())
    settings = replace(manifest.settings, **_given(choices, manifest.settings))
    if space and stored is None:
        _check_new_workspace(space, inputs)
    # One run's options must not redefine a workspace.
    if stored is None or (for_grading and not on_trial):
        manifest = replace(manifest, settings=replace(settings, band="", components=None))
    # What the files are, though, holds for every run.
    facts = replace(
        manifest.settings,
        roles=settings.roles,
        pixels=settings.pixels,
        zero_points=settings.zero_points,
    )
    registry = Registry(space, replace(manifest, settings=facts), stored, settings.reading)
    contents = registry.open(inputs, may_add=for_grading)
    if registry.absence and not (len(contents.objects) or (may_be_empty and stored)):
        raise registry.absence
    check_roles(set(settings.roles) - set(stored.settings.roles if stored else ()), contents)
    objects = contents.objects
    description = describe(objects, settings.band)
    if description.doubt and not despite_doubt:
        raise description.doubt
    largest_px = TILE_PX if len(objects) < _MOST_TILES else _CERTAIN_TILE_PX
    if refuse_tiles and stored is None and description.side_px > largest_px:
        raise LooksLikeTile(description.side_px)
    if not on_trial:
        registry.save()
    return Survey(
        objects,
        inputs or registry.paths,
        settings,
        manifest.scheme,
        description,
        contents.tables,
        registry,
        contents.set_aside,
        _notices(registry.newly_gone),
    )


def _check_new_workspace(space: Workspace, inputs: Sequence[Path]) -> None:
    if space.folder in inputs:
        raise LensviewError(f"{space.folder} holds the stamps; give the workspace its own folder")
    if missing := [path for path in inputs if not path.exists()]:
        raise LensviewError(f"no such file or folder: {missing[0]}")
    space.check_unoccupied()


def _given(choices: dict[str, Any], stored: Settings) -> dict[str, Any]:
    given = {name: value for name, value in choices.items() if value is not None}
    if "basis_from" in given:
        given["basis_from"] = tuple(map(str, as_paths(given["basis_from"])))
    if "roles" in given:
        given["roles"] = merged_roles(stored.roles, given["roles"])
    if "zero_points" in given:
        stated = {band.lower(): value for band, value in dict(given["zero_points"]).items()}
        earlier = {} if "" in stated else dict(stored.zero_points)
        given["zero_points"] = tuple((earlier | stated).items())
    if given.get("pixels") == FORGET:
        given["pixels"] = ""
    if str(given.get("catalogue")) == "none":
        given["catalogue"] = ""
    elif "catalogue" in given:
        given["catalogue"] = str(as_paths(given["catalogue"])[0])
    return given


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


def _notices(gone: Sequence[str]) -> tuple[str, ...]:
    if not gone:
        return ()
    return (
        f"{len(gone)} labelled stamp(s) have gone or now hold other pixels, starting with {gone[0]}. "
        "Their labels stay in the catalogue; other pixels are listed as new objects. To carry the "
        "labels over to a new cut, import their files into a new workspace for it, with -w.",
    )
