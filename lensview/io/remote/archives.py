"""Ask the Euclid and Legacy Survey archives for a stamp. None means that they have no coverage."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from io import BytesIO
from typing import Any

import numpy as np
from astropy.io import fits, votable
from astropy.utils.data import get_readable_fileobj
from pyvo.dal import TAPQuery, TAPResults

from lensview.io.images.fits_header import header_for, shifted, sky_map
from lensview.io.images.tiles import corner_for, cut_square
from lensview.io.remote.http import Client, FetchFailed, Refused
from lensview.model.errors import LensviewError
from lensview.model.quiet import quietly
from lensview.model.stamp import MAX_SIDE_PX

_EUCLID_PIXEL_ARCSEC = 0.1
_EUCLID_FILTERS = {"VIS": "instrument_name='VIS'"} | {
    f"NIR_{name}": f"instrument_name='NISP' AND filter_name='NIR_{name}'" for name in "YJH"
}
_SURELY_COVERED = {"ra": 150.1192, "dec": 2.2058, "size": 16}  # in the COSMOS field
_WHOLE = 0.995  # the share of pixels with data; a few are zero in any stamp


@dataclass(frozen=True)
class Archive:
    server: str
    side_px: int
    bands: tuple[str, ...]
    default_bands: tuple[str, ...]
    fetch: Callable[[Client, float, float, int, Sequence[str]], fits.HDUList | None]


def _opened(content: bytes) -> fits.HDUList:
    """Open a reply and read every pixel, so that a broken file is never kept."""
    if not content:
        raise ValueError("the reply was empty")
    try:
        with quietly(), fits.open(BytesIO(content)) as hdus:
            if any(max(hdu.shape, default=0) > 2 * MAX_SIDE_PX for hdu in hdus if hdu.is_image):
                raise FetchFailed("the reply is far larger than any stamp")
            return fits.HDUList([hdu.copy() for hdu in hdus])
    except (OSError, TypeError, ValueError, EOFError, fits.VerifyError) as error:
        raise ValueError("the reply was not a whole FITS file") from error


def _products(content: bytes) -> list[dict[str, Any]]:
    """The rows of a table of files, each with its whole `path`."""
    try:
        with quietly(), get_readable_fileobj(BytesIO(content), encoding="binary") as file:
            table = TAPResults(votable.parse(file)).to_table()
        return [dict(row) | {"path": f"{row['file_path']}/{row['file_name']}"} for row in table]
    except Exception as error:  # a refused query or a damaged table can raise almost anything
        raise ValueError("the reply was not the table that was asked for") from error


def _query(client: Client, table: str, condition: str) -> list[dict[str, Any]]:
    columns = "file_name, file_path, tile_index, mosaic_product_oid"
    query = f"SELECT {columns} FROM {table} WHERE {condition}"
    # pyvo writes the request and reads the reply. The client sends it, to retry and pause as one.
    fields = TAPQuery("", query, FORMAT="votable_gzip", PHASE="RUN")
    return client.ask("POST", "/tap-server/tap/sync", fields, _products)


def _euclid_image(content: bytes) -> fits.ImageHDU:
    images = [hdu for hdu in _opened(content) if hdu.is_image and len(hdu.shape) == 2]
    if not images or sky_map(images[0].header).wcs is None:
        raise ValueError("the reply held no image with a WCS")
    return images[0]


@dataclass(frozen=True)
class _EuclidStamp:
    client: Client
    release: str
    ra: float
    dec: float
    side: int

    @property
    def _circle(self) -> str:
        radius = (self.side / 2 + 2) * _EUCLID_PIXEL_ARCSEC / 3600
        return f"{self.ra:.7f},{self.dec:.7f},{radius:.7f}"

    def band(self, band: str) -> list[fits.ImageHDU]:
        """Its image and rms. Tiles overlap and may cut a stamp short, so each is tried until one is whole."""
        condition = f"{_EUCLID_FILTERS[band]} AND INTERSECTS(CIRCLE('ICRS',{self._circle}), fov)=1"
        best = None
        most = 0.0
        failure = None
        for tile in _query(self.client, f"{self.release}.mosaic_product", condition):
            try:
                image = self._cut(tile["path"], f"{band}_FLUX")
            except FetchFailed as error:
                failure = error
                continue
            covered = float(np.mean(np.isfinite(image.data) & (image.data != 0)))
            if covered > most:
                best = image, tile
                most = covered
            if covered > _WHOLE:
                break
        if failure and most <= _WHOLE:  # the tile that failed may have been the whole one
            raise failure
        return [best[0], *self._rms(best[1], band)] if best else []

    def _rms(self, tile: dict[str, Any], band: str) -> list[fits.ImageHDU]:
        """The tile's noise map, if the archive has one and will cut it."""
        ending = f"-{band.replace('_', '-')}-RMS"
        condition = f"tile_index={int(tile.get('tile_index', -1))} AND file_name LIKE '%{ending}%'"
        with suppress(Refused):
            for row in _query(self.client, f"{self.release}.aux_mosaic", condition):
                is_own = row.get("mosaic_product_oid") == tile.get("mosaic_product_oid")
                if is_own and ending in row["file_name"]:
                    # The server is well, since it has just cut the image.
                    return [self._cut(row["path"], f"{band}_RMS", is_well=lambda: True)]
        return []

    def _cut(
        self, path: str, name: str, is_well: Callable[[], bool] | None = None
    ) -> fits.ImageHDU:
        fields = {"FILEPATH": path, "POS": f"CIRCLE,{self._circle}"}
        hdu = self.client.ask("POST", "/sas-cutout/cutout", fields, _euclid_image, is_well)
        sky = sky_map(hdu.header)
        left, top = corner_for(np.nan_to_num(sky.pixels(self.ra, self.dec), nan=-1e6), self.side)
        header = header_for(shifted(sky, left, top), hdu.header.get("BUNIT", ""))
        header["MAGZERO"] = hdu.header.get("MAGZERO")
        return fits.ImageHDU(cut_square(hdu.data, left, top, self.side), header, name=name)


