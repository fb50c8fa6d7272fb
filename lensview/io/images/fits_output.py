"""Write an image as FITS."""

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


def file_name(object_id: str) -> str:
    """``<id>.fits``, with any character that a file name cannot hold escaped."""
    safe = "".join(quote(c, safe="") if c in '/\\:*?"<>|%' or c < " " else c for c in object_id)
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
    header.update(cards)
    with replacing(path, durable=False) as temporary:
        fits.HDUList([fits.PrimaryHDU(np.asarray(image), header), *more]).writeto(
            temporary, output_verify="silentfix+ignore"
        )
