"""Read one object's pixels."""

from collections.abc import Sequence

from lensview.io.fits_header import card
from lensview.io.layouts.locator import FileState, parse_locator, revision_of
from lensview.io.layouts.planes import Band, open_bands
from lensview.model.arrays import Floats
from lensview.model.bands import default_band, find_band
from lensview.model.errors import BadStamp, StampChanged
from lensview.model.stamp import MAX_SIDE_PX, Source, Stamp, as_floats, fingerprint_of


def read_stamp(source: Source, band: str = "") -> Stamp:
    """In this band, or the default one. Raises `BadStamp`, naming the cause, whatever is wrong."""
    return read_stamps(source, [band])[0]


def read_stamps(source: Source, wanted: Sequence[str]) -> list[Stamp]:
    """Raises `StampChanged` if these may not be the pixels of the object that was listed."""
    try:
        stamps = _read_stamps(source, wanted)
    except BadStamp:
        if is_as_listed(source):
            raise
        raise StampChanged from None
    if not source.fingerprint:
        is_same = is_as_listed(source)
    else:
        expected = source.fingerprint
        is_same = expected == stamps[0].fingerprint or expected in all_fingerprints(source)
    if not is_same:
        raise StampChanged
    return stamps


def is_as_listed(source: Source) -> bool:
    """Whether nobody has written, renamed or deleted the object's files since."""
    if not source.locator:
        return True
    parts = parse_locator(source.locator)[0]
    return revision_of(FileState.of(source.root / part.path) for part in parts) == source.revision


def _read_stamps(source: Source, wanted: Sequence[str]) -> list[Stamp]:
    with open_bands(source) as bands:
        names = tuple(bands)
        default = default_band(names)
        pixels = _pixels(bands[default])
        fingerprint, stamps = fingerprint_of(pixels), []
        for each in wanted:
            name = choose_band(each, names)
            band, header = bands[name], bands[name].image.array.header
            image, rms = band.read(image=pixels if name == default else _pixels(band))
            unit = card(header, "BUNIT") or card(header, "UNIT")
            stamps.append(Stamp(source.id, image, rms, name, names, band.sky, unit, fingerprint))
        return stamps


def read_pixels(source: Source, band: str = "") -> tuple[Floats, Floats | None]:
    """Only the image and its rms, which is quicker."""
    with open_bands(source) as bands:
        chosen = bands[choose_band(band, list(bands))]
        stamp = Stamp(source.id, *chosen.read(image=_pixels(chosen)))
        return stamp.image, stamp.rms


def choose_band(wanted: str, names: Sequence[str]) -> str:
    name = find_band(wanted, names) if wanted else default_band(names)
    if name is None:
        raise BadStamp(f"no band {wanted}; it has {', '.join(names) or 'one band, with no name'}")
    return name


def all_fingerprints(source: Source) -> list[str]:
    """Of every band, the default first, so that an object is still known after gaining a band."""
    try:
        with open_bands(source) as bands:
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
