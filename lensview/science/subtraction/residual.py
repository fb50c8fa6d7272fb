"""One stamp less its galaxy, for one component count."""

import numpy as np

from lensview.model.analysis import FitVerdict
from lensview.model.arrays import Floats
from lensview.model.lazy import lazy
from lensview.science.subtraction.base import Subtraction
from lensview.science.subtraction.verdict import verdict_on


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
        return verdict_on(self._subtraction, self.in_sky_sigmas, self.q_fit)
