"""Small RGB pictures of objects, for the mosaic and for contact sheets."""

from dataclasses import dataclass, replace

import numpy as np

from lensview.io.images.stamps import read_stamp
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp
from lensview.model.labels.grades import Label
from lensview.model.stamp import Stamp, StampLocation
from lensview.science.image.frame import make_frame
from lensview.science.image.stretch import (
    colour_table,
    original_levels,
    tinted,
    tinted_residual,
    to_indices,
)
from lensview.science.subtraction.residual import Residual
from lensview.workflows.pipeline.pictures import picture_bands, picture_of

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
    seen: Label  # with no grade: which object it is, and what the picture shows of it
    pixels: np.ndarray | None = None  # (row, column, RGB), top row first; None if unreadable
    width: str = ""  # of one picture, with its unit
    problem: str = ""


def make_thumbnail(location: StampLocation, style: ThumbnailStyle) -> Thumbnail:
    """Draw a thumbnail. With no basis it shows the original, and with one band it has no colour."""
    try:
        stamp = read_stamp(location, style.band)
        pictures, seen = _pictures(location, stamp, style)
    except BadStamp as error:
        return Thumbnail(Label(location.id), problem=str(error))
    pixels = np.ascontiguousarray(np.hstack([_square(picture, style.zoom) for picture in pictures]))
    side_px = _side(stamp.image.shape, style.zoom)
    arcsec = side_px * stamp.sky.pixel_arcsec
    return Thumbnail(seen, pixels, f"{arcsec:.1f}″" if np.isfinite(arcsec) else f"{side_px} px")


def _pictures(
    location: StampLocation, stamp: Stamp, style: ThumbnailStyle
) -> tuple[list[np.ndarray], Label]:
    if stamp.is_stretched:
        bands = picture_bands(stamp, in_colour=style.kind.startswith("colour"))
        return [picture_of(stamp, bands)], label_of(stamp)
    image = make_frame(stamp.image, stamp.rms).with_gaps
    original = colour_table("grey")[to_indices(image, *original_levels(image))]
    if style.basis is None or style.kind == "original":
        return [original], label_of(stamp)
    from lensview.workflows.pipeline.analysis import Analysis  # slow to load; originals do without

    analysis = Analysis(stamp, style.basis, typical=style.typical)
    limit = analysis.residual_limit
    indices = to_indices(analysis.residual.significance, -limit, limit)
    residual = colour_table("blue and orange")[indices]
    if style.kind.startswith("colour") and (pair := analysis.colours):
        original = tinted(pair[0], *original_levels(pair[0].brightness))
        residual = tinted_residual(pair[1], limit)
    if style.kind == "colour":
        return [original], label_of(stamp)
    pictures = [residual] if style.kind == "residual" else [original, residual]
    return pictures, label_of(stamp, analysis.residual)


def label_of(stamp: Stamp, residual: Residual | None = None) -> Label:
    """A label with no grade, which records the object and the fit that a grader is shown."""
    label = Label(stamp.id, stamp.fingerprint, *stamp.position, band=stamp.band)
    if residual is None:
        return label
    return replace(label, basis=residual.basis, components=residual.components, q=residual.q)


def _side(shape: tuple[int, ...], zoom: float) -> int:
    return max(round(min(shape[:2]) / max(zoom, 1)), 8)


def _square(picture: np.ndarray, zoom: float) -> np.ndarray:
    side = _side(picture.shape, zoom)
    top, left = ((length - side) // 2 for length in picture.shape[:2])
    step = -(-side // _LARGEST_SIDE_PX)
    return picture[top : top + side : step, left : left + side : step][::-1]
