"""The outlines that show what the analysis found."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lensview.gui import theme
from lensview.gui.widgets.outlines import Outline
from lensview.model.analysis import Findings, FitVerdict
from lensview.model.arrays import Floats, Mask
from lensview.model.handwork import Marks
from lensview.science.image.centre import centring_px, off_middle_px
from lensview.science.subtraction.residual import Residual

if TYPE_CHECKING:
    from lensview.science.modelling.lens_model import LensModel

_TURN = np.linspace(0, 2 * np.pi, 49)
_IMAGE_RING = 0.1  # Einstein radii, beyond the width of the PSF
_DIAMOND_SHARE, _MOST_DIAMOND_PX = 0.03, 2.5  # of the stamp's side
_MARK_PX = 2


def circle(centre: tuple[float, float], radius: float, colour: str) -> Outline:
    x, y = centre[0] + radius * np.cos(_TURN), centre[1] + radius * np.sin(_TURN)
    return Outline(x, y, colour, dashed=True)


def centre_cross(
    centre: tuple[float, float], colour: str = theme.MARKER, size_px: float = 0.8
) -> list[Outline]:
    reach = np.array([-size_px, size_px])
    level = np.zeros(2)
    x, y = centre
    return [Outline(x + reach, y + level, colour), Outline(x + level, y + reach, colour)]


def subtracted_outlines(residual: Residual, shape: tuple[int, ...]) -> list[Outline]:
    """A diamond on each companion and star, and a cross on a main galaxy that could be mistaken."""
    size_px = min(_DIAMOND_SHARE * min(shape), _MOST_DIAMOND_PX)
    corners = size_px * 1j ** np.arange(5)
    outlines = [
        Outline(x + corners.real, y + corners.imag, theme.SUBTRACTED, dashed=is_star)
        for places, is_star in ((residual.companions, False), (residual.stars, True))
        for x, y in places
    ]
    if (
        outlines
        or off_middle_px(residual.centre, shape) > centring_px(shape)
        or residual.verdict != FitVerdict.GOOD
    ):
        outlines += centre_cross(residual.centre, theme.SUBTRACTED, size_px / 2)
    return outlines


def radius_ticks(centre: tuple[float, float], radius: float) -> list[Outline]:
    """Ticks that point at a radius from outside, and so never cover an arc."""
    reach = radius + np.array([2.0, 3.5 + 0.15 * radius])
    return [
        Outline(centre[0] + reach * np.cos(angle), centre[1] + reach * np.sin(angle))
        for angle in np.arange(4) * np.pi / 2
    ]


def curves(points: Sequence[Floats]) -> list[Outline]:
    return [Outline(*curve.T) for curve in points]


def lens_outlines(model: "LensModel") -> list[Outline]:
    """The critical curves, and a ring round each predicted image but the brightest."""
    size_px = _IMAGE_RING * model.einstein_radius_px + model.fwhm_px
    ring = size_px * np.column_stack([np.cos(_TURN), np.sin(_TURN)])
    return curves([*model.critical_curves, *(ring + image[:2] for image in model.images[1:])])


def found_outlines(centre: tuple[float, float], findings: Findings) -> list[Outline]:
    """The sources near the Einstein radius with their points, and point images."""
    outlines = []
    turn = _TURN[::2]
    for x, y, major, minor, angle, points in findings.outlined_sources:
        shape = major * np.cos(turn) + 1j * minor * np.sin(turn)
        edge = complex(*centre) + complex(x, y) + shape * np.exp(1j * angle)
        outlines.append(Outline(edge.real, edge.imag, theme.ACCENT, caption=_short(points)))
    for x, y, _ in findings.point_images:
        outlines += centre_cross((centre[0] + x, centre[1] + y), theme.ACCENT)
    return outlines


def _short(points: float) -> str:
    if points < 1e4:
        return f"{points:.0f}"
    return f"{points / 1000:.0f}k" if points < 1e7 else f"{points:.0e}"


def measuring_outlines(marks: Marks, pixel_arcsec: float) -> list[Outline]:
    """The ruler and the circle, each with its size, and a numbered ring on each image."""

    def size(pixels: float) -> str:
        return f"{pixels * pixel_arcsec:.2f}″" if np.isfinite(pixel_arcsec) else f"{pixels:.1f} px"

    outlines = [
        replace(circle(place, _MARK_PX, theme.BY_HAND), dashed=False, caption=str(number))
        for number, place in enumerate(marks.images, 1)
    ]
    if marks.ruler:
        x, y = np.transpose(marks.ruler)
        label = Outline(x[1:], y[1:], theme.BY_HAND, caption=size(math.dist(*marks.ruler)))
        outlines += [Outline(x, y, theme.BY_HAND), label]
    if marks.circle:
        x, y, radius = marks.circle
        label = Outline(
            np.array([x]), np.array([y + radius + 1]), theme.BY_HAND, caption=size(radius)
        )
        ring = replace(circle((x, y), radius, theme.BY_HAND), dashed=False)
        outlines += [ring, *centre_cross((x, y), theme.BY_HAND), label]
    return outlines


def edges_of(pixels: Mask) -> list[Outline]:
    from skimage.measure import find_contours  # slow to import

    lines = find_contours(np.pad(pixels, 1), 0.5)
    return [Outline(line[:, 1] - 1, line[:, 0] - 1, theme.TEXT) for line in lines]
