"""Add up the residuals of several bands, so that an arc of any colour is as clear as it can be."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lensview.model.arrays import Mask
from lensview.science.detectors.search import SearchImage
from lensview.science.image.frame import within
from lensview.science.image.noise import sky_correlation
from lensview.science.scoring.colour import OtherBand

_CLEAR_PEAK = 3  # σ of the smoothed residual
_USUAL_STRENGTH = (
    0.6,
    0.4,
)  # of an arc in another band, relative to the analysed one: mean and scatter
_MOST_STRENGTH = 3


def stacked(searched: SearchImage, others: Sequence[OtherBand], is_sky: Mask) -> SearchImage:
    """The sum of the residuals, each weighted by signal / noise², and scaled to a noise of 1.

    A band's signal is how strongly it shows the analysed band's sources near the galaxy. So a band
    that is shallow, blurred or misaligned counts for little. `is_sky` is a (y, x) mask.
    """
    is_near = within(searched.image.shape, searched.centre, searched.reach_px)
    template = np.maximum(searched.peaks - _CLEAR_PEAK, 0) * is_near
    signal = max(float(np.sum(template * searched.image)), 1e-6)
    total = searched.image.copy()
    variance = np.ones_like(total)
    for other in others:
        has_data = np.isfinite(other.images.significance)
        image = np.where(has_data, other.images.significance, 0)
        error = other.correlation * max(float(np.linalg.norm(template)), 1e-3) / signal
        mean, scatter = _USUAL_STRENGTH
        trust = scatter**2 / (scatter**2 + error**2)
        strength = mean + trust * (float(np.sum(template * image)) / signal - mean)
        weight = (
            np.clip(strength, 0, _MOST_STRENGTH) * (searched.correlation / other.correlation) ** 2
        )
        total += weight * image
        variance += weight**2 * has_data
    total /= np.sqrt(variance)
    most = max(searched.correlation, *(other.correlation for other in others))
    return replace(searched, image=total, correlation=min(sky_correlation(total, is_sky), most))
