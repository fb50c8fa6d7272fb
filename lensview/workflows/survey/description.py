"""Say what was understood of a set of stamps, from a look at a few of them."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from lensview.io.images.bands import WHOLE
from lensview.io.images.plane_names import plane_names
from lensview.io.images.planes import bands_of, open_planes
from lensview.io.images.stamps import choose_band, is_stretched
from lensview.model.bands import short_band, wavelength_order
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.flags import Flag
from lensview.model.reading import UnclearRoles
from lensview.model.stamp import MIN_SIDE_PX, Objects, StampLocation
from lensview.workflows.survey.doubts import TILE_PX, Doubts

_SAMPLE = 12
_MOST_LISTED = 4


@dataclass(frozen=True)
class Description:
    count: int
    bands: tuple[str, ...] = ()
    band: str = ""  # in which most objects are analysed
    noise: str = ""
    ignored: tuple[str, ...] = ()  # planes
    is_stretched: bool = False
    side_px: int = 0  # typical
    pixel_arcsec: float = nan
    has_mixed_bands: bool = False
    doubt: UnclearRoles | None = None

    def band_flags(self, band: str, count: int) -> Flag:
        """How an object differs from the usual one, if it has `count` bands and was analysed in `band`."""
        is_other = short_band(band) != short_band(self.band)
        return Flag(Flag.OTHER_BAND * is_other | Flag.MISSING_BAND * (count < len(self.bands)))

    def __str__(self) -> str:
        parts = [f"{self.count:,} object{'s' * (self.count != 1)}"]
        mostly = " where there is one" * self.has_mixed_bands
        if len(self.bands) > 1:
            parts.append(", ".join(self.bands))
            parts += [f"analysing {self.band}{mostly}"] * (not self.is_stretched)
        elif self.band:
            parts.append(f"band {self.band}{mostly}")
        if self.is_stretched:
            parts.append("the pixels are stretched, not linear: no residual or q")
        elif self.noise:
            parts.append(f"noise from {self.noise}")
        if self.ignored:
            more = ", …" * (len(self.ignored) > _MOST_LISTED)
            parts.append(f"ignoring {', '.join(self.ignored[:_MOST_LISTED])}{more}")
        return "; ".join(parts)


def describe(objects: Objects, band: str) -> Description:
    """Describe a sample of the objects. Raises `LensviewError` if none of them has the `band`."""
    rows = range(0, len(objects), -(-len(objects) // _SAMPLE) or 1)
    doubts = Doubts()
    seen: list[Description] = []
    causes = []
    for row in rows:
        try:
            seen.append(_describe_one(objects[row], band, doubts, is_first=not seen))
        except BadStamp as error:
            causes.append(f"{objects.ids[row]}: {error}")
    if not seen:
        if band and causes:
            raise LensviewError(causes[0])
        return Description(len(objects))
    usual = Counter(replace(each, side_px=0, pixel_arcsec=nan) for each in seen).most_common(1)[0][
        0
    ]
    return replace(
        usual,
        count=len(objects),
        has_mixed_bands=bool(causes and band) or len({each.band for each in seen}) > 1,
        is_stretched=all(each.is_stretched for each in seen),
        side_px=sorted(each.side_px for each in seen)[len(seen) // 2],
        pixel_arcsec=seen[0].pixel_arcsec,
        doubt=doubts.question(objects, rows),
    )


def _describe_one(
    location: StampLocation, band: str, doubts: Doubts, *, is_first: bool
) -> Description:
    with open_planes(location, {}) as planes:
        bands = bands_of(planes, location)
        main = bands[name := choose_band(band, list(bands))]
        with suppress(BadStamp):  # of another band, perhaps; reading it will say why
            doubts.look_at(location, planes)
        names = zip(plane_names(planes), planes, strict=True)
        is_tile = max(main.image.shape) > TILE_PX
        return Description(
            1,
            tuple(sorted(bands, key=wavelength_order)),
            name,
            f"its {main.noise.role} map" if main.noise else "the sky",
            tuple(dict.fromkeys(own for own, plane in names if plane.role == "other")),
            is_stretched(
                main,
                main.image.read(np.s_[:MIN_SIDE_PX, :MIN_SIDE_PX] if is_tile else WHOLE),
                location,
            ),
            max(main.image.shape),
            main.sky.pixel_arcsec if is_first else nan,  # a WCS is slow to make
        )
