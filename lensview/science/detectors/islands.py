"""The paper's island finder: sources in the residual, and points for looking lensed."""

import threading
from collections.abc import Sequence
from dataclasses import fields
from functools import partial

import numpy as np
import sep
from scipy import ndimage

from lensview.model.analysis import Sources
from lensview.model.arrays import Floats
from lensview.model.settings import IslandParameters
from lensview.science.image.noise import SMOOTHING_PX

MOST_SOURCES = 10  # a quad with its knots and a few neighbours
_THRESHOLD = 2.0  # σ; this and the next two are low, because the points reject the noise
_LEAST_PEAK = 3.0  # σ
_LEAST_AREA_PX = 4  # about the area of the smoothing kernel
_CLEAR_PEAK = 8  # σ; noise sets the width of a fainter source
_SEARCHED_REACHES = 1.7  # further out, a source has under 2% of its weight left
_MOST_REACH_PX = 250  # bounds the time that a huge stamp takes
_LEAST_WIDTH_PX = 0.3  # the rms width of one pixel
_STACK_LOCK = threading.Lock()  # the size of sep's stack is one setting for the whole process


def find_sources(
    peaks: Floats, image: Floats, centre: tuple[float, float], reach_px: float
) -> Sources:
    """Extract up to `MOST_SOURCES` from `peaks`, the smoothed form of `image`, nearest and brightest first.

    Both are finite (y, x) images, each in units of its own noise. Positions come back in pixels
    from `centre`. An island is a connected patch, which may hold several sources. Those well beyond
    `reach_px` fade from the score, as 1 / (1 + (r / reach)⁸).
    """
    half = min(int(_SEARCHED_REACHES * reach_px), _MOST_REACH_PX)
    left, top = (max(round(value) - half, 0) for value in centre)
    part = np.s_[top : round(centre[1]) + half + 1, left : round(centre[0]) + half + 1]
    data = np.ascontiguousarray(peaks[part], np.float32)
    image = image[part]
    found, segments = _extract(data)
    x, y = found["x"] + left - centre[0], found["y"] + top - centre[1]
    nearness = 1 / (1 + (np.hypot(x, y) / reach_px) ** 8)
    ranked = np.argsort(-nearness * np.log1p(found["flux"]), kind="stable")
    chosen = ranked[found["peak"][ranked] > _LEAST_PEAK][:MOST_SOURCES]
    flux = np.bincount(segments.ravel(), image.ravel(), len(found) + 1)[1:][chosen]
    found = found[chosen]
    x = x[chosen]
    y = y[chosen]
    islands, _ = ndimage.label(segments > 0, np.ones((3, 3)))
    island = islands[found["ypeak"], found["xpeak"]]
    zetas = {number: _zeta(image, *np.nonzero(islands == number)) for number in set(island)}
    return Sources(
        x=x,
        y=y,
        flux=flux.astype(float),
        peak=found["peak"],
        major_px=found["a"],
        minor_px=np.maximum(found["b"], _LEAST_WIDTH_PX),
        angle=found["theta"],
        off_tangent=np.abs((found["theta"] - np.arctan2(y, x)) % np.pi - np.pi / 2),
        island=island,
        zeta=np.array([zetas[number] for number in island]),
        nearness=nearness[chosen],
    )


def _extract(data: Floats) -> tuple[np.ndarray, np.ndarray]:
    """sep's sources and their map. sep clears a stack of 300,000 pixels unless it is given a size."""
    options = {"minarea": _LEAST_AREA_PX, "clean": False, "filter_kernel": None}
    extract = partial(sep.extract, data, _THRESHOLD, segmentation_map=True, **options)
    with _STACK_LOCK:
        usual_size = sep.get_extract_pixstack()
        sep.set_extract_pixstack(2 * data.size)
        try:
            return tuple(extract(deblend_nthresh=16, deblend_cont=0.02))
        except Exception:  # sep raises a bare Exception when there are too many pieces
            return tuple(extract(deblend_nthresh=1))
        finally:
            sep.set_extract_pixstack(usual_size)


def _zeta(image: Floats, rows: np.ndarray, columns: np.ndarray) -> float:
    """Eq. 8: third moments about the brightest pixel, which grow as an island bends."""
    values = image[rows, columns]
    brightest = np.argmax(values)
    offset = (columns - columns[brightest]) + 1j * (rows - rows[brightest])
    return float(np.log10(abs(values @ (offset * np.abs(offset) ** 2)) + 1e-3))


def sharpest_fwhm_px(sources: Sources) -> float:
    """The width of the narrowest clear source, with the smoothing taken out; NaN if there is none.

    Over many stamps, the low end of these gives the PSF.
    """
    clear = sources.peak > _CLEAR_PEAK
    if not clear.any():
        return np.nan
    # Moments within an isophote miss the wings of a Gaussian by a known amount.
    floor = _THRESHOLD / sources.peak[clear]
    variance = sources.minor_px[clear] ** 2 / (1 + floor * np.log(floor) / (1 - floor))
    return float(2.355 * np.sqrt(max(variance.min() - SMOOTHING_PX**2, 0.25)))


def padded(stamps: Sequence[Sources]) -> Sources:
    """Many stamps' sources as (stamp, `MOST_SOURCES`), filled out with ones that can earn no points."""
    columns = {field.name: np.ones((len(stamps), MOST_SOURCES)) for field in fields(Sources)}
    columns["flux"] *= -np.inf
    for row, sources in enumerate(stamps):
        for name, column in columns.items():
            column[row, : len(sources)] = getattr(sources, name)
    return Sources(**columns)  # type: ignore[arg-type]


def award_points(sources: Sources, parameters: IslandParameters) -> Floats:
    """The point score of the paper's section 3.2, for each source of one stamp or of `padded` stamps.

    A source has 10 × elongation² × exp(−(angle from the tangent / tolerance)²) base points. Each
    neighbour at a like radius multiplies them by (1 + its base / `neighbour_points`) ×
    exp(−((radius ratio − 1) / tolerance)²), and bending by (1 + ζ above its least)². Neighbours
    lend their base points, so the order of the sources does not matter.
    """
    p = parameters
    counted = sources.flux >= p.least_flux
    tangential = np.exp(-((sources.off_tangent / p.angle_tolerance) ** 2))
    base = 10 * sources.elongation**2 * tangential * sources.nearness * counted
    radius = np.maximum(sources.radius_px, 0.1)
    ratio = radius[..., :, None] / radius[..., None, :]
    ratio = np.maximum(ratio, 1 / ratio)
    is_other = ~np.eye(radius.shape[-1], dtype=bool)
    is_neighbour = (ratio < p.radius_factor) & counted[..., None, :] & is_other
    likeness = np.exp(-(((ratio - 1) / p.radius_tolerance) ** 2))
    lift = (1 + base[..., None, :] / p.neighbour_points) * likeness
    bending = (1 + np.maximum(sources.zeta - p.least_zeta, 0)) ** 2
    return base * np.where(is_neighbour, lift, 1).prod(axis=-1) * bending
