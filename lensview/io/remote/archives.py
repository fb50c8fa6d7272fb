"""Ask the Euclid and Legacy Survey archives for a stamp. None means that they have no coverage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from astropy.io import fits, votable
from astropy.utils.data import get_readable_fileobj
from pyvo.dal import TAPQuery, TAPResults

from lensview.io.images.fits_header import header_for, shifted, sky_map
from lensview.io.images.tiles import corner_for, cut_square
from lensview.io.remote.http import Client, FetchFailed
from lensview.model.quiet import quietly
from lensview.model.stamp import MAX_SIDE_PX

_EUCLID_PIXEL_ARCSEC = 0.1
_EUCLID_FILTERS = {"VIS": "instrument_name='VIS'"} | {
    f"NIR_{name}": f"instrument_name='NISP' AND filter_name='NIR_{name}'" for name in "YJH"
}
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


def _tile_paths(content: bytes) -> list[str]:
    try:
        with quietly(), get_readable_fileobj(BytesIO(content), encoding="binary") as file:
            table = TAPResults(votable.parse(file)).to_table()
        return [f"{row['file_path']}/{row['file_name']}" for row in table]
    except Exception as error:  # a refused query or a damaged table can raise almost anything
        raise ValueError("the reply was not the table that was asked for") from error


def _euclid_image(content: bytes) -> fits.ImageHDU:
    images = [hdu for hdu in _opened(content) if hdu.is_image and len(hdu.shape) == 2]
    if not images or sky_map(images[0].header).wcs is None:
        raise ValueError("the reply held no image with a WCS")
    return images[0]


def _euclid_band(
    client: Client, ra: float, dec: float, side: int, band: str
) -> fits.ImageHDU | None:
    """Fetch one band. Tiles overlap and may cut a stamp short, so each is tried until one is whole."""
    radius = (side / 2 + 2) * _EUCLID_PIXEL_ARCSEC / 3600
    circle = f"{ra:.7f},{dec:.7f},{radius:.7f}"
    query = (
        f"SELECT file_name, file_path, tile_index FROM q1.mosaic_product WHERE {_EUCLID_FILTERS[band]} "
        f"AND INTERSECTS(CIRCLE('ICRS',{circle}), fov)=1"
    )
    # pyvo writes the request and reads the reply. The client sends it, to retry and pause as one.
    fields = TAPQuery("", query, FORMAT="votable_gzip", PHASE="RUN")
    best = None
    most = 0.0
    failure = None
    for path in client.ask("POST", "/tap-server/tap/sync", fields, _tile_paths):
        try:
            hdu = client.ask(
                "POST",
                "/sas-cutout/cutout",
                {"FILEPATH": path, "POS": f"CIRCLE,{circle}"},
                _euclid_image,
            )
        except FetchFailed as error:
            failure = error
            continue
        sky = sky_map(hdu.header)
        left, top = corner_for(np.nan_to_num(sky.pixels(ra, dec), nan=-1e6), side)
        image = cut_square(hdu.data, left, top, side)
        covered = float(np.mean(np.isfinite(image) & (image != 0)))
        if covered > most:
            header = header_for(shifted(sky, left, top), hdu.header.get("BUNIT", ""))
            header["MAGZERO"] = hdu.header.get("MAGZERO")
            best = fits.ImageHDU(image, header, name=f"{band}_FLUX")
            most = covered
        if covered > _WHOLE:
            return best
    if failure:  # the tile that failed may have been the whole one
        raise failure
    return best


def _euclid(
    client: Client, ra: float, dec: float, side: int, bands: Sequence[str]
) -> fits.HDUList | None:
    images = [
        hdu for band in bands if (hdu := _euclid_band(client, ra, dec, side, band)) is not None
    ]
    return fits.HDUList([fits.PrimaryHDU(), *images]) if images else None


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

    fields = {"ra": f"{ra:.7f}", "dec": f"{dec:.7f}", "layer": "ls-dr10", "pixscale": 0.262}
    return client.ask(
        "GET",
        "/viewer/cutout.fits",
        fields | {"size": side, "bands": "".join(bands), "invvar": ""},
        parse,
    )


ARCHIVES = {
    "euclid-q1": Archive(
        "https://eas.esac.esa.int", 119, tuple(_EUCLID_FILTERS), ("VIS",), _euclid
    ),
    "legacy": Archive("https://www.legacysurvey.org", 101, tuple("griz"), tuple("grz"), _legacy),
}
