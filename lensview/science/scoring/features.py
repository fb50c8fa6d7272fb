"""Describe a residual by numbers that depend on no flux unit, pixel scale or orientation."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from lensview.model.analysis import Findings
from lensview.model.arrays import Floats
from lensview.science.detectors.search import SearchImage
from lensview.science.image.polar import ANGLES, SPOKES, to_polar

# The residual is sampled on 20 circles, from 0.37 to 2.05 Einstein radii.
_STEP = 0.09
_SHARES = np.exp(_STEP * np.arange(-11, 9))
_ON_RING = slice(8, 15)  # 0.76 to 1.31 Einstein radii
_ZONES = ("core", "inside", "inner_edge", "ring", "outer_edge", "outside", "beyond")
_ZONE_STARTS = [4, 8, 10, 13, 15, 18]  # the first circle of each zone after the core
_PERCENTILES = (50, 90)
_CREST_RANKS = {"p4": 4, "p50": 48, "max": SPOKES - 1}
_CREST_MODES = 6  # enough to show the four images of a quad
_TINY = 1e-6  # keeps the ratios of an empty residual finite
Features = dict[str, float]


@dataclass(frozen=True, eq=False)
class HostGalaxy:
    """The galaxy that was subtracted. `light` is (y, x), in units of the sky noise."""

    light: Floats
    axis_ratio: float
    angle: float
    q: float
    q_fit: float


def features_of(searched: SearchImage, findings: Findings, host: HostGalaxy) -> Features:
    """The scorer's input, by name. Each is a pure number, or in σ or pixels; one may be NaN.

    The stored scorer lists the names that it was trained on, and refuses any others. After a change
    to what a name means, train it again.
    """
    polar = to_polar(searched.peaks, searched.centre, findings.lens.einstein_radius_px * _SHARES)
    return (
        _detectors(searched, findings)
        | _profile(polar)
        | _round_the_ring(polar, host.angle)
        | _host(searched, findings, host, polar)
    )


def _detectors(searched: SearchImage, findings: Findings) -> Features:
    ring = findings.ring
    lens = findings.lens
    ellipse = findings.ellipse
    radius = lens.einstein_radius_px
    return {
        "ring_significance": ring.significance,
        "ring_span": ring.span,
        "log_ring_over_radius": np.log(ring.peak_radius_px / radius),
        "ring_radius_mismatch": abs(np.log(ring.peak_radius_px / radius)),
        "arc_profile_peak": ring.arc_profile.max(),
        "median_profile_peak": ring.median_profile[5:].max() * 4,  # beyond the core
        "log_radius": np.log(radius),
        "radius_over_reach": radius / searched.reach_px,
        "source_offset": lens.source_offset,
        "lens_axis_ratio": lens.axis_ratio,
        "source_size": lens.source_size,
        "arc_snr": lens.arc_snr,
        "counter_image_snr": lens.counter_image_snr,
        "counter_image_over_arc": lens.counter_image_snr / (abs(lens.arc_snr) + 1),
        "lens_strength": lens.strength,
        "ellipse_axis_ratio": ellipse.semi_minor_px / ellipse.semi_major_px,
        "log_ellipse_area": np.log(ellipse.semi_minor_px * ellipse.semi_major_px / radius**2),
        "ellipse_coverage": ellipse.coverage,
        "ellipse_scatter": ellipse.scatter,
        "point_images": len(findings.point_images),
        "noise_correlation": searched.correlation,
    }


def _profile(polar: Floats) -> Features:
    """Percentiles over angle, inside, on and outside the ring; and how thin the ring is."""
    levels = np.sort(polar, axis=1)[:, [SPOKES * each // 100 for each in _PERCENTILES]]
    features = {
        f"{name}_p{percentile}": value
        for name, zone in zip(_ZONES, np.split(levels, _ZONE_STARTS), strict=True)
        for percentile, value in zip(_PERCENTILES, zone.mean(axis=0), strict=True)
    }
    bright = np.maximum(polar - 1, 0)
    spread = np.arange(len(polar))[:, None] * _STEP
    totals = bright.sum(axis=0) + _TINY
    middles = (bright * spread).sum(axis=0) / totals
    return features | {
        "ring_thickness": np.sqrt((bright * (spread - middles) ** 2).sum() / totals.sum()),
        "share_on_ring": bright[_ON_RING].sum() / totals.sum(),
        "deepest_hole": polar.min(),
    }


def _round_the_ring(polar: Floats, galaxy_angle: float) -> Features:
    """Lensed light is lumpy and lopsided; a galaxy's own rings and arms are point-symmetric."""
    crest = polar[_ON_RING].max(axis=0)
    ordered = np.sort(crest)
    modes = fft.rfft(np.maximum(crest, 0))[:_CREST_MODES] + _TINY
    turned = np.roll(polar, SPOKES // 2, axis=1)
    soft, soft_turned = np.arcsinh(polar / 3), np.arcsinh(turned / 3)
    return {
        **{f"crest_{name}": ordered[rank] for name, rank in _CREST_RANKS.items()},
        **{f"crest_mode_{m}": abs(modes[m]) / abs(modes[0]) for m in range(1, _CREST_MODES)},
        "crest_along_major_axis": (modes[2] * np.exp(2j * galaxy_angle)).real / abs(modes[0]),
        "symmetry": (polar * turned).sum() / ((polar**2).sum() + _TINY),
        "faint_symmetry": (soft * soft_turned).sum() / ((soft**2).sum() + _TINY),
        "asymmetric_scatter": float(np.std(polar[3:-3] - turned[3:-3])),
        "symmetric_peak": np.minimum(polar, turned)[3:].max(),
    }


def _host(searched: SearchImage, findings: Findings, host: HostGalaxy, polar: Floats) -> Features:
    """Features that compare the residual with its galaxy, whose own ring would share its shape."""
    radius = findings.lens.einstein_radius_px
    ellipse = findings.ellipse
    light = to_polar(host.light, searched.centre, radius * np.array([0.5, 1]), angles=ANGLES[::8])
    inner, on_ring = np.maximum(light.mean(axis=1), 0)
    flattening = np.log(ellipse.semi_major_px / ellipse.semi_minor_px)
    shape = flattening * np.exp(2j * (ellipse.angle - host.angle))
    return {
        "log_radius_over_host": np.log(radius / searched.half_light_radius_px),
        "host_on_ring": on_ring,
        "host_slope": on_ring / (inner + 0.1),
        "ring_over_host": polar[_ON_RING].max(axis=0).mean() / (on_ring + 0.1),
        "host_axis_ratio": host.axis_ratio,
        "ring_along_host": shape.real,
        "ring_shape_mismatch": abs(shape + np.log(host.axis_ratio)),
        "q_excess": host.q - 1,
        "q_fit_excess": host.q_fit - 1,
    }
