"""Download a stamp for each row of a catalogue."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from astropy.io import fits

from lensview.io.atomic import check_writable, replacing
from lensview.io.images.arrays import explaining_errors
from lensview.io.images.fits_output import file_name
from lensview.io.outputs import check_replaceable, table_with
from lensview.io.remote.archives import archive_for, lacks_noise
from lensview.io.remote.http import Client, FetchFailed
from lensview.io.tables.positions import positions
from lensview.io.tables.writing import write_table
from lensview.model.bands import find_band
from lensview.model.catalogue import Catalogue
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.sky import position_name
from lensview.workflows.acquire.cut import check_side
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.naming import unique_names

REPORT = "fetched.csv"
_NO_NOISE = "ok, with no noise map"
_AT_ONCE = 4
_FAILURES_TO_GIVE_UP = 12  # in a row
Target = tuple[str, float, float]


@dataclass(frozen=True)
class FetchRequest:
    survey: str
    folder: Path
    side_px: int
    bands: tuple[str, ...]

    @classmethod
    def of(
        cls, survey: str, folder: Path, side_px: int | None = None, bands: Sequence[str] = ()
    ) -> "FetchRequest":
        archive = archive_for(survey)
        known = [find_band(band, archive.bands) or "" for band in bands]
        if not all(known):
            raise LensviewError(f"{survey} has the bands {', '.join(archive.bands)}")
        side_px = side_px or archive.side_px
        check_side(side_px)
        return cls(survey, folder, side_px, tuple(known) or archive.default_bands)


def fetch_stamps(
    table: Catalogue, wanted: FetchRequest, client: Client, workers: Workers
) -> Counter[str]:
    """Fetch the stamps that the folder lacks, list each row's status in `REPORT`, and count them."""
    if not len(table):
        raise LensviewError(f"no row of {table.origin} is left to fetch")
    check_writable(wanted.folder / REPORT)
    check_replaceable([wanted.folder / REPORT], table_with("id", "status", "ra", "dec"))
    ra, dec = positions(table)
    given = table.ids() if table.id_column else [""] * len(table)
    rows = [
        (name or (position_name(a, d) if np.isfinite(a + d) else f"row {number}"), a, d)
        for number, (name, a, d) in enumerate(zip(given, ra.tolist(), dec.tolist(), strict=True), 1)
    ]
    firsts = sorted({row: number for number, row in reversed(list(enumerate(rows)))}.values())
    names = unique_names([rows[number][0] for number in firsts])
    targets = [(name, rows[at][1], rows[at][2]) for name, at in zip(names, firsts, strict=True)]
    statuses = dict.fromkeys(names, "not tried")
    try:
        _fetch_all(targets, statuses, wanted, client, workers)
    finally:
        said = np.array(list(statuses.values()), object)
        own = {"id": np.array(names, object), "status": np.where(said == _NO_NOISE, "ok", said)}
        own |= {"ra": ra[firsts], "dec": dec[firsts], "noise_map": (said == "ok").astype(int)}
        theirs = {
            n: values[firsts] for n, values in table.columns.items() if n.casefold() not in own
        }
        write_table(own | theirs, wanted.folder / REPORT)
    return Counter(status.partition(":")[0] for status in statuses.values())


def _fetch_all(
    targets: Sequence[Target],
    statuses: dict[str, str],
    wanted: FetchRequest,
    client: Client,
    workers: Workers,
) -> None:
    waiting = iter(targets)
    done = 0
    failures = 0
    running: dict[Future[str], str] = {}
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        try:
            while done < len(targets):
                workers.check_cancelled()
                workers.report("Fetching", done, len(targets))
                for target in islice(waiting, _AT_ONCE - len(running)):
                    running[pool.submit(_fetch_one, target, wanted, client)] = target[0]
                for future in wait(running, 0.2, FIRST_COMPLETED).done:
                    status = statuses[running.pop(future)] = future.result()
                    done = done + 1
                    failures = failures + 1 if status.startswith("failed") else 0
                    if failures >= _FAILURES_TO_GIVE_UP and "cannot connect" in status:
                        raise LensviewError(f"{status}; run this again later, and it will carry on")
        finally:
            client.stopped.set()


def _fetch_one(target: Target, wanted: FetchRequest, client: Client) -> str:
    name, ra, dec = target
    if not np.isfinite(ra + dec):
        return "no position"
    path = wanted.folder / file_name(name)
    request = f"{wanted.survey} {ra:.7f} {dec:.7f} {wanted.side_px} {','.join(wanted.bands)}"
    is_in_the_way = path.exists() and path.stat().st_size > 0
    with suppress(BadStamp), explaining_errors(), path.open("rb") as file, fits.open(file) as hdus:
        is_in_the_way = "REQUEST" not in hdus[0].header
        if hdus[0].header.get("REQUEST") == request and all(hdu.data is not False for hdu in hdus):
            return _NO_NOISE if lacks_noise(hdus) else "ok"
    if is_in_the_way:
        return f"failed: {path.name} is in the way, and was not written by lensview fetch"
    try:
        hdus = archive_for(wanted.survey).fetch(client, ra, dec, wanted.side_px, wanted.bands)
    except FetchFailed as error:
        return f"failed: {error}"
    if hdus is None:
        return "no coverage"
    hdus[0].header["REQUEST"] = request
    with replacing(path) as temporary:
        hdus.writeto(temporary, output_verify="silentfix+ignore")
    return _NO_NOISE if lacks_noise(hdus) else "ok"
