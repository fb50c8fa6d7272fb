"""Fit everything in a stamp that cannot be lensed light."""

import math
from dataclasses import dataclass

import numpy as np

from lensview.model.analysis import Corrections
from lensview.model.arrays import Mask, Point
from lensview.model.flags import Flag
from lensview.science.defects.lines import find_line
from lensview.science.defects.pixels import without_bad_pixels
from lensview.science.defects.stars import bright_star, could_be_quasar_image
from lensview.science.image.centre import clip_centre, find_centre, off_middle_px
from lensview.science.image.frame import Frame, brushed, within
from lensview.science.image.noise import smooth
from lensview.science.mge.align import align
from lensview.science.mge.fit import Galaxy, MgeFit, fit_again, fit_mge, fit_unmasked
from lensview.science.mge.region import CROWDED
from lensview.science.scene.companions import candidates, is_companion
from lensview.science.scene.discs import as_disc
from lensview.science.scene.host import better_host, hidden_host
from lensview.science.scene.rings import with_ring

_ROUNDS = 4
_MOST_LARGE_DEFECTS = 5  # stars and lines; each costs another fit
_CLICK_PX = 3  # a position from the user means the source that lies this near
_AT_MIDDLE_PX = 1  # a host further off may be a blend of a lens and its inner image
_MOST_RESTARTS, _SETTLED_PX = 3, 0.3


@dataclass(frozen=True, eq=False)
class Scene:
    frame: Frame  # without its defects
    fit: MgeFit  # of the main galaxy and its companions
    stars: tuple[Point, ...] = ()  # the bright ones, which are among those defects


def fit_scene(frame: Frame, corrections: Corrections) -> Scene:
    """Find the defects in a frame, and fit its main galaxy and companions together, in σ.

    The galaxy nearest the middle is fitted alone. Whatever that fit masks and is bright enough is
    then fitted beside it, and judged. The last fit has only the galaxies among those. The user's
    `corrections` overrule each choice.
    """
    ignore = brushed(corrections.ignored, frame.image.shape)
    frame = without_bad_pixels(frame)
    stars: list[Point] = []
    for turn in range(_MOST_LARGE_DEFECTS + 1):
        frame, alone, trial = _first_fits(frame, corrections.centre, ignore, is_clicked=True)
        if turn == _MOST_LARGE_DEFECTS:
            break
        for source in _undecided(trial, corrections):
            star = bright_star(frame, trial, source)
            if star and not hidden_host(frame, trial, source):
                frame = frame.without(Flag.BRIGHT_STAR, *star)
                stars.append(source.centre)
                break
        else:
            line = find_line(frame, alone.host)
            if line is None:
                break
            frame = frame.without(*line)

    if corrections.centre is None and (
        host := better_host(frame, trial, _undecided(trial, corrections))
    ):
        frame, alone, trial = _first_fits(
            frame, clip_centre(host.centre, frame.image.shape), ignore
        )

    kept = [
        each
        for each in _undecided(trial, corrections)
        if is_companion(each, trial, frame) and not could_be_quasar_image(frame, trial, each)
    ]
    companions = [each.centre for each in kept]
    for place in corrections.added:
        peak = _peak_near(frame, alone.host, place)
        fitted = alone.host.centre, *companions
        if min(math.dist(each, other) for each in (place, peak) for other in fitted) > _CLICK_PX:
            companions.append(peak)
    fit = alone
    if kept and len(kept) == len(companions):
        fit = fit_again(frame, trial, [trial.host, *kept], ignore, CROWDED)
    elif companions:
        centres = [clip_centre(c, frame.image.shape) for c in (alone.host.centre, *companions)]
        fit = fit_mge(frame, centres, ignore=ignore, masking=CROWDED, rounds=_ROUNDS)
    if (unmasked := brushed(corrections.unmasked, frame.image.shape)) is not None:
        fit = fit_unmasked(fit, unmasked)
    if not (rival := as_disc(fit)) and (ringed := with_ring(fit)):
        rival = as_disc(fit, ringed) or ringed
    return Scene(frame, rival or fit, tuple(stars))


def _undecided(trial: MgeFit, corrections: Corrections) -> list[Galaxy]:
    """The sources beside the host that the user has said nothing about."""
    places = *corrections.added, *corrections.removed
    return [
        each
        for each in trial.galaxies[1:]
        if not any(math.dist(each.centre, place) <= _CLICK_PX for place in places)
    ]


def _peak_near(frame: Frame, host: Galaxy, place: Point) -> Point:
    """The brightest place near a click, once the host has been taken away."""
    shape = frame.image.shape
    left = np.where(
        within(shape, place, _CLICK_PX), smooth(frame.patched - host.image(shape)), -np.inf
    )
    y, x = np.unravel_index(np.argmax(left), shape)
    return float(x), float(y)


def _first_fits(
    frame: Frame, centre: Point | None, ignore: Mask | None, *, is_clicked: bool = False
) -> tuple[Frame, MgeFit, MgeFit]:
    """The frame with its noise checked; the host's fit alone; and its fit with every candidate."""
    start = centre or find_centre(
        frame.patched if ignore is None else np.where(ignore, 0, frame.patched)
    )
    frame, alone = align(frame, start, ignore=ignore, rounds=_ROUNDS)
    if is_clicked and centre:
        frame, alone = _settled(frame, alone, centre, ignore)
    trial = alone
    if others := candidates(frame, alone):
        centres = [clip_centre(alone.host.centre, frame.image.shape), *others]
        trial = fit_mge(frame, centres, ignore=ignore, rounds=_ROUNDS)
    if centre is None and off_middle_px(trial.host.centre, frame.image.shape) > _AT_MIDDLE_PX:
        for source in trial.galaxies:
            if middle := hidden_host(frame, trial, source):
                return _first_fits(frame, middle, ignore)
    return frame, alone, trial


def _settled(frame: Frame, fit: MgeFit, click: Point, ignore: Mask | None) -> tuple[Frame, MgeFit]:
    """Fit again from where the centre went, unless that leads away from the user's click.

    The first mask comes from mirroring the galaxy about its start, so a rough click spoils it.
    """
    start = click
    again = frame, fit
    for _ in range(_MOST_RESTARTS):
        if math.dist(again[1].host.centre, start) < _SETTLED_PX:
            break
        start = clip_centre(again[1].host.centre, frame.image.shape)
        again = align(frame, start, ignore=ignore, rounds=_ROUNDS)
    return again if math.dist(again[1].host.centre, click) <= _CLICK_PX else (frame, fit)
