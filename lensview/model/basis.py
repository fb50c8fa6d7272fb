"""What lensview learns from a survey's galaxies."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from lensview.model.arrays import Floats, Ints

MAX_COMPONENTS = 32


@dataclass(frozen=True, eq=False)
class Basis:
    components: Floats  # (grid point, component), orthonormal under `metric`
    metric: Floats  # the weight of each grid point
    examples: Floats  # (example, component): the training galaxies, each of unit norm
    owners: Ints  # which galaxy each example came from; -1 for a simulated one
    photon_noise: float  # variance added per unit of light, in units of the sky noise

    @cached_property
    def name(self) -> str:
        """Identifies the basis in label files."""
        return hashlib.sha256(self.components.tobytes()).hexdigest()[:12]

    @cached_property
    def variances(self) -> Floats:
        return (self.examples**2).mean(axis=0)

    @property
    def galaxy_count(self) -> int:
        return int(self.owners.max()) + 1
