"""Fit the MGE to a stamp, and check the noise on the way."""

import numpy as np

from lensview.model.arrays import Mask, Point
from lensview.science.image.frame import Frame, rescaled
from lensview.science.mge.fit import MgeFit, fit_mge

_SMALL_STAMP_PIXELS = 3000  # about 55 × 55, which a galaxy can fill
_MOST_REFITS = 3
_LEAST_GAIN = 0.9  # a smaller fall in the noise is within the error of measuring it


def align(
    frame: Frame,
    centre: Point,
    *,
    ignore: Mask | None = None,
    rounds: int = 5,
) -> tuple[Frame, MgeFit]:
    """`fit_mge`, with the frame that it was fitted in.

    A small stamp has too little sky to show its noise, so that is measured again without the
    galaxy.
    """
    mge_fit = fit_mge(frame, [centre], ignore=ignore, rounds=rounds)
    for _ in range(_MOST_REFITS if np.count_nonzero(frame.weight) < _SMALL_STAMP_PIXELS else 0):
        better = rescaled(frame, frame.image - mge_fit.host.image(frame.image.shape))
        if better.sigma * better.correlation > _LEAST_GAIN * frame.sigma * frame.correlation:
            break
        frame = better
        mge_fit = fit_mge(better, [centre], ignore=ignore, rounds=rounds)
    return frame, mge_fit
