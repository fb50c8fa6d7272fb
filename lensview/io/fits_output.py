"""Write an image as FITS."""

from pathlib import Path
from typing import Any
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


def write_image(
    path: Path, image: Floats, sky: SkyMap, unit: str = "", rms: Floats | None = None, **cards: Any
) -> None:
    header = header_for(sky, unit)
    header.update(cards)
    hdus = fits.HDUList([fits.PrimaryHDU(np.asarray(image), header)])
    if rms is not None:
        hdus.append(fits.ImageHDU(np.array(rms), name="RMS"))
    with replacing(path, durable=False) as temporary:
        hdus.writeto(temporary, output_verify="silentfix+ignore")
