"""Sky positions in a table, under their usual names, in degrees or sexagesimal."""

import re

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.catalogue import Catalogue, unit_in
from lensview.model.errors import LensviewError

_RA = (
    "ra right_ascension ra_deg raj2000 ra_icrs alpha_j2000 alphawin_j2000 alpha ra_hms x_world "
    "coord_ra ra_mean target_ra"
)
_DEC = (
    "dec declination dec_deg decj2000 dej2000 de_icrs dec_icrs de_deg de decl "
    "delta_j2000 deltawin_j2000 delta dec_dms y_world coord_dec dec_mean target_dec"
)
_SEXAGESIMAL = re.compile(
    r"([+-]?)(\d+)\s*([:hd° ])\s*(\d\d?(?:\.\d+)?)[:m'′\s]*(\d\d?(?:\.\d*)?)?[s\"″']*"
)
_DEGREES_IN = dict.fromkeys(("rad", "radians"), 180 / np.pi)
_DEGREES_IN |= dict.fromkeys(("h", "hour", "hours", "hourangle"), 15)


def has_positions(table: Catalogue) -> bool:
    return bool(_sky_coord(table) or (table.find(_RA) and table.find(_DEC)))


def _sky_coord(table: Catalogue) -> tuple[str, str] | None:
    """The two columns of astropy's first SkyCoord, if the table has no plainer position."""
    known = {name.casefold(): name for name in table.columns}
    pairs = (
        (name, known.get(f"{key[:-2]}dec", ""))
        for key, name in known.items()
        if key.endswith(".ra")
    )
    return None if table.find(_RA) and table.find(_DEC) else next(filter(all, pairs), None)


def positions(table: Catalogue) -> tuple[Floats, Floats]:
    """RA and Dec in degrees; NaN where a cell is empty."""
    names = _sky_coord(table) or (table.require(_RA, "RA"), table.require(_DEC, "Dec"))
    ra = _degrees(table, names[0], per_unit=15)
    dec = _degrees(table, names[1], per_unit=1)
    for values, name, limit in ((ra, "RA", 360), (dec, "Dec", 90)):
        if (wrong := np.abs(values) > limit).any():
            raise LensviewError(f"{table.origin}: {values[wrong][0]:g} is not a possible {name}")
    return ra % 360, dec


def _degrees(table: Catalogue, name: str, *, per_unit: float) -> Floats:
    is_text = table.columns[name].dtype.kind in "OU"
    cells = table.text(name) if is_text else []
    texts = [cell.replace("−", "-").replace(",", ".") for cell in cells]
    matches = [_SEXAGESIMAL.fullmatch(text) for text in texts]
    angles = np.full(len(table), np.nan)
    decimal = np.array([not each for each in matches]) if matches else np.ones(len(table), bool)
    unit = _DEGREES_IN.get((table.units.get(name) or unit_in(name)).lower(), 1)
    angles[decimal] = table.only(decimal).numbers(name) * unit
    for row, match in enumerate(matches):
        if match:
            sign, whole, mark, minutes, seconds = match.groups("0")
            if float(minutes) >= 60 or float(seconds) > 60:
                raise LensviewError(
                    f"{table.origin}: “{texts[row]}” in column {name} is not an angle"
                )
            size = int(whole) + float(minutes) / 60 + float(seconds) / 3600
            angles[row] = size * (1 if mark in "d°" else per_unit) * (-1 if sign == "-" else 1)
    return angles
