"""Which galaxies are lenses, and which fill a survey.

Most lenses are massive early types, and most galaxies are faint discs. Every kind of lens galaxy
also appears without an arc, about as often as with one, so that a bright host alone earns nothing.
"""

from dataclasses import replace

import numpy as np

from lensview.science.simulation.canvas import log_uniform
from lensview.science.simulation.survey import ANY_HOST
from lensview.science.simulation.telescopes import Population, Telescope

_LENS_HOSTS = {"plain": 0.85, "merger": 0.04, "spiral": 0.05, "edge-on": 0.045, "ring": 0.005}
_LENS_HOSTS |= {"irregular": 0.01}
_IMPOSTORS = {"spiral": 0.46, "ring": 0.16, "merger": 0.2, "irregular": 0.1, "edge-on": 0.08}
_IMPOSTORS |= {"star": 0.2}
_FAINT_HOSTS = {"spiral": 0.3, "irregular": 0.27, "ring": 0.03, "merger": 0.16, "plain": 0.14}
_FAINT_HOSTS |= {"edge-on": 0.07, "star": 0.07}
_FAINT_MAGNITUDES = 11.5, 6.2  # brighter than one pixel's noise
_FAINTEST_LENS, _CLUMPY_MAGNITUDES = 8.1, (11.3, 8.2)  # likewise
_MAX_GROUP_ARCSEC, _MAX_GROUP_PX = 7, 42
# The share of each scene, and the share of those that are lenses.
_SCENES = {
    "massive": (0.41, 0.56),
    "group": (0.09, 0.5),
    "any size": (0.15, 0.6),
    "impostor": (0.11, 0),
    "faint": (0.09, 0.01),
    "clumpy": (0.11, 0),
    "pair": (0.07, 0),
}
_QUASAR_SHARE = 0.16  # of the lenses


def random_object(
    rng: np.random.Generator, telescope: Telescope, population: Population
) -> tuple[str, Population]:
    """A kind for `simulate_stamp`, and the part of this survey's population to draw it from."""
    shares, lens_shares = np.array(list(_SCENES.values())).T
    number = rng.choice(len(shares), p=shares / shares.sum())
    scene = list(_SCENES)[number]
    kind = ANY_HOST
    if rng.random() < lens_shares[number]:
        kind = "quasar" if scene != "group" and rng.random() < _QUASAR_SHARE else "lens"
    return kind, _part(rng, scene, telescope, population)


def random_part(
    rng: np.random.Generator, kind: str, telescope: Telescope, population: Population
) -> Population:
    """As in `random_object`, for a kind that has been chosen already."""
    shares, lens_shares = np.array(list(_SCENES.values())).T
    shares *= 1 - lens_shares if kind == ANY_HOST else lens_shares
    shares[list(_SCENES).index("group")] *= kind != "quasar"
    return _part(rng, rng.choice(list(_SCENES), p=shares / shares.sum()), telescope, population)


def _part(
    rng: np.random.Generator, scene: str, telescope: Telescope, population: Population
) -> Population:
    depth = telescope.zero_point - 2.5 * np.log10(telescope.sky_rms)
    faint = depth - _FAINT_MAGNITUDES[0], depth - _FAINT_MAGNITUDES[1]
    brightest, faintest = population.magnitude
    faintest = min(faintest - 0.5, depth - _FAINTEST_LENS)
    magnitude = min(brightest, faintest - 2), faintest
    massive = replace(population, hosts=_LENS_HOSTS, magnitude=magnitude)
    smallest, largest = population.einstein_radius_arcsec
    match scene:
        case "massive":
            return massive
        case "group":
            widest = telescope.pixel_arcsec * min(0.42 * telescope.size_px, _MAX_GROUP_PX)
            widest = max(min(widest, _MAX_GROUP_ARCSEC), largest)
            return replace(
                massive,
                hosts={"plain": 1},
                group_share=0.9,
                richness=rng.uniform(0.5, 4),
                member_fluxes=(0.04, 1),
                einstein_radius_arcsec=(max(smallest, 0.35 * widest), widest),
                radius_follows_host=False,
                halo=True,
            )
        case "any size":  # a distant lens is small and faint, and its ring is as wide as any
            from_space = telescope.band != "r"
            return replace(
                population,
                hosts={"plain": 1} if from_space else _LENS_HOSTS | {"plain": 0.25},
                magnitude=(depth - 12.5, depth - (7.4 if from_space else 5.4)),
                max_arc_share=4 if from_space else 10,
                regular_share=0.6,
                radius_follows_host=False,
                einstein_radius_arcsec=(smallest, max(min(largest, 2.4), 1.5 * smallest)),
            )
        case "impostor":
            return replace(population, hosts=_IMPOSTORS)
        case "clumpy":  # small star-forming discs, seen nearly face on: the commonest impostors
            return replace(
                population,
                hosts={"spiral": 0.66, "ring": 0.1, "irregular": 0.24},
                magnitude=(depth - _CLUMPY_MAGNITUDES[0], depth - _CLUMPY_MAGNITUDES[1]),
                size_factor=log_uniform(rng, 1.1, 2.6),
                min_axis_ratio=0.6,
                late_type_share=0.7,
                group_share=0.05,
            )
        case "pair":
            return replace(
                population,
                hosts=_FAINT_HOSTS,
                magnitude=(faint[0] - 1, faint[1] - 1),
                group_share=1,
                richness=0.6,
                member_fluxes=(0.15, 2),
            )
        case _:
            size = log_uniform(rng, 0.8, 2.4)
            return replace(population, hosts=_FAINT_HOSTS, magnitude=faint, size_factor=size)
