"""The plain tangent projection that nearly every stamp has.

Astropy takes 0.3 s to load its WCS, and 2 ms to set one up. Anything less plain is left to it.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lensview.model.arrays import Floats

_CARD = re.compile(r"(\w+) *= *(?:'([^']*?) *'|([-+]?\d*\.?\d*(?:E[-+]?\d+)?)) *(?:/.*)?", re.S)
_NUMBER_KEY = re.compile(r"(CRVAL|CRPIX|CDELT)[12]|(CD|PC)[12]_[12]|LATPOLE")
_PLAIN_VALUES: dict[str, list[object]] = {
    "CTYPE1": ["RA---TAN"],
    "CTYPE2": ["DEC--TAN"],
    "CUNIT1": ["deg"],
    "CUNIT2": ["deg"],
    "RADESYS": ["ICRS", "FK5"],
    "EQUINOX": [2000],
    "LONPOLE": [180],
}
_NEEDED = {"CTYPE1", "CTYPE2", "CRVAL1", "CRVAL2", "CRPIX1", "CRPIX2"}


@dataclass(frozen=True, eq=False)
class Tangent:
    pixel: tuple[float, float]  # where it touches the sky, counted from 0
    position: tuple[float, float]  # of that point, in degrees
    matrix: Floats  # from pixels to degrees east and north

    @classmethod
    def of(cls, cards: str) -> "Tangent | None":
        """From FITS header text; None unless every card is understood."""
        numbers: dict[str, float] = {}
        for start in range(0, len(cards), 80):
            match = _CARD.fullmatch(cards[start : start + 80])
            if not match or match[1] in numbers:
                return None
            key, text, digits = match.groups()
            value = float(digits) if digits and re.search(r"\d", digits.partition("E")[0]) else text
            if isinstance(value, float) and _NUMBER_KEY.fullmatch(key):
                numbers[key] = value
            elif value in _PLAIN_VALUES.get(key, ()):
                numbers[key] = 0
            else:
                return None
        forms = {key[:2] for key in numbers if "_" in key}
        if len(forms) > 1 or not numbers.keys() >= _NEEDED or not abs(numbers["CRVAL2"]) < 90:
            return None
        if forms == {"CD"}:
            matrix = np.array([[numbers.get(f"CD{i}_{j}", 0) for j in "12"] for i in "12"])
        else:
            turn = [[numbers.get(f"PC{i}_{j}", i == j) for j in "12"] for i in "12"]
            matrix = np.array([[numbers.get(f"CDELT{i}", 1.0)] for i in "12"]) * turn
        pixel = numbers["CRPIX1"] - 1, numbers["CRPIX2"] - 1
        found = cls(pixel, (numbers["CRVAL1"], numbers["CRVAL2"]), matrix)
        return found if 0 < found.pixel_arcsec < np.inf else None

    @property
    def pixel_arcsec(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.matrix))) * 3600)

    def positions(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """RA and Dec in degrees."""
        dx, dy = np.asarray(x, float) - self.pixel[0], np.asarray(y, float) - self.pixel[1]
        east, north = (np.radians(row[0] * dx + row[1] * dy) for row in self.matrix)
        dec = np.radians(self.position[1])
        across = np.cos(dec) - north * np.sin(dec)
        ra = (self.position[0] + np.degrees(np.arctan2(east, across))) % 360
        rise = np.arctan2(np.sin(dec) + north * np.cos(dec), np.hypot(east, across))
        return ra, self.position[1] + np.degrees(rise - dec)
