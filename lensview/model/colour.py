"""An object in several bands."""

from dataclasses import dataclass

from lensview.model.arrays import Floats


@dataclass(frozen=True, eq=False)
class BandImages:
    """One band on the analysed band's pixels, in units of its own noise, with the sky removed."""

    original: Floats
    residual: Floats
    sigma: float  # that noise, in the band's flux unit per analysed pixel
    blur_px: float  # the Gaussian that would make the analysed band as blurred as this; may be < 0
    galaxy_flux: float  # in the band's flux unit, within the aperture of q


@dataclass(frozen=True, eq=False)
class ColourImage:
    brightness: Floats  # in units of its noise
    tint: Floats  # (y, x, RGB), with the largest channel 1
