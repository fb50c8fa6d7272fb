"""Read one object's pixels."""

import warnings

import numpy as np
from astropy.io import fits

from lensview.io.fits_header import card, sky_map
from lensview.io.names import default_band, split_extension_name
from lensview.model.arrays import Floats
from lensview.model.errors import BadStamp
from lensview.model.stamp import MAX_SIDE_PX, MIN_SIDE_PX, Source, Stamp, fingerprint_of


def read_stamp(source: Source, band: str = "") -> Stamp:
    """Raises `BadStamp`, naming the cause, whatever is wrong with the file."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            fits.open(source.root / source.locator, memmap=False) as hdus,
        ):
            return _stamp(source.id, hdus, band)
    except BadStamp:
        raise
    except Exception as error:  # astropy fails on damaged files in many ways
        raise BadStamp(f"unreadable: {error}") from error


def _stamp(object_id: str, hdus: fits.HDUList, band: str) -> Stamp:
    planes: dict[tuple[str, str], fits.ImageHDU] = {}
    for hdu in hdus:
        if hdu.is_image and len(hdu.shape) == 2:
            planes.setdefault(split_extension_name(hdu.name), hdu)
    bands = tuple(name for name, role in planes if role == "image")
    if not bands:
        raise BadStamp("the file holds no 2D image")
    default = default_band(bands)
    chosen = (
        next((name for name in bands if name.lower() == band.lower()), None) if band else default
    )
    if chosen is None:
        raise BadStamp(f"no band {band}; it has {', '.join(bands)}")
    hdu = planes[chosen, "image"]
    rms = _pixels(planes[chosen, "rms"]) if (chosen, "rms") in planes else None
    fingerprint = fingerprint_of(_pixels(planes[default, "image"]))
    sky, unit = sky_map(hdu.header), card(hdu.header, "BUNIT")
    return Stamp(object_id, _pixels(hdu), rms, chosen, bands, sky, unit, fingerprint)


def _pixels(hdu: fits.ImageHDU) -> Floats:
    if not MIN_SIDE_PX <= min(hdu.shape) <= max(hdu.shape) <= MAX_SIDE_PX:
        raise BadStamp(f"{hdu.shape} px; a stamp's sides need {MIN_SIDE_PX} to {MAX_SIDE_PX}")
    try:
        data = hdu.data
    except (TypeError, ValueError) as error:
        raise BadStamp("the file is truncated") from error
    return np.asarray(data, np.result_type(data.dtype.newbyteorder("="), np.float32))
