"""The text that says where an object's pixels are: its parts as JSON, then ``#`` and an index."""

import json
import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class Part(NamedTuple):
    """A file, or one array in it. Band and role overrule what the file itself says."""

    path: str
    band: str = ""
    role: str = ""
    key: str = ""

    @property
    def is_image(self) -> bool:
        return self.role in ("", "image")


def locator_of(parts: Sequence[Part]) -> str:
    """The locator of one object. For an object in a stack, append its index."""
    return _ENCODER.encode(parts) + "#"


def parse_locator(locator: str) -> tuple[list[Part], int | None]:
    parts, _, index = locator.rpartition("#")
    return [Part(*part) for part in json.loads(parts)], int(index) if index else None


def rebased(locators: Iterable[str], root: Path, new_root: Path) -> list[str]:
    """The same places, relative to another folder."""
    prefix = Path(os.path.relpath(root, new_root)) if root.drive == new_root.drive else root

    @cache
    def moved(files: str) -> str:
        parts = parse_locator(f"{files}#")[0]
        return locator_of([part._replace(path=(prefix / part.path).as_posix()) for part in parts])

    return [moved(files) + index for files, _, index in (each.rpartition("#") for each in locators)]


class FileState(NamedTuple):
    """What the file system says of a file. It is all zeros for a file that is missing."""

    size: int = 0
    modified_ns: int = 0
    changed_ns: int = 0  # which, unlike the date, no copy or archive can set
    inode: int = 0

    @classmethod
    def of(cls, path: str | Path) -> "FileState":
        try:
            status = os.stat(path)
        except OSError:
            return cls()
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def revision_of(states: Iterable[FileState]) -> int:
    """A hash of the files' sizes and dates. Inodes are left out, since some mounts renumber them."""
    return hash(tuple([state[:3] for state in states])) % 2**64
