"""A galaxy's picture, and where to find it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lensview.model.arrays import Floats, Ints, Mask
from lensview.model.sky import SkyMap

MIN_SIDE_PX, MAX_SIDE_PX = 16, 2048


@dataclass(frozen=True)
class Source:
    """All that is needed to read one object, in any process."""

    id: str
    root: Path
    locator: str  # its files, relative to `root`
    signature: int  # changes when the files do


@dataclass(frozen=True, eq=False)
class Objects:
    """Sources by column, since there may be a million."""

    root: Path
    ids: list[str]
    locators: list[str]
    signatures: Ints

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> Source:
        return Source(self.ids[row], self.root, self.locators[row], int(self.signatures[row]))

    @cached_property
    def row_of(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    def rows_with(self, signatures: Ints) -> tuple[Ints, Mask]:
        """The row for each signature, and whether it is really there."""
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
    sky: SkyMap = SkyMap()  # noqa: RUF009 (frozen)
    unit: str = ""
    fingerprint: str = ""  # of the pixels of the object's default band

    @cached_property
    def position(self) -> tuple[float, float]:
        """RA and Dec of the stamp's middle, in degrees; NaN if unknown."""
        height, width = self.image.shape
        return self.sky.position((width - 1) / 2, (height - 1) / 2)


def fingerprint_of(image: Floats) -> str:
    """The same for the same pixel values, whatever their type, byte order or file."""
    values = np.where(np.isnan(image), np.nan, image + 0.0).astype("<f8")
    digest = hashlib.sha256(str(image.shape).encode())
    digest.update(values.tobytes())
    return digest.hexdigest()[:20]
