"""One stamp less its galaxy, for one component count."""

from enum import StrEnum

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.lazy import lazy
from lensview.science.subtraction.base import Subtraction

_LEAST_UNMASKED = 0.15  # share of the aperture; with less, q_fit says nothing about the galaxy
_MOST_MASKED_LIGHT = 5  # times the galaxy's; more means that the fit is centred on the wrong object
_UNDERFIT_Q = 1.5  # a residual this far above the noise is plain to the eye
_LEAST_OVERFIT = 0.1  # below 1; the noise itself is known no better


class FitVerdict(StrEnum):
    GOOD = "good"
    UNDERFIT = "underfit"
    OVERFIT = "overfit"
    MOSTLY_MASKED = "mostly masked"


class Residual:
    """Images are (y, x) on the stamp's pixels, and NaN where it has no data.

    `mask` is what the fit left out, `centre` is (x, y), and `aperture_px` is the radius of q.
    """

    def __init__(self, subtraction: Subtraction, components: int | None) -> None:
        self._subtraction = subtraction
        self.automatic_components = subtraction.automatic_components
        self.components = components or self.automatic_components
        self.mask = subtraction.mask
        self.centre = subtraction.centre
        self.companions = subtraction.companions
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
        """The galaxy and the sky, in the stamp's units."""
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
        """A word for the fit. By chance, q_fit scatters by about sqrt(2 / N) over N independent pixels."""
        fit = self._subtraction
        kept = np.count_nonzero(fit.aperture & ~self.mask)
        masked_light = fit.frame.image[fit.aperture & self.mask].sum()
        few_pixels = kept <= _LEAST_UNMASKED * np.count_nonzero(fit.aperture)
        if few_pixels or masked_light > _MOST_MASKED_LIGHT * abs(fit.galaxy[fit.aperture].sum()):
            return FitVerdict.MOSTLY_MASKED
        scatter = fit.frame.correlation * np.sqrt(2 / kept)
        if self.q_fit < 1 - max(_LEAST_OVERFIT, 2 * scatter):
            return FitVerdict.OVERFIT
        return FitVerdict.UNDERFIT if self.q_fit > _UNDERFIT_Q else FitVerdict.GOOD
