"""Find and measure the sources in a piece of a survey tile, with sep."""

from collections.abc import Mapping

import numpy as np
import sep

from lensview.model.arrays import Floats, Mask
from lensview.science.image.noise import robust_sigma

_KERNEL = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1]).astype(np.float32)
_THRESHOLDS = (4.0, 12.0, 100.0)  # sep overflows on the glare of a bright star, so it tries higher
_BACKGROUND_PX = 128  # a cell of the sky map; much larger than a galaxy
_MOST_GAPS = 0.999  # with less data than that, the sky cannot be measured
_KRON_RADII = (1.4, 5)  # in units of the source's axes; values outside come from noise or blends
_APERTURES_PX = (4, 30)  # wider than the PSF, and too small to hold many neighbours
_STAR_MARGIN = 1.18  # times the stars' radius; a smaller source is not resolved
_CLEAR_SNR = 30  # the radius of a fainter source is too noisy to show the stellar locus
_ROUND = 0.3  # the most ellipticity that a star has
_LEAST_RADIUS_PX = 0.6  # cosmic rays are smaller
_SATURATED_OF_TOP, _SATURATED_OF_TYPICAL = 0.8, 30  # saturated cores pile up at the top
_LOCUS_WIDTHS = (0.05, 0.1)  # in log radius; a coarsely sampled PSF gives a broader locus
_LEAST_STARS, _LEAST_DENSITY = 5, 0.8  # in a locus, and per unit log radius as a share of all
_LEAST_CONTRAST = 0.45  # of the sources within four widths; an even spread would give 0.25
_MOST_SMALLER = (0.3, 0.02)  # of the stars, and of all; little is smaller than a star
_LOCUS_WIDTH, _SHARP = 0.1, 0.93  # how far the radius and concentration of stars scatter
Columns = dict[str, np.ndarray]


def _less_sky(image: Floats, rms: Floats | None) -> tuple[Floats, Floats, Mask, float] | None:
    """The sky-subtracted image and its noise, scaled to suit sep; the gaps; and that scale."""
    gaps = ~np.isfinite(image) | (image == 0)
    if rms is not None:
        gaps |= ~(rms < np.inf)
    unit = robust_sigma(np.diff(image[::7])[~gaps[::7, 1:]])
    if gaps.mean() > _MOST_GAPS or not unit > 0:
        return None
    data = np.ascontiguousarray(np.where(gaps, 0, image / unit), np.float32)
    sky = sep.Background(data, mask=gaps, bw=_BACKGROUND_PX, bh=_BACKGROUND_PX)
    sky.subfrom(data)
    data[gaps] = 0
    noise = (
        sky.rms() if rms is None else sky.globalrms * np.where(gaps, 1, rms / np.median(rms[~gaps]))
    )
    return data, np.maximum(noise, 0.1 * sky.globalrms + 1e-6).astype(np.float32), gaps, unit


def detect_sources(
    image: Floats, rms: Floats | None, others: Mapping[str, Floats]
) -> Columns | None:
    """Columns with a value for each source in a (y, x) image, or None if there is no source.

    NaN and zero pixels are gaps. Fluxes are in the image's units, within 2.5 Kron radii, and
    lengths are in pixels. Each of the `others`, which lie on the same pixels, gives a column
    ``aperture <name>``.
    """
    prepared = _less_sky(image, rms)
    if prepared is None:
        return None
    data, noise, gaps, unit = prepared
    found = _extract(data, noise, gaps)
    found = found[np.isfinite(found["x"] + found["y"] + found["theta"]) & (found["b"] > 0)]
    if not len(found):
        return None
    x, y, a, b = (found[name] for name in "xyab")
    angle = np.clip(found["theta"], -np.pi / 2, np.pi / 2)
    kron = np.clip(
        np.nan_to_num(sep.kron_radius(data, x, y, a, b, angle, 6, mask=gaps)[0]), *_KRON_RADII
    )
    flux, error, _ = sep.sum_ellipse(
        data, x, y, a, b, angle, 2.5 * kron, err=noise, mask=gaps, subpix=1
    )
    radius, _ = sep.flux_radius(data, x, y, 6 * a, 0.5, normflux=flux, mask=gaps, subpix=3)
    core, _, _ = sep.sum_circle(data, x, y, 1.5, mask=gaps)
    columns = {
        "x": x,
        "y": y,
        "flux": flux * unit,
        "snr": flux / (error + 1e-30),
        "radius_px": radius,
        "ellipticity": 1 - b / a,
        "core": core * unit,
        "inner": sep.sum_circle(data, x, y, 4.0, mask=gaps)[0] * unit,
    }
    aperture = np.clip(np.nan_to_num(2 * radius), *_APERTURES_PX)
    for name, other in others.items():
        piece = prepared if other is image else _less_sky(other, None)
        light = np.nan * x
        if piece:
            light = sep.sum_circle(piece[0], x, y, aperture, mask=piece[2])[0] * piece[3]
        columns[f"aperture {name}"] = light
    return columns


def _extract(data: Floats, noise: Floats, gaps: Mask) -> np.ndarray:
    sep.set_sub_object_limit(8192)
    options = {"filter_kernel": _KERNEL, "minarea": 6, "deblend_cont": 0.005}
    for threshold in _THRESHOLDS:
        try:
            return np.asarray(sep.extract(data, threshold, err=noise, mask=gaps, **options))
        except Exception:  # sep raises a bare Exception when its buffers overflow
            continue
    return np.asarray(sep.extract(np.zeros_like(data), 1.0))


def are_stars(sources: Columns) -> Mask:
    """Stars of one tile: as small and as concentrated as its sharpest sources, or saturated.

    A tile with too few stars to show what one looks like is taken to have none.
    """
    radius = sources["radius_px"]
    core = sources["core"]
    concentration = core / np.maximum(sources["inner"], 1e-30)
    clear = (sources["snr"] > _CLEAR_SNR) & (sources["ellipticity"] < _ROUND)
    clear &= radius > _LEAST_RADIUS_PX
    locus = _stellar_radius(radius[clear])
    if np.isnan(locus):
        return np.zeros(len(radius), bool)
    on_locus = clear & (np.abs(radius / locus - 1) < _LOCUS_WIDTH)
    # A close neighbour swells a star's radius, but leaves its core as sharp as ever.
    is_sharp = concentration > _SHARP * np.median(concentration[on_locus])
    saturated = core > _SATURATED_OF_TOP * core[on_locus].max()
    saturated &= core > _SATURATED_OF_TYPICAL * np.median(core[on_locus])
    return np.asarray((radius < _STAR_MARGIN * locus) | is_sharp | saturated)


def _stellar_radius(radii: Floats) -> float:
    """The smallest radius that many sources share to within a few per cent."""
    logs = np.sort(np.log(radii))

    def count_within(width: float) -> np.ndarray:
        return np.searchsorted(logs, logs + width) - np.searchsorted(logs, logs - width)

    for width in _LOCUS_WIDTHS:
        close = count_within(width)
        wide = count_within(4 * width)
        smaller = np.searchsorted(logs, logs - 2.4 * width)
        crowded = (
            (close >= max(_LEAST_STARS, _LEAST_DENSITY * width * len(logs)))
            & (close > _LEAST_CONTRAST * wide)
            & (smaller < _MOST_SMALLER[0] * close + _MOST_SMALLER[1] * len(logs))
        )
        if crowded.any():
            return float(np.exp(logs[np.argmax(close * crowded)]))
    return np.nan
