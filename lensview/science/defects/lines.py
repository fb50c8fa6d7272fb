"""Straight defects that cross the whole stamp: satellite trails, bad columns and steps in the sky.

A coarse Radon transform proposes a line, and its cross-section at full resolution decides. It counts
only if it is equally strong from edge to edge, which no galaxy or arc is.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

import numpy as np

from lensview.model.arrays import Floats, Ints, Mask
from lensview.model.flags import Flag
from lensview.science.defects.radon import Line, propose_lines
from lensview.science.image.centre import clip_centre
from lensview.science.image.frame import Frame
from lensview.science.image.noise import MEDIAN_NOISE
from lensview.science.mge.fit import Galaxy

_HALF_STRIP_PX = 20  # holds a wide trail, and the sky on both sides
_PLACES_PX = np.arange(-7, 7.1, 0.5)  # from the proposed line, which may be off by over a cell
_TURNS = np.linspace(-1.5, 1.5, 11)  # from the proposed angle, in the steps of the proposals
_WIDTHS_PX = (0, 0.4, 0.8, 1.3, 1.9, 2.6, 3.4, 4.5)  # σ; 0 is a step, and the widest a galaxy
_COMPARED_PX = 12  # to either side; sections are compared over at least this much
_WIDEST_DARK_PX = 1.3  # a wider dark line is the gap between two sources
_HOST_ERROR = 0.3  # of the host's light; its fit can leave a line this strong
_MOST_SLOPE = 0.1  # of a step's height, per pixel; the edge of a galaxy has more
_LEAST_SIDE = 0.08  # of the stamp must lie on each side of a line, to show the sky there
_STEP_WINDOW_PX = 7  # to either side of a step; over more, a galaxy's light is not linear
_LEAST_SEGMENTS = 5  # with fewer, evenness cannot be judged
_SEGMENT_PX = 7  # shorter than the gaps in a chain of sources
_COLUMN_WIDTH_PX = 0.8  # a line along an axis that is no wider than this is a bad column
_LEAST_HEIGHT = 0.6  # σ; faint galaxies add up to lines that are fainter than this
_CERTAIN = 5  # σ, of the whole line
_ROUGH_SHARE = 0.6  # of a line's strength is seen before its angle has been refined
_ROUGH_END = 0.3  # of its height is then seen at each end
_BRIGHT_TRAIL = 6  # σ; no galaxy is evenly this bright from edge to edge
_THIN_HOST = 0.5  # a host with a smaller axis ratio may be an edge-on disc, or itself a trail
_MISFIT = 1.6  # times the noise; a segment that fits worse has another source on it
_SHAPE_ERROR, _HEIGHT_ERROR = 0.12, 0.3  # of the height; no real line is quite Gaussian, or even
_LEAST_AGREEING = 0.55  # of the segments; neighbours may spoil the rest
_HOST_SHARE = 0.4  # of the segments are not judged, since the host's fit has taken the line in
_HOST_LEVEL = 1  # σ; a segment with less of its light is always judged
_MOST_MISSING = 0.1  # of the segments; light adds, so a line cannot vanish under a source
_MASKED_LEVEL = 2  # σ; a trail is subtracted, and masked where its unevenness would still show
_ALONG_HOST = 0.2  # radians; a line this close to a flattened host's major axis may be its disc
_NUCLEUS = 3  # times that line's height: it is the disc if the host has so bright a centre
_STEP_MARGIN_PX = 1.5  # the uncertainty of a step's place
_LEAST_AT_END = 0.6  # of the height; a galaxy's major axis fades towards the stamp's edge


@dataclass(frozen=True)
class _Section:
    """A line's cross-section. Its `height` is in σ."""

    line: Line
    width_px: float
    height: float
    significance: float
    segments: Floats  # the median light of each, as (segment, across), about the proposed line
    place_px: float  # of the line, from that one
    host_level: float  # in σ, on a typical one of those segments

    @property
    def profile(self) -> Floats:
        return np.asarray(np.median(self.segments, axis=0))


def find_line(frame: Frame, host: Galaxy) -> tuple[Flag, Mask, Floats | float] | None:
    """The strongest straight defect: its kind, its (y, x) mask, and the light to subtract, in σ.

    The `host` is subtracted first. None means that there is no such defect.
    """
    is_thin = host.axis_ratio < _THIN_HOST
    host_image = cache(lambda: host.image(frame.image.shape))
    for proposal, turn in chain(
        propose_lines(frame, host), propose_lines(frame) if is_thin else ()
    ):
        light = host_image()
        # The host's fit can take in most of a bright trail that passes near it.
        for subtracted, least_height in ((light, _LEAST_HEIGHT), (0 * light, _BRIGHT_TRAIL)):
            if section := _best_section(frame, subtracted, proposal, turn, least_height):
                is_along_axis = abs(np.sin(2 * section.line.angle)) < 2 * turn
                is_possible = _is_possible(section, frame.image.shape, is_along_axis)
                if (
                    is_possible
                    and not _is_disc(section, frame, host)
                    and _is_even(section, frame.correlation)
                ):
                    return _described(section, frame.image.shape, is_along_axis)
    return None


