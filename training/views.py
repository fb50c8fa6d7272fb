"""Simulate the network's examples: views of random skies through random telescopes."""

from contextlib import suppress

import numpy as np

from lensview.model.errors import BadStamp
from lensview.science.scoring.view import (
    CIRCLES,
    SPOKES,
    OtherBand,
    View,
    circle_radii_px,
    views_of,
)
from lensview.science.simulation.pictures import as_picture, display_levels
from lensview.science.simulation.proportions import random_object
from lensview.science.simulation.survey import Simulated, simulate_stamp
from lensview.science.simulation.telescopes import HOSTS, Telescope
from lensview.science.simulation.variety import another_pointing, random_survey

SURVEYS, STAMPS = 250, 4  # in one batch of examples; and of each survey
_COLOUR_SHARES = {"VIS": 0.2, "r": 0.5}  # from space, and from the ground
_ONE_MORE_SHARE = 0.15
_PICTURE_SHARE = 0.6  # of the stamps are also seen as a picture
_WHITE_SLOPE = 1.9, 0.7  # of the spectrum that a picture shows as white: mean and scatter
_MAX_VALUE = 6e4  # of half precision
_SEED = 27


def simulate_batch(number: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng([_SEED, number])
    rows = []
    for _ in range(SURVEYS):
        telescope, population = random_survey(rng)
        pointing = another_pointing(rng, telescope)
        for _ in range(STAMPS):
            kind, part = random_object(rng, pointing, population)
            stamp = simulate_stamp(
                rng, kind, pointing, part, in_colour=rng.random() < _COLOUR_SHARES[telescope.band]
            )
            brightness = 2.5 * np.log10(pointing.electrons(stamp.magnitude) / pointing.sky_rms)
            truth = stamp.snr, list(HOSTS).index(stamp.host), stamp.einstein_radius_px, brightness
            arc = _arc_map(stamp) / pointing.sky_rms**2
            with suppress(BadStamp):
                rows.append((linear_view(rng, stamp, pointing), truth, arc))
                if rng.random() < _PICTURE_SHARE:
                    levels = random_levels(rng, stamp, pointing)
                    if _shows_arc(levels, stamp.arc):
                        rows.append((picture_view(rng, levels), truth, arc))
    views, truths, arcs = zip(*rows, strict=True)
    snr, host, radius_px, brightness = np.array(truths, np.float32).T
    polar = np.array([view.polar for view in views]).clip(-_MAX_VALUE, _MAX_VALUE)
    return {
        "polar": polar.astype(np.float16),
        "facts": np.array([view.facts for view in views], np.float32),
        "arc": np.array(arcs, np.float32),
        "snr": snr,
        "host": host.astype(np.int64),
        "radius_px": radius_px,
        "brightness": brightness,  # the host's magnitudes above one pixel's noise
    }


def _arc_map(stamp: Simulated) -> np.ndarray:
    """The sum of the squares of the lensed light, on each spoke of every fourth circle."""
    if not stamp.snr:
        return np.zeros((CIRCLES // 4, SPOKES))
    y, x = np.indices(stamp.arc.shape)
    places = (x + 1j * y - complex(*stamp.centre)).ravel()
    edges = circle_radii_px(np.arange(-1.5, CIRCLES, 4)), np.linspace(0, 2 * np.pi, SPOKES + 1)
    angles = np.angle(places) % (2 * np.pi)
    return np.histogram2d(np.abs(places), angles, edges, weights=stamp.arc.ravel() ** 2)[0]


def linear_view(rng: np.random.Generator, stamp: Simulated, telescope: Telescope) -> View:
    others = [
        OtherBand(image, band.tilt > 0)
        for band, image in zip(telescope.other_bands, stamp.other_bands.values(), strict=False)
    ]
    if others and rng.random() < _ONE_MORE_SHARE:
        del others[rng.integers(2)]
    return views_of(stamp.image, others)[-1]


def picture_view(rng: np.random.Generator, levels: np.ndarray) -> View:
    picture = as_picture(rng, levels).astype(np.float32)
    if len(picture) == 1:
        return views_of(picture[0], is_picture=True)[0]
    red, green, blue = picture
    views = views_of(green, [OtherBand(blue, False), OtherBand(red, True)], is_picture=True)
    return views[0 if rng.random() < _ONE_MORE_SHARE else -1]


def random_levels(rng: np.random.Generator, stamp: Simulated, telescope: Telescope) -> np.ndarray:
    white = rng.normal(*_WHITE_SLOPE)
    bands = {0.0: stamp.image}
    for band, image in zip(telescope.other_bands, stamp.other_bands.values(), strict=False):
        bands[band.tilt] = image / (band.depth * np.exp(white * band.tilt) * rng.lognormal(0, 0.08))
    ordered = np.array([bands[tilt] for tilt in sorted(bands, reverse=True)])
    return display_levels(rng, ordered / telescope.sky_rms)


def _shows_arc(levels: np.ndarray, arc: np.ndarray) -> bool:
    """Whether a picture has kept most of the arc. One that has burnt it out would teach nothing true."""
    return bool(np.sum(arc**2, where=levels.min(axis=0) < 1) >= 0.4 * np.sum(arc**2))
