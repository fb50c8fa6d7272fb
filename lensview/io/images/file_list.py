"""A table that lists the files of its objects."""

import os
from pathlib import Path

import numpy as np

from lensview.io.images.grouping import Group, group_by_name
from lensview.io.images.locator import Part
from lensview.io.images.names import parse_name
from lensview.io.images.readers import rank, stem
from lensview.io.tables.reading import read_table
from lensview.model.catalogue import Catalogue
from lensview.model.errors import LensviewError
from lensview.model.reading import Reading


def groups_listed_in(path: Path, root: Path, reading: Reading) -> tuple[list[Group], Catalogue]:
    """The objects, and the table with a row for each. Paths are relative to the table's folder.

    An object's files may stand in several columns, such as ``file_g`` and ``rms_g``, or in
    several rows.
    """
    table = read_table(path)
    if len(table.columns) == 1 and stem(heading := next(iter(table.columns))):  # a bare list
        table = Catalogue(
            table.origin, {"file": np.array([heading, *table.text(heading)], object)}, {}
        )
    sample = table.only(np.arange(min(len(table), 200)))
    ranks = {
        name: min(found)
        for name in table.columns
        if (found := [own for own in map(rank, sample.text(name)) if own is not None])
    }
    columns = [name for name, own in ranks.items() if own == min(ranks.values())]
    if not columns:
        raise LensviewError(
            f"{path} has no column of stamp files; to get stamps for its positions, "
            "use `lensview cut` or `lensview fetch`"
        )

    def located(text: str) -> str:
        file = path.parent / Path(text.replace("\\", "/")).expanduser()
        return Path(os.path.relpath(file, root)).as_posix()

    files = {name: [text and located(text) for text in table.text(name)] for name in columns}
    ids = table.ids() if table.id_column not in (None, *columns) else [""] * len(table)
    if len(columns) > 1:
        named = [(parse_name(name), reading.role_of(name), files[name]) for name in columns]
        members = [
            [Part(paths[row], n.band, role or n.role) for n, role, paths in named if paths[row]]
            for row in range(len(table))
        ]
        rows = [row for row, found in enumerate(members) if found]
        groups = [
            Group(parse_name(stem(Path(members[row][0].path).name) or "").rest, "", members[row])
            for row in rows
        ]
    else:
        row_of = {file: row for row, file in reversed(list(enumerate(files[columns[0]]))) if file}
        groups, _ = group_by_name(list(reversed(row_of)), path.stem, reading)
        rows = [row_of[group.members[0].path] for group in groups]
    for group, row in zip(groups, rows, strict=True):
        group.name = ids[row] or group.name
    return groups, table.only(np.array(rows, int))