def _best_section(
    frame: Frame, host: Floats, line: Line, turn: float, least_height: float
) -> _Section | None:
    """The step or ridge that best fits the light near a line, if it is clear."""

    def is_clear(section: _Section, share: float) -> bool:
        return (
            section.significance > share * _CERTAIN and abs(section.height) > share * least_height
        )

    rough = (section for section in _measure(frame, host, line) if is_clear(section, _ROUGH_SHARE))
    if not any(map(_reaches_both_ends, rough)):
        return None
    lines = (replace(line, angle=line.angle + turn * each) for each in _TURNS)
    steps_and_ridges = zip(
        *filter(None, (_measure(frame, host, each) for each in lines)), strict=True
    )
    step, ridge = (max(kind, key=lambda each: each.significance) for kind in steps_and_ridges)
    # Significance favours wide ridges, so the width and the kind are chosen by how well they fit.
    choices = [step, *(replace(ridge, width_px=width) for width in _WIDTHS_PX[1:])]
    best = min(choices, key=lambda each: float(_misfit(each, each.profile, _COMPARED_PX)))
    best = replace(best, height=float(best.profile @ _filter(best.width_px, best.place_px)))
    return best if is_clear(best, 1) else None


def _reaches_both_ends(section: _Section) -> bool:
    """A first test, before the costly search for the angle. A galaxy near the line fails it."""
    heights = section.segments @ _filter(section.width_px, section.place_px) / section.height
    third = max(len(heights) // 3, 1)
    return bool(min(np.median(heights[:third]), np.median(heights[-third:])) > _ROUGH_END)


def _is_possible(section: _Section, shape: tuple[int, ...], is_along_axis: bool) -> bool:
    """Whether a defect can have this section. A galaxy's axis, edge or neighbours give others."""
    height = abs(section.height)
    on_one_side = np.mean(section.line.across(shape) > 0)
    if height < _HOST_ERROR * section.host_level or min(on_one_side, 1 - on_one_side) < _LEAST_SIDE:
        return False
    if not section.width_px:
        terms, window = _terms(0, section.place_px, _STEP_WINDOW_PX)
        slope = np.linalg.pinv(terms)[2] @ section.profile[window]
        return bool(abs(slope) < _MOST_SLOPE * height)
    if section.height < 0:
        return is_along_axis and section.width_px <= _WIDEST_DARK_PX
    return section.width_px < _WIDTHS_PX[-1]


def _is_disc(section: _Section, frame: Frame, host: Galaxy) -> bool:
    """Whether the line is the disc or the dust lane of an edge-on host."""
    column, row = map(round, clip_centre(host.centre, frame.image.shape))
    return bool(
        host.axis_ratio < _THIN_HOST
        and abs(np.cos(section.line.angle - host.mge.angle)) < _ALONG_HOST
        and abs(section.line.across(frame.image.shape)[row, column]) < _STEP_WINDOW_PX
        and frame.blurred[row, column] > _NUCLEUS * abs(section.height)
    )


def _is_even(section: _Section, correlation: float) -> bool:
    """Whether enough segments show this very section, and hardly any shows bare sky in its place."""
    noise = MEDIAN_NOISE * correlation / np.sqrt(_SEGMENT_PX)
    height = abs(section.height)
    weights = _filter(section.width_px, section.place_px)
    excess = np.sign(section.height) * section.segments @ weights - height
    allowed = 2 * noise * np.linalg.norm(weights) + _HEIGHT_ERROR * height
    is_clean = _misfit(section, section.segments) < _MISFIT * noise + _SHAPE_ERROR * height
    is_agreeing = is_clean & (np.abs(excess) < allowed)
    is_missing = is_clean & (excess < -min(allowed, height * 3 / 4))
    if (is_clean & (excess < (_LEAST_AT_END - 1) * height - allowed / 4))[[0, -1]].any():
        return False
    is_at_both_ends = (
        is_agreeing[: len(excess) // 3].any() and is_agreeing[-(len(excess) // 3) :].any()
    )
    return bool(
        is_at_both_ends
        and is_agreeing.mean() > _LEAST_AGREEING
        and is_missing.mean() <= _MOST_MISSING
    )


def _misfit(section: _Section, profiles: Floats, reach_px: float = _STEP_WINDOW_PX) -> Floats:
    """The rms that the section and a sloping sky leave in profiles across the line."""
    unexplained, window = _unexplained(section.width_px, section.place_px, reach_px)
    left = profiles[..., window] @ unexplained
    return np.asarray(np.sqrt(np.mean(left**2, axis=-1)))


@cache
def _unexplained(width_px: float, place_px: float, reach_px: float) -> tuple[Floats, Mask]:
    terms, window = _terms(width_px, place_px, reach_px)
    return np.eye(len(terms)) - terms @ np.linalg.pinv(terms), window


def _described(
    section: _Section, shape: tuple[int, ...], is_along_axis: bool
) -> tuple[Flag, Mask, Floats | float]:
    across = section.line.across(shape)
    if not section.width_px:
        step = section.height * ((across > 0) - np.mean(across > 0))
        return Flag.SKY_STEP, np.abs(across) < _STEP_MARGIN_PX, step.astype(np.float32)
    is_column = is_along_axis and (section.width_px <= _COLUMN_WIDTH_PX or section.height < 0)
    light = section.height * np.exp(-0.5 * (across / section.width_px) ** 2)
    mask = np.abs(light) > _MASKED_LEVEL
    if is_column:
        return Flag.BAD_COLUMN, mask | (np.abs(across) < 1 / 2 + 2 * section.width_px), 0.0
    return Flag.TRAIL, mask, light.astype(np.float32)


def _measure(frame: Frame, host: Floats, line: Line) -> list[_Section]:
    """The most significant step and ridge near a line; nothing if it is too short."""
    pixels = _strip(frame.has_data, line)
    on_host = host.take(pixels)
    strip = frame.patched.take(pixels) - on_host
    count = len(strip) // _SEGMENT_PX
    if count < _LEAST_SEGMENTS:
        return []
    rows = np.arange(count * _SEGMENT_PX).reshape(count, -1) + len(strip) % _SEGMENT_PX // 2
    levels = on_host[rows].max(axis=(1, 2))
    is_judged = levels <= max(np.sort(levels)[int((1 - _HOST_SHARE) * (count - 1))], _HOST_LEVEL)
    rows = rows[is_judged]
    level = float(np.median(on_host[rows, _HALF_STRIP_PX]))
    segments = np.sort(strip[rows], axis=1)[:, _SEGMENT_PX // 2]
    count = len(rows)
    filters = _filters()
    heights = np.sort(filters.reshape(-1, filters.shape[-1]) @ segments.T)
    heights = heights[:, count // 3 : count - count // 3].mean(axis=1).reshape(filters.shape[:2])
    noise = _filter_norms() * MEDIAN_NOISE * frame.correlation / np.sqrt(rows.size)
    significance = np.abs(heights) / noise
    sections = []
    for first, last in ((0, 1), (1, len(_WIDTHS_PX))):
        row, column = divmod(int(np.argmax(significance[first:last])), len(_PLACES_PX))
        best = first + row, column
        place = _PLACES_PX[column]
        moved = replace(line, distance=line.distance + place)
        width = _WIDTHS_PX[best[0]]
        sections.append(
            _Section(moved, width, heights[best], significance[best], segments, place, level)
        )
    return sections


def _strip(has_data: Mask, line: Line) -> Ints:
    """The flat indices of a band round a line, as (along, across), where the line has data."""
    height, width = has_data.shape
    reach = int(np.hypot(height, width) / 2)
    along = np.arange(-reach, reach + 1.0)[:, None]
    across = line.distance + np.arange(-_HALF_STRIP_PX, _HALF_STRIP_PX + 1)
    cos, sin = np.cos(line.angle), np.sin(line.angle)
    x = np.floor(width / 2 + across * cos - along * sin)
    y = np.floor(height / 2 + across * sin + along * cos)
    pixels = (y.clip(0, height - 1) * width + x.clip(0, width - 1)).astype(np.intp)
    x, y = x[:, _HALF_STRIP_PX], y[:, _HALF_STRIP_PX]
    is_on = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    return np.asarray(pixels[is_on & has_data.take(pixels[:, _HALF_STRIP_PX])])


@cache
def _filters() -> Floats:
    """Every `_filter`, as (width, place, across)."""
    return np.array([[_filter(width, place) for place in _PLACES_PX] for width in _WIDTHS_PX])


@cache
def _filter_norms() -> Floats:
    return np.asarray(np.linalg.norm(_filters(), axis=-1))


@cache
def _filter(width_px: float, place_px: float) -> Floats:
    """Weights across a strip that give a section's height over a sloping sky."""
    terms, window = _terms(width_px, place_px, 0 if width_px else _STEP_WINDOW_PX)
    weights = np.zeros(len(window))
    weights[window] = np.linalg.pinv(terms)[0]
    return weights


def _terms(width_px: float, place_px: float, least_reach_px: float) -> tuple[Floats, Mask]:
    """A section and a sloping sky, as (across, 3), and the part of a strip that they cover."""
    across = np.arange(-_HALF_STRIP_PX, _HALF_STRIP_PX + 1) - place_px
    window = np.abs(across) <= max(3 * (1 + width_px), least_reach_px)
    across = across[window]
    section = np.exp(-0.5 * (across / width_px) ** 2) if width_px else np.clip(across + 0.5, 0, 1)
    return np.column_stack([section, np.ones_like(across), across]), window
