"""Run every detector on one residual."""

from dataclasses import dataclass

from lensview.model.analysis import Findings
from lensview.model.arrays import Floats
from lensview.model.lazy import lazy
from lensview.model.settings import IslandParameters
from lensview.science.detectors.ellipse import fit_ellipse, point_images
from lensview.science.detectors.islands import award_points, find_sources
from lensview.science.detectors.lens_match import match_lens
from lensview.science.detectors.rings import find_ring
from lensview.science.image.centre import lensing_reach_px
from lensview.science.image.noise import WHITE_SMOOTHED, smooth


@dataclass(frozen=True, eq=False)
class SearchImage:
    """A residual over its noise, with no NaN, and the galaxy that was taken from it."""

    image: Floats
    centre: tuple[float, float]
    correlation: float = 1.0
    half_light_radius_px: float = 1.0

    @lazy
    def peaks(self) -> Floats:
        """The image smoothed, in units of the noise that it then has."""
        return smooth(self.image) / (WHITE_SMOOTHED * self.correlation)

    @property
    def reach_px(self) -> float:
        return lensing_reach_px(self.half_light_radius_px, self.image.shape)


def search(searched: SearchImage, islands: IslandParameters) -> Findings:
    """Rings, the Einstein radius, sources and their points. Lengths are in pixels."""
    ring = find_ring(searched.peaks, searched.centre, searched.correlation)
    lens = match_lens(
        searched.peaks, searched.centre, searched.half_light_radius_px, max(ring.peak_radius_px, 1)
    )
    sources = find_sources(searched.peaks, searched.image, searched.centre, searched.reach_px)
    return Findings(
        ring=ring,
        lens=lens,
        ellipse=fit_ellipse(searched.peaks, searched.centre, lens.einstein_radius_px),
        point_images=point_images(sources, lens.einstein_radius_px),
        sources=sources,
        points=award_points(sources, islands),
    )
