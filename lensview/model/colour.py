"""An object in several bands."""

from dataclasses import dataclass

from lensview.model.arrays import Floats


@dataclass(frozen=True, eq=False)
class BandImages:
    """One band on the analysed band's pixels, in units of its own sky noise, with the sky removed."""

    original: Floats
    residual: Floats
    noise: Floats  # 1 on the sky, and more under the galaxy
    sigma: float  # that noise, in the band's flux unit per analysed pixel
    blur_px: float  # the Gaussian that would make the analysed band as blurred as this; may be < 0
    galaxy_flux: float  # in the band's flux unit, within the aperture of q

    @property
    def significance(self) -> Floats:
        return self.residual / self.noise


@dataclass(frozen=True, eq=False)
class ColourImage:
    brightness: Floats  # in units of its noise
    tint: Floats  # (y, x, RGB), with the largest channel 1
    holes: Floats | None = (
        None  # of a residual, as (y, x, RGB): from 0 to 1 where a band is negative
    )
