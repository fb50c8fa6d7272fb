"""The pixels as the network sees them: in polar coordinates about the galaxy, in units of the noise.

An arc is then a straight line at any orientation, and a stamp of any size gives the same shape.
Only the stamp's middle is read, so a wider or narrower cut of one object gives the same view.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage, sparse

from lensview.model.arrays import Floats, Mask, Point
from lensview.model.errors import BadStamp
from lensview.science.image.centre import find_centre
from lensview.science.image.noise import rough_sigma, usable_pixels
from lensview.science.image.resample import resampler, shrunk
from lensview.science.scoring.pictures import native

CIRCLES, SPOKES = 32, 64
CHANNELS = ("light", "coverage", "first colour", "second colour")
FACTS = ("is a picture", "first band", "second band", "first redness", "second redness")
# The circles are 0.6 px apart in the core, and 8% apart far out. The last ends at 46 px.
_CORE_PX, _STEP = 8, 0.0767
_WINDOW_PX, _GRID_PX = 100, 95  # the sides of what is read, and of the square about the galaxy
_PLACES_PER_PX = 16  # so few that their resamplers can be kept
_LARGEST_HOST_PX = 14  # a larger galaxy is seen as if its stamp had been binned
_MAX_SHRINKINGS, _MIN_SHRINKING = 4, 1.1
_MIN_NOISE, _MIN_PICTURE_NOISE = 1e-5, 1.5e-3  # of the range, as for a sky that is clipped to black
_OTHER_BANDS_WEIGHT = 0.7  # in the light; they are seldom as deep or as sharp as the main one
_HOST_PX = 5  # the light within this radius gives the galaxy's colour
_MIN_HOST_SIGMA = 0.7  # on average there; the colour of a fainter one is only noise


def circle_radii_px(places: Floats) -> Floats:
    """The radius at each place on the view's first axis, where circle n spans n to n + 1."""
    return _CORE_PX * np.sinh(_STEP * places)


_EDGES_PX = circle_radii_px(np.arange(CIRCLES + 1.0))
CELL_AREAS = (np.pi * np.diff(_EDGES_PX**2) / SPOKES).astype(np.float32)  # in pixels, by circle


@dataclass(frozen=True, eq=False)
class OtherBand:
    """A further band, on the main one's pixels. NaN is no data."""

    image: Floats
    is_redder: bool


@dataclass(frozen=True, eq=False)
class View:
    polar: Floats  # (channel, circle, spoke)
    facts: Floats


def views_of(
    image: Floats, others: Sequence[OtherBand] = (), *, is_picture: bool = False
) -> list[View]:
    """The view of a (y, x) image alone; and then, if any of up to two `others` has data, with those.

    The images may be in any units. Raises `BadStamp` if the main one is blank.
    """
    planes = [image, *(band.image for band in others)]
    if is_picture:
        planes = list(native(np.nan_to_num(np.array(planes, np.float32))))
    for turn in range(_MAX_SHRINKINGS + 1):
        room = min(planes[0].shape) / _WINDOW_PX if turn < _MAX_SHRINKINGS else 1
        try:
            main = _Plane(planes[0], is_picture)
        except BadStamp:  # a large stamp may be blank or saturated only in its middle
            if (factor := room) < _MIN_SHRINKING:
                raise
        else:
            centre = main.centre()
            light, coverage = main.polar(centre)
            factor = min(_half_light_radius_px(light) / _LARGEST_HOST_PX, room) if room > 1 else 1
            if factor < _MIN_SHRINKING:
                break
        planes = [shrunk(_with_gaps(plane, is_picture), factor) for plane in planes]

    alone = View(
        np.zeros((len(CHANNELS), CIRCLES, SPOKES), np.float32), np.zeros(len(FACTS), np.float32)
    )
    alone.polar[:2], alone.facts[0] = (light, coverage), is_picture
    both = View(alone.polar.copy(), alone.facts.copy())
    for slot, (band, pixels) in enumerate(zip(others, planes[1:], strict=True)):
        with suppress(BadStamp):
            other = _Plane(pixels, is_picture)
            own, covered = other.polar(centre)
            sign = 1 if band.is_redder else -1
            ratio = _host_level(light) / _host_level(own)
            # Zero wherever the light has the galaxy's colour, and positive where it is redder.
            difference = (ratio * own - light) / np.hypot(1, ratio)
            both.polar[2 + slot] = sign * difference * np.minimum(coverage, covered)
            both.polar[0] += _OTHER_BANDS_WEIGHT * own * coverage
            both.facts[1 + slot] = sign
            # Only a picture's bands are known to be balanced against each other.
            if is_picture:
                both.facts[3 + slot] = sign * np.log(other.sigma / main.sigma / ratio)
    count = np.count_nonzero(both.facts[1:3])
    both.polar[0] /= np.sqrt(1 + count * _OTHER_BANDS_WEIGHT**2)
    return [alone, both] if count else [alone]


