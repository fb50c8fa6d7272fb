"""Fit everything in a stamp that cannot be lensed light."""

import math

import numpy as np

from lensview.model.analysis import Corrections
from lensview.model.arrays import Mask, Point
from lensview.science.defects.lines import find_line
from lensview.science.defects.pixels import without_bad_pixels
from lensview.science.defects.stars import bright_star
from lensview.science.image.centre import clip_centre, find_centre
from lensview.science.image.frame import Frame
from lensview.science.mge.align import align
from lensview.science.mge.fit import Galaxy, MgeFit, fit_mge
from lensview.science.mge.region import CROWDED
from lensview.science.scene.companions import candidates, is_companion
from lensview.science.scene.host import better_host

_ROUNDS = 5
_MOST_LARGE_DEFECTS = 5  # stars and lines; each costs another fit
_CLICK_PX = 3  # a position from the user means the source that lies this near, or within its radius


def fit_scene(frame: Frame, corrections: Corrections, ignore: Mask | None) -> tuple[Frame, MgeFit]:
    """The frame without its defects, and the joint fit of its main galaxy and companions, in σ.

    The galaxy nearest the middle is fitted alone. Whatever that fit masks and is bright enough is
    then fitted beside it, and judged. The last fit has only the galaxies among those. The user's
    `corrections` overrule each choice, and the (y, x) mask `ignore` is left out of every fit.
    """
    frame = without_bad_pixels(frame)
    for turn in range(_MOST_LARGE_DEFECTS + 1):
        frame, alone = _fit_host(frame, corrections.centre, ignore)
        trial = _with_candidates(frame, alone, ignore)
        stars = (bright_star(frame, trial, each) for each in _undecided(trial, corrections))
        defect = next(filter(None, stars), None) or find_line(frame, alone.host)
        if defect is None or turn == _MOST_LARGE_DEFECTS:
            break
        frame = frame.without(*defect)

    if corrections.centre is None and (host := better_host(frame, trial)):
        frame, alone = _fit_host(frame, clip_centre(host.centre, frame.image.shape), ignore)
        trial = _with_candidates(frame, alone, ignore)

    companions = [
        each.centre for each in _undecided(trial, corrections) if is_companion(each, trial, frame)
    ]
    companions += [place for place in corrections.added if not is_at(alone.host, place)]
    if not companions:
        return frame, alone
    centres = [clip_centre(each, frame.image.shape) for each in (alone.host.centre, *companions)]
    return frame, fit_mge(frame, centres, ignore=ignore, masking=CROWDED, rounds=_ROUNDS)


def _undecided(trial: MgeFit, corrections: Corrections) -> list[Galaxy]:
    """The sources beside the host that the user has said nothing about."""
    places = *corrections.added, *corrections.removed
    return [each for each in trial.galaxies[1:] if not any(is_at(each, place) for place in places)]


def is_at(galaxy: Galaxy, place: Point) -> bool:
    return math.dist(galaxy.centre, place) <= _CLICK_PX


def _fit_host(frame: Frame, centre: Point | None, ignore: Mask | None) -> tuple[Frame, MgeFit]:
    if centre is None:
        centre = find_centre(
            frame.patched if ignore is None else np.where(ignore, 0, frame.patched)
        )
    return align(frame, centre, ignore=ignore, rounds=_ROUNDS)


def _with_candidates(frame: Frame, alone: MgeFit, ignore: Mask | None) -> MgeFit:
    if others := candidates(frame, alone):
        centres = [clip_centre(alone.host.centre, frame.image.shape), *others]
        return fit_mge(frame, centres, ignore=ignore, rounds=_ROUNDS)
    return alone
