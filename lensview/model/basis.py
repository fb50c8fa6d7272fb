"""What lensview learns from a survey's galaxies."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from lensview.model.arrays import Floats, Ints
from lensview.model.errors import LensviewError
from lensview.model.lazy import lazy

MAX_COMPONENTS = 32  # the later ones fit only noise
MAX_PUBLISHED_COMPONENTS = 200  # four times the number that the paper uses
RESCALED_RADIUS_PX = 4.0  # a typical half-light radius, so that most galaxies change little


@dataclass(frozen=True, eq=False)
class Eigenbasis:
    components: Floats  # (grid point, component)
    examples: Floats  # (example, component): the training galaxies, each of unit norm
    owners: Ints  # which galaxy each example came from; -1 for a simulated one

    @lazy
    def variances(self) -> Floats:
        return (self.examples**2).mean(axis=0)


@dataclass(frozen=True, eq=False)
class Basis:
    bins: tuple[Eigenbasis, ...]  # by galaxy size
    size_edges_px: Floats  # the half-light radii that divide the bins
    recipe: str
    is_rescaled: bool  # whether galaxies are magnified to `RESCALED_RADIUS_PX` for the fit
    photon_noise: float  # variance added per unit of light, in units of the sky noise
    galaxy_count: int
    sharpest_core_px: float = np.nan  # the half-width of the sharpest objects, if that is known
    discs: Eigenbasis | None = None  # of discs that need a flat top, each magnified to one size
    members: Mapping[str, str] = field(default_factory=dict)  # its galaxies' fingerprints, by id
    is_built_in: bool = False  # made of simulated galaxies alone, to serve until the survey has one

    @lazy
    def name(self) -> str:
        """Identifies the basis in label files."""
        content = b"".join(part.components.tobytes() for part in (*self.bins, self.discs) if part)
        return "built-in-" * self.is_built_in + hashlib.sha256(content).hexdigest()[:12]

    @property
    def most_components(self) -> int:
        return self.bins[0].components.shape[1] if self.recipe == "published" else MAX_COMPONENTS

    def check_components(self, count: int | None) -> None:
        if count is not None and not 1 <= count <= self.most_components:
            raise LensviewError(
                f"the component count must be 1 to {self.most_components}, not {count}"
            )

    def for_size(self, half_light_radius_px: float) -> tuple[Eigenbasis, float]:
        """The components for a galaxy of this size, and the factor by which to magnify it."""
        scale = RESCALED_RADIUS_PX / half_light_radius_px if self.is_rescaled else 1.0
        return self.bins[int(np.searchsorted(self.size_edges_px, half_light_radius_px))], scale
