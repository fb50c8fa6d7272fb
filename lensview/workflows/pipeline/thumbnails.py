"""Small RGB pictures of objects, for the mosaic and for contact sheets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lensview.io.images.stamps import read_stamp
from lensview.model.bands import colour_bands
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp
from lensview.model.labels.grades import Label
from lensview.model.stamp import Stamp, StampLocation
from lensview.science.image.frame import make_frame
from lensview.science.image.stretch import (
    colour_table,
    original_levels,
    residual_limit,
    tinted,
    to_indices,
)

_LARGEST_SIDE_PX = 256


@dataclass(frozen=True)
class ThumbnailStyle:
    kind: str
    band: str
    basis: Basis | None
    typical: tuple[StampLocation, ...] = ()  # for the white balance
    zoom: float = 1.0


@dataclass(frozen=True, eq=False)
class Thumbnail:
    id: str
    pixels: np.ndarray | None = None  # (row, column, RGB), top row first; None if unreadable
    fingerprint: str = ""
    position: tuple[float, float] = (np.nan, np.nan)
    band: str = ""
    basis: str = ""
    components: int = 0
    q: float = np.nan
    width: str = ""  # of one picture, with its unit
    problem: str = ""

    def label(self, grade: str, source: str) -> Label:
        seen = {"band": self.band, "basis": self.basis, "components": self.components, "q": self.q}
        return Label(self.id, self.fingerprint, *self.position, grade, source=source, **seen)  # type: ignore[arg-type]


def make_thumbnails(locations: Sequence[StampLocation], style: ThumbnailStyle) -> list[Thumbnail]:
    return [make_thumbnail(location, style) for location in locations]


def make_thumbnail(location: StampLocation, style: ThumbnailStyle) -> Thumbnail:
    """With no basis yet, every kind is the plain original. With one band, colour is grey."""
    try:
        stamp = read_stamp(location, style.band)
        pictures, fit = _pictures(location, stamp, style)
    except BadStamp as error:
        return Thumbnail(location.id, problem=str(error))
    pixels = np.ascontiguousarray(np.hstack([_square(picture, style.zoom) for picture in pictures]))
    side_px = _side(stamp.image.shape, style.zoom)
    arcsec = side_px * stamp.sky.pixel_arcsec
    width = f"{arcsec:.1f}″" if np.isfinite(arcsec) else f"{side_px} px"
    return Thumbnail(
        location.id, pixels, stamp.fingerprint, stamp.position, stamp.band, *fit, width
    )


def _pictures(
    location: StampLocation, stamp: Stamp, style: ThumbnailStyle
) -> tuple[list[np.ndarray], tuple[str, int, float]]:
    frame, unfitted = make_frame(stamp.image, stamp.rms), ("", 0, np.nan)
    image = np.where(frame.weight > 0, frame.image, np.nan)
    original = colour_table("grey")[to_indices(image, *original_levels(image))]
    if style.basis is None or style.kind == "original":
        return [original], unfitted
    from lensview.workflows.pipeline import analysis as analyse
    from lensview.workflows.pipeline import colour

    subtraction = analyse.subtract(stamp, style.basis)
    significance = subtraction.residual() / subtraction.noise
    limit = residual_limit(significance)
    residual = colour_table("blue and orange")[to_indices(significance, -limit, limit)]
    if style.kind.startswith("colour"):
        others = colour.fit_bands(location, stamp, subtraction, colour_bands(stamp.bands))
        if pair := colour.in_colour(stamp, subtraction, None, others, style.typical):
            original = tinted(
                to_indices(pair[0].brightness, *original_levels(pair[0].brightness)), pair[0].tint
            )
            residual = tinted(to_indices(pair[1].brightness, -0.3, limit), pair[1].tint)
    fit = style.basis.name, subtraction.automatic_components, subtraction.quality(significance)[0]
    if style.kind == "colour":
        return [original], unfitted
    return [residual] if style.kind == "residual" else [original, residual], fit


def _side(shape: tuple[int, ...], zoom: float) -> int:
    return max(round(min(shape[:2]) / max(zoom, 1)), 8)


def _square(picture: np.ndarray, zoom: float) -> np.ndarray:
    side = _side(picture.shape, zoom)
    top, left = ((length - side) // 2 for length in picture.shape[:2])
    step = -(-side // _LARGEST_SIDE_PX)
    return picture[top : top + side : step, left : left + side : step][::-1]
