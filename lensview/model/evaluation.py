"""Records of how well a search did."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class Sample:
    """Scored objects whose nature is known. `snr` and `radius_px` are NaN where they are not."""

    scores: dict[str, Floats]  # by detector
    is_lens: Mask
    snr: Floats
    radius_px: Floats
    is_painted: bool = False


@dataclass(frozen=True, eq=False)
class Curve:
    detector: str
    division: str  # all, snr or radius
    subset: str
    purity: Floats
    threshold: Floats
    completeness: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Statistic:
    detector: str
    subset: str
    figure: str
    lenses: int
    non_lenses: int
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    note: str = ""
