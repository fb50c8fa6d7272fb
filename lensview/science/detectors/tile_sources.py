"""Find and measure the sources in a piece of a survey tile, with sep."""

from collections.abc import Mapping

import numpy as np
import sep
from scipy import ndimage

from lensview.model.arrays import Floats, Mask
from lensview.science.image.noise import robust_sigma

_KERNEL = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1]).astype(np.float32)
_THRESHOLDS = (4.0, 12.0, 100.0)  # sep overflows on the glare of a bright star, so it tries higher
_BACKGROUND_PX = 128  # a cell of the sky map; much larger than a galaxy
_MOST_GAPS = 0.999  # with less data than that, the sky cannot be measured
_KRON_RADII = (1.4, 5)  # in units of the source's axes; values outside come from noise or blends
_APERTURES_PX = (4, 30)  # wider than the PSF, and too small to hold many neighbours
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
    image: Floats, rms: Floats | None, others: Mapping[str, Floats], side_px: int = 64
) -> Columns | None:
    """Columns with a value for each source in a (y, x) image, or None if there is no source.

    NaN and zero pixels are gaps. Fluxes are in the image's units, within 2.5 Kron radii, and
    lengths are in pixels. Each of the `others`, which lie on the same pixels, gives a column
    ``aperture <name>``. ``coverage`` is the share of a stamp of `side_px` that would hold data.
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
        "reach_px": np.sqrt(found["npix"] / np.pi),  # of the light that was detected
        "core": core * unit,
        "inner": sep.sum_circle(data, x, y, 4.0, mask=gaps)[0] * unit,
    }
    has_data = ndimage.uniform_filter((~gaps).astype(np.float32), side_px, mode="constant")
    columns["coverage"] = ndimage.map_coordinates(has_data, [y, x], order=0, mode="nearest").round(
        3
    )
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
