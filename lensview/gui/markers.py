"""The outlines that show what the analysis found."""

import numpy as np

from lensview.gui import theme
from lensview.gui.widgets.outlines import Outline
from lensview.model.analysis import Detection, Residual

_TURN = np.linspace(0, 2 * np.pi, 49)


def circle(centre: tuple[float, float], radius: float, colour: str) -> Outline:
    x, y = centre[0] + radius * np.cos(_TURN), centre[1] + radius * np.sin(_TURN)
    return Outline(x, y, colour, dashed=True)


def centre_cross(centre: tuple[float, float]) -> list[Outline]:
    reach, level = np.array([-0.8, 0.8]), np.zeros(2)
    x, y = centre
    return [Outline(x + reach, y + level), Outline(x + level, y + reach)]


def peak_ticks(centre: tuple[float, float], radius: float) -> list[Outline]:
    """Ticks that point at the profile's peak from outside, and so never cover an arc."""
    reach = radius + np.array([2.0, 3.5 + 0.15 * radius])
    return [
        Outline(centre[0] + reach * np.cos(angle), centre[1] + reach * np.sin(angle))
        for angle in np.arange(4) * np.pi / 2
    ]


def found_outlines(residual: Residual, detection: Detection) -> list[Outline]:
    ring = circle(residual.centre, detection.ring.peak_radius_px, theme.MARKER)
    return [ring, *centre_cross(residual.centre)]
