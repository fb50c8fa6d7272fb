"""Recognise a stamp that holds a star, holds next to nothing, or is cut by an edge."""

from collections.abc import Sequence

import numpy as np
from skimage.segmentation import clear_border

from lensview.model.flags import NO_FLAG, Flag
from lensview.science.defects.stars import STAR_AXIS_RATIO, STAR_CONCENTRATION
from lensview.science.image.frame import Frame, within
from lensview.science.image.noise import WHITE_SMOOTHED
from lensview.science.mge.fit import Galaxy

_BLANK_SNR = 10  # of the smoothed peak; a fainter galaxy has no shape to fit
_BRIGHT_PEAK = 100  # σ; any galaxy this bright shows its wings
_SHARP_PEAK = 10  # σ; the width of a fainter core is not known
_SHARPEST_MARGIN = 1.15  # a fainter star is no wider than this times the survey's sharpest cores
_LEAST_CORES, _SHARPEST_SHARE = 30, 0.03  # a smaller sample may hold nothing sharp
_CUT_SHARE = 0.05  # of the stamp; a smaller gap at its border is a ragged edge
_NEAREST_EDGE_PX = 4  # or the half-light radius; a galaxy nearer to the border is cut by it


def core_radius_px(galaxy: Galaxy) -> float:
    """The radius at half the peak, or NaN if the galaxy is too faint to show it."""
    return galaxy.mge.radius_at(1 / 2) if galaxy.peak > _SHARP_PEAK else np.nan


def sharpest_core_px(cores_px: Sequence[float]) -> float:
    """The low end of a survey's `core_radius_px`, which is about its PSF's; NaN if they are few."""
    known = [each for each in cores_px if np.isfinite(each)]
    return float(np.quantile(known, _SHARPEST_SHARE)) if len(known) >= _LEAST_CORES else np.nan


def object_flags(frame: Frame, host: Galaxy, sharpest_px: float) -> Flag:
    """Whichever of `BLANK`, `STAR` and `EDGE` apply. `sharpest_px` may be NaN."""
    flags = Flag.EDGE if _is_cut(frame, host) else NO_FLAG
    if host.peak < _BLANK_SNR * WHITE_SMOOTHED * frame.correlation:
        return flags | Flag.BLANK
    is_seen = frame.weight[within(frame.image.shape, host.centre, _NEAREST_EDGE_PX)].all()
    is_point = host.axis_ratio > STAR_AXIS_RATIO and host.concentration < STAR_CONCENTRATION
    if is_point and (is_seen or host.peak > _BRIGHT_PEAK):
        is_sharp = core_radius_px(host) < _SHARPEST_MARGIN * sharpest_px
        return flags | Flag.STAR if is_sharp or host.peak > _BRIGHT_PEAK else flags
    return flags


def _is_cut(frame: Frame, host: Galaxy) -> bool:
    height, width = frame.image.shape
    x, y = host.centre
    if min(x, y, width - 1 - x, height - 1 - y) < max(host.half_light_radius_px, _NEAREST_EDGE_PX):
        return True
    if frame.has_data.mean() > 1 - _CUT_SHARE:
        return False
    gaps = ~frame.has_data
    return bool((gaps & ~clear_border(gaps)).mean() > _CUT_SHARE)
