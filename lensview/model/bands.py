"""What band names mean."""

import math
import re
from collections.abc import Sequence

_BEST_BANDS = ("vis", "r", "i", "f814w")
_FIRST_CHANNEL = "channel_1"  # Cutana puts VIS there
_NANOMETRES = {"u": 360, "b": 440, "g": 480, "v": 550, "r": 620, "vis": 710, "i": 760, "z": 890}
_NANOMETRES |= {"y": 1020, "j": 1250, "h": 1650, "k": 2200, "ks": 2150, "w1": 3400, "w2": 4600}
_NANOMETRES |= {"blue": 450, "green": 540, "red": 610}
_JWST_LONG = (250, 277, 300, 322, 335, 356, 360, 410, 430, 444, 460, 480)
_HST_INFRARED = 210  # filters numbered up to this are infrared ones, such as F160W
_NEIGHBOURING_TILT, _MOST_TILT = 0.22, 0.45


def short_band(band: str) -> str:
    """The band's name in lower case and without the instrument: ``y`` for ``NIR_Y``."""
    return re.split(r"[_-]", band.lower().removesuffix("-clear"))[-1]


def find_band(wanted: str, bands: Sequence[str]) -> str | None:
    for form in (str, str.lower, short_band):
        if matches := [band for band in bands if form(band) == form(wanted)]:
            return matches[0]
    return None


def default_band(bands: Sequence[str]) -> str:
    """The band in which a survey is usually deepest and sharpest; failing that, the middle one."""
    if first := [band for band in bands if band.lower() == _FIRST_CHANNEL]:
        return first[0]
    best = filter(None, (find_band(name, bands) for name in _BEST_BANDS))
    return next(best, sorted(bands, key=wavelength_order)[(len(bands) - 1) // 2])


def by_preference(bands: Sequence[str]) -> list[str]:
    """The default band, then the one that would be the default without it, and so on."""
    rest = list(bands)
    return [rest.pop(rest.index(default_band(rest))) for _ in bands]


def wavelength_order(band: str) -> tuple[float, int, str]:
    """A sort key from blue to red. Bands that are only numbered keep their order."""
    name = short_band(band)
    wavelength = _NANOMETRES.get(name, 0)
    if match := re.match(r"f(\d{3})", name):  # HST and JWST count in nm, or in tens of nm
        wavelength = int(match[1]) * (
            10 if int(match[1]) <= _HST_INFRARED or int(match[1]) in _JWST_LONG else 1
        )
    return wavelength, len(band), band


def tilt_between(main: str, other: str) -> float:
    """About ln(the other band's wavelength / the main one's), which turns a spectral slope into a colour.

    It levels off, since no galaxy's spectrum keeps its slope for long. Bands with unknown names are
    taken to be neighbours.
    """
    ours, theirs = wavelength_order(main), wavelength_order(other)
    if not (ours[0] and theirs[0]):
        return _NEIGHBOURING_TILT if theirs > ours else -_NEIGHBOURING_TILT
    return _MOST_TILT * math.tanh(math.log(theirs[0] / ours[0]) / _MOST_TILT)


def colour_bands(bands: Sequence[str], wanted: Sequence[str] = ()) -> tuple[str, ...]:
    """Choose up to three bands to show as red, green and blue: those `wanted`, if it has them."""
    if wanted and set(wanted) <= set(bands):
        return tuple(wanted)
    for choice in (("h", "y", "vis"), ("j", "y", "vis"), ("i", "r", "g"), ("z", "r", "g")):
        if all(found := [find_band(name, bands) or "" for name in choice]):
            return tuple(found)
    ordered = sorted(bands, key=wavelength_order, reverse=True)
    return tuple(dict.fromkeys([ordered[0], ordered[len(ordered) // 2], ordered[-1]]))