class _Plane:
    """The middle of one band, less its sky and in σ. It is zero where there is no data."""

    def __init__(self, image: Floats, is_picture: bool) -> None:
        top, left = (max((side - _WINDOW_PX) // 2, 0) for side in image.shape)
        image = image[top : len(image) - top, left : image.shape[1] - left]
        self._has_data = _has_data(image, is_picture)
        self._is_whole = bool(self._has_data.all())
        self._is_picture = is_picture
        values = image[::2, ::2] if self._is_whole else image[self._has_data]
        sky = np.partition(values, values.size // 2, axis=None)[values.size // 2]
        image = image - sky if self._is_whole else np.where(self._has_data, image - sky, np.nan)
        span = float(np.fmax.reduce(np.abs(image), axis=None))
        if not span:
            raise BadStamp("blank image: no pixel holds data")
        image = (image / span).astype(np.float32, copy=False)
        noise = max(rough_sigma(image), _MIN_PICTURE_NOISE if is_picture else _MIN_NOISE)
        self.sigma = noise * span
        self._image = (image if self._is_whole else np.nan_to_num(image)) / noise

    def centre(self) -> Point:
        image = self._image
        # A clipped core is flat, so it gets a dome, whose top is its middle.
        if self._is_picture and np.count_nonzero(is_top := image > 0.97 * image.max()) > 4:
            image = image + image.max() * ndimage.distance_transform_edt(is_top).astype(np.float32)
        return find_centre(image)

    def polar(self, centre: Point) -> tuple[Floats, Floats]:
        """The mean light in each cell, and the fraction of the cell that has data."""
        x, y = (round(each * _PLACES_PER_PX) / _PLACES_PER_PX for each in centre)
        height, width = self._image.shape
        rows, columns = resampler(height, _GRID_PX, y), resampler(width, _GRID_PX, x)
        if self._is_whole:
            has_data = np.outer(rows.sum(axis=1), columns.sum(axis=1))
        else:
            has_data = rows @ self._has_data.astype(np.float32) @ columns.T
        light, coverage = (
            (_cells() @ each.ravel()).reshape(CIRCLES, SPOKES)
            for each in (rows @ self._image @ columns.T, has_data)
        )
        return light / np.maximum(coverage, 0.3), coverage.clip(0, 1)


def _has_data(image: Floats, is_picture: bool) -> Mask:
    """Black is a picture's darkest sky, where in a linear image it would be a gap."""
    return np.isfinite(image) if is_picture else usable_pixels(image)[0]


def _with_gaps(image: Floats, is_picture: bool) -> Floats:
    try:
        return np.where(_has_data(image, is_picture), image, np.nan)
    except BadStamp:
        return np.full(image.shape, np.nan)


@cache
def _cells() -> sparse.csr_array:
    """The (cell, pixel) matrix that averages bilinear samples of the square about the galaxy."""
    fine = 4
    radii = circle_radii_px((np.arange(CIRCLES * fine) + 0.5) / fine)
    angles = (np.arange(SPOKES * fine) + 0.5) * 2 * np.pi / (SPOKES * fine)
    places = np.outer(radii, np.exp(1j * angles)).ravel() + (_GRID_PX - 1) / 2 * (1 + 1j)
    circle, spoke = np.indices((len(radii), len(angles))).reshape(2, -1) // fine
    x, y = (np.floor(part) + np.array([[0], [1]]) for part in (places.real, places.imag))
    weights = (1 - np.abs(y - places.imag))[:, None] * (1 - np.abs(x - places.real)) / fine**2
    pixels = (y[:, None] * _GRID_PX + x).astype(np.int32)
    cells = np.broadcast_to((circle * SPOKES + spoke).astype(np.int32), pixels.shape)
    entries = weights.astype(np.float32).ravel(), (cells.ravel(), pixels.ravel())
    return sparse.csr_array(entries, shape=(CIRCLES * SPOKES, _GRID_PX**2))


def _half_light_radius_px(light: Floats) -> float:
    """Of the galaxy alone: an arc or a neighbour seldom covers three quarters of a circle."""
    profile = np.minimum.accumulate(np.partition(light, SPOKES // 4, axis=1)[:, SPOKES // 4])
    flux = np.cumsum(np.maximum(profile, 0) * CELL_AREAS)
    return float(np.interp(flux[-1] / 2, flux, _EDGES_PX[1:])) if flux[-1] else 0.0


def _host_level(light: Floats) -> float:
    weights = CELL_AREAS * (_EDGES_PX[1:] < _HOST_PX)
    return max(float(light.mean(axis=1) @ weights / weights.sum()), _MIN_HOST_SIGMA)
