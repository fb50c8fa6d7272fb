"""Find which objects the rows of someone else's table refer to."""

from collections.abc import Sequence

import numpy as np

from lensview.io.layouts.names import parse_name, stem
from lensview.io.positions import has_positions, positions
from lensview.io.stamps import read_stamp
from lensview.model.arrays import Floats, Ints
from lensview.model.catalogue import Catalogue
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.grades import Label
from lensview.model.sky import unit_vectors
from lensview.model.stamp import Objects, Source
from lensview.workflows.batch import Workers, in_chunks

MATCH_ARCSEC = 1.5
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")


def rows_by_id(objects: Objects, names: Sequence[str]) -> Ints:
    """The row of each name, or -1. A name may be a file's, with its folder, band and suffix."""
    folded = {name.casefold(): row for name, row in objects.row_of.items()}

    def row_of(name: str) -> int:
        if name in objects.row_of:
            return objects.row_of[name]
        file = name.replace("\\", "/").rpartition("/")[2]
        base = file.rpartition(".")[0] if file.lower().endswith(_PICTURE_SUFFIXES) else stem(file)
        forms = (name, file, base, parse_name(base or "").rest)
        return next((folded[f.casefold()] for f in forms if f and f.casefold() in folded), -1)

    return np.array([row_of(name) for name in names], int)


class Matcher:
    """Matches by id, and then by sky position. Each stamp is read at most once."""

    def __init__(
        self, objects: Objects, workers: Workers, radius_arcsec: float = MATCH_ARCSEC
    ) -> None:
        self._objects, self._workers, self._radius_arcsec = objects, workers, radius_arcsec
        self._records: dict[str, Label] = {}

    def records(self, rows: Sequence[int]) -> list[Label]:
        """Empty labels that hold each object's id, fingerprint and position."""
        ids = self._objects.ids
        unread = [
            self._objects[row] for row in dict.fromkeys(rows) if ids[row] not in self._records
        ]
        for _, records in self._workers.map(
            "Reading stamps", _records, in_chunks(unread, 200), len(unread)
        ):
            self._records |= {record.id: record for record in records}
        return [self._records[ids[row]] for row in rows]

    def rows_of(self, table: Catalogue) -> Ints:
        if not (table.id_column or has_positions(table)):
            table.ids()  # which says what is missing
        rows = (
            rows_by_id(self._objects, table.ids()) if table.id_column else np.full(len(table), -1)
        )
        if (rest := rows < 0).any() and has_positions(table):
            try:
                rows[rest] = self.rows_at(*positions(table.only(rest)), taken=rows)
            except LensviewError:
                if rest.all():  # else the ids served, and the positions are filler
                    raise
        return rows

    def rows_at(self, ra: Floats, dec: Floats, taken: Ints) -> Ints:
        """An object goes to the nearest position only, and not at all if an id has `taken` it."""
        from scipy.spatial import KDTree

        rows, asked = np.full(len(ra), -1), np.flatnonzero(np.isfinite(ra + dec))
        everyone = self.records(range(len(self._objects))) if len(asked) else []
        places = np.array([(record.ra, record.dec) for record in everyone]).reshape(-1, 2)
        free = np.setdiff1d(np.flatnonzero(np.isfinite(places).all(axis=1)), taken)
        if len(free):
            distance, nearest = KDTree(unit_vectors(*places[free].T)).query(
                unit_vectors(ra[asked], dec[asked])
            )
            closest = np.full(len(free), np.radians(self._radius_arcsec / 3600))
            np.minimum.at(closest, nearest, distance)
            rows[asked] = np.where(distance <= closest[nearest] + 1e-9, free[nearest], -1)
        return rows


def _records(sources: Sequence[Source]) -> list[Label]:
    records = []
    for source in sources:
        try:
            stamp = read_stamp(source)
            records.append(Label(source.id, stamp.fingerprint, *stamp.position))
        except BadStamp:
            records.append(Label(source.id))
    return records
