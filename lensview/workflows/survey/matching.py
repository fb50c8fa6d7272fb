"""Find which objects the rows of someone else's table refer to."""

from collections.abc import Sequence

import numpy as np

from lensview.io.images.locator import parse_locator
from lensview.io.images.names import parse_name
from lensview.io.images.readers import stem
from lensview.io.images.stamps import read_stamp
from lensview.io.tables.positions import has_positions, positions
from lensview.model.arrays import Floats, Ints
from lensview.model.catalogue import Catalogue
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.labels.grades import Label
from lensview.model.sky import unit_vectors
from lensview.model.stamp import Objects, StampLocation
from lensview.model.text import storable
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.naming import without_suffix

MATCH_ARCSEC = 1.5  # surveys' positions of one galaxy agree to better than this
_FAR_ARCSEC = 20  # nearer than this, a position may be that of an arc, or be rounded
_TIE_ARCSEC = 0.05  # a position cannot choose between stamps whose distances differ by less
_SPOT_CHECKS = 300  # finds a fault that touches 1% of the rows, 95 times in 100
_LONG_ID_DIGITS = 9  # a number this long is a survey's own id, and not a row's number
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")


def rows_by_id(objects: Objects, names: Sequence[str]) -> Ints:
    """The row of each name, or -1. A file's name means the object that is in that file now."""
    folded: dict[str, int] = {}
    for name in (
        name for name in objects.ids if "~" in name
    ):  # its file knows it without the suffix
        given = without_suffix(name).casefold()
        folded[given] = -1 if given in folded else objects.row_of[name]
    folded |= {name.casefold(): row for name, row in objects.row_of.items()}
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
            for ending in _endings(storable(part.path).casefold()):
                rows[ending] = row if rows.get(ending, row) == row else -1
    return rows