def _euclid(
    release: str, client: Client, ra: float, dec: float, side: int, bands: Sequence[str]
) -> fits.HDUList | None:
    stamp = _EuclidStamp(client, release, ra, dec, side)
    planes = [hdu for band in bands for hdu in stamp.band(band)]
    return fits.HDUList([fits.PrimaryHDU(), *planes]) if planes else None


def _legacy(
    client: Client, ra: float, dec: float, side: int, bands: Sequence[str]
) -> fits.HDUList | None:
    def parse(content: bytes) -> fits.HDUList | None:
        hdus = _opened(content)
        if hdus[0].data is None:
            if hdus[0].header.get("OVERLAP") is False:
                return None
            raise ValueError("the reply held no image")
        if hdus[0].data.shape[-2:] != (side, side) or len(hdus) < 2:
            raise ValueError("the reply was not the whole stamp and its inverse variance")
        return hdus if np.nan_to_num(hdus[0].data).any() else None

    path = "/viewer/cutout.fits"
    fields = {"ra": f"{ra:.7f}", "dec": f"{dec:.7f}", "layer": "ls-dr10", "pixscale": 0.262}
    fields |= {"size": side, "bands": "".join(bands), "invvar": ""}
    # Outside its coverage the viewer raises an exception, which looks like any fault of the server.
    is_well = partial(client.answers, path, fields | _SURELY_COVERED)
    try:
        return client.ask("GET", path, fields, parse, is_well)
    except Refused as refusal:
        if refusal.status == HTTPStatus.INTERNAL_SERVER_ERROR:
            return None
        raise


def lacks_noise(hdus: fits.HDUList) -> bool:
    names = [hdu.name for hdu in hdus]
    return any(name.replace("_FLUX", "_RMS") not in names for name in names)


def archive_for(survey: str) -> Archive:
    if survey == "legacy":
        return Archive("https://www.legacysurvey.org", 101, tuple("griz"), tuple("grz"), _legacy)
    if release := re.fullmatch(r"euclid-([a-z][a-z0-9_]*)", survey):  # its schema in the archive
        fetch = partial(_euclid, release[1])
        return Archive("https://eas.esac.esa.int", 119, tuple(_EUCLID_FILTERS), ("VIS",), fetch)
    raise LensviewError(
        f"“{survey}” is no survey; give legacy, or euclid- and a release, as in euclid-q1 or euclid-dr1"
    )
