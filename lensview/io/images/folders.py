"""The stamp files in a folder."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lensview.io.images.arrays import explaining_errors
from lensview.io.images.containers.hdf5 import is_exported
from lensview.io.images.readers import open_container, rank
from lensview.io.workspace.folder import MANIFEST
from lensview.model.errors import BadStamp

_MOST_TABLES = 12  # more files than this of one rank are taken for stamps unopened


def files_in(path: Path) -> tuple[list[str], list[str]]:
    """The files of the best rank that holds images, and those of worse ranks, such as previews."""
    if not path.is_dir():
        return [str(path)], []
    by_rank = defaultdict(list)
    for file, own in _walk(path):
        by_rank[own].append(file)
    kinds = [by_rank[each] for each in sorted(by_rank)]
    while (
        len(kinds) > 1 and len(kinds[0]) <= _MOST_TABLES and not any(map(_may_be_image, kinds[0]))
    ):
        del kinds[0]
    return (kinds[0] if kinds else []), [file for files in kinds[1:] for file in files]


def _walk(path: Path) -> Iterator[tuple[str, int]]:
    visited = set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        is_wanted = MANIFEST not in names and os.path.realpath(folder) not in visited
        visited.add(os.path.realpath(folder))
        subfolders[:] = sorted(
            n for n in subfolders if is_wanted and n[0] != "." and n != "__MACOSX"
        )
        prefix = os.path.join(folder, "")
        for name in names if is_wanted else ():
            if name[0] != "." and (own := rank(name)) is not None:
                yield prefix + name, own


def _may_be_image(file: str) -> bool:
    with suppress(BadStamp), explaining_errors(), open_container(Path(file)) as container:
        return bool(container.arrays) and not is_exported(Path(file))
    return True
