"""Where a stamp's pixels lie on the sky."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from lensview.model.arrays import Floats
from lensview.model.lazy import lazy
from lensview.model.quiet import quietly
from lensview.model.tangent import Tangent

if TYPE_CHECKING:
    from astropy.wcs import WCS


@dataclass(frozen=True)
class SkyMap:
    """Converts between pixels and the sky. Without a WCS, positions are NaN."""

    cards: str = ""  # the FITS header cards of the world coordinate system
    stated_pixel_arcsec: float = np.nan
    stated_position: tuple[float, float] = (np.nan, np.nan)  # of the middle, if there is no WCS

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Pickle it without the cached WCS."""
        return SkyMap, (self.cards, self.stated_pixel_arcsec, self.stated_position)

    @lazy
    def _tangent(self) -> Tangent | None:
        return Tangent.of(self.cards)

    @property
    def has_wcs(self) -> bool:
        return bool(self._tangent) or self.wcs is not None

    @lazy
    def wcs(self) -> "WCS | None":
        if not self.cards:
            return None
        # Imported late: it is slow to load, and many surveys' stamps have no coordinates.
        from astropy.wcs import WCS

        with quietly():
            try:
                wcs = WCS(self.cards, naxis=2)
                wcs.wcs.set()
            except (ValueError, KeyError, MemoryError):  # wcslib's word for a bad distortion
                return None
        return wcs if wcs.has_celestial else None

    def position(self, x: float, y: float) -> tuple[float, float]:
        """RA and Dec in degrees."""
        ra, dec = self.positions(x, y)
        return float(ra), float(dec)

    def positions(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        if self._tangent:
            return self._tangent.positions(x, y)
        if self.wcs is None or not np.size(x):
            return np.full(np.shape(x), np.nan), np.full(np.shape(x), np.nan)
        system = self.wcs.wcs
        is_j2000 = system.radesys == "ICRS" or (system.radesys == "FK5" and system.equinox == 2000)
        if system.lngtyp == "RA" and is_j2000:  # the usual case, which needs no slow SkyCoord
            world = self.wcs.all_pix2world(x, y, 0)
            return world[system.lng], world[system.lat]
        icrs = self.wcs.pixel_to_world(x, y).icrs
        return icrs.ra.deg, icrs.dec.deg

    def pixels(self, ra: ArrayLike, dec: ArrayLike) -> tuple[Floats, Floats]:
        """The x and y of sky positions; NaN where the projection does not reach them."""
        from astropy.coordinates import SkyCoord

        if self.wcs is None:
            return np.full(np.shape(ra), np.nan), np.full(np.shape(ra), np.nan)
        with quietly():
            x, y = self.wcs.world_to_pixel(SkyCoord(ra, dec, unit="deg"))
            # Far from the image, a distortion can fold a position back onto it.
            miss = np.linalg.norm(
                unit_vectors(*self.positions(x, y)) - unit_vectors(ra, dec), axis=-1
            )
        is_true = np.degrees(miss) * 3600 < self.pixel_arcsec
        return np.where(is_true, x, np.nan), np.where(is_true, y, np.nan)

    @lazy
    def pixel_arcsec(self) -> float:
        if self._tangent:
            return self._tangent.pixel_arcsec
        if self.wcs is None:
            return self.stated_pixel_arcsec
        return float(np.sqrt(abs(np.linalg.det(self.wcs.pixel_scale_matrix))) * 3600)

    def compass(self, x: float, y: float) -> tuple[float, float]:
        """The angles on the image of north and of east."""
        here, *steps = (self.position(x + dx, y + dy) for dx, dy in ((0, 0), (1, 0), (0, 1)))
        (east_x, north_x), (east_y, north_y) = (np.array(steps) - here + 180) % 360 - 180
        return float(np.arctan2(north_y, north_x)), float(np.arctan2(east_y, east_x))


def unit_vectors(ra: ArrayLike, dec: ArrayLike) -> Floats:
    """Positions as unit vectors, on the last axis. A small distance between two is in radians."""
    a, d = np.radians(ra), np.radians(dec)
    return np.stack([np.cos(d) * np.cos(a), np.cos(d) * np.sin(a), np.sin(d)], axis=-1)


def position_name(ra: float, dec: float) -> str:
    """A name such as J010127.84-334319.4. As the IAU asks, the digits are truncated."""

    def digits(value: float, places: int) -> str:
        minutes, rest = divmod(int(value * 3600 * 10**places + 1e-6), 60 * 10**places)
        return f"{minutes // 60:02d}{minutes % 60:02d}{rest / 10**places:0{places + 3}.{places}f}"

    return f"J{digits(ra / 15, 2)}{'-' if dec < 0 else '+'}{digits(abs(dec), 1)}"


def sexagesimal(ra: float, dec: float) -> tuple[str, str]:
    """As 01:01:27.84 and -33:43:19.4, with the digits of `position_name`."""
    name = position_name(ra, dec)
    return f"{name[1:3]}:{name[3:5]}:{name[5:10]}", f"{name[10:13]}:{name[13:15]}:{name[15:]}"


@dataclass(frozen=True)
class Naming:
    """What a paper calls its objects."""

    prefix: str = ""  # the survey's acronym, which goes before the J
    by_id: bool = False

    def iau_name(self, ra: float, dec: float) -> str:
        is_known = np.isfinite(ra + dec)
        return f"{self.prefix.strip()} {position_name(ra, dec)}".strip() if is_known else ""

    def name(self, object_id: str, ra: float, dec: float) -> str:
        return object_id if self.by_id else self.iau_name(ra, dec) or object_id
