"""One stamp less its galaxy, for one component count."""

from enum import StrEnum

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.flags import Flag
from lensview.model.lazy import lazy
from lensview.science.image.frame import within
from lensview.science.image.noise import WHITE_SMOOTHED, smooth
from lensview.science.subtraction.base import Subtraction

_MOST_MASKED_AREA = 0.6  # of the aperture; with more, q_fit says little about the galaxy
_MOST_MASKED_GALAXY = 0.6  # of its light; with more, its model is mostly a guess
_MOST_MASKED_LIGHT = 1  # times the galaxy's; brighter light may belong to it, or be the real host
_MODEL_ERROR = 0.02  # of the galaxy's light; the PSF's own structure leaves this in any bright core
_UNDERFIT_Q = 1.4  # a residual this far above the noise is plain to the eye
_UNDERFIT_SMOOTHED_Q = 2.5  # the same once it is smoothed, which shows broad and faint errors
_LEAST_OVERFIT = 0.1  # below 1; the noise itself is known no better


class FitVerdict(StrEnum):
    GOOD = "good"
    UNDERFIT = "underfit"
    OVERFIT = "overfit"
    MOSTLY_MASKED = "mostly masked"
    NO_GALAXY = "no galaxy"


class Residual:
    """Images are (y, x) on the stamp's pixels, and NaN where it has no data.

    `significance` is NaN on the `defects` too. `mask` is the other light that the fit left out.
    `centre` is the (x, y) of the main galaxy; `companions` and `stars` are those of what was
    subtracted with it. `aperture_px` is the radius of q.
    """

    def __init__(self, subtraction: Subtraction, components: int | None) -> None:
        self._subtraction = subtraction
        self.automatic_components = subtraction.automatic_components
        self.components = components or self.automatic_components
        self.mask = subtraction.mask
        self.centre = subtraction.centre
        self.companions = subtraction.companions
        self.stars = subtraction.stars
        self.defects = subtraction.frame.has_data & ~subtraction.valid
        self.aperture_px = subtraction.aperture_px
        self.basis = subtraction.basis.name
        self.in_sky_sigmas = subtraction.residual(self.components)
        self.significance = self.in_sky_sigmas / subtraction.noise  # photon noise is in this one
        self.q, self.q_fit = subtraction.quality(self.significance)

    @property
    def image(self) -> Floats:
        """In the stamp's units."""
        return self.in_sky_sigmas * np.float64(self._subtraction.frame.sigma)

    @property
    def model(self) -> Floats:
        """Everything that was subtracted, with the sky, in the stamp's units."""
        frame = self._subtraction.frame
        return (frame.image + frame.background - self.in_sky_sigmas) * np.float64(
            frame.sigma
        ) + frame.sky

    @property
    def q_curve(self) -> Floats:
        """q for 1, 2, ... components."""
        return self._subtraction.quality_curves[0]

    @property
    def q_fit_curve(self) -> Floats:
        return self._subtraction.quality_curves[1]

    @lazy
    def verdict(self) -> FitVerdict:
        """A word for whether the fit can be trusted."""
        fit = self._subtraction
        if Flag.BLANK in fit.flags:
            return FitVerdict.NO_GALAXY
        near = within(fit.mask.shape, self.centre, self.aperture_px)
        kept = fit.aperture & ~self.mask
        light = np.maximum(fit.galaxy, 0)
        total = light[near].sum()
        if (
            kept.sum() <= (1 - _MOST_MASKED_AREA) * near.sum()
            or light[kept].sum() < (1 - _MOST_MASKED_GALAXY) * total
            or fit.residual()[fit.aperture & self.mask].sum() > _MOST_MASKED_LIGHT * total
        ):
            return FitVerdict.MOSTLY_MASKED
        # By chance, q_fit scatters by about √(2 / N) over N independent pixels.
        if self.q_fit < 1 - max(
            _LEAST_OVERFIT, 2 * fit.frame.correlation * np.sqrt(2 / kept.sum())
        ):
            return FitVerdict.OVERFIT
        allowed = (_MODEL_ERROR * (light + fit.companion_light)[kept]) ** 2
        variance = fit.noise[kept] ** 2
        smoothed = smooth(np.where(kept, self.in_sky_sigmas, 0))[kept]
        smoothed_variance = variance * (WHITE_SMOOTHED * fit.frame.correlation) ** 2
        if (
            np.mean(self.in_sky_sigmas[kept] ** 2 / (variance + allowed)) > _UNDERFIT_Q
            or np.mean(smoothed**2 / (smoothed_variance + allowed)) > _UNDERFIT_SMOOTHED_Q
        ):
            return FitVerdict.UNDERFIT
        return FitVerdict.GOOD
