"""Show a stamp that was stretched for the eye as its maker meant it."""

from contextlib import suppress

import numpy as np

from lensview.model.bands import colour_bands
from lensview.model.errors import BadStamp
from lensview.model.stamp import Stamp

_WHITE = 255


def picture_of(stamp: Stamp, bands: tuple[str, ...]) -> np.ndarray:
    """These bands as red, green and blue, or one as grey: (y, x, RGB), in bytes."""
    planes = [stamp.image]
    with suppress(BadStamp):  # then its own band will do
        read = stamp.read_band or (lambda _: stamp)
        found = [stamp.image if name == stamp.band else read(name).image for name in bands]
        planes = found if {plane.shape for plane in found} == {stamp.image.shape} else planes
    rgb = np.nan_to_num(np.stack([planes[0], planes[len(planes) // 2], planes[-1]], axis=-1))
    low, high = min(rgb.min(), 0), rgb.max()
    # Bytes and shares of white are shown as they are; anything else from its lowest to its highest.
    white = 1 if high <= 1 else _WHITE if high <= _WHITE and (rgb == rgb.round()).all() else high
    return np.round((rgb - low) * (_WHITE / (white - low))).astype(np.uint8)


def picture_bands(stamp: Stamp, *, in_colour: bool, rgb: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The bands to show. A colour picture is always shown in colour."""
    return stamp.channels or (colour_bands(stamp.bands, rgb) if in_colour else (stamp.band,))
