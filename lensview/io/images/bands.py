"""One band of an object: its image, with the noise map, mask and PSF that belong to it."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lensview.io.images import conventions
from lensview.io.images.arrays import Array, explaining_errors
from lensview.io.images.fits_header import card
from lensview.io.images.masks import flagged
from lensview.model.arrays import Floats, Mask
from lensview.model.errors import BadStamp
from lensview.model.sky import SkyMap
from lensview.model.stamp import as_floats

Window = tuple[slice, slice]
WHOLE: Window = np.s_[:, :]
_POWERS = {"rms": 1.0, "variance": 0.5, "weight": -0.5}  # that turn each into an rms
NOISE_ROLES = (*_POWERS, "noise")
MASK_ROLES = ("mask", "valid")
_BYTE_STEPS = 255
_UNEVEN = 1.5  # a smaller spread of a map does not show in the noise of a stamp


@dataclass(frozen=True, eq=False)
class Plane:
    array: Array
    leading: tuple[int, ...]
    role: str
    band: str
    file: str
    is_said: bool  # whether a name, a card or the user gave its role
    number: int = 0  # in a cube, from 1

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape[-2:]

    def read(self, window: Window = WHOLE) -> np.ndarray:
        """The pixels as they are stored."""
        return self.array.read(self.leading, window)

    def expanded(self, stored: np.ndarray) -> Floats:
        """Stored pixels as floats, with any compression undone that the header describes."""
        header = self.array.header
        values = as_floats(stored)
        if conventions.SOFTENING_CARD in header and conventions.OFFSET_CARD in header:
            linear = 2 * np.sinh(0.4 * np.log(10) * values.astype(float))
            offset = float(header[conventions.OFFSET_CARD])
            return (offset + float(header[conventions.SOFTENING_CARD]) * linear).astype(
                values.dtype
            )
        return values


@dataclass(frozen=True, eq=False)
class Band:
    image: Plane
    extras: list[Plane]
    index: int | None

    @property
    def sky(self) -> SkyMap:
        return self.image.array.sky(self.index)

    def extra(self, *roles: str) -> Plane | None:
        plane = next((each for role in roles for each in self.extras if each.role == role), None)
        if plane and plane.shape != self.image.shape:
            raise BadStamp(
                f"its {plane.role} map is {plane.shape} px, but its image is {self.image.shape}"
            )
        return plane

    @property
    def noise(self) -> Plane | None:
        return self.extra(*NOISE_ROLES)

    @property
    def mask(self) -> Plane | None:
        return self.extra(*MASK_ROLES)

    @property
    def psf(self) -> Floats | None:
        """The PSF scaled to a sum of 1; None if it is damaged, or not clearly this image's."""
        for plane in (each for each in self.extras if each.role == "psf"):
            if plane.array.shape[:-2] in ((), self.image.array.shape[:-2]):
                with suppress(BadStamp), explaining_errors():
                    kernel = as_floats(plane.read())
                    return kernel / kernel.sum() if 0 < kernel.sum() < np.inf else None
        return None

    def flagged(self, mask: Plane, window: Window = WHOLE) -> Mask:
        flags = mask.read(window)
        if mask.role == "valid":
            return ~(flags > 0)
        names = f"{mask.file.rpartition('/')[2]} {mask.array.name}"
        return flagged(flags, mask.array.header, names, self.image.band)

    def is_stretched(self, stored: np.ndarray) -> bool:
        """Whether the image, of which these are pixels, was made for the eye and is not linear."""
        array = self.image.array
        if (
            array.is_picture
            or stored.dtype == np.uint8
            or card(array.header, "UNIT").lower() in conventions.NORMALISED_UNITS
            or card(array.header, conventions.STRETCH_CARD).lower()
            not in conventions.LINEAR_STRETCHES
        ):
            return True
        if not array.is_rgb:
            return False
        # Bytes that were turned into floats, and perhaps divided by 255.
        steps = stored * (_BYTE_STEPS if stored.max() <= 1 else 1.0)
        return bool(np.allclose(steps, np.clip(steps.round(), 0, _BYTE_STEPS), atol=0.01))

    def read(
        self, window: Window = WHOLE, stored: np.ndarray | None = None
    ) -> tuple[Floats, Floats | None]:
        """The image with flagged pixels as NaN, and its rms if there is a map."""
        image = self.image.expanded(self.image.read(window) if stored is None else stored)
        if mask := self.mask:
            image = np.where(self.flagged(mask, window), np.nan, image)
        if noise := self.noise:
            return image, _as_rms(noise.expanded(noise.read(window)), noise.role, image)
        return image, None


def _as_rms(values: Floats, role: str, image: Floats) -> Floats:
    values = np.where(values > 0, values, np.nan)
    return values ** _POWERS[_kind_of(values, image) if role == "noise" else role]


def _kind_of(values: Floats, image: Floats) -> str:
    """Whether a map is an rms, a variance or a weight, by the image's own noise."""
    steps = np.abs(np.diff(image))
    values = values[:, 1:]
    low, middle, high = np.nanquantile(values, [0.15, 0.5, 0.85])
    kinds = list(_POWERS)
    if high > _UNEVEN * low:  # this tells a weight even if it is only relative
        if np.nanmedian(steps[values >= high]) < np.nanmedian(steps[values <= low]):
            return "weight"
        kinds.remove("weight")
    scatter = np.nanmedian(steps) + 1e-300
    return min(kinds, key=lambda kind: abs(np.log(middle ** _POWERS[kind] / scatter)))
