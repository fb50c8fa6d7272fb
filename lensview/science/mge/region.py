"""The cells on which a stamp is fitted, and the rules that weigh and mask them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats, Mask, Point
from lensview.science.image.cells import Cells
from lensview.science.image.frame import Frame
from lensview.science.image.noise import TYPICAL_PHOTON_NOISE
from lensview.science.image.outliers import outliers

CORE_PX = 1.5  # round each galaxy's centre; never masked


@dataclass(frozen=True)
class Masking:
    """How readily light is taken not to be a galaxy's."""

    seed_sigma: float = 3.5  # noise passes this in about one cell of 4,000
    wing_sigma: float = 2.2  # a patch that has a seed is followed down to this
    tolerance: float = 1.0  # scales the share of a galaxy's light that a fit may miss
    half_trust_chi2: float = 9  # a cell that is 3σ too bright counts half


USUAL = Masking()
# Several galaxies have more freedom to take in an arc, so more is kept from them.
CROWDED = Masking(seed_sigma=3.0, wing_sigma=1.9, tolerance=0.3, half_trust_chi2=4)


@dataclass(frozen=True, eq=False)
class Region:
    """Both the MGE fit and the PCA fit work on these cells."""

    cells: Cells
    correlation: float
    origin: Point
    plane: Floats  # (term, cell): the sky's level and two tilts, and then any templates
    core: Mask
    ignored: Mask  # brushed over by the user
    masking: Masking
    unmasked: Mask | np.bool_ = np.False_  # the user says that all light here is the galaxy's

    @classmethod
    def about(
        cls,
        frame: Frame,
        centres: Sequence[Point],
        ignore: Mask | None,
        masking: Masking,
        templates: Sequence[Floats],
    ) -> "Region":
        """Cells that are finest at these galaxies. Any that touches the (y, x) mask is ignored."""
        cells = Cells(frame.image, frame.weight, centres)
        offsets = [(cells.x - x, cells.y - y) for x, y in centres]
        core = np.any([np.hypot(dx, dy) < CORE_PX for dx, dy in offsets], axis=0)
        ignored = np.zeros_like(core) if ignore is None else cells.total(ignore) > 0
        plane = np.vstack([sky_terms(*offsets[0]), *map(cells.mean, templates)])
        return cls(cells, frame.correlation, centres[0], plane, core, ignored, masking)

    def weights(self, level: Floats, model_error: float) -> Floats:
        """1 / (noise² + (`model_error` × level)²) of each cell, given the galaxy's `level` in σ."""
        noise = self.correlation**2 * (1 + TYPICAL_PHOTON_NOISE * level)
        return self.cells.weight / (noise + self.cells.weight * (model_error * level) ** 2)

    def mask(self, residual: Floats, level: Floats, tolerance: float) -> Mask:
        """Cells that are brighter than the galaxy's `level` can explain."""
        excess = (residual - self.masking.tolerance * tolerance * level) / np.sqrt(
            1 + TYPICAL_PHOTON_NOISE * level
        )
        significance = self.cells.significance(excess) / self.correlation
        found = outliers(significance, self.masking.seed_sigma, self.masking.wing_sigma)
        return found & ~(self.core | self.unmasked) | self.ignored

    def excess_chi2(self, residual: Floats, weight: Floats) -> Floats:
        """How far each cell is too bright, for which it is trusted less."""
        return np.maximum(residual, 0) ** 2 * weight * ~self.unmasked


def sky_terms(dx: Floats, dy: Floats) -> Floats:
    """1, dx and dy as (3, ...), with the tilts scaled to be of order 1 across a stamp."""
    return np.array([np.ones_like(dx), dx / 50, dy / 50], np.float32)
