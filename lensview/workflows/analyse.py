"""The steps from a stamp to its residual and what that holds."""

import numpy as np

from lensview.model.analysis import Analysis, Corrections, Detection, Residual
from lensview.model.arrays import Mask
from lensview.model.basis import MAX_COMPONENTS, Basis
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.stamp import Stamp
from lensview.science.curvelet import denoise
from lensview.science.frame import make_frame
from lensview.science.polar import to_polar
from lensview.science.rings import find_ring
from lensview.science.subtract import Subtraction


def analyse(
    stamp: Stamp,
    basis: Basis,
    *,
    components: int | None = None,
    corrections: Corrections | None = None,
) -> Analysis:
    """Subtract the galaxy and search what is left. Raises `BadStamp` if that cannot be done."""
    subtraction = subtract(stamp, basis, corrections)
    residual = residual_of(subtraction, components)
    return Analysis(residual, detect(subtraction, residual))


def check_components(components: int | None) -> None:
    if components is not None and not 1 <= components <= MAX_COMPONENTS:
        raise LensviewError(f"the component count must be 1 to {MAX_COMPONENTS}, not {components}")


def subtract(stamp: Stamp, basis: Basis, corrections: Corrections | None = None) -> Subtraction:
    corrections = corrections or Corrections()
    frame = make_frame(stamp.image, stamp.rms)
    centre = corrections.centre
    if centre is not None:
        height, width = stamp.image.shape
        centre = float(np.clip(centre[0], 1, width - 2)), float(np.clip(centre[1], 1, height - 2))
    ignore = painted_pixels(corrections, stamp.image.shape) if corrections.ignored else None
    try:
        return Subtraction(frame, basis, centre=centre, ignore=ignore)
    except (ValueError, RuntimeError) as error:
        raise BadStamp(f"the galaxy could not be fitted ({error})") from error


def painted_pixels(corrections: Corrections, shape: tuple[int, ...]) -> Mask:
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    painted = np.zeros(shape, bool)
    for x, y, radius in corrections.ignored:
        painted |= (columns - x) ** 2 + (rows - y) ** 2 <= radius**2
    return painted


def residual_of(subtraction: Subtraction, components: int | None) -> Residual:
    check_components(components)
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


def detect(subtraction: Subtraction, residual: Residual) -> Detection:
    correlation = subtraction.frame.correlation
    ring = find_ring(residual.significance, residual.centre, correlation)
    denoised = denoise(residual.significance, correlation=correlation)
    polar = to_polar(denoised, residual.centre, ring.radii_px, outside=np.nan)
    return Detection(denoised, polar, ring)
