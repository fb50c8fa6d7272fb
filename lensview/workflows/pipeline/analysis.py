"""The steps from a stamp to its residual and what that holds."""

import numpy as np

from lensview.model.analysis import Analysis, Corrections, Detection, Residual
from lensview.model.arrays import Floats, Mask
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.settings import IslandParameters
from lensview.model.stamp import Stamp
from lensview.science.detectors.search import SearchImage, search
from lensview.science.image.curvelet import denoise
from lensview.science.image.frame import make_frame
from lensview.science.image.polar import to_polar
from lensview.science.subtraction.base import Subtraction
from lensview.science.subtraction.published import PublishedSubtraction
from lensview.science.subtraction.robust import RobustSubtraction


def analyse(
    stamp: Stamp | Floats,
    basis: Basis,
    *,
    components: int | None = None,
    corrections: Corrections | None = None,
    islands: IslandParameters | None = None,
) -> Analysis:
    """Subtract the galaxy and search what is left. Raises `BadStamp` if that cannot be done."""
    subtraction = subtract(
        stamp if isinstance(stamp, Stamp) else Stamp("", stamp), basis, corrections
    )
    residual = residual_of(subtraction, components)
    return Analysis(residual, detect(subtraction, residual, islands or IslandParameters()))


def check_components(components: int | None, basis: Basis) -> None:
    if components is not None and not 1 <= components <= basis.most_components:
        raise LensviewError(
            f"the component count must be 1 to {basis.most_components}, not {components}"
        )


def subtract(stamp: Stamp, basis: Basis, corrections: Corrections | None = None) -> Subtraction:
    corrections = corrections or Corrections()
    frame = make_frame(stamp.image, stamp.rms)
    centre = corrections.centre
    if centre is not None:
        height, width = stamp.image.shape
        if not (-1 <= centre[0] <= width and -1 <= centre[1] <= height):
            raise BadStamp(f"the chosen centre, {centre}, is outside the stamp")
        centre = float(np.clip(centre[0], 1, width - 2)), float(np.clip(centre[1], 1, height - 2))
    ignore = ignored_pixels(corrections, stamp.image.shape) if corrections.ignored else None
    try:
        if basis.recipe == "published":
            return PublishedSubtraction(frame, basis, centre=centre)
        return RobustSubtraction(frame, basis, centre=centre, ignore=ignore)
    except (ValueError, RuntimeError) as error:
        raise BadStamp(f"the galaxy could not be fitted ({error})") from error


def ignored_pixels(corrections: Corrections, shape: tuple[int, ...]) -> Mask:
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    painted = np.zeros(shape, bool)
    for x, y, radius in corrections.ignored:
        painted |= (columns - x) ** 2 + (rows - y) ** 2 <= radius**2
    return painted


def residual_of(subtraction: Subtraction, components: int | None) -> Residual:
    check_components(components, subtraction.basis)
    frame, count = subtraction.frame, components or subtraction.automatic_components
    left = subtraction.residual(count)
    q_curve, q_fit_curve = subtraction.quality_curves
    return Residual(
        image=left * np.float64(frame.sigma),
        model=(frame.image - left) * np.float64(frame.sigma) + frame.sky,
        significance=left / subtraction.noise,
        mask=subtraction.mask,
        centre=subtraction.centre,
        aperture_px=subtraction.aperture_px,
        basis=subtraction.basis.name,
        components=count,
        automatic_components=subtraction.automatic_components,
        q=float(q_curve[count - 1]),
        q_fit=float(q_fit_curve[count - 1]),
        verdict=subtraction.verdict(float(q_fit_curve[count - 1])),
        q_curve=q_curve,
        q_fit_curve=q_fit_curve,
    )


def scene_of(subtraction: Subtraction, significance: Floats) -> SearchImage:
    image = np.where(subtraction.valid, significance, 0)
    return SearchImage(
        image, subtraction.centre, subtraction.frame.correlation, subtraction.half_light_radius_px
    )


def detect(subtraction: Subtraction, residual: Residual, islands: IslandParameters) -> Detection:
    findings = search(scene_of(subtraction, residual.significance), islands)
    denoised = denoise(residual.significance, correlation=subtraction.frame.correlation)
    polar = to_polar(denoised, residual.centre, findings.ring.radii_px, outside=np.nan)
    return Detection(denoised, polar, findings)
