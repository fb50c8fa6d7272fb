"""What the user can choose about an analysis, and what comes out of one."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lensview.model.arrays import Floats, Ints, Mask, Point

# In Einstein radii. An isothermal lens puts its images within 2, and the host's core hides the innermost.
_INNERMOST_IMAGE, _OUTERMOST_IMAGE = 0.25, 1.9
_CLEAR_IMAGE_SIGMA = 4  # smoothed noise seldom reaches this anywhere near the ring
_OUTLINED_SIGMA = 5  # a fainter source is outlined only if it has earned points
_OUTLINE_SIZE, _MOST_OUTLINES = 2.5, 6  # times a source's σ; more would hide the picture
_OTHER_RADIUS = 0.1  # in log radius; two matches that are further apart are two features
_WHOLE_RING_COVERAGE = (0.7, 0.95)  # over this range, the ring's own radius takes over


class FitVerdict(StrEnum):
    GOOD = "good"
    UNDERFIT = "underfit"
    OVERFIT = "overfit"
    MOSTLY_MASKED = "mostly masked"
    NO_GALAXY = "no galaxy"


@dataclass(frozen=True)
class Corrections:
    """The user's amendments to the fit of one stamp, in its pixels."""

    centre: tuple[float, float] | None = None
    ignored: tuple[tuple[float, float, float], ...] = ()  # discs: x, y, radius
    added: tuple[Point, ...] = ()  # galaxies to subtract as well
    removed: tuple[Point, ...] = ()  # companions and bright stars to leave in the residual
    unmasked: tuple[tuple[float, float, float], ...] = ()  # discs that are the galaxy's own light


@dataclass(frozen=True)
class LensHint:
    """Where the user wants the fit of a lens to start, in the stamp's pixels."""

    images: tuple[Point, ...] = ()  # of one source; two or more decide the rest
    radius_px: float | None = None
    source: Point | None = None


@dataclass(frozen=True, eq=False)
class Ring:
    """The most significant arc or ring about the galaxy's centre."""

    significance: float
    peak_radius_px: float
    angle: float  # of the arc's middle
    span: float  # 2 pi for a full ring
    radii_px: Floats
    arc_profile: Floats  # mean over the arc's angles, in units of the noise per pixel
    median_profile: Floats  # median over all angles, likewise


@dataclass(frozen=True)
class Ellipse:
    """Eq. 7 of the paper, about the galaxy's centre."""

    semi_major_px: float
    semi_minor_px: float
    angle: float
    coverage: float  # the share of its length that has light on it
    scatter: float  # of that light about the curve, as a share of the radius


@dataclass(frozen=True)
class LensMatch:
    """The simple lens that best explains a residual."""

    einstein_radius_px: float
    likeliest_radius_px: float  # weighted also by the galaxy's size and the ring finder's radius
    source_offset: float  # in Einstein radii
    axis_ratio: float
    source_size: float  # in Einstein radii
    arc_snr: float
    counter_image_snr: float
    strength: float


@dataclass(frozen=True, eq=False)
class Sources:
    """The sources in a residual, by column. Positions are offsets from the galaxy's centre."""

    x: Floats
    y: Floats
    flux: Floats  # in units of the noise per pixel
    peak: Floats  # the significance of the brightest point
    major_px: Floats
    minor_px: Floats
    angle: Floats
    off_tangent: (
        Floats  # 0 for a source that lies along a circle, pi / 2 for one that points inwards
    )
    island: Ints
    zeta: Floats  # of its island
    nearness: Floats  # from 1 to 0 beyond the radii at which a galaxy lenses

    def __len__(self) -> int:
        return len(self.x)

    @property
    def radius_px(self) -> Floats:
        return np.hypot(self.x, self.y)

    @property
    def elongation(self) -> Floats:
        return self.major_px / self.minor_px

    def could_be_images(self, einstein_radius_px: float) -> Mask:
        share = self.radius_px / einstein_radius_px
        return (share > _INNERMOST_IMAGE) & (share < _OUTERMOST_IMAGE)


@dataclass(frozen=True, eq=False)
class Findings:
    """What the detectors make of a residual."""

    ring: Ring
    lens: LensMatch
    ellipse: Ellipse
    point_images: Floats  # (image, 3): x and y from the centre, and significance
    sources: Sources
    points: Floats  # of each source

    @property
    def components(self) -> Sources:
        """The PCA paper's word for the sources, and the one that the manual gives."""
        return self.sources

    @property
    def einstein_radius_px(self) -> float:
        """The lens match's radius, blended with the ring's own as the ring becomes complete."""
        matched = self.lens.einstein_radius_px
        ring = self.ellipse
        if abs(np.log(self.lens.likeliest_radius_px / matched)) > _OTHER_RADIUS:
            return self.lens.likeliest_radius_px
        wholeness = np.interp(ring.coverage, _WHOLE_RING_COVERAGE, (0, 1))
        return float(
            matched + wholeness * (np.sqrt(ring.semi_major_px * ring.semi_minor_px) - matched)
        )

    @property
    def outlined_sources(self) -> list[list[float]]:
        """Those worth marking: x and y from the centre, the outline's semi-axes and angle, and points."""
        found = self.sources
        is_shown = (self.points >= 1) | ((found.nearness > 0.5) & (found.peak > _OUTLINED_SIGMA))
        axes = _OUTLINE_SIZE * found.major_px, _OUTLINE_SIZE * found.minor_px
        rows = np.column_stack([found.x, found.y, *axes, found.angle, self.points])
        return list(rows[is_shown][:_MOST_OUTLINES].tolist())

    @property
    def image_count(self) -> int:
        """The number of clear sources that lie where the lens could have put an image."""
        is_near = self.sources.could_be_images(self.einstein_radius_px)
        return int(np.count_nonzero(is_near & (self.sources.peak > _CLEAR_IMAGE_SIGMA)))

    @property
    def island_score(self) -> float:
        return float(self.points.sum())


@dataclass(frozen=True, eq=False)
class Detection:
    """The findings on a residual, with the pictures that show them."""

    denoised: Floats  # the significance, curvelet-denoised
    polar: Floats  # the denoised image as (radius, angle), at `findings.ring.radii_px`
    findings: Findings