class Matcher:
    """Matches by id, and then by sky position. Each stamp is read at most once."""

    def __init__(
        self, objects: Objects, workers: Workers, radius_arcsec: float = MATCH_ARCSEC
    ) -> None:
        self._objects = objects
        self._workers = workers
        self._radius_arcsec = radius_arcsec
        self.cautions: list[str] = []
        self._records: dict[str, Label] = {}

    def records(self, rows: Sequence[int]) -> list[Label]:
        """Empty labels that hold each object's id, fingerprint and position."""
        ids = self._objects.ids
        unread = [
            self._objects[row] for row in dict.fromkeys(rows) if ids[row] not in self._records
        ]
        for record in self._workers.each("Reading stamps", _record, unread):
            self._records[record.id] = record
        return [self._records[ids[row]] for row in rows]

    def rows_of(
        self, table: Catalogue, *, may_repeat: bool = False, spot_check: bool = False
    ) -> Ints:
        """The object that each row of a table means, or -1. A position overrules a conflicting id.

        In a table of several graders, an object `may_repeat`. With `spot_check`, ids are believed
        if a sample of them agree with their positions, which saves reading every stamp.
        """
        if not (table.id_column or has_positions(table)):
            table.ids()  # this raises an error that names the missing column
        rows = (
            rows_by_id(self._objects, table.ids()) if table.id_column else np.full(len(table), -1)
        )
        ids = self._objects.ids
        shared = {without_suffix(name) for name in ids if "~" in name}
        named = {ids[row] for row in rows[rows >= 0].tolist()}
        if (doubtful := shared & named) and not any("~" in name for name in named):
            self.cautions.append(
                f"{table.origin}: {len(doubtful)} ids, such as {min(doubtful)}, also stand for later "
                "stamps, which have ~2 after them; to mean those, name just their folder, with -w"
            )
        try:
            ra, dec = positions(table)
        except LensviewError:
            if (rows < 0).all() and has_positions(table):
                raise
            return rows  # the ids matched, so invalid positions do not matter
        by_name = rows.copy()
        apart = self.separations(rows, ra, dec, spot_check=spot_check)
        disagrees = apart > self._radius_arcsec
        rest = disagrees | (rows < 0)
        rows[rest] = self.rows_at(ra[rest], dec[rest], taken=None if may_repeat else rows[~rest])
        if disagrees.any():
            is_nobodys = disagrees.copy()
            is_nobodys[disagrees] = ~self._is_at_a_stamp(ra[disagrees], dec[disagrees])
            # A real name outweighs a position that matches no stamp. A row number does not.
            is_proper = np.array(
                [not (name.isdigit() and len(name) < _LONG_ID_DIGITS) for name in table.ids()]
            )
            is_free = may_repeat | ~np.isin(by_name, rows)
            rows = np.where(
                is_nobodys & is_free & (is_proper | (apart < _FAR_ARCSEC)), by_name, rows
            )
            if far := np.count_nonzero(disagrees & ((rows != by_name) | (apart >= _FAR_ARCSEC))):
                self.cautions.append(
                    f"{table.origin}: {far} rows name a stamp that lies far from their position; "
                    f"{np.count_nonzero(disagrees & (rows != by_name) & (rows >= 0))} of them went "
                    "by the position instead"
                )
        return rows

    def separations(self, rows: Ints, ra: Floats, dec: Floats, *, spot_check: bool) -> Floats:
        """From each position to the stamp that its row names, in arcseconds; NaN if unknown."""
        named = np.flatnonzero((rows >= 0) & np.isfinite(ra + dec))
        apart = np.full(len(rows), np.nan)
        sample = named[:: len(named) // _SPOT_CHECKS + 1]
        for checked in (sample, named) if spot_check else (named,):
            offsets = self._directions(rows[checked].tolist()) - unit_vectors(
                ra[checked], dec[checked]
            )
            apart[checked] = _arcsec(np.linalg.norm(offsets, axis=1))
            if not (apart > self._radius_arcsec).any():
                break
        return apart

    def _directions(self, rows: Sequence[int]) -> Floats:
        places = np.array([(each.ra, each.dec) for each in self.records(rows)]).reshape(-1, 2)
        return unit_vectors(*places.T)

    def _nearest_two(self, ra: Floats, dec: Floats, taken: Ints | None) -> tuple[Floats, Ints]:
        """The distances in arcseconds to the two nearest stamps, and the row of the nearest."""
        from scipy.spatial import KDTree

        distances = np.full((len(ra), 2), np.inf)
        nearest = np.full(len(ra), -1)
        if len(asked := np.flatnonzero(np.isfinite(ra + dec))):
            directions = self._directions(range(len(self._objects)))
            free = np.flatnonzero(np.isfinite(directions).all(axis=1))
            if len(free := free if taken is None else np.setdiff1d(free, taken)):
                found, at = KDTree(directions[free]).query(unit_vectors(ra[asked], dec[asked]), 2)
                distances[asked] = _arcsec(found)
                nearest[asked] = free[at[:, 0]]
        return distances, nearest

    def _is_at_a_stamp(self, ra: Floats, dec: Floats) -> np.ndarray:
        return self._nearest_two(ra, dec, None)[0][:, 0] <= self._radius_arcsec

    def rows_at(self, ra: Floats, dec: Floats, taken: Ints | None) -> Ints:
        """The object at each position, or -1.

        Each object is matched only to its nearest position, and not at all if it is among the rows
        `taken`. If `taken` is None, one object may be matched to many positions.
        """
        distances, rows = self._nearest_two(ra, dec, taken)
        first, second = distances.T
        is_match = (first <= self._radius_arcsec) & (second > first + _TIE_ARCSEC)
        if taken is not None:
            closest = np.full(len(self._objects) + 1, np.inf)
            np.minimum.at(closest, rows, first)
            is_match &= first <= closest[rows] + 1e-4
        return np.where(is_match, rows, -1)


def _arcsec(radians: Floats) -> Floats:
    return np.degrees(radians) * 3600


def _record(location: StampLocation) -> Label:
    try:
        stamp = read_stamp(location)
    except BadStamp:
        return Label(location.id)
    return Label(location.id, stamp.fingerprint, *stamp.position)
