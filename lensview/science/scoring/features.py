"""Describe a residual by numbers that depend on no flux unit, pixel scale or orientation."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from lensview.model.analysis import Findings
from lensview.model.arrays import Floats
from lensview.model.settings import IslandParameters
from lensview.science.detectors.islands import award_points
from lensview.science.detectors.search import SearchImage
from lensview.science.image.polar import ANGLES, SPOKES, to_polar

_STEP = 0.09
_SHARES = np.exp(_STEP * np.arange(-11, 9))  # of the Einstein radius
_ON_RING = slice(8, 15)
_QUANTILES = (np.array([0.25, 0.5, 0.75, 0.9]) * SPOKES).astype(int)
_DESCRIBED_COMPONENTS = 3
_ISLANDS = IslandParameters(10, 1, 1.6, 10, 1, 3)  # fixed, so that refitting leaves the score alone


@dataclass(frozen=True, eq=False)
class HostGalaxy:
    """The galaxy that was subtracted, in units of the sky noise."""

    light: Floats
    axis_ratio: float
    angle: float
    q: float
    q_fit: float


def describe(searched: SearchImage, findings: Findings, galaxy: HostGalaxy) -> Floats:
    """The scorer's input. Changing it means training the built-in scorer again."""
    radius = findings.lens.einstein_radius_px
    polar = to_polar(searched.peaks, searched.centre, radius * _SHARES)
    values = [
        *_detectors(searched, findings),
        *_profile(polar),
        *_round_the_ring(polar, galaxy.angle),
        *_winding(polar),
        *_host(searched, findings, galaxy, polar),
        *_components(searched, findings),
    ]
    return np.arcsinh(np.nan_to_num(np.array(values, np.float32)))


def _detectors(searched: SearchImage, findings: Findings) -> list[float]:
    ring, lens, ellipse = findings.ring, findings.lens, findings.ellipse
    radius = lens.einstein_radius_px
    return [
        ring.significance,
        ring.span,
        np.log(ring.peak_radius_px / radius),
        abs(np.log(ring.peak_radius_px / radius)),
        ring.arc_profile.max(),
        ring.median_profile[5:].max() * 4,
        np.log(radius),
        radius / searched.reach_px,
        lens.source_offset,
        lens.axis_ratio,
        lens.source_size,
        lens.arc_snr,
        lens.counter_image_snr,
        lens.counter_image_snr / (abs(lens.arc_snr) + 1),
        lens.strength,
        ellipse.semi_minor_px / ellipse.semi_major_px,
        np.log(ellipse.semi_minor_px * ellipse.semi_major_px / radius**2),
        ellipse.coverage,
        ellipse.scatter,
        len(findings.point_images),
        searched.correlation,
    ]


def _profile(polar: Floats) -> list[float]:
    """Quantiles over angle, inside, on and outside the ring; and how thin the ring is."""
    ordered = np.sort(polar, axis=1)
    zones = np.split(ordered[:, _QUANTILES], [4, 8, 10, 13, 15, 18])
    bright = np.maximum(polar - 1, 0)
    spread = np.arange(len(polar))[:, None] * _STEP
    totals = bright.sum(axis=0) + 1e-6
    middles = (bright * spread).sum(axis=0) / totals
    thickness = np.sqrt((bright * (spread - middles) ** 2).sum() / totals.sum())
    on_ring = bright[_ON_RING].sum() / totals.sum()
    return [*np.concatenate([zone.mean(axis=0) for zone in zones]), thickness, on_ring, polar.min()]


