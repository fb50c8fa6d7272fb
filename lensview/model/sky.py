"""Where a stamp's pixels lie on the sky."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from astropy.wcs import WCS


@dataclass(frozen=True)
class SkyMap:
    """What is unknown comes back as NaN, never as a pixel position."""

    cards: str = ""  # the FITS header cards of the world coordinate system
    stated_pixel_arcsec: float = np.nan

    @cached_property
    def wcs(self) -> "WCS | None":
        if not self.cards:
            return None
        # Imported late: it is slow to load, and many surveys' stamps have no coordinates.
        from astropy.wcs import WCS

        with warnings.catch_warnings(action="ignore"):
            try:
                wcs = WCS(self.cards, naxis=2)
                wcs.wcs.set()
            except (ValueError, KeyError, MemoryError):  # wcslib's word for a bad distortion
                return None
        return wcs if wcs.has_celestial else None

    def position(self, x: float, y: float) -> tuple[float, float]:
        """RA and Dec in degrees."""
        if self.wcs is None:
            return np.nan, np.nan
        system = self.wcs.wcs
        if (
            system.lngtyp == "RA"
            and system.radesys in ("ICRS", "FK5")
            and not (abs(system.equinox - 2000) > 0)
        ):
            world = self.wcs.all_pix2world(x, y, 0)
            return float(world[system.lng]), float(world[system.lat])
        icrs = self.wcs.pixel_to_world(x, y).icrs
        return float(icrs.ra.deg), float(icrs.dec.deg)

    @cached_property
    def pixel_arcsec(self) -> float:
        if self.wcs is None:
            return self.stated_pixel_arcsec
        return float(np.sqrt(abs(np.linalg.det(self.wcs.pixel_scale_matrix))) * 3600)

    def compass(self, x: float, y: float) -> tuple[float, float]:
        """The angles on the image of north and of east."""
        here, *steps = (self.position(x + dx, y + dy) for dx, dy in ((0, 0), (1, 0), (0, 1)))
        (east_x, north_x), (east_y, north_y) = (np.array(steps) - here + 180) % 360 - 180
        return float(np.arctan2(north_y, north_x)), float(np.arctan2(east_y, east_x))
