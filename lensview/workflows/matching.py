"""Find which objects the rows of someone else's table refer to."""

from collections.abc import Sequence

import numpy as np

from lensview.io.layouts.locator import parse_locator
from lensview.io.layouts.names import parse_name, stem
from lensview.io.positions import has_positions, positions
from lensview.io.stamps import read_stamp
from lensview.model.arrays import Floats, Ints, Mask
from lensview.model.catalogue import Catalogue
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.grades import Label
from lensview.model.sky import unit_vectors
from lensview.model.stamp import Objects, Source
from lensview.workflows.batch import Workers

MATCH_ARCSEC, _FAR_ARCSEC, _SPOT_CHECKS = 1.5, 20, 300
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")


def rows_by_id(objects: Objects, names: Sequence[str]) -> Ints:
    """The row of each name, or -1. A file's name means the object that is in that file now."""
    folded = {name.casefold(): row for name, row in objects.row_of.items()}
    files = _rows_by_file(objects) if any(map(stem, names)) else {}

    def row_of(name: str) -> int:
        path = name.replace("\\", "/").casefold()
        if stem(path) and (known := next(filter(files.__contains__, _endings(path)), None)):
            return files[known]
        file = path.rpartition("/")[2]
        base = file.rpartition(".")[0] if path.endswith(_PICTURE_SUFFIXES) else stem(file)
        forms = (name.casefold(), file, base or "", parse_name(base or "").rest)
        return objects.row_of.get(
            name, next((folded[form] for form in forms if form in folded), -1)
        )

    return np.array([row_of(name) for name in names], int)


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _rows_by_file(objects: Objects) -> dict[str, int]:
    """By every ending of each file's path. One that several objects share gives -1."""
    rows: dict[str, int] = {}
    for row, locator in enumerate(objects.locators):
        for part in parse_locator(locator)[0] if locator.endswith("#") else ():
            for ending in _endings(part.path.casefold()):
                rows[ending] = row if rows.get(ending, row) == row else -1
    return rows


class Matcher:
    """Matches by id, and then by sky position. Each stamp is read at most once."""

    def __init__(
        self, objects: Objects, workers: Workers, radius_arcsec: float = MATCH_ARCSEC
    ) -> None:
        self._objects, self._workers, self._radius_arcsec = objects, workers, radius_arcsec
        self.cautions: list[str] = []
        self._records: dict[str, Label] = {}

    def records(self, rows: Sequence[int]) -> list[Label]:
        """Empty labels that hold each object's id, fingerprint and position."""
        ids = self._objects.ids
        unread = [
            self._objects[row] for row in dict.fromkeys(rows) if ids[row] not in self._records
        ]
        for _, records in self._workers.map(
            "Reading stamps", _records, self._workers.chunks_of(unread, len(unread)), len(unread)
        ):
            self._records |= {record.id: record for record in records}
        return [self._records[ids[row]] for row in rows]

    def rows_of(self, table: Catalogue) -> Ints:
        if not (table.id_column or has_positions(table)):
            table.ids()  # which says what is missing
        rows = (
            rows_by_id(self._objects, table.ids()) if table.id_column else np.full(len(table), -1)
        )
        try:
            ra, dec = positions(table)
        except LensviewError:
            if (rows < 0).all() and has_positions(table):
                raise
            return rows  # the ids served, and any positions are filler
        far, by_name = self._contradicted(rows, ra, dec), rows.copy()
        rest = far | (rows < 0)
        rows[rest] = self.rows_at(ra[rest], dec[rest], taken=rows[~rest])
        if far.any():
            # Running numbers recur in every catalogue; a proper name outweighs a position that fits nothing.
            is_proper = np.array([not (name.isdigit() and len(name) < 9) for name in table.ids()])
            rows = np.where(far & (rows < 0) & is_proper & ~np.isin(by_name, rows), by_name, rows)
            self.cautions.append(
                f"{table.origin}: {far.sum()} rows name a stamp that lies far from their position; "
                f"{(far & (rows != by_name)).sum()} of them went by the position instead"
            )
        return rows

    def _contradicted(self, rows: Ints, ra: Floats, dec: Floats) -> Mask:
        """Rows whose id matched a stamp somewhere else. A long table is spot-checked first."""
        named, far = np.flatnonzero((rows >= 0) & np.isfinite(ra + dec)), np.zeros(len(rows), bool)
        for checked in (named[:: len(named) // _SPOT_CHECKS + 1], named):
            places = np.array(
                [(each.ra, each.dec) for each in self.records(rows[checked].tolist())]
            ).reshape(-1, 2)
            apart = np.linalg.norm(
                unit_vectors(*places.T) - unit_vectors(ra[checked], dec[checked]), axis=1
            )
            far[checked] = np.degrees(apart) * 3600 > _FAR_ARCSEC
            if not far.any():
                break
        return far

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
