"""Choose the main galaxy among the sources of a joint fit."""

import math
from collections.abc import Sequence

import numpy as np

from lensview.model.arrays import Point
from lensview.science.defects.stars import STAR_CONCENTRATION, PointSource
from lensview.science.image.centre import centring_px, lensing_reach_px, off_middle_px
from lensview.science.image.frame import Frame
from lensview.science.mge.fit import Galaxy, MgeFit
from lensview.science.scene.companions import galaxy_odds

_CENTRED_ODDS = 12  # how much likelier the main galaxy is at the very middle than just off it
_OFFSET_SHARE = 0.2  # of the stamp's side; a stamp is seldom cut further off its galaxy than this
# By its share of the other's flux: a central source less like a galaxy than this may be its image.
_LENSED_ODDS = (0.1, 0.3), (-2, -5)
_BRIGHT_IMAGE = 20  # σ; only so bright a point can hide the galaxy that lenses it


def better_host(frame: Frame, fit: MgeFit, others: Sequence[Galaxy]) -> Galaxy | None:
    """One of the `others` in a fit, if it should be the main one in place of the first.

    Each is weighed by its peak and by its distance from the middle. The first loses its claim if it
    looks like a lensed image of the other, and keeps it if the other looks like an image of it.
    """
    first = fit.host
    shape = frame.image.shape
    best = None
    most = 0.0
    for other in others:
        odds = galaxy_odds(other, first, fit)
        own_odds = galaxy_odds(first, other, fit)
        is_central = _closeness(first.centre, shape) > 1 / 2
        if odds < 0 and (is_central or odds < own_odds):
            continue
        gain = np.log(_claim(other, shape) / _claim(first, shape))
        is_in_reach = math.dist(first.centre, other.centre) < lensing_reach_px(
            other.half_light_radius_px, shape
        )
        if is_in_reach:
            lensed_odds = np.interp(first.flux / (other.flux + 1e-3), *_LENSED_ODDS) * is_central
            gain -= min(own_odds - lensed_odds, 0)
        if gain > most and not hidden_host(frame, fit, other):
            best = other
            most = gain
    return best


def hidden_host(frame: Frame, fit: MgeFit, source: Galaxy) -> Point | None:
    """The stamp's middle, if a source that could be the host is one of a quasar's images round it.

    They can outshine their lens until that is no peak at all.
    """
    height, width = shape = frame.image.shape
    middle = (width - 1) / 2, (height - 1) / 2
    is_point = source.peak > _BRIGHT_IMAGE and source.concentration < STAR_CONCENTRATION
    if is_point and off_middle_px(source.centre, shape) > centring_px(shape):
        return middle if PointSource(frame, fit, source, middle).has_counter_image else None
    return None


def _closeness(centre: Point, shape: tuple[int, ...]) -> float:
    """1 at the middle of the stamp, and 1/4 at the edge of a catalogue position's usual error."""
    return float(1 / (1 + (off_middle_px(centre, shape) / centring_px(shape)) ** 2) ** 2)


def _claim(galaxy: Galaxy, shape: tuple[int, ...]) -> float:
    offset = off_middle_px(galaxy.centre, shape) / (_OFFSET_SHARE * min(shape))
    prior = _CENTRED_ODDS * _closeness(galaxy.centre, shape) + np.exp(-min(offset**2, 50))
    return float((galaxy.peak + 1e-3) * prior)
