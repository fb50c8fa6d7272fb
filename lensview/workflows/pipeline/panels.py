"""Pictures of a whole stamp, for thumbnails and figures. Each is (y, x, RGB), in bytes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from lensview.model.stamp import Stamp
from lensview.science.image.frame import make_frame
from lensview.science.image.stretch import (
    colour_table,
    original_levels,
    tinted,
    tinted_residual,
    to_indices,
)
from lensview.workflows.pipeline.pictures import picture_bands, picture_of

if TYPE_CHECKING:
    from lensview.workflows.pipeline.analysis import Analysis

Panels = dict[str, np.ndarray]  # by the names in `PANELS`
_IN_GREY = {"colour": "original", "colour residual": "residual"}


def plain_panel(stamp: Stamp, names: Sequence[str], rgb: tuple[str, ...]) -> Panels:
    """What can be shown with no fit."""
    if stamp.is_stretched:
        bands = picture_bands(stamp, in_colour="colour" in names, rgb=rgb)
        return {"original": picture_of(stamp, bands)}
    image = make_frame(stamp.image, stamp.rms).with_gaps
    return {"original": colour_table("grey")[to_indices(image, *original_levels(image))]}


def fitted_panels(analysis: "Analysis", names: Sequence[str]) -> Panels:
    """With one band, a colour panel gives way to the plain one."""
    shown = [_IN_GREY[n] if n in _IN_GREY and not analysis.colours else n for n in names]
    return {name: _panel(analysis, name) for name in shown}


def _panel(analysis: "Analysis", name: str) -> np.ndarray:
    limit = analysis.residual_limit
    if name in _IN_GREY and (pair := analysis.colours):
        if name == "colour":
            return tinted(pair[0], *original_levels(pair[0].brightness))
        return tinted_residual(pair[1], limit)
    if name in ("residual", "denoised"):
        image = (
            analysis.detection.denoised if name == "denoised" else analysis.residual.significance
        )
        return np.asarray(colour_table("blue and orange")[to_indices(image, -limit, limit)])
    frame = make_frame(analysis.stamp.image, analysis.stamp.rms)
    image = frame.with_gaps
    shown = (analysis.residual.model - frame.sky) / frame.sigma if name == "model" else image
    return np.asarray(colour_table("grey")[to_indices(shown, *original_levels(image))])
