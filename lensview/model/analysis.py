"""What the user can choose about an analysis, and what comes out of one."""

from dataclasses import dataclass

from lensview.model.arrays import Floats, Mask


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
    polar: Floats  # the denoised image as (radius, angle), at `ring.radii_px`
    ring: Ring


@dataclass(frozen=True, eq=False)
class Analysis:
    residual: Residual
    detection: Detection
