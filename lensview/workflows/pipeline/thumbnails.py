"""Small RGB pictures of objects, for the mosaic."""

from dataclasses import dataclass, replace

import numpy as np

from lensview.io.images.stamps import read_stamp
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp
from lensview.model.field import WHOLE_FIELD, side_px
from lensview.model.labels.grades import Label
from lensview.model.settings import PANELS_OF_KIND
from lensview.model.stamp import Stamp, StampLocation
from lensview.science.subtraction.residual import Residual
from lensview.workflows.pipeline.panels import Panels, fitted_panels, plain_panel

_LEAST_SIDE_PX, _LARGEST_SIDE_PX = 8, 256


@dataclass(frozen=True)
class ThumbnailStyle:
    kind: str
    band: str
    basis: Basis | None
    typical: tuple[StampLocation, ...] = ()  # for the white balance
    field_arcsec: float = WHOLE_FIELD
    rgb: tuple[str, ...] = ()

    def side_of(self, stamp: Stamp) -> int:
        whole = min(stamp.image.shape)
        side = side_px(self.field_arcsec, stamp.sky.pixel_arcsec, whole)
        return max(round(side), _LEAST_SIDE_PX)


@dataclass(frozen=True, eq=False)
class Thumbnail:
    seen: Label  # with no grade: which object it is, and what the picture shows of it
    pixels: np.ndarray | None = None  # (row, column, RGB), top row first; None if unreadable
    problem: str = ""


def make_thumbnail(location: StampLocation, style: ThumbnailStyle) -> Thumbnail:
    """Draw a thumbnail. With no basis it shows the original, and with one band it has no colour."""
    try:
        stamp = read_stamp(location, style.band)
        pictures, seen = _pictures(stamp, style)
    except BadStamp as error:
        return Thumbnail(Label(location.id), problem=str(error))
    side = style.side_of(stamp)
    return Thumbnail(seen, np.hstack([_square(picture, side) for picture in pictures.values()]))


def _pictures(stamp: Stamp, style: ThumbnailStyle) -> tuple[Panels, Label]:
    names = PANELS_OF_KIND[style.kind]
    if stamp.is_stretched or style.basis is None or style.kind == "original":
        return plain_panel(stamp, names, style.rgb), label_of(stamp)
    from lensview.workflows.pipeline.analysis import Analysis  # slow to load; originals do without

    analysis = Analysis(stamp, style.basis, typical=style.typical, rgb=style.rgb)
    seen = label_of(stamp, None if style.kind == "colour" else analysis.residual)
    return fitted_panels(analysis, names), seen


def label_of(stamp: Stamp, residual: Residual | None = None) -> Label:
    """A label with no grade, which records the object and the fit that a grader is shown."""
    label = Label(stamp.id, stamp.fingerprint, *stamp.position, band=stamp.band)
    if residual is None:
        return label
    return replace(label, basis=residual.basis, components=residual.components, q=residual.q)


def _square(picture: np.ndarray, side: int) -> np.ndarray:
    top, left = ((length - side) // 2 for length in picture.shape[:2])
    step = -(-side // _LARGEST_SIDE_PX)
    return picture[top : top + side : step, left : left + side : step][::-1]
