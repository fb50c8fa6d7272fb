"""Which pixels a mask flags. Zero is good, unless the file or its maker says otherwise."""

import re

import numpy as np
from astropy.io import fits

from lensview.io.images import conventions
from lensview.io.images.fits_header import card
from lensview.model.arrays import Mask
from lensview.model.bands import short_band

_EUCLID_BAND = re.compile(r"(?i)(vis)|(nir)[_-][yjh]")


def flagged(flags: np.ndarray, header: fits.Header, names: str, band: str) -> Mask:
    """The bad pixels of `band`. `names` are those of the mask's file and extension."""
    flags = np.nan_to_num(flags)  # where an image has no data, it says so itself
    bits = _named_bad_bits(header)
    if bits is None:
        bits = _makers_bad_bits(header, names, band)
    if bits is not None:
        return (flags.astype(np.int64) & bits) != 0
    notes = (str(each.value) + " " + each.comment for each in header.cards)
    return np.asarray(flags == 0 if any(map(conventions.ONE_IS_GOOD.search, notes)) else flags != 0)


def _named_bad_bits(header: fits.Header) -> int | None:
    """Every bit but those that the header gives a harmless name. None if it names no bit."""
    values = {}
    for key in header:
        prefix = key.rstrip("0123456789")
        if key.startswith(conventions.BIT_PREFIX):
            values[key.removeprefix(conventions.BIT_PREFIX)] = 1 << int(header[key])
        elif prefix in conventions.BIT_CARDS:
            value_key = key.replace(prefix, conventions.BIT_CARDS[prefix])
            if value_key in header:
                values[card(header, key)] = int(header[value_key])
    harmless = {value for name, value in values.items() if name in conventions.HARMLESS_BITS}
    return ~sum(harmless) if values else None


def _makers_bad_bits(header: fits.Header, names: str, band: str) -> int | None:
    bits: tuple[int, ...]
    telescope = card(header, "TELESCOP").upper()
    if conventions.LEGACY_MASK in f"{names} {card(header, 'IMTYPE')}".lower():
        bits = conventions.LEGACY_BAD_BITS.get(short_band(band), ())
    elif telescope in conventions.DO_NOT_USE_TELESCOPES:
        bits = conventions.DO_NOT_USE_BITS
    elif match := _EUCLID_BAND.fullmatch(band):
        bits = conventions.EUCLID_BAD_BITS[(match[1] or match[2]).lower()]
    elif conventions.EUCLID_PREFIX in names or telescope == "EUCLID":
        bits = () if band else conventions.EUCLID_BAD_BITS["vis"]
    else:
        return None
    return sum(1 << bit for bit in bits)
