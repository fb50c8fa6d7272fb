"""The AB magnitude of a flux of 1, from a FITS header."""

import math
import re

from astropy.io import fits

from lensview.io.images.conventions import CASU_CARD, ZERO_POINT_CARDS
from lensview.io.images.fits_header import card

POSSIBLE_MAGS = (8, 33)  # of a survey's typical source; brighter saturates, and fainter is unseen
_AB_OF_ONE_JANSKY, _AB_OF_A_NANOMAGGY = 8.90, 22.5
_AB_FROM_PHOTFLAM = -2.408  # with the wavelength in ångströms, as in STScI's handbooks


def band_card(band: str) -> str:
    """The card for one band of a stack, whose bands share a header."""
    return "ZP_" + re.sub(r"[^A-Z0-9]", "_", band.upper())


def zero_point(header: fits.Header, pixel_arcsec: float, band: str = "") -> float:
    """NaN if the header does not say."""

    def number(key: str) -> float:
        try:
            return float(card(header, key))
        except ValueError:
            return math.nan

    def magnitudes(key: str) -> float:
        return 2.5 * math.log10(number(key)) if number(key) > 0 else math.nan

    unit = card(header, "BUNIT") or card(header, "UNIT")
    exposure = magnitudes("EXPTIME")
    is_total = unit.lower() in ("electrons", "counts")  # HST's constants are for one second
    hubble = _AB_FROM_PHOTFLAM - magnitudes("PHOTFLAM") - 2 * magnitudes("PHOTPLAM")
    found = (
        number(band_card(band)),
        number("MAGZPT") + exposure if CASU_CARD in header else math.nan,
        *map(number, ZERO_POINT_CARDS),
        _of_unit(unit, pixel_arcsec),
        magnitudes("FLUXMAG0"),  # Rubin and HSC
        hubble + (exposure if is_total else 0),
        number("FPA.ZP") + (exposure if math.isfinite(exposure) else 0),  # Pan-STARRS
    )
    return next(filter(math.isfinite, found), math.nan)


def _of_unit(text: str, pixel_arcsec: float) -> float:
    from astropy import units

    if re.match(r"(?i)nanomag|nmgy", text):
        return _AB_OF_A_NANOMAGGY
    text = re.sub(r"(?i)\s*/\s*pix(el)?$", "", text)
    for word, prefix in (("nano", "n"), ("micro", "u"), ("milli", "m"), ("", "")):
        text = re.sub(rf"(?i){word}janskys?", f"{prefix}Jy", text)
    try:
        unit = units.Unit(text)
        is_brightness = unit.is_equivalent("Jy / sr")
        flux = 1 * unit * ((pixel_arcsec * units.arcsec) ** 2 if is_brightness else 1)
        return _AB_OF_ONE_JANSKY - 2.5 * math.log10(flux.to_value("Jy"))
    except (ValueError, TypeError):  # no unit of flux
        return math.nan
