"""Match a residual against a bank of lenses, to find the Einstein radius.

An arc lies outside that radius and its counter-image inside, so neither gives it alone. In log
radius and angle, a lens of any size and orientation is a shifted copy of one template, and every
shift can be tried at once.
"""

from functools import cache
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from lensview.model.analysis import LensMatch
from lensview.model.arrays import Floats
from lensview.science.image.peaks import peak_offset
from lensview.science.image.polar import ANGLES, to_polar
from lensview.science.lensing.deflection import Lens

_STEP = 0.07  # in log radius
_INNER, _OUTER = 18, 10  # steps that a template reaches either side of the Einstein radius
_LEAST_RADIUS_PX = 3.2  # smoothing fills a smaller ring in
_MODES, _TURNS = 11, 24  # angular harmonics and orientations; smoothing leaves no finer detail
_OFFSETS = (0.05, 0.13, 0.22, 0.33, 0.46, 0.6)  # of the source, in Einstein radii, as are its sizes
_SHAPES = ((0.99, 0.0), *((0.72, angle) for angle in np.arange(6) * np.pi / 6))
_SIZES = (0.08, 0.19)  # a compact source and an extended one
_COMPRESSION_SIGMA = 3  # above this, brightness counts by its logarithm
_INSIDE_GALAXY = 0.35  # half-light radii; a smaller Einstein radius counts under a half
_HOST_SCATTER = 0.5  # of the logarithm of the Einstein radius over the half-light radius
_MOST_DOUBT = 0.2  # the power of that prior; so low that it decides only between close matches
_CLEAR_SNR = 7  # of the weaker of an arc and its counter-image
_LENSES = list(product(_OFFSETS, _SHAPES, _SIZES))
_PRIOR = np.array([1 - 0.15 * offset**2 for offset, _, _ in _LENSES], np.float32)


def match_lens(
    peaks: Floats, centre: tuple[float, float], half_light_radius_px: float, ring_radius_px: float
) -> LensMatch:
    """The best of a bank of isothermal lenses, at any radius and orientation about `centre`.

    `peaks` is a finite, smoothed (y, x) residual in units of its own noise. The match is (√arc +
    √counter-image)², where each part is the overlap of the residual with that half of a template of
    unit norm. Radii come back in pixels; the source's offset and size are in Einstein radii.
    """
    count = max(int(np.log(0.42 * min(peaks.shape) / _LEAST_RADIUS_PX) / _STEP), 3)
    radii = _LEAST_RADIUS_PX * np.exp(_STEP * np.arange(-_INNER, count + _OUTER))
    # Compressed, so that a faint counter-image still counts beside a bright arc.
    polar = _COMPRESSION_SIGMA * np.arcsinh(to_polar(peaks, centre, radii) / _COMPRESSION_SIGMA)
    spectrum = fft.rfft(polar, axis=1)[:, :_MODES].T
    windows = np.ascontiguousarray(sliding_window_view(spectrum, _INNER + _OUTER + 1, axis=1))
    products = windows @ _templates()  # (mode, radius, half and lens)
    parts = np.concatenate([products.real, products.imag]).reshape(2 * _MODES, -1)
    matches = (_rotations() @ parts).reshape(_TURNS, count, 2, len(_LENSES))

    # Adding square roots favours a lens whose arc and counter-image are both there.
    roots = np.maximum(matches, 0)
    np.sqrt(roots, out=roots)
    both = roots[:, :, 0] + roots[:, :, 1]
    both *= _PRIOR
    # A match times its radius is a signal-to-noise, which favours distant neighbours. So a weight
    # that favours small lenses picks the rough radius, and the signal-to-noise only refines it.
    einstein = radii[_INNER:-_OUTER].astype(np.float32)
    lean = einstein**0.25 / np.hypot(1, einstein / (0.3 * min(peaks.shape)))
    strengths = both.max(axis=0).max(axis=1) ** 2 * lean

    def settle(rough: int) -> tuple[float, int, int, int]:
        first = max(rough - 3, 0)
        fine = both[:, first : rough + 4] ** 2 * einstein[first : rough + 4, None] ** 1.2
        turn, step, lens = map(int, np.unravel_index(np.argmax(fine), fine.shape))
        shift = _STEP * peak_offset(fine[turn, :, lens], step)
        return float(einstein[first + step] * np.exp(shift)), turn, first + step, lens

    radius, turn, row, lens = settle(int(np.argmax(strengths)))
    offset, (axis_ratio, _), size = _LENSES[lens]
    arc, counter_image = matches[turn, row, :, lens] * radius

    # Deep inside a galaxy, what is left is more often the fit's error than an arc. Far outside
    # it, it is more often a neighbour, unless it has a clear counter-image.
    doubt = _MOST_DOUBT / (1 + (max(min(arc, counter_image), 0) / _CLEAR_SNR) ** 4)
    plausible = 1 / (1 + (_INSIDE_GALAXY * half_light_radius_px / einstein) ** 4)
    plausible *= (1 + (np.log(einstein / half_light_radius_px) / _HOST_SCATTER) ** 2) ** -doubt
    plausible *= 1 + 0.3 * np.exp(-0.5 * (np.log(einstein / ring_radius_px) / 0.4) ** 2)
    rough = int(np.argmax(strengths * plausible))
    likeliest = float(np.sqrt(einstein[rough] * settle(rough)[0]))  # settling leans outwards
    return LensMatch(
        einstein_radius_px=radius,
        likeliest_radius_px=likeliest,
        source_offset=offset,
        axis_ratio=axis_ratio,
        source_size=size,
        arc_snr=float(arc),
        counter_image_snr=float(counter_image),
        strength=float(strengths.max()),
    )


@cache
def _rotations() -> Floats:
    phase = np.outer(np.arange(_TURNS) * 2 * np.pi / _TURNS, np.arange(_MODES))
    weight = np.where(np.arange(_MODES) == 0, 1, 2) / len(ANGLES)
    return np.hstack([np.cos(phase) * weight, -np.sin(phase) * weight]).astype(np.float32)


@cache
def _templates() -> np.ndarray:
    """Conjugate spectra as (mode, radius, half and lens): first the arcs, then the counter-images."""
    radius = np.exp(_STEP * np.arange(-_INNER, _OUTER + 1))[:, None]
    x, y = radius * np.cos(ANGLES), radius * np.sin(ANGLES)
    area = radius**2 * _STEP * ANGLES[1]
    on_arc_side = np.clip(0.5 + 2 * np.cos(ANGLES), 0, 1)
    halves = []
    sides = on_arc_side, 1 - on_arc_side
    for side, (offset, (axis_ratio, angle), size) in product(sides, _LENSES):
        source_x, source_y = Lens(1.0, axis_ratio, float(angle)).trace(x, y)
        image = np.exp(-0.35 * ((source_x - offset) ** 2 + source_y**2) / size**2) * side
        # Dark flanks, so that a broad glow matches poorly.
        image -= ndimage.gaussian_filter1d(image * area, 4 + 12 * size, axis=0) / area
        halves.append(image * area / np.sqrt((image**2 * area).sum()))
    # Smoothed noise has about 18 square pixels to each independent value.
    spectra = np.conj(fft.rfft(np.array(halves) / 18**0.5, axis=2)[:, :, :_MODES])
    return np.ascontiguousarray(spectra.transpose(2, 1, 0), np.complex64)
