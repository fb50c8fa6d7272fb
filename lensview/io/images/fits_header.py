"""The few facts that lensview takes from a FITS header."""

import re

import numpy as np
from astropy.io import fits

from lensview.model.sky import SkyMap

_WCS_KEY = re.compile(
    r"(CTYPE|CUNIT|CRVAL|CRPIX|CDELT|CROTA)[12]$|(CD|PC)0*[12]_?0*[12]$|PV[12]_\d+$"
    r"|(RADESYS|RADECSYS|EQUINOX|EPOCH|LONPOLE|LATPOLE)$"
)
_SIP_KEY = re.compile(r"[AB]P?_(ORDER|\d_\d)$")
_SCALE_KEYS = ("PIXSCALE", "PIXSCAL1", "SECPIX", "PIXSCAL")


def card(header: fits.Header, key: str) -> str:
    """A card's value as text; empty if it is missing or cannot be parsed."""
    try:
        value = header[key] if key in header else None  # noqa: SIM401 (`get` is slow to miss)
    except fits.VerifyError:
        return ""
    return "" if value is None else str(value).strip()


def sky_map(header: fits.Header) -> SkyMap:
    cards = ""
    if projection := card(header, "CTYPE1"):
        # A drizzled image may keep the SIP terms of its exposures, which no longer apply.
        has_sip = projection.endswith("-SIP")
        keys = (key for key in header if _WCS_KEY.match(key) or (has_sip and _SIP_KEY.match(key)))
        cards = "".join(header.cards[key].image for key in keys)
    for key in _SCALE_KEYS:
        if re.fullmatch(r"\d*\.?\d+(e-?\d+)?", text := card(header, key)) and float(text) > 0:
            return SkyMap(cards, float(text))
    return SkyMap(cards, np.nan)


def header_for(sky: SkyMap, unit: str) -> fits.Header:
    header = fits.Header.fromstring(sky.cards)
    if np.isfinite(sky.stated_pixel_arcsec):
        header["PIXSCALE"] = sky.stated_pixel_arcsec, "arcsec per pixel"
    if unit:
        header["BUNIT"] = unit
    return header


def tangent_sky(ra: float, dec: float, side_px: int, pixel_arcsec: float) -> SkyMap:
    """The sky map of a square stamp with north up and east to the left."""
    middle = (side_px + 1) / 2
    step = pixel_arcsec / 3600
    cards = {"CTYPE1": "RA---TAN", "CRVAL1": ra, "CRPIX1": middle, "CDELT1": -step}
    cards |= {"CTYPE2": "DEC--TAN", "CRVAL2": dec, "CRPIX2": middle, "CDELT2": step}
    return SkyMap(fits.Header(cards).tostring(endcard=False, padding=False))


def shifted(sky: SkyMap, left: int, top: int) -> SkyMap:
    """The sky map of a piece of an image that starts at its pixel (`left`, `top`)."""
    cards = [sky.cards[start : start + 80] for start in range(0, len(sky.cards), 80)]
    for key, offset in (("CRPIX1", left), ("CRPIX2", top)) if cards else ():
        old = next((text for text in cards if text.startswith(key)), None)
        value = (float(fits.Card.fromstring(old).value) if old else 0) - offset
        cards = [*(text for text in cards if text is not old), f"{key:8}= {value:20.8f}".ljust(80)]
    return SkyMap("".join(cards), sky.stated_pixel_arcsec)
