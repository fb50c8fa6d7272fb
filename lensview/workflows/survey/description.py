"""Say what was understood of a set of stamps, from a look at a few of them."""

from collections import Counter
from dataclasses import dataclass
from math import nan

from lensview.io.images.fits_header import card
from lensview.io.images.planes import open_bands
from lensview.io.images.stamps import choose_band
from lensview.model.bands import wavelength_order
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.stamp import Objects

_SAMPLE = 12


@dataclass(frozen=True)
class Description:
    count: int
    bands: tuple[str, ...] = ()
    band: str = ""
    noise: str = ""
    side_px: int = 0  # typical
    is_normalised: bool = False
    pixel_arcsec: float = nan

    def __str__(self) -> str:
        parts = [f"{self.count:,} object{'s' * (self.count != 1)}"]
        if len(self.bands) > 1:
            parts += [", ".join(self.bands), f"analysing {self.band}"]
        elif self.band:
            parts.append(f"band {self.band}")
        parts += [f"noise from {self.noise}"] * bool(self.noise)
        parts += [
            "the pixels are normalised and may not be linear, so q may mean nothing"
        ] * self.is_normalised
        return "; ".join(parts)


def describe(objects: Objects, band: str) -> Description:
    """Describe a sample of the objects. Raises `LensviewError` if none of them has the `band`."""
    seen: list[tuple[tuple[tuple[str, ...], str, str, bool], int]] = []
    causes = []
    scale = nan
    for row in range(0, len(objects), -(-len(objects) // _SAMPLE) or 1):
        try:
            with open_bands(objects[row]) as bands:
                main = bands[name := choose_band(band, list(bands))]
                noise = f"its {main.noise.role} map" if main.noise else "the sky"
                is_normalised = card(main.image.array.header, "UNIT").lower().startswith("normali")
                names = tuple(sorted(bands, key=wavelength_order))
                scale = scale if seen else main.sky.pixel_arcsec
                seen.append(((names, name, noise, is_normalised), max(main.image.shape)))
        except BadStamp as error:
            causes.append(f"{objects.ids[row]}: {error}")
    if not seen:
        if band and causes:
            raise LensviewError(causes[0])
        return Description(len(objects))
    (names, name, noise, is_normalised), _ = Counter(kind for kind, _ in seen).most_common(1)[0]
    if len({kind[1] for kind, _ in seen}) > 1:
        name = "each object's own band" if len(names) > 1 else ""
    return Description(
        len(objects),
        names,
        name,
        noise,
        sorted(side for _, side in seen)[len(seen) // 2],
        is_normalised,
        scale,
    )