def _round_the_ring(polar: Floats, galaxy_angle: float) -> list[float]:
    """Lensed light is lumpy and lopsided; a galaxy's own rings and arms are point-symmetric."""
    crest = polar[_ON_RING].max(axis=0)
    modes = fft.rfft(np.maximum(crest, 0))[:6] + 1e-6
    along_major_axis = (modes[2] * np.exp(2j * galaxy_angle)).real / abs(modes[0])
    turned = np.roll(polar, SPOKES // 2, axis=1)
    soft, soft_turned = np.arcsinh(polar / 3), np.arcsinh(turned / 3)
    smoothed = fft.irfft(fft.rfft(crest)[:7], SPOKES)
    summits = (smoothed > np.roll(smoothed, 1)) & (smoothed > np.roll(smoothed, -1))
    heights = np.sort(np.append(smoothed[summits], np.zeros(4)))[::-1][:4]
    return [
        *np.sort(crest)[[4, 24, 48, 72, -1]],
        *np.abs(modes[1:]) / abs(modes[0]),
        along_major_axis,
        *heights,
        (polar * turned).sum() / ((polar**2).sum() + 1e-6),
        (soft * soft_turned).sum() / ((soft**2).sum() + 1e-6),
        float(np.std(polar[3:-3] - turned[3:-3])),
        np.minimum(polar, turned)[3:].max(),
    ]


def _winding(polar: Floats) -> list[float]:
    """The direction of the streaks: along circles for arcs, and tilted one way for a spiral."""
    soft = np.arcsinh(np.maximum(polar, 0) / 4)
    outward = (soft[2:] - soft[:-2]) / (2 * _STEP)
    around = (np.roll(soft, -2, axis=1) - np.roll(soft, 2, axis=1))[1:-1] / (4 * ANGLES[1])
    values = []
    for zone in (slice(None), slice(7, 14)):
        a, b = outward[zone], around[zone]
        total = (a * a + b * b).sum() + 1e-6
        values += [(a * a - b * b).sum() / total, abs(2 * (a * b).sum() / total)]
    # A logarithmic spiral is a plane wave here, with more power in one sense than in the other.
    power = np.abs(fft.fft(fft.rfft(soft, axis=1)[:, 1:4], 32, axis=0)) ** 2
    one_way, other_way = power[1:16].sum(axis=0), power[17:].sum(axis=0)
    return [*values, *np.abs(one_way - other_way) / (power.sum(axis=0) + 1e-6)]


def _host(
    searched: SearchImage, findings: Findings, galaxy: HostGalaxy, polar: Floats
) -> list[float]:
    """Only the residual's relation to its galaxy; a galaxy's own ring shares its shape."""
    radius, ellipse = findings.lens.einstein_radius_px, findings.ellipse
    light = to_polar(galaxy.light, searched.centre, radius * np.array([0.5, 1]), angles=ANGLES[::8])
    inner, on_ring = np.maximum(light.mean(axis=1), 0)
    flattening = np.log(ellipse.semi_major_px / ellipse.semi_minor_px)
    shape = flattening * np.exp(2j * (ellipse.angle - galaxy.angle))
    return [
        np.log(radius / searched.half_light_radius_px),
        on_ring,
        on_ring / (inner + 0.1),
        polar[_ON_RING].max(axis=0).mean() / (on_ring + 0.1),
        galaxy.axis_ratio,
        shape.real,
        abs(shape + np.log(galaxy.axis_ratio)),
        galaxy.q - 1,
        galaxy.q_fit - 1,
    ]


def _components(searched: SearchImage, findings: Findings) -> list[float]:
    found, radius = findings.components, findings.lens.einstein_radius_px
    share = found.radius_px / radius
    near = np.flatnonzero((share > 0.25) & (share < 1.9))
    near = near[np.argsort(-found.peak[near], kind="stable")]
    columns = np.column_stack(
        [
            found.peak,
            found.flux / found.peak,
            np.log(share + 1e-3),
            found.minor_px,
            (found.elongation - 1) * np.cos(2 * found.off_tangent),
            found.major_px / radius,
        ]
    )
    described = np.zeros((_DESCRIBED_COMPONENTS, columns.shape[1]))
    described[: len(near)] = columns[near[:_DESCRIBED_COMPONENTS]]
    pair = [0.0, 0.0, 0.0]
    if len(near) > 1:
        first, second = found.x[near[:2]] + 1j * found.y[near[:2]]
        widths = found.minor_px[near[:2]]
        pair = [
            abs(np.angle(first / second)),
            np.log(abs(first / second)),
            np.log(widths[0] / widths[1]),
        ]
    points = award_points(found, _ISLANDS)
    return [
        *described.ravel(),
        *pair,
        len(near),
        len(set(found.island[near])),
        np.log1p(points.sum()),
        np.log1p(points[near].sum()),
        found.zeta[near].max(initial=0),
        int(np.count_nonzero(found.nearness > 0.5)) - len(near),
    ]
