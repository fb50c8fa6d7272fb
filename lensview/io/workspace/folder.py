"""The folder that holds a search's labels, settings and cache. docs/formats.md describes it."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from lensview.io import hdf5
from lensview.io.atomic import WriteError, write_bytes
from lensview.io.workspace.label_folder import grader_file
from lensview.io.workspace.result_cache import load_arrays, save_arrays
from lensview.model.analysis import Corrections, LensHint
from lensview.model.arrays import Ints
from lensview.model.errors import LensviewError
from lensview.model.labels.scheme import Scheme
from lensview.model.reading import merged_roles
from lensview.model.settings import Adjustment, IslandParameters, Preferences, Settings
from lensview.model.stamp import Objects
from lensview.model.text import grader_key, storable

FORMAT_VERSION = 1
_DEFAULTS_VERSION = 2  # in the first, every workspace adapted its score without being asked
MANIFEST = "workspace.json"
SUFFIX = ".lensview"
Gone = set[tuple[str, str]]  # ids and fingerprints


class UnwritableWorkspace(LensviewError):
    """The workspace cannot be written. The window then asks for another folder."""


@dataclass(frozen=True)
class Manifest:
    inputs: tuple[
        tuple[Path, ...], ...
    ]  # the paths that it was made with; then each later addition
    settings: Settings
    scheme: Scheme


def is_workspace(path: Path) -> bool:
    return (path / MANIFEST).is_file()


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.labels = self.folder / "labels"
        self.bases = self.folder / "bases"
        self.scores = self.folder / "scores"
        self.splits = self.folder / "splits"
        self.cache = self.folder / "cache"

    def check_unoccupied(self) -> None:
        """Refuse to start in a folder where a workspace's files would replace someone else's."""
        for path in (*self.folder.glob("objects*.h5"), *self.scores.glob("*.h5")):
            with suppress(OSError, KeyError), hdf5.reading(path, FORMAT_VERSION) as file:
                if "id" in file and not {"signature", "value"}.isdisjoint(file):
                    continue
            raise LensviewError(f"{path} is in the way; give the workspace its own folder")

    def read_manifest(self) -> Manifest | None:
        path = self.folder / MANIFEST
        if not path.is_file():
            return None
        try:
            stored = json.loads(path.read_text("utf-8-sig"))
            if stored["format_version"] > FORMAT_VERSION:
                raise hdf5.NewerFormat(path)
            basis_from = tuple(str(self._find(place)) for place in stored["settings"]["basis_from"])
            islands = IslandParameters(**stored["settings"]["islands"])
            place = stored["settings"]["catalogue"]
            special = {
                "basis_from": basis_from,
                "islands": islands,
                "zero_points": tuple(map(tuple, stored["settings"].get("zero_points", ()))),
                "roles": merged_roles((), stored["settings"].get("roles", ())),
                "catalogue": str(self._find(place)) if place else "",
            }
            if stored.get("defaults_version", 1) < _DEFAULTS_VERSION:
                special["scorer"] = Settings.scorer
            settings = Settings(**stored["settings"] | special)
            inputs = tuple(
                tuple(map(self._find, places))
                for places in (stored["inputs"], *stored.get("added_inputs", ()))
            )
            return Manifest(inputs, settings, Scheme.from_json(stored["scheme"]))
        except (ValueError, KeyError, TypeError) as error:
            raise LensviewError(
                f"{path} is damaged ({error}); correct it, or delete it and open the stamps again"
            ) from error

    def write_manifest(self, manifest: Manifest) -> None:
        basis_from = [self._place(Path(path)) for path in manifest.settings.basis_from]
        catalogue = manifest.settings.catalogue
        first, *added = (list(map(self._place, paths)) for paths in manifest.inputs)
        stored = {
            "format_version": FORMAT_VERSION,
            "defaults_version": _DEFAULTS_VERSION,
            "inputs": first,
            "added_inputs": added,
            "settings": asdict(manifest.settings)
            | {"basis_from": basis_from, "catalogue": catalogue and self._place(Path(catalogue))},
            "scheme": asdict(manifest.scheme),
        }
        try:
            write_bytes(self.folder / MANIFEST, json.dumps(stored, indent=2).encode())
        except WriteError as error:
            raise UnwritableWorkspace(f"{error}; choose another workspace with -w") from error

    def change_settings(self, **changes: Any) -> None:
        if manifest := self.read_manifest():
            self.write_manifest(replace(manifest, settings=replace(manifest.settings, **changes)))

    def change_scheme(self, scheme: Scheme) -> None:
        if manifest := self.read_manifest():
            self.write_manifest(replace(manifest, scheme=scheme))

    def _place(self, path: Path) -> dict[str, str]:
        """A path in both relative and absolute form, so that the workspace can move with or without it."""
        same_drive = path.drive == self.folder.drive
        relative = Path(os.path.relpath(path, self.folder)) if same_drive else path
        return {"relative": relative.as_posix(), "absolute": str(path)}

    def _find(self, place: dict[str, str]) -> Path:
        nearby = Path(os.path.normpath(self.folder / place["relative"]))  # a link keeps its name
        return nearby if nearby.exists() else Path(place["absolute"])

    def read_objects(self, number: int, root: Path, found: Objects | None) -> tuple[Objects, Gone]:
        """The objects of one set of inputs as they were last seen, and the labelled ones that went."""
        try:
            with hdf5.reading(self._objects_file(number), FORMAT_VERSION) as file:
                signatures = file["signature"][:]
                # Where an earlier lensview did not store these, the files will be read again.
                revisions, inodes, contents = (
                    file[name][:] if name in file else np.zeros_like(signatures)
                    for name in ("revision", "inode", "content")
                )
                is_same = found is not None and np.array_equal(signatures, found.signatures)
                locators = found.locators if found and is_same else _decoded(file["source"][:])
                # Comparing a million ids is ten times quicker than decoding them.
                has_same_ids = found and is_same and file.attrs.get("ids") == _checksum(found.ids)
                ids = found.ids if found and has_same_ids else _decoded(file["id"][:])
                fingerprints = file["fingerprint"][:]
                names = ("gone/id", "gone/fingerprint") if "gone" in file else ()
                gone = set(zip(*(_decoded(file[name][:]) for name in names), strict=True))
                states = signatures, revisions, inodes
                return Objects(root, ids, locators, *states, fingerprints, contents), gone
        except (OSError, KeyError, ValueError, RuntimeError):
            # The label files hold the id and fingerprint of everything that matters.
            return Objects.unlocated(root, []), set()

    def write_objects(self, number: int, objects: Objects, gone: Gone) -> None:
        with hdf5.writing(self._objects_file(number), FORMAT_VERSION) as file:
            file.attrs["ids"] = _checksum(objects.ids)
            file["id"] = _encoded(objects.ids)
            file["source"] = _encoded(objects.locators)
            file["signature"] = objects.signatures
            file["fingerprint"] = objects.fingerprints
            file["content"] = objects.contents
            file["revision"] = objects.revisions
            file["inode"] = objects.inodes
            if gone:
                file["gone/id"], file["gone/fingerprint"] = map(_encoded, zip(*gone, strict=True))

    def _objects_file(self, number: int) -> Path:
        return self.folder / (f"objects-{number + 1}.h5" if number else "objects.h5")

    def read_preferences(self, grader: str) -> Preferences:
        try:
            stored = json.loads(self._stored_preferences(grader).read_text())
            stored["adjustments"] = {
                storable(name): Adjustment(
                    entry["components"],
                    _corrections(**entry["corrections"]),
                    _lens_hint(**hint) if (hint := entry.get("lens_hint")) else None,
                )
                for name, entry in stored["adjustments"].items()
            }
            known = {field.name for field in fields(Preferences)}
            return Preferences(**{name: stored[name] for name in known & stored.keys()})
        except (OSError, ValueError, KeyError, TypeError):
            return Preferences()

    def write_preferences(self, grader: str, preferences: Preferences) -> None:
        text = json.dumps(vars(preferences), default=vars)
        write_bytes(self._preferences(grader), text.encode(), durable=False)

    def graders_with_preferences(self) -> set[str]:
        files = (self.folder / "graders").glob("[!.]*.json")
        return {grader_key(unquote(path.stem)) for path in files}

    def read_order(self, grader: str, objects: Objects) -> Ints:
        """The rows of the objects that the grader last had listed, in order."""
        path = self._preferences(grader)
        if stored := load_arrays(path.with_suffix(".npz")):
            ids = stored["ids"].tobytes().decode()
            if ids == "\0".join(objects.ids):
                return np.asarray(stored["rows"])
            return objects.rows_of(map(ids.split("\0").__getitem__, stored["rows"].tolist()))
        with suppress(OSError, ValueError, EOFError):  # lensview 0.1 listed the files' signatures
            rows, is_present = objects.rows_with(np.load(path.with_suffix(".npy")))
            return rows[is_present]
        return np.zeros(0, int)

    def write_order(self, grader: str, objects: Objects, rows: Ints) -> None:
        ids = np.frombuffer("\0".join(objects.ids).encode(), np.uint8)
        save_arrays(self._preferences(grader).with_suffix(".npz"), {"ids": ids, "rows": rows})

    def _stored_preferences(self, grader: str) -> Path:
        """The file of a grader's preferences, which lensview 0.1 may have named in another Unicode form."""
        usual = self._preferences(grader)
        spellings = (
            path
            for path in usual.parent.glob("*.json")
            if grader_key(unquote(path.stem)) == grader_key(grader)
        )
        return usual if usual.exists() else next(spellings, usual)

    def _preferences(self, grader: str) -> Path:
        return grader_file(self.folder / "graders", grader, ".json")


def _corrections(centre: list[float] | None, **places: list[list[float]]) -> Corrections:
    as_tuples: dict[str, Any] = {name: tuple(map(tuple, each)) for name, each in places.items()}
    return Corrections((centre[0], centre[1]) if centre else None, **as_tuples)


def _lens_hint(
    images: list[list[float]], radius_px: float | None, source: list[float] | None
) -> LensHint:
    return LensHint(
        tuple((x, y) for x, y in images), radius_px, (source[0], source[1]) if source else None
    )


def _checksum(texts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


def _encoded(texts: Sequence[str]) -> np.ndarray:
    return np.array([text.encode() for text in texts], "S")


def _decoded(values: np.ndarray) -> list[str]:
    """Decode strings in one piece, which is several times faster than one by one."""
    joined = b"\0".join(values.tolist())
    texts = joined.decode(errors="surrogateescape").split("\0")[: len(values)]
    return texts if joined.isascii() else list(map(storable, texts))
