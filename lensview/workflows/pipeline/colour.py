"""Colour pictures, balanced on the survey's own galaxies."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from lensview.io.images.stamps import read_stamp
from lensview.model.arrays import Floats
from lensview.model.bands import colour_bands, short_band
from lensview.model.colour import BandImages, ColourImage
from lensview.model.errors import BadStamp
from lensview.model.stamp import Stamp, StampLocation
from lensview.science.image.centre import find_centre
from lensview.science.image.colour import colour_original, colour_residual
from lensview.science.image.frame import make_frame, pixel_axes
from lensview.science.image.grid_map import GridMap


def in_colour(
    bands: Mapping[str, BandImages], typical: tuple[StampLocation, ...], wanted: Sequence[str] = ()
) -> tuple[ColourImage, ColourImage] | None:
    """The original and the residual; None with fewer than two bands. The analysed band comes first."""
    rgb = colour_bands(list(bands), wanted)
    if len(rgb) < 2:
        return None
    own_fluxes = {name: abs(bands[name].galaxy_flux) + 1e-30 for name in rgb}
    balance = _typical_fluxes(typical, rgb) or own_fluxes
    sharp = [name for name in bands if short_band(name) == "vis"]
    luminous = sharp or list(dict.fromkeys([next(iter(bands)), *rgb]))
    return colour_original(bands, balance, luminous), colour_residual(bands, balance, luminous)


@lru_cache(maxsize=16)
def _typical_fluxes(
    locations: tuple[StampLocation, ...], bands: tuple[str, ...]
) -> dict[str, float]:
    """The white balance: the median share of a galaxy's flux in each band. No zero point is needed."""
    shares = []
    for location in locations:
        with suppress(BadStamp):
            read_band = read_stamp(location, every_band=True).read_band
            assert read_band
            fluxes = central_fluxes(list(map(read_band, bands)))
            if (fluxes > 0).all():
                shares.append(fluxes / fluxes.sum())
    return dict(zip(bands, np.median(shares, axis=0).tolist(), strict=True)) if shares else {}


def central_fluxes(stamps: Sequence[Stamp]) -> Floats:
    """Each band's flux in one aperture on the first band's galaxy."""
    frames = [make_frame(each.image, each.rms) for each in stamps]
    shape = stamps[0].image.shape
    x, y = pixel_axes(shape)
    centre = find_centre(frames[0].image)
    inside = np.hypot(x - centre[0], y - centre[1]) < max(5, min(shape) / 12)
    fluxes = []
    for stamp, frame in zip(stamps, frames, strict=True):
        grid = GridMap.between(stamps[0], stamp)
        fluxes.append(
            np.nansum(grid.onto_main(frame.image, shape)[inside]) * frame.sigma * grid.area
        )
    return np.array(fluxes)
