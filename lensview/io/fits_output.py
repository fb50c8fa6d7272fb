"""Write an image as FITS."""

from pathlib import Path
from urllib.parse import quote

import numpy as np
from astropy.io import fits

from lensview.io.atomic import replacing
from lensview.io.fits_header import header_for
from lensview.model.arrays import Floats
from lensview.model.sky import SkyMap


def file_name(object_id: str) -> str:
    """``<id>.fits``, with any character that a file name cannot hold escaped."""
    safe = "".join(quote(c, safe="") if c in '/\\:*?"<>|%' or c < " " else c for c in object_id)
    return f"{safe}.fits"


def write_image(path: Path, image: Floats, sky: SkyMap, unit: str = "", **cards: object) -> None:
    header = header_for(sky, unit)
    header.update(cards)
    with replacing(path, durable=False) as temporary:
        fits.PrimaryHDU(np.asarray(image), header).writeto(
            temporary, output_verify="silentfix+ignore"
        )
