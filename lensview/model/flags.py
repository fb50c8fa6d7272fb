"""What can be wrong with a stamp."""

from enum import IntFlag, auto

import numpy as np

from lensview.model.arrays import Floats


class Flag(IntFlag):
    """The first three describe the object, and the last four its bands.

    Those between are defects that were left out of its fit.
    """

    STAR = auto()
    BLANK = auto()
    EDGE = auto()
    FILL_VALUE = auto()
    HOT_PIXEL = auto()
    DEAD_PIXEL = auto()
    COSMIC_RAY = auto()
    BAD_COLUMN = auto()
    TRAIL = auto()
    SKY_STEP = auto()
    BRIGHT_STAR = auto()
    SATURATED = auto()
    OTHER_BAND = auto()  # it was not analysed in the survey's band
    MISSING_BAND = auto()
    BLANK_BAND = auto()
    DAMAGED_BAND = auto()

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(str(flag.name).lower() for flag in self)


NO_FLAG = Flag(0)


def flag_texts(values: Floats) -> np.ndarray:
    """A column of flags as text, such as ``edge,hot_pixel``. NaN gives an empty text."""
    distinct, inverse = np.unique(np.nan_to_num(values).astype(int), return_inverse=True)
    return np.array([",".join(Flag(value).words) for value in distinct.tolist()], object)[inverse]
