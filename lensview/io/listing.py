"""Find the objects in files and folders, without opening them."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from lensview.io.names import stem
from lensview.io.workspace import MANIFEST
from lensview.model.errors import LensviewError
from lensview.model.stamp import Objects


def list_objects(paths: Sequence[Path]) -> Objects:
    """Ids are those that the names suggest; they may repeat."""
    for path in paths:
        if not path.exists():
            raise LensviewError(f"no such file or folder: {path}")
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    files = sorted({file for path in paths for file in _files(path)})
    if not files:
        raise LensviewError(f"no FITS files in {', '.join(map(str, paths))}")
    locators = [file[len(str(root)) :].lstrip(os.sep).replace(os.sep, "/") for file in files]
    names = [os.path.basename(file) for file in files]
    signatures = np.array(list(map(_signature, files, locators)), np.uint64)
    return Objects(root, [stem(name) or name for name in names], locators, signatures)


def _files(path: Path) -> Iterator[str]:
    if not path.is_dir():
        yield str(path)
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if name[0] != "." and MANIFEST not in names]
        yield from (os.path.join(folder, name) for name in names if name[0] != "." and stem(name))


def _signature(file: str, locator: str) -> int:
    try:
        status = os.stat(file)
        state = f"{locator} {status.st_size} {status.st_mtime_ns}"
    except OSError:
        state = locator
    return int.from_bytes(hashlib.blake2b(os.fsencode(state), digest_size=8).digest())
