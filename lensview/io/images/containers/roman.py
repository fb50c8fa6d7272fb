"""The Roman Space Telescope's ASDF files: an exposure, a mosaic, or a cutout of either."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from lensview.io.images.arrays import Array, Container, Index
from lensview.model.errors import BadStamp

SUFFIXES = [".asdf"]
RANK = 1
_PLANES = ("data", "err", "weight", "dq")  # of roman_datamodels; the others are reference pixels
_MOST_WCS_ERROR_PX = 0.05


@contextmanager
def open_file(path: Path) -> Iterator[Container]:
    try:
        import asdf
    except ImportError:
        raise BadStamp("ASDF files need the extra `roman`; see Installing in the docs") from None
    with asdf.open(path, memmap=True) as file:
        model = file.tree.get("roman", {})
        if "data" not in model:
            raise BadStamp("it holds no Roman image")
        header = _header(model.get("meta", {}), model["data"].shape)
        yield Container(
            [
                Array(name, name, tuple(model[name].shape), partial(_pixels, model[name]), header)
                for name in _PLANES
                if model.get(name) is not None
            ]
        )


def _pixels(array: Any, index: Index) -> np.ndarray:
    return np.array(array[index])


def _header(meta: Mapping[str, Any], shape: tuple[int, ...]) -> fits.Header:
    header = fits.Header({"TELESCOP": "ROMAN"})
    if (wcs := meta.get("wcs")) is not None:
        box = [(-0.5, length - 0.5) for length in shape[::-1]]
        header.update(wcs.to_fits_sip(box, _MOST_WCS_ERROR_PX, max_inv_pix_error=None))
    for group in ("basic", "instrument"):
        if band := meta.get(group, {}).get("optical_element"):
            header["FILTER"] = band
    if "resample" in meta:  # only a mosaic has been calibrated
        header["BUNIT"] = "MJy/sr"
    elif scale := meta.get("photometry", {}).get("conversion_megajanskys"):
        header["BUNIT"] = f"{getattr(scale, 'value', scale)} MJy/sr"
    return header
