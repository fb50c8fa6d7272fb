"""What the user can choose about an analysis, and what comes out of one."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Corrections:
    """The user's amendments to the fit of one stamp, in its pixels."""

    centre: tuple[float, float] | None = None
    ignored: tuple[tuple[float, float, float], ...] = ()  # discs: x, y, radius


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

    def radius_px(self, angles: Floats) -> Floats:
        a, b, turn = self.semi_major_px, self.semi_minor_px, angles - self.angle
        return a * b / np.hypot(b * np.cos(turn), a * np.sin(turn))


@dataclass(frozen=True)
class LensMatch:
    """The simple lens that best explains a residual."""

    einstein_radius_px: float
    likeliest_radius_px: float  # given also the galaxy's size, and where the ring finder saw light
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


@dataclass(frozen=True, eq=False)
class Findings:
    """What the detectors make of a residual."""

    ring: Ring
    lens: LensMatch
    ellipse: Ellipse
    point_images: Floats  # (image, 3): x and y from the centre, and significance
    components: Sources
    points: Floats  # of each component

    @property
    def einstein_radius_px(self) -> float:
        """A ring that is nearly whole gives it directly, and better than any template."""
        matched, ring = self.lens.einstein_radius_px, self.ellipse
        if abs(np.log(self.lens.likeliest_radius_px / matched)) > 0.1:
            return self.lens.likeliest_radius_px
        wholeness = np.clip((ring.coverage - 0.7) / 0.25, 0, 1)
        return float(
            matched + wholeness * (np.sqrt(ring.semi_major_px * ring.semi_minor_px) - matched)
        )

    @property
    def image_count(self) -> int:
        """Clear sources where the lens could have put them."""
        share = self.components.radius_px / self.einstein_radius_px
        return int(np.count_nonzero((share > 0.25) & (share < 1.9) & (self.components.peak > 4)))

    @property
    def island_score(self) -> float:
        return float(self.points.sum())


@dataclass(frozen=True, eq=False)
class Residual:
    """One stamp less its galaxy. Images are on its pixels, NaN where it has no data."""

    image: Floats  # in the stamp's units
    model: Floats  # galaxy and sky, in the stamp's units
    significance: Floats  # the residual over its noise
    mask: Mask  # what the fit left out
    centre: tuple[float, float]
    aperture_px: float
    basis: str
    components: int
    automatic_components: int
    q: float
    q_fit: float
    verdict: str
    q_curve: Floats  # for 1, 2, ... components
    q_fit_curve: Floats


@dataclass(frozen=True, eq=False)
class Detection:
    """What a residual holds."""

    denoised: Floats  # the significance, curvelet-denoised
    polar: Floats  # the denoised image as (radius, angle), at `findings.ring.radii_px`
    findings: Findings


@dataclass(frozen=True, eq=False)
class Analysis:
    residual: Residual
    detection: Detection
