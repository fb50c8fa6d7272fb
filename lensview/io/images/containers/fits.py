"""FITS files, plain or compressed: an array for each image extension."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from lensview.io.images.arrays import Array, Container, Index, split_bands
from lensview.io.images.conventions import FORMER_NAME_CARD, INHERITED_CARDS
from lensview.io.images.fits_header import card
from lensview.model.catalogue import Catalogue

SUFFIXES = [".fz", *(a + b for a in (".fits", ".fit", ".fts") for b in ("", ".gz", ".fz", ".bz2"))]
RANK = 0
_MOST_READ_WHOLE = 2**20  # pixels; reading a part of a smaller array saves no time


@contextmanager
def open_file(path: Path) -> Iterator[Container]:
    with path.open("rb") as raw, fits.open(raw, memmap=False) as hdus:
        yield _container(hdus, path)


def _container(hdus: fits.HDUList, path: Path) -> Container:
    arrays = []
    primary = hdus[0].header
    common = {} if hdus[0].shape else {key: card(primary, key) for key in INHERITED_CARDS}
    for number, hdu in enumerate(hdus):
        if hdu.is_image and len(shape := tuple(hdu.shape)) >= 2 and min(shape) > 0:
            name = card(
                hdu.header, FORMER_NAME_CARD if FORMER_NAME_CARD in hdu.header else "EXTNAME"
            )
            name = "" if name.upper() in ("PRIMARY", "COMPRESSED_IMAGE") else name
            bands = _band_names(hdu.header, shape) or _band_names(primary, shape)
            hdu.header.update({k: v for k, v in common.items() if v and k not in hdu.header})
            arrays.append(Array(str(number), name, shape, partial(_pixels, hdu), hdu.header, bands))

    def columns(count: int, _: str) -> Catalogue | None:
        from lensview.io.tables.reading import table_from_astropy

        tables = (hdu for hdu in hdus if not hdu.is_image and hdu.header.get("NAXIS2") == count)
        return next((table_from_astropy(hdu, path) for hdu in tables), None)

    return Container(arrays, columns, has_table=any(not hdu.is_image for hdu in hdus))


def _pixels(hdu: Any, index: Index) -> np.ndarray:
    if np.prod(hdu.shape) <= _MOST_READ_WHOLE or "BLANK" in hdu.header:
        return np.asarray(hdu.data[index])
    rows = hdu.section[index[:-1]]  # whole rows come in one read
    return np.asarray(rows[..., index[-1]]).copy()


def _band_names(header: fits.Header, shape: tuple[int, ...]) -> tuple[str, ...]:
    if len(shape) < 3 or shape[-3] > 99:
        return ()
    for first in (0, 1):
        for key in ("BAND", "FILTER"):
            if all(names := [card(header, f"{key}{first + n}") for n in range(shape[-3])]):
                return tuple(names)
    listed = split_bands(card(header, "BANDS") or card(header, "FILTERS"))
    return listed if len(listed) == shape[-3] else ()
