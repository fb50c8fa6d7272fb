"""A galaxy's picture, and where to find it."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from lensview.model.arrays import Floats, Ints, Mask
from lensview.model.errors import BadStamp
from lensview.model.flags import NO_FLAG, Flag
from lensview.model.reading import Reading
from lensview.model.sky import SkyMap

MIN_SIDE_PX, MAX_SIDE_PX = 16, 2048  # a smaller stamp has no sky, and a larger one is a tile
MIN_PIXELS = 100  # with data; so many give the noise to about a tenth
FINGERPRINT = np.dtype("S20")


@dataclass(frozen=True)
class StampLocation:
    """All that is needed to read one object, in any process."""

    id: str
    root: Path
    locator: str  # its files, relative to `root`
    signature: int  # of their names, sizes and dates
    revision: int  # changes whenever they are written or renamed, even if size and date are kept
    fingerprint: str = field(default="", compare=False)  # that the pixels must have, if it is known
    reading: Reading = field(default=Reading(), compare=False)  # which `signature` covers


@dataclass(frozen=True, eq=False)
class Objects:
    """The locations of a survey's objects, held by column because there may be a million."""

    root: Path
    ids: list[str]
    locators: Sequence[str]
    signatures: Ints
    revisions: Ints
    inodes: Ints  # these tell that a folder, or a file on Windows, has been exchanged for another
    # Only the registry reads and fills these two. They are zero until the object has been read.
    fingerprints: np.ndarray
    contents: Ints  # each `Stamp.content`
    reading: Reading = Reading()

    @classmethod
    def unlocated(cls, root: Path, ids: list[str]) -> "Objects":
        """Objects that have no files."""
        zeros = np.zeros(len(ids), np.uint64)
        unread = np.zeros(len(ids), FINGERPRINT), zeros.copy()
        return cls(root, ids, [""] * len(ids), zeros, zeros, zeros, *unread)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> StampLocation:
        return StampLocation(
            self.ids[row],
            self.root,
            self.locators[row],
            int(self.signatures[row]),
            int(self.revisions[row]),
            self.fingerprints[row].decode(),
            self.reading,
        )

    def followed_by(self, other: "Objects", rows: Sequence[int]) -> "Objects":
        """These objects, followed by the given `rows` of `other`, which must have the same root."""
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(other, name)[list(rows)]])
            for name in ("signatures", "revisions", "inodes", "fingerprints", "contents")
        }
        ids = self.ids + [other.ids[row] for row in rows]
        return replace(
            self,
            ids=ids,
            locators=[*self.locators, *(other.locators[row] for row in rows)],
            **arrays,
        )

    def rows_named(self, names: Collection[str]) -> dict[str, int]:
        """The row of each of `names` that is present. It does not build the index of all ids."""
        found = self._rows_found
        if new := set(names).difference(found):
            rows = list(compress(range(len(self.ids)), map(new.__contains__, self.ids)))
            found |= dict.fromkeys(new, -1) | dict(
                zip(map(self.ids.__getitem__, rows), rows, strict=True)
            )
        return {name: row for name in names if (row := found[name]) >= 0}

    @cached_property
    def _rows_found(self) -> dict[str, int]:
        """Of the ids that have been looked for; -1 for one that is not there."""
        return {}

    @cached_property
    def row_of(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    def find(self, name: str) -> int | None:
        """The row of one id, or None. It does not build the index of all ids."""
        with suppress(ValueError):
            return self.ids.index(name)
        return None

    def rows_of(self, names: Iterable[str]) -> Ints:
        """The rows of these ids, skipping any that is not present."""
        rows = self.rows_named(names := list(names))
        return np.array([rows[name] for name in names if name in rows], int)

    def rows_with(self, signatures: Ints) -> tuple[Ints, Mask]:
        """A row for each signature, and a mask of the signatures that were found."""
        if not len(self):
            return np.zeros(len(signatures), int), np.zeros(len(signatures), bool)
        order, ordered = self._by_signature
        places = np.minimum(np.searchsorted(ordered, signatures), len(order) - 1)
        return order[places], ordered[places] == signatures

    @cached_property
    def _by_signature(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.signatures)
        return order, self.signatures[order]


@dataclass(frozen=True, eq=False)
class Stamp:
    id: str
    image: Floats
    rms: Floats | None = None
    band: str = ""
    bands: tuple[str, ...] = ()  # all that the object has
    sky: SkyMap = SkyMap()
    unit: str = ""
    fingerprint: str = ""  # of the pixels of the object's default band
    psf: Floats | None = None  # (y, x) with a sum of 1, sampled as the file gives it
    read_band: "Callable[[str], Stamp] | None" = field(default=None, repr=False)  # any of `bands`
    is_stretched: bool = False  # made for the eye, and so not linear in flux
    channels: tuple[str, ...] = ()  # its red, green and blue bands, if it is a colour picture
    header: Any = field(default=None, repr=False)  # astropy's, of its band

    def __post_init__(self) -> None:
        image = as_floats(self.image)
        if (
            image.ndim != 2
            or not MIN_SIDE_PX <= min(image.shape) <= max(image.shape) <= MAX_SIDE_PX
        ):
            raise BadStamp(
                f"a stamp needs two sides of {MIN_SIDE_PX} to {MAX_SIDE_PX} px, not {image.shape}"
            )
        object.__setattr__(self, "image", image)
        if self.rms is not None:
            if np.shape(self.rms) not in ((), image.shape):
                raise BadStamp(
                    f"the noise map is {np.shape(self.rms)}, but the image is {image.shape}"
                )
            object.__setattr__(self, "rms", np.broadcast_to(as_floats(self.rms), image.shape))

    @property
    def middle(self) -> tuple[float, float]:
        height, width = self.image.shape
        return (width - 1) / 2, (height - 1) / 2

    @cached_property
    def position(self) -> tuple[float, float]:
        """RA and Dec of the stamp's middle, in degrees; NaN if unknown."""
        if not self.sky.has_wcs:
            return self.sky.stated_position
        return self.sky.position(*self.middle)

    @cached_property
    def is_blank(self) -> bool:
        has_data = np.isfinite(self.image) & (self.image != 0)
        values = self.image[has_data if self.rms is None else has_data & (self.rms > 0)]
        return bool(values.size < MIN_PIXELS or values.min() == values.max())

    def _every_band(self) -> Iterator["Stamp | None"]:
        """The stamp in each of its bands, or None for a band that cannot be read."""
        for name in self.bands:
            try:
                yield self.read_band(name) if self.read_band and name != self.band else self
            except BadStamp:
                yield None

    @cached_property
    def band_flags(self) -> Flag:
        """Whether any of several bands is blank or damaged."""
        flags = NO_FLAG
        for band in self._every_band() if len(self.bands) > 1 else ():
            flags |= Flag.DAMAGED_BAND if band is None else Flag(Flag.BLANK_BAND * band.is_blank)
        return flags

    @property
    def content(self) -> int:
        """A hash of all that an analysis reads, in every band. Results are kept under it."""
        digest = hashlib.sha256(repr(self.bands).encode())
        for band in filter(None, self._every_band()):
            facts = band.band, band.image.shape, band.sky, band.unit, band.is_stretched
            digest.update(repr(facts).encode())
            for pixels in (band.image, band.rms, band.psf):
                digest.update(b"none" if pixels is None else pixels.tobytes())
        return int.from_bytes(digest.digest()[:8])


def as_floats(pixels: Any) -> Floats:
    """The pixels as floats of enough precision, in native byte order. Masked pixels become NaN."""
    kind = np.result_type(np.asarray(pixels).dtype.newbyteorder("="), np.float32)
    return np.asarray(np.ma.filled(np.asanyarray(pixels).astype(kind, copy=False), np.nan))


def fingerprint_of(image: Floats) -> str:
    """A hash of the pixel values. It does not depend on their type, byte order or file."""
    values = np.ascontiguousarray(image + 0.0, "<f8")  # adding zero makes −0 positive
    values[np.isnan(values)] = np.nan
    digest = hashlib.sha256(str(image.shape).encode())
    digest.update(values.data)
    return digest.hexdigest()[: FINGERPRINT.itemsize]
