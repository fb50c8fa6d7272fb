"""The list of objects that have been given a lens model, so that one that is out of date is fitted again.

Each line is JSON: an id and its fingerprint. Lines are only ever appended, as colleagues share it.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lensview.io.workspace.folder import Workspace
from lensview.io.workspace.result_cache import load_arrays

EVERY_OBJECT = ""  # in place of an id


def _path(workspace: Workspace) -> Path:
    return workspace.folder / "modelled.jsonl"


def read_modelled(workspace: Workspace) -> dict[str, str]:
    keys: dict[str, str] = {}
    if not _path(workspace).exists():  # earlier releases had only the cache, which has no ids
        for path in workspace.cache.glob("models-*/*.npz"):
            found = (load_arrays(path) or {}).get("fingerprints", ())
            keys |= {each.decode(): each.decode() for each in found if each}
        return keys
    for line in _path(workspace).read_bytes().splitlines():
        with suppress(ValueError, TypeError):
            name, keys[name] = json.loads(line)
    return keys


def add_modelled(workspace: Workspace, keys: Mapping[str, str]) -> None:
    known = read_modelled(workspace)
    new = (
        keys.items() - known.items() if _path(workspace).exists() else (known | dict(keys)).items()
    )
    with suppress(OSError), _path(workspace).open("ab", buffering=0) as file:  # it may be read-only
        file.write("".join(f"\n{json.dumps(key)}" for key in sorted(new)).encode())
