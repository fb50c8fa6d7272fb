"""Fit the MGE to a stamp, and check the noise on the way."""

import numpy as np

from lensview.model.arrays import Mask
from lensview.science.image.frame import Frame, pixel_axes, rescaled
from lensview.science.mge.fit import MgeFit, fit_mge

_SMALL_STAMP_PIXELS = 3000  # about 55 × 55, which a galaxy can fill
_MOST_REFITS = 3
_LEAST_GAIN = 0.9  # a smaller fall in the noise is within the error of measuring it


def align(
    frame: Frame,
    *,
    centre: tuple[float, float] | None = None,
    ignore: Mask | None = None,
    rounds: int = 5,
) -> tuple[Frame, MgeFit]:
    """`fit_mge`, with the frame that it was fitted in.

    A small stamp has too little sky to show its noise, so that is measured again without the
    galaxy.
    """
    mge_fit = fit_mge(frame, centre=centre, ignore=ignore, rounds=rounds)
    for _ in range(_MOST_REFITS if np.count_nonzero(frame.weight) < _SMALL_STAMP_PIXELS else 0):
        x, y = pixel_axes(frame.image.shape)
        light = mge_fit.mge.at(x - mge_fit.centre[0], y - mge_fit.centre[1])
        better = rescaled(frame, frame.image - light)
        if better.sigma * better.correlation > _LEAST_GAIN * frame.sigma * frame.correlation:
            break
        frame = better
        mge_fit = fit_mge(better, centre=centre, ignore=ignore, rounds=rounds)
    return frame, mge_fit
