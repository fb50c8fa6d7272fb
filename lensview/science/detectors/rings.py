"""Find the most significant arc or ring in a residual."""

import numpy as np
from scipy import ndimage

from lensview.model.analysis import Ring
from lensview.model.arrays import Floats
from lensview.science.image.noise import SMOOTHING_PX, WHITE_SMOOTHED
from lensview.science.image.peaks import peak_offset
from lensview.science.image.polar import ANGLES, SPOKES, search_radii, to_polar

_LEAST_RADIUS_PX = 2.5  # within this lie the fit's own errors at the core
_ARC_SPOKES = (SPOKES // 6, SPOKES // 3, SPOKES // 2, SPOKES)  # 60°, 120°, 180° and 360°
_FAR_SHARE = 0.4  # of the largest radius; beyond this, an arc's weight falls as 1 / r
_FLANK_WEIGHT = 1.2  # above 1, so that a broad glow scores less than nothing
_SHORTEST_ARC_PX = 10  # a point source is nearly this long, once smoothed
# Brightness beyond this many sigma adds little, so a star cannot outweigh a long, faint arc.
_SATURATION = 3.0
_MEAN_POSITIVE_NOISE = 0.4  # of max(noise, 0), which is 1 / √(2π)
_CORRELATION_LENGTH_PX = 2 * np.pi**0.5 * SMOOTHING_PX


def find_ring(peaks: Floats, centre: tuple[float, float], correlation: float = 1.0) -> Ring:
    """Search arcs of 60° to 360° at every radius about `centre`.

    `peaks` is a finite, smoothed (y, x) residual in units of its own noise. An arc's significance
    is its mean height above the light just inside and outside it, times the root of its number of
    independent samples. The profiles come back in units of the noise per pixel, one value for each
    of `search_radii`.
    """
    radii = search_radii(peaks.shape)
    polar = to_polar(peaks, centre, radii)
    ridges = _ridges(polar, radii)
    polar *= WHITE_SMOOTHED * correlation
    ridges = _SATURATION * np.tanh(ridges / _SATURATION)
    # Neighbours mimic short arcs far from the galaxy, so both of those count for less.
    nearness = 1 / np.hypot(1, radii / (_FAR_SHARE * radii[-1]))
    best = (-np.inf, 0, 0, SPOKES)
    for spokes in _ARC_SPOKES:
        length_px = 2 * np.pi * radii * spokes / SPOKES
        samples = np.clip(length_px / _CORRELATION_LENGTH_PX, 1, spokes)
        means = ndimage.uniform_filter1d(ridges, spokes, axis=1, mode="wrap")
        strength = means * (np.sqrt(samples) * nearness * (spokes / SPOKES) ** 0.25)[:, None]
        strength[(radii < _LEAST_RADIUS_PX) | (length_px < _SHORTEST_ARC_PX)] = -np.inf
        row, spoke = np.unravel_index(np.argmax(strength), strength.shape)
        best = max(best, (float(strength[row, spoke]), int(row), int(spoke), spokes))

    score, ring, middle, spokes = best
    along_arc = np.roll(polar, spokes // 2 - middle, axis=1)[:, :spokes].mean(axis=1)
    return Ring(
        significance=score,
        peak_radius_px=_peak_near(along_arc, radii, ring),
        angle=float(ANGLES[middle]),
        span=2 * np.pi * spokes / SPOKES,
        radii_px=radii,
        arc_profile=along_arc,
        median_profile=np.sort(polar)[:, SPOKES // 2 - 1 : SPOKES // 2 + 1].mean(axis=1),
    )


def _ridges(polar: Floats, radii: Floats) -> Floats:
    """Each sample, minus the mean positive light just inside and outside it in radius."""
    rows = np.arange(len(radii))
    gap = np.round((2.5 + 0.15 * radii) / radii[1]).astype(int)
    positive = np.maximum(polar, 0)
    inner, outer = positive[np.maximum(rows - gap, 0)], positive[np.minimum(rows + gap, rows[-1])]
    return polar - _FLANK_WEIGHT * ((inner + outer) / 2 - _MEAN_POSITIVE_NOISE)


def _peak_near(profile: Floats, radii: Floats, row: int) -> float:
    first = max(row - 3, 1)
    row = first + int(np.argmax(profile[first : min(row + 4, len(profile) - 1)]))
    return float(radii[row] + peak_offset(profile, row) * radii[1])
