"""Write an image as FITS."""

import hashlib
import string
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from astropy.io import fits

from lensview.io.atomic import replacing
from lensview.io.images.fits_header import header_for
from lensview.model.arrays import Floats
from lensview.model.sky import SkyMap
from lensview.model.text import storable

_MAX_NAME_BYTES = 250  # most file systems allow 255, with the suffix


def file_name(object_id: str) -> str:
    """``<id>.fits``, with any character that a file name cannot hold escaped.

    An id that is too long for a file name is cut short, and ends in a hash that keeps it unique.
    """
    safe = "".join(quote(c, safe="") if c in '/\\:*?"<>|%' or c < " " else c for c in object_id)
    if len(raw := safe.encode(errors="replace")) > _MAX_NAME_BYTES:
        start = raw[: _MAX_NAME_BYTES - 20].decode(errors="ignore")
        safe = f"{start}~{hashlib.sha256(raw).hexdigest()[:16]}"
    return f"{safe}.fits"


def write_image(
    path: Path,
    image: Floats,
    sky: SkyMap,
    unit: str = "",
    extensions: Mapping[str, Floats] | None = None,
    **cards: Any,
) -> None:
    header = header_for(sky, unit)
    named = (extensions or {}).items()
    more = [
        fits.ImageHDU(np.array(data), header + fits.Header({"EXTNAME": name}))
        for name, data in named
    ]
    header.update(_in_ascii(cards))
    with replacing(path, durable=False) as temporary:
        fits.HDUList([fits.PrimaryHDU(np.asarray(image), header), *more]).writeto(
            temporary, output_verify="silentfix+ignore"
        )


def write_planes(
    path: Path,
    planes: Mapping[str, np.ndarray],
    psf: Floats,
    sky: SkyMap,
    unit: str,
    cards: Mapping[str, Any],
) -> None:
    """The `cards` alone, then an extension with the WCS for each plane, and then the PSF."""
    first = fits.PrimaryHDU()
    first.header.update(_in_ascii(cards))
    hdus = [first]
    for name, data in planes.items():
        is_flux = data.dtype.kind == "f"
        header = header_for(sky, unit * is_flux)
        hdus.append(fits.ImageHDU(data.astype(np.float32) if is_flux else data, header, name))
    hdus.append(fits.ImageHDU(psf.astype(np.float32), name="PSF"))
    with replacing(path, durable=False) as temporary:
        fits.HDUList(hdus).writeto(temporary, output_verify="silentfix+ignore")


def _in_ascii(cards: Mapping[str, Any]) -> dict[str, Any]:
    """A header holds nothing else, so other letters are escaped as in a URL."""
    safe = string.punctuation + " "
    return {k: quote(storable(v), safe) if isinstance(v, str) else v for k, v in cards.items()}
