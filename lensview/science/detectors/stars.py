"""Which of a tile's sources are stars, and which lie in the glare of one."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import bdtrc, ndtr

from lensview.model.arrays import Floats, Mask
from lensview.science.detectors.tile_sources import Columns

_STAR_MARGIN = 1.18  # times the stars' radius; a smaller source is not resolved
_CLEAR_SNR = 30  # the radius of a fainter source is too noisy to show the stellar locus
_ROUND = 0.3  # the most ellipticity that a star has
_LEAST_RADIUS_PX = 0.6  # cosmic rays are smaller
_SATURATED_OF_TOP, _SATURATED_OF_TYPICAL = 0.8, 30  # saturated cores pile up at the top
_LOCUS_WIDTH, _SHARP = 0.1, 0.93  # how far the radius and concentration of stars scatter
# These are in log radius. A coarsely sampled PSF gives a broader locus.
_WIDTHS = (0.025, 0.05, 0.1, 0.15)
_NARROWEST_GALAXIES = 0.17  # the σ of their radii, once the PSF has made them more alike
_MOST_CHANCE = 0.04  # that galaxies crowd so closely, summed over all the radii that are tried
_LEAST_STARS, _LEAST_EXCESS = 5, 1.6  # real galaxies are not quite log-normal
_MOST_SMALLER = (0.3, 0.02)  # of the stars, and of all; little is smaller than a star
_SMALLER_BY = 0.12
_GLARING = 8  # times the stars' radius; the light of a lensed quasar does not reach so far
_OUTSHINING = 3  # times the core of a source in its glare


def are_stars(sources: Columns) -> Mask:
    """Stars of one tile: as small and as concentrated as its sharpest sources, or saturated.

    A tile with too few stars to show what one looks like is taken to have none.
    """
    radius = sources["radius_px"]
    core = sources["core"]
    concentration = core / np.maximum(sources["inner"], 1e-30)
    clear = (sources["snr"] > _CLEAR_SNR) & (sources["ellipticity"] < _ROUND)
    clear &= radius > _LEAST_RADIUS_PX
    locus = _stellar_radius(radius[clear])
    if np.isnan(locus):
        return np.zeros(len(radius), bool)
    on_locus = clear & (np.abs(radius / locus - 1) < _LOCUS_WIDTH)
    # A close neighbour swells a star's radius, but leaves its core as sharp as ever.
    is_sharp = concentration > _SHARP * np.median(concentration[on_locus])
    saturated = core > _SATURATED_OF_TOP * core[on_locus].max()
    saturated &= core > _SATURATED_OF_TYPICAL * np.median(core[on_locus])
    return np.asarray((radius < _STAR_MARGIN * locus) | is_sharp | saturated)


def _stellar_radius(radii: Floats) -> float:
    """The smallest radius that more sources share than galaxies would by chance; NaN if none."""
    logs = np.sort(np.log(radii))

    def count_within(width: float) -> np.ndarray:
        return np.searchsorted(logs, logs + width) - np.searchsorted(logs, logs - width)

    if len(logs) < _LEAST_STARS:
        return np.nan
    # Without stars, the radii would be about log-normal.
    low, middle, high = np.quantile(logs, ndtr([-1, 0, 1]))
    spread = max((high - low) / 2, _NARROWEST_GALAXIES)
    for width in _WIDTHS:
        close = count_within(width)
        share = ndtr((logs + width - middle) / spread) - ndtr((logs - width - middle) / spread)
        # Each count includes the source itself, which is no evidence.
        chance = bdtrc(close - 2, len(logs) - 1, share)
        smaller = np.searchsorted(logs, logs - max(_SMALLER_BY, 2.4 * width))
        is_locus = (close >= _LEAST_STARS) & (chance * len(logs) < _MOST_CHANCE)
        is_locus &= close > _LEAST_EXCESS * share * len(logs)
        is_locus &= smaller < _MOST_SMALLER[0] * close + _MOST_SMALLER[1] * len(logs)
        if is_locus.any():
            return float(np.exp(logs[np.argmax(is_locus * close)]))
    return np.nan


def are_in_glare(sources: Columns, is_star: Mask) -> Mask:
    """Sources inside the halo of a far brighter star. Most are pieces of it, or other stars."""
    in_glare = np.zeros(len(is_star), bool)
    if not is_star.any():
        return in_glare
    places = np.column_stack([sources["x"], sources["y"]])
    reach = sources["reach_px"]
    tree = KDTree(places)
    least_px = _GLARING * np.nanmedian(sources["radius_px"][is_star])
    for star in np.flatnonzero(is_star & (reach > least_px)):
        near = np.array(tree.query_ball_point(places[star], reach[star]))
        in_glare[near] |= _OUTSHINING * sources["core"][near] < sources["core"][star]
    return in_glare
