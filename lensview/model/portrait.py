"""One object, as a figure shows it."""

from dataclasses import dataclass, field
from math import nan

import numpy as np

from lensview.model.arrays import Floats, Point
from lensview.model.handwork import Marks


@dataclass(frozen=True, eq=False)
class Portrait:
    """Places are in the stamp's pixels."""

    name: str
    note: str  # its grade, or its score
    panels: dict[str, np.ndarray] = field(default_factory=dict)  # (y, x, RGB), of the stamp's part
    corner: tuple[int, int] = (0, 0)  # the first pixel of that part
    host: Point = (0, 0)
    side_px: float = 1  # of the square to show
    pixel_arcsec: float = nan
    compass: tuple[float, float] = (nan, nan)  # the angles of north and east
    position: tuple[float, float] = (nan, nan)  # of the host
    marks: Marks = Marks()
    offsets: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # of its images: east, north
    whole: np.ndarray | None = None  # the whole stamp, for a finder chart
    band: str = ""
    radius: str = ""  # the Einstein radius, with its unit
