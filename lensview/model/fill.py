"""Recognise the values that pipelines write where they have no data, such as −999 or −1e30."""

import re
from typing import Any

import numpy as np

from lensview.model.arrays import Floats, Mask

_USUAL_VALUES = (-999, -9999)  # so common that they count even within the range of the noise
_NINES = re.compile(r"-?9{2,}(\.9+)?")
_MOST_VALUES = 4  # different fill values in one image
_GAP_SIGMA = 8  # from the lowest real pixel; noise leaves no such gap
_ABSURD = 1e4  # times the range of all other pixels; no single pixel is measured that far off


def fill_values(image: Floats, usable: Mask) -> Mask:
    """The `usable` pixels of a (y, x) image, in any unit, that hold a fill value.

    A fill value is the lowest or the highest in the image, and is far from all others. It is also
    all nines, or absurdly far, or a low value that is repeated exactly.
    """
    found = np.zeros(image.shape, bool)
    values = image[usable]
    if not values.size:
        return found
    fills = [value for value in _USUAL_VALUES if (values == value).any()]
    if fills and np.array_equal(values, np.round(values)):  # in whole counts, it may be a count
        fills = []
    ordered = np.sort(values[~np.isin(values, fills)] if fills else values)
    for _ in range(_MOST_VALUES):
        extreme = _outlying_extreme(ordered)
        if extreme is None:
            break
        fills.append(extreme)
        ordered = ordered[ordered != extreme]
    for value in fills:
        found |= image == value
    return found & usable


def _outlying_extreme(ordered: Floats) -> Any:
    """The lowest or highest of these sorted values if it is a fill value, or else None."""
    if not ordered.size:
        return None
    first = np.searchsorted(ordered, ordered[0], "right")
    last = np.searchsorted(ordered, ordered[-1], "left")
    if last - first < 2:
        return None
    low, p16, median, high = map(
        float, ordered[[first, (5 * first + last) // 6, (first + last) // 2, last - 1]]
    )
    span = high - low
    sigma = median - p16 or span
    ends = (
        (ordered[0], first > 1, low - float(ordered[0]), _GAP_SIGMA * sigma),
        (ordered[-1], False, float(ordered[-1]) - high, span),
    )
    for value, is_repeated, gap, least_gap in ends:
        is_chosen = is_repeated or _NINES.fullmatch(f"{value:g}") or gap > _ABSURD * span
        if gap > least_gap > 0 and is_chosen:
            return value
    return None
