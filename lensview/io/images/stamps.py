"""Read one object's pixels."""

from collections.abc import Sequence
from functools import partial

from lensview.io.images.fits_header import card
from lensview.io.images.locator import FileState, parse_locator, revision_of
from lensview.io.images.planes import Band, open_bands
from lensview.model.arrays import Floats
from lensview.model.bands import default_band, find_band
from lensview.model.errors import BadStamp, StampChanged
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
        pixels = _pixels(bands[default])
        fingerprint = fingerprint_of(pixels)
        read_band = partial(read_stamp, location)
        stamps = []
        for each in wanted:
            name = choose_band(each, names)
            band = bands[name]
            header = bands[name].image.array.header
            image, rms = band.read(image=pixels if name == default else _pixels(band))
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
            )
            stamps.append(stamp)
        return stamps


def read_pixels(location: StampLocation, band: str = "") -> tuple[Floats, Floats | None]:
    """Read only the image and its rms, which is quicker than `read_stamp`."""
    with open_bands(location) as bands:
        chosen = bands[choose_band(band, list(bands))]
        stamp = Stamp(location.id, *chosen.read(image=_pixels(chosen)))
        return stamp.image, stamp.rms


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
            return [fingerprint_of(_pixels(bands[name])) for name in names]
    except BadStamp:
        return []


def _pixels(band: Band) -> Floats:
    height, width = band.image.shape
    if max(height, width) > MAX_SIDE_PX:
        raise BadStamp(
            f"{width} × {height} px is past a stamp's limit of {MAX_SIDE_PX}; cut a tile with `lensview cut`"
        )
    return as_floats(band.image.read())
