"""Place a peak between samples."""

import numpy as np

from lensview.model.arrays import Floats


def peak_offset(values: Floats, index: int) -> float:
    """From `index` to the top of a parabola through it and its neighbours; at most half a step."""
    if not 0 < index < len(values) - 1:
        return 0.0
    before, here, after = values[index - 1 : index + 2]
    curvature = before - 2 * here + after
    return float(np.clip(0.5 * (before - after) / curvature, -0.5, 0.5)) if curvature < 0 else 0.0
