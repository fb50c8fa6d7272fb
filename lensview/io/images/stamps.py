"""Read one object's pixels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lensview.io.images.arrays import explaining_errors
from lensview.io.images.bands import Band, Plane
from lensview.io.images.fits_header import card
from lensview.io.images.locator import FileState, parse_locator, revision_of
from lensview.io.images.planes import Damage, open_bands, open_planes
from lensview.model.bands import by_preference, default_band, find_band
from lensview.model.errors import BadStamp, StampChanged, StretchedPixels
from lensview.model.stamp import MAX_SIDE_PX, Stamp, StampLocation, as_floats, fingerprint_of

UNREADABLE = ""  # in place of the fingerprint of a default band that is damaged


def read_stamp(location: StampLocation, band: str = "", *, every_band: bool = False) -> Stamp:
    """Read the stamp in this band, or the default one. Any failure raises `BadStamp` with its cause.

    If that band is missing, blank or damaged, the best of the others stands in for it. The other
    bands are read when the first of them is asked for, or with `every_band` at once.
    """
    return _Reader(location).read(band, every_band)


class _Reader:
    """Reads one object, and keeps its bands. Raises `StampChanged` if it is not the one that was listed."""

    def __init__(self, location: StampLocation) -> None:
        self._location = location
        self._names: tuple[str, ...] = ()
        self._stamps: dict[str, Stamp] = {}
        self._damaged: Damage = {}
        self._fingerprints: dict[str, str] = {}

    def read(self, wanted: str, every_band: bool) -> Stamp:
        location = self._location
        try:
            stamp = self._read(wanted, every_band)
        except BadStamp:
            if is_as_listed(location):
                raise
            raise StampChanged from None
        if not _is_expected(stamp, location):
            raise StampChanged
        return replace(stamp, read_band=self.read_band)

    def read_band(self, wanted: str) -> Stamp:
        name = choose_band(wanted, self._names)
        if name not in self._stamps and name not in self._damaged:
            self.read("", every_band=True)
        if name not in self._stamps:
            raise BadStamp(self._damaged.get(name, StampChanged.CAUSE))
        return replace(self._stamps[name], read_band=self.read_band)

    def _read(self, wanted: str, every_band: bool) -> Stamp:
        with open_bands(self._location, self._damaged) as bands:
            self._names = names = tuple(dict.fromkeys([*bands, *self._damaged]))

            def best_of(choices: Sequence[str]) -> Stamp:
                for name in choices:
                    if (stamp := self._band(name, bands)) and not (names[1:] and stamp.is_blank):
                        return stamp
                if readable := [name for name in choices if name in self._stamps]:
                    return self._stamps[readable[0]]
                raise BadStamp(self._damaged[choices[0]])

            usual = by_preference(names)
            fingerprint = self._fingerprints[best_of(usual).band]
            for name in names if every_band else ():
                self._band(name, bands)
            stamp = best_of([*filter(None, [wanted and find_band(wanted, names)]), *usual])
        self._stamps = {n: replace(s, fingerprint=fingerprint) for n, s in self._stamps.items()}
        return self._stamps[stamp.band]

    def _band(self, name: str, bands: dict[str, Band]) -> Stamp | None:
        if name not in self._stamps and name not in self._damaged:
            try:
                with explaining_errors():
                    self._stamps[name] = self._stamp_of(name, bands[name])
            except BadStamp as error:
                self._damaged[name] = str(error)
        return self._stamps.get(name)

    def _stamp_of(self, name: str, band: Band) -> Stamp:
        stored = _stored(band.image)
        header = band.image.array.header
        self._fingerprints[name] = fingerprint_of(as_floats(stored))
        return Stamp(
            self._location.id,
            *band.read(stored=stored),
            band=name,
            bands=self._names,
            sky=band.sky,
            unit=card(header, "BUNIT") or card(header, "UNIT"),
            psf=band.psf,
            is_stretched=is_stretched(band, stored, self._location),
            channels=self._names[:3] if band.image.array.is_rgb and self._names[2:] else (),
            header=header,
        )


def _is_expected(stamp: Stamp, location: StampLocation) -> bool:
    expected = location.fingerprint
    if not expected:
        return is_as_listed(location)
    if expected == stamp.fingerprint or expected in (found := band_fingerprints(location)):
        return True
    return is_as_listed(location) and (
        UNREADABLE in found or expected in other_fingerprints(location)
    )


def is_as_listed(location: StampLocation) -> bool:
    """Whether the object's files have not been written, renamed or deleted since they were listed."""
    if not location.locator:
        return True
    parts = parse_locator(location.locator)[0]
    return (
        revision_of(FileState.of(location.root / part.path) for part in parts) == location.revision
    )


def read_pixels(location: StampLocation, band: str = "") -> Stamp:
    """Read only a linear image, its rms and that band's fingerprint, which is quicker than `read_stamp`."""
    with open_bands(location, {}) as bands:
        chosen = bands[choose_band(band, list(bands))]
        stored = _stored(chosen.image)
        if is_stretched(chosen, stored, location):
            raise StretchedPixels
        fingerprint = fingerprint_of(as_floats(stored))
        stamp = Stamp(location.id, *chosen.read(stored=stored))
        return replace(stamp, fingerprint=fingerprint)


def is_stretched(band: Band, stored: np.ndarray, location: StampLocation) -> bool:
    stated = location.reading.pixels
    return stated == "stretched" if stated else band.is_stretched(stored)


def choose_band(wanted: str, names: Sequence[str]) -> str:
    name = find_band(wanted, names) if wanted else default_band(names)
    if name is None:
        raise BadStamp(f"no band {wanted}; it has {', '.join(names) or 'one band, with no name'}")
    return name


def band_fingerprints(location: StampLocation) -> list[str]:
    """The fingerprint of every band, with the object's own first. One that gains a band is still known.

    The list ends in `UNREADABLE` if the default band cannot be read, or if it alone is blank.
    """
    found: dict[str, str] = {}
    blank = []
    damaged: Damage = {}
    with suppress(BadStamp), open_bands(location, damaged) as bands:
        for name in by_preference(list(bands)):
            with suppress(BadStamp), explaining_errors():
                pixels = as_floats(_stored(bands[name].image))
                found[name] = fingerprint_of(pixels)
                blank += [name] * Stamp("", pixels).is_blank
        default = default_band([*bands, *damaged])
        has_default = default in found and (default not in blank or len(blank) == len(found))
        names = sorted(found, key=blank.__contains__)
        return [found[name] for name in names] + [UNREADABLE] * (not has_default)
    return [UNREADABLE]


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
