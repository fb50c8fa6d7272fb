"""How much of a stamp is shown."""

import math

LENSING_FIELD_ARCSEC = 12.0  # holds nearly every galaxy's ring, with room for its neighbours
WHOLE_FIELD = 0.0
_NOMINAL_PIXEL_ARCSEC = 0.1  # for a stamp with no scale; so fine that no ring is cut off
_LEAST_SIDE_PX = 6


def scale_of(pixel_arcsec: float) -> float:
    return pixel_arcsec if math.isfinite(pixel_arcsec) else _NOMINAL_PIXEL_ARCSEC


def side_px(field_arcsec: float, pixel_arcsec: float, whole_px: int) -> float:
    """The side of the square to show, which is never more than the whole stamp's."""
    wanted = field_arcsec / scale_of(pixel_arcsec) or whole_px
    return min(max(wanted, _LEAST_SIDE_PX), whole_px)


def round_down(value: float) -> float:
    """Round down to 1, 2 or 5 times a power of ten, as for a scale bar."""
    power = 10.0 ** math.floor(math.log10(value))
    return max((step for step in (2, 5) if step * power <= value), default=1) * power
