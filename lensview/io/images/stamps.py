"""Read one object's pixels."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lensview.io.images.bands import Band, Plane
from lensview.io.images.fits_header import card
from lensview.io.images.locator import FileState, parse_locator, revision_of
from lensview.io.images.planes import open_bands, open_planes
from lensview.model.arrays import Floats
from lensview.model.bands import default_band, find_band
from lensview.model.errors import BadStamp, StampChanged, StretchedPixels
from lensview.model.stamp import MAX_SIDE_PX, Stamp, StampLocation, as_floats, fingerprint_of


def read_stamp(location: StampLocation, band: str = "") -> Stamp:
    """Read the stamp in this band, or the default one. Any failure raises `BadStamp` with its cause."""
    return read_stamps(location, [band])[0]


def read_stamps(location: StampLocation, wanted: Sequence[str]) -> list[Stamp]:
    """Read several bands. Raises `StampChanged` if the pixels may not be those that were listed."""
    try:
        stamps = _read_stamps(location, wanted)
    except BadStamp:
        if is_as_listed(location):
            raise
        raise StampChanged from None
    if not location.fingerprint:
        is_same = is_as_listed(location)
    else:
        expected = location.fingerprint
        is_same = expected == stamps[0].fingerprint or expected in all_fingerprints(location)
        is_same = is_same or (is_as_listed(location) and expected in other_fingerprints(location))
    if not is_same:
        raise StampChanged
    return stamps


def is_as_listed(location: StampLocation) -> bool:
    """Whether the object's files have not been written, renamed or deleted since they were listed."""
    if not location.locator:
        return True
    parts = parse_locator(location.locator)[0]
    return (
        revision_of(FileState.of(location.root / part.path) for part in parts) == location.revision
    )


def _read_stamps(location: StampLocation, wanted: Sequence[str]) -> list[Stamp]:
    with open_bands(location) as bands:
        names = tuple(bands)
        default = default_band(names)
        pixels = _stored(bands[default].image)
        fingerprint = fingerprint_of(as_floats(pixels))
        read_band = partial(read_stamp, location)
        stamps = []
        for each in wanted:
            name = choose_band(each, names)
            band = bands[name]
            header = bands[name].image.array.header
            stored = pixels if name == default else _stored(band.image)
            image, rms = band.read(stored=stored)
            unit = card(header, "BUNIT") or card(header, "UNIT")
            stamp = Stamp(
                location.id,
                image,
                rms,
                name,
                names,
                band.sky,
                unit,
                fingerprint,
                band.psf,
                read_band,
                is_stretched(band, stored, location),
                names[:3] if band.image.array.is_rgb and len(names) > 2 else (),
                header,
            )
            stamps.append(stamp)
        return stamps


def read_pixels(location: StampLocation, band: str = "") -> tuple[Floats, Floats | None]:
    """Read only a linear image and its rms, which is quicker than `read_stamp`."""
    with open_bands(location) as bands:
        chosen = bands[choose_band(band, list(bands))]
        stored = _stored(chosen.image)
        if is_stretched(chosen, stored, location):
            raise StretchedPixels
        stamp = Stamp(location.id, *chosen.read(stored=stored))
        return stamp.image, stamp.rms


def is_stretched(band: Band, stored: np.ndarray, location: StampLocation) -> bool:
    stated = location.reading.pixels
    return stated == "stretched" if stated else band.is_stretched(stored)


def choose_band(wanted: str, names: Sequence[str]) -> str:
    name = find_band(wanted, names) if wanted else default_band(names)
    if name is None:
        raise BadStamp(f"no band {wanted}; it has {', '.join(names) or 'one band, with no name'}")
    return name


def all_fingerprints(location: StampLocation) -> list[str]:
    """The fingerprint of every band, the default first. An object that gains a band is still known."""
    try:
        with open_bands(location) as bands:
            names = dict.fromkeys([default_band(list(bands)), *bands])
            return [fingerprint_of(as_floats(_stored(bands[name].image))) for name in names]
    except BadStamp:
        return []


def other_fingerprints(location: StampLocation) -> list[str]:
    """Those of its planes that are no band. It may have been graded while one was taken for a band.

    Many objects can share such a plane, so these confirm an object but must never find one.
    """
    try:
        with open_planes(location) as planes:
            others = (as_floats(_stored(plane)) for plane in planes if plane.role != "image")
            return [fingerprint_of(pixels) for pixels in others if np.ptp(pixels) != 0]
    except BadStamp:
        return []


def _stored(plane: Plane) -> np.ndarray:
    height, width = plane.shape
    if max(height, width) > MAX_SIDE_PX:
        raise BadStamp(
            f"{width} × {height} px is past a stamp's limit of {MAX_SIDE_PX}; cut a tile with `lensview cut`"
        )
    return plane.read()
