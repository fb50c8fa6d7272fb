"""Paint a lensed source into a real stamp."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats
from lensview.science.image.centre import find_centre
from lensview.science.image.frame import Frame
from lensview.science.simulation.arcs import ArcRecipe, draw_lensed_source, signal_to_noise
from lensview.science.simulation.canvas import Canvas, log_uniform
from lensview.science.simulation.galaxies import Galaxy
from lensview.science.simulation.psf import Psf
from lensview.science.subtraction.published import moments_of


@dataclass(frozen=True)
class ArcRanges:
    """The arcs to paint. Signal-to-noise is drawn evenly in its logarithm."""

    fwhm_px: float
    radius_px: tuple[float, float]
    snr: tuple[float, float] = (10.0, 200.0)
    point_share: float = 0.15
    halo: bool = False

    @classmethod
    def suiting(cls, fwhm_px: float, side_px: int, pixel_arcsec: float) -> "ArcRanges":
        """From the smallest ring that the PSF resolves to about 2.3″, as far as the stamp allows."""
        smallest = max(1.3 * fwhm_px, 3.5)
        wanted = 2.3 / pixel_arcsec if np.isfinite(pixel_arcsec) else 0.18 * side_px
        largest = min(max(wanted, 2.2 * smallest), 0.33 * side_px)
        return cls(fwhm_px, (min(smallest, 0.7 * largest), largest))


def paint_arc(
    rng: np.random.Generator, frame: Frame, ranges: ArcRanges
) -> tuple[Floats, ArcRecipe]:
    """A noise-free arc round the frame's galaxy, in the stamp's units; zero where it has no data."""
    centre = find_centre(frame.image)
    host = moments_of(frame.image, centre)
    snr = log_uniform(rng, *ranges.snr)
    recipe = ArcRecipe(
        rng.uniform(*ranges.radius_px), snr, rng.random() < ranges.point_share, ranges.halo
    )
    psf = Psf(ranges.fwhm_px * rng.uniform(0.85, 1.1), wings=rng.uniform(0, 0.2))
    canvas = Canvas((frame.image.shape[0], frame.image.shape[1]), centre, psf)
    draw_lensed_source(rng, canvas, recipe, [Galaxy(1, 1, host.axis_ratio, host.angle, 0)])
    arc = canvas.observe()
    arc *= snr / signal_to_noise(arc)
    return arc * (frame.weight > 0) * np.float64(frame.sigma), recipe
