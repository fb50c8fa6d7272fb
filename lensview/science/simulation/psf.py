"""The image of a point."""

from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats

FWHM_PER_SIGMA = 2.3548
_REACH = 6  # FWHMs; only a bright star shows light further out, and it gets a halo of its own
_WING_RADIUS, _WING_POWER = 1.3, 2.2  # a Moffat profile's α in FWHMs, and its β
_RING_RADIUS, _RING_WIDTH = 1.6, 0.3  # FWHMs, as in an Airy pattern


@dataclass(frozen=True)
class Psf:
    """A Gaussian core, with shares of the light in power-law `wings` and in a diffraction `ring`."""

    fwhm_px: float
    wings: float = 0.0
    ellipticity: float = 0.0
    ring: float = 0.0
    coma: float = 0.0  # the share by which one side is brighter, a FWHM from the centre
    spikes: int = 0  # of a bright star; the ring has as many knots
    angle: float = 0.0

    def kernel(self, oversampling: int) -> Floats:
        """A square (y, x) image of odd side and unit sum, with this many samples to a pixel."""
        half = int(_REACH * self.fwhm_px * oversampling)
        axis = np.arange(-half, half + 1, dtype=np.float32) / (self.fwhm_px * oversampling)
        place = (axis + 1j * axis[:, None]) * np.complex64(np.exp(-1j * self.angle))
        squeeze = self.ellipticity / 2
        radius = np.hypot(place.real * (1 - squeeze), place.imag * (1 + squeeze))
        core = bell(radius * FWHM_PER_SIGMA)
        wings = (1 + (radius / _WING_RADIUS) ** 2) ** -_WING_POWER
        wings = np.maximum(wings - wings[half, 0], 0)
        ring = bell((radius - _RING_RADIUS) / _RING_WIDTH)
        ring *= 1 + np.cos(self.spikes * np.angle(place)) / 2
        parts = (1 - self.wings - self.ring, core), (self.wings, wings), (self.ring, ring)
        kernel = sum(share * part / part.sum() for share, part in parts)
        kernel = kernel * (1 + self.coma * np.tanh((place.real + place.imag) ** 3))
        return np.asarray(kernel / kernel.sum(), np.float32)


def bell(distance: Floats) -> Floats:
    """exp(−distance² / 2), held above the tiny values that slow a processor down."""
    return np.exp(np.maximum(-0.5 * distance * distance, -40))
