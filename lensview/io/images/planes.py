"""Open the 2D planes that make up one object, and sort them into bands."""

import atexit
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from lensview.io.images import conventions
from lensview.io.images.arrays import explaining_errors
from lensview.io.images.bands import Band, Plane
from lensview.io.images.locator import FileState, Part, parse_locator
from lensview.io.images.names import is_psf, parse_name
from lensview.io.images.readers import open_container
from lensview.io.images.roles import MOST_BANDS, Layer, layers_of
from lensview.model.bands import find_band
from lensview.model.errors import BadStamp
from lensview.model.reading import Reading
from lensview.model.stamp import StampLocation

_KEPT_OPEN = 12  # files: four bands, each with its noise map and mask
_DISPENSABLE = ("psf", "other")
Damage = dict[str, str]  # the cause, by band


@contextmanager
def open_bands(location: StampLocation, damaged: Damage | None = None) -> Iterator[dict[str, Band]]:
    """Open an object's bands, by name. Any failure, here or in the block, raises `BadStamp`."""
    with open_planes(location, damaged, with_ignored=False) as planes:
        yield bands_of(planes, location)


@contextmanager
def open_planes(
    location: StampLocation, damaged: Damage | None = None, *, with_ignored: bool = True
) -> Iterator[list[Plane]]:
    """Open an object's planes, whatever their roles. Any failure raises `BadStamp`.

    If `damaged` is given, a band whose file cannot be opened is entered there and left out, as
    long as another band remains.
    """
    if not location.locator:
        raise BadStamp("its pixels are no longer among the stamps")
    parts, index = parse_locator(location.locator)
    reading = location.reading
    with explaining_errors(), ExitStack() as files:
        planes: list[Plane] = []
        for part in parts:
            if part.role == "other" and is_psf(part.key or part.path):
                part = part if reading.role_of(part.key or part.path) else part._replace(role="psf")
            if part.role == "other" and not (with_ignored or part.key):
                continue
            try:
                with explaining_errors():
                    planes += _planes(part, _layers(part, location, index, files), index, reading)
            except BadStamp as error:
                if part.role in _DISPENSABLE:
                    continue
                if damaged is None or not part.band:
                    raise
                damaged[part.band] = str(error)
        if damaged:
            planes = [plane for plane in planes if plane.band not in damaged]
            if not any(plane.role == "image" for plane in planes):
                raise BadStamp(next(iter(damaged.values())))
        yield planes


def _layers(
    part: Part, location: StampLocation, index: int | None, files: ExitStack
) -> list[Layer]:
    path = location.root / part.path
    if part.key or index is not None:
        files.enter_context(_STACKS.lock)
        return _STACKS.layers(path, location.reading, part.path)
    return layers_of(files.enter_context(open_container(path)).arrays, location.reading, part.path)


def _planes(
    part: Part, layers: list[Layer], index: int | None, reading: Reading
) -> Iterator[Plane]:
    chosen = [layer for layer in layers if part.key in ("", layer.array.key)]
    is_single = sum(layer.role == "image" for layer in chosen) <= 1
    for layer in chosen:
        array = layer.array
        part_says_role = bool(not part.is_image or (part.key and part.role))
        role = _makers_role(part.role, layer, reading, part) if part_says_role else layer.role
        part_says_band = part.key or (is_single and (part.band or role != layer.role))
        band = part.band if part_says_band else layer.band
        is_said = part_says_role or layer.is_said
        start = () if index is None or len(array.shape) == 2 else (index,)
        rest = array.shape[len(start) : -2]
        names = array.band_names
        if (np.prod(rest) > MOST_BANDS and not names) or sum(n > 1 for n in rest) > 1:
            if role in _DISPENSABLE:
                continue
            raise BadStamp(
                f"it holds a stack of shape {array.shape}; open it by itself, "
                "with its axes in the order object, band, y, x"
            )
        if np.prod(rest) == 1:
            band = names[0] if rest and len(names) == 1 else band
            yield Plane(array, (*start, *(0 for _ in rest)), role, band, part.path, is_said)
            continue
        for number, place in enumerate(np.ndindex(rest), 1):
            name = names[number - 1] if len(names) == np.prod(rest) else str(number)
            own = reading.role_of(f"plane{number} {name}") or parse_name(name).role
            own = own if role == "image" else ""
            # A noise map or mask among the planes of a cube belongs to the band before it.
            band = name if own in ("", "image") else band
            is_own_said = bool(own) or role != "image"
            yield Plane(array, (*start, *place), own or role, band, part.path, is_own_said, number)


def _makers_role(named: str, layer: Layer, reading: Reading, part: Part) -> str:
    """The role in a file's name, unless the header knows better."""
    if reading.role_of(part.key or part.path):
        return named
    if named == "other" and layer.role == "psf":
        return "psf"
    marks = conventions.SOFTENING_CARD, conventions.PAN_STARRS_CARD
    is_pan_starrs = any(key in layer.array.header for key in marks)
    return "variance" if named == "weight" and is_pan_starrs else named


def bands_of(planes: list[Plane], location: StampLocation) -> dict[str, Band]:
    index = parse_locator(location.locator)[1]
    bands: dict[str, Band] = {}
    for plane in planes:
        if plane.role == "image":
            name = plane.band if plane.band not in bands else f"{plane.band}{len(bands) + 1}"
            bands[name] = Band(plane, [], index)
    if not bands:
        kinds = [plane.role for plane in planes if plane.role != "other"]
        raise BadStamp("it holds no image" + (f", only a {kinds[0]} map" if kinds else ""))
    for plane in planes:
        if plane.role not in ("image", "other"):
            owner = find_band(plane.band, list(bands))
            if owner is not None:
                bands[owner].extras.append(plane)
            elif not plane.band or len(bands) == 1:
                # A mask for all bands is not for those on another pixel grid.
                alike = [band for band in bands.values() if band.image.shape == plane.shape]
                for band in alike if alike and plane.role != "psf" else bands.values():
                    band.extras.append(plane)
    return bands


class _OpenStacks:
    """Files of many objects stay open, since opening one can cost more than reading an object."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._open: OrderedDict[tuple[Path, FileState, Reading], tuple[ExitStack, list[Layer]]]
        self._open = OrderedDict()
        atexit.register(self.close)

    def layers(self, path: Path, reading: Reading, name: str) -> list[Layer]:
        key = path, FileState.of(path), reading
        if key not in self._open:
            for stale in [other for other in self._open if other[0] == path]:
                self._open.pop(stale)[0].close()
            with ExitStack() as file:
                layers = layers_of(file.enter_context(open_container(path)).arrays, reading, name)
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
