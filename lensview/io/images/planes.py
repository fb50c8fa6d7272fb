"""The 2D planes that make up one object."""

import atexit
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lensview.io.images.arrays import Array, explaining_errors
from lensview.io.images.locator import FileState, Part, parse_locator
from lensview.io.images.names import is_psf
from lensview.io.images.readers import open_container
from lensview.io.images.roles import MOST_BANDS, Layer, layers_of
from lensview.model.arrays import Floats, Mask
from lensview.model.bands import find_band
from lensview.model.errors import BadStamp
from lensview.model.sky import SkyMap
from lensview.model.stamp import StampLocation, as_floats

Window = tuple[slice, slice]
_WHOLE: Window = np.s_[:, :]
_KEPT_OPEN = 12  # files: four bands, each with its noise map and mask
_MOST_FLAGGED = 0.5  # a mask that flags more than this share is taken to mark the good pixels
_LSST_BAD_BITS = ("MP_BAD", "MP_SAT", "MP_NO_DATA")


@dataclass(frozen=True, eq=False)
class Plane:
    array: Array
    leading: tuple[int, ...]
    role: str

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape[-2:]

    def read(self, window: Window = _WHOLE) -> np.ndarray:
        return self.array.read(self.leading, window)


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
        return self.extra("rms", "variance", "weight", "noise")

    @property
    def psf(self) -> Floats | None:
        """The PSF scaled to a sum of 1; None if it is damaged, or not clearly this image's."""
        for plane in (each for each in self.extras if each.role == "psf"):
            if plane.array.shape[:-2] in ((), self.image.array.shape[:-2]):
                with suppress(BadStamp), explaining_errors():
                    kernel = as_floats(plane.read())
                    return kernel / kernel.sum() if 0 < kernel.sum() < np.inf else None
        return None

    def read(
        self, window: Window = _WHOLE, image: Floats | None = None
    ) -> tuple[Floats, Floats | None]:
        """The image with flagged pixels as NaN, and its rms if there is a map."""
        image = as_floats(self.image.read(window)) if image is None else image
        if mask := self.extra("mask"):
            image = np.where(_flagged(mask, window), np.nan, image)
        noise = self.noise
        return image, _as_rms(as_floats(noise.read(window)), noise.role, image) if noise else None


def _flagged(mask: Plane, window: Window) -> Mask:
    flags = mask.read(window)
    header = mask.array.header
    if bits := [header[key] for key in _LSST_BAD_BITS if key in header]:
        return (flags.astype(np.int64) & sum(1 << bit for bit in bits)) != 0
    if np.mean(flags != 0) < _MOST_FLAGGED:
        return np.asarray(flags != 0)
    # Most pixels are good, so here 1 means good, or the commonest flag is harmless.
    return np.asarray(flags != np.median(flags))


def _as_rms(values: Floats, role: str, image: Floats) -> Floats:
    powers = {"rms": 1.0, "variance": 0.5, "weight": -0.5}
    values = np.where(values > 0, values, np.nan)
    if role == "noise":
        scatter = np.nanmedian(np.abs(np.diff(image))) + 1e-300
        role = min(
            powers, key=lambda kind: abs(np.log(np.nanmedian(values) ** powers[kind] / scatter))
        )
    return values ** powers[role]


@contextmanager
def open_bands(location: StampLocation) -> Iterator[dict[str, Band]]:
    """Open an object's bands, by name. Any failure, here or in the block, raises `BadStamp`."""
    if not location.locator:
        raise BadStamp("its pixels are no longer among the stamps")
    parts, index = parse_locator(location.locator)
    with explaining_errors(), ExitStack() as files:
        planes: list[tuple[str, Plane]] = []
        for part in parts:
            if part.role != "other":
                planes += _planes(part, _layers(part, location, index, files), index)
            elif part.key or is_psf(part.path):
                with suppress(Exception):  # a stamp can do without its PSF
                    planes += _planes(part, _layers(part, location, index, files), index)
        yield _by_band(planes, index)


def _layers(
    part: Part, location: StampLocation, index: int | None, files: ExitStack
) -> list[Layer]:
    path = location.root / part.path
    if part.key or index is not None:
        files.enter_context(_STACKS.lock)
        return _STACKS.layers(path)
    return layers_of(files.enter_context(open_container(path)).arrays)


def _planes(part: Part, layers: list[Layer], index: int | None) -> Iterator[tuple[str, Plane]]:
    chosen = [layer for layer in layers if part.key in ("", layer.array.key)]
    is_single = sum(layer.role == "image" for layer in chosen) <= 1
    for layer in chosen:
        part_says_role = part.role not in ("", "image") or (part.key and part.role)
        role = part.role if part_says_role else layer.role
        part_says_band = part.key or (is_single and (part.band or role != layer.role))
        band = part.band if part_says_band else layer.band
        if role == "other" and (layer.is_psf or (part.role == "other" and is_psf(part.path))):
            role = "psf"
        start = () if index is None or len(layer.array.shape) == 2 else (index,)
        rest = layer.array.shape[len(start) : -2]
        names = layer.array.band_names
        is_stack = (np.prod(rest) > MOST_BANDS and not names) or sum(n > 1 for n in rest) > 1
        if role == "other" or (role == "psf" and is_stack):
            continue
        if is_stack:
            raise BadStamp(
                f"it holds a stack of shape {layer.array.shape}; open it by itself, "
                "with its axes in the order object, band, y, x"
            )
        for number, place in enumerate(np.ndindex(rest)):
            if rest and len(names) == np.prod(rest):
                band = names[number]
            elif np.prod(rest) > 1:
                band = str(number + 1)
            yield band, Plane(layer.array, (*start, *place), role)


def _by_band(planes: list[tuple[str, Plane]], index: int | None) -> dict[str, Band]:
    bands: dict[str, Band] = {}
    for name, plane in planes:
        if plane.role == "image":
            bands[name if name not in bands else f"{name}{len(bands) + 1}"] = Band(plane, [], index)
    if not bands:
        raise BadStamp(
            "it holds no image" + (f", only a {planes[0][1].role} map" if planes else "")
        )
    for name, plane in planes:
        if plane.role != "image":
            owner = find_band(name, list(bands))
            for band_name, band in bands.items():
                if band_name == owner or (owner is None and (not name or len(bands) == 1)):
                    band.extras.append(plane)
    return bands


class _OpenStacks:
    """Files of many objects stay open, since opening one can cost more than reading an object."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._open: OrderedDict[tuple[Path, FileState], tuple[ExitStack, list[Layer]]] = (
            OrderedDict()
        )
        atexit.register(self.close)

    def layers(self, path: Path) -> list[Layer]:
        key = path, FileState.of(path)
        if key not in self._open:
            for stale in [other for other in self._open if other[0] == path]:
                self._open.pop(stale)[0].close()
            with ExitStack() as file:
                layers = layers_of(file.enter_context(open_container(path)).arrays)
                self._open[key] = file.pop_all(), layers
            self.close(keep=_KEPT_OPEN)
        self._open.move_to_end(key)
        return self._open[key][1]

    def close(self, keep: int = 0) -> None:
        with self.lock:
            while len(self._open) > keep:
                self._open.popitem(last=False)[1][0].close()


_STACKS = _OpenStacks()
close_stacks = _STACKS.close
