"""Images with known answers, made without lensview's simulator. Not square, and off centre."""

import csv
import os
from functools import cache

import h5py
import numpy as np
from astropy.io import fits
from scipy import ndimage

SHAPE = (61, 72)
CENTRE = (36.3, 29.2)


def offsets(shape=SHAPE, centre=CENTRE):
    y, x = np.indices(shape)
    return x - centre[0], y - centre[1]


def galaxy(shape=SHAPE, centre=CENTRE, radius=4.0, axis_ratio=0.7, angle=0.5, peak=120, psf=1.0):
    x, y = offsets(shape, centre)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    distance = np.sqrt(along**2 + (across / axis_ratio) ** 2 + 0.1)
    light = ndimage.gaussian_filter(np.exp(-3.67 * (distance / radius) ** 0.5), psf, mode="nearest")
    return peak * light / light.max()


def ring(shape=SHAPE, centre=CENTRE, radius=12.0, peak=5.0, span=360, middle=60, axis_ratio=1):
    x, y = offsets(shape, centre)
    turn = (np.degrees(np.arctan2(y, x)) - middle + 180) % 360 - 180
    along = np.clip((span / 2 + 10 - np.abs(turn)) / 10, 0, 1)
    distance = np.hypot(x * axis_ratio**0.5, y / axis_ratio**0.5)
    return peak * along * np.exp(-0.5 * ((distance - radius) / 1.2) ** 2)


def spot(x, y, peak=30.0, sigma=1.3, shape=SHAPE):
    return peak * np.exp(-0.5 * np.hypot(*offsets(shape, (x, y))) ** 2 / sigma**2)


def noisy(image, seed=0):
    return (image + np.random.default_rng(seed).standard_normal(image.shape)).astype(np.float32)


def kept(residual, arc):
    return np.nansum(residual * arc) / np.sum(arc**2)


def wcs_header(shape=SHAPE, ra=150.0, dec=2.0, arcsec=0.2):
    cards = {"CTYPE1": "RA---TAN", "CRVAL1": ra, "CRPIX1": (shape[1] + 1) / 2}
    cards |= {"CTYPE2": "DEC--TAN", "CRVAL2": dec, "CRPIX2": (shape[0] + 1) / 2}
    return fits.Header(cards | {"CD1_1": -arcsec / 3600, "CD2_2": arcsec / 3600})


def write_fits(path, image, ra=None, **cards):
    header = fits.Header() if ra is None else wcs_header(image.shape[-2:], ra)
    header.update(cards)
    path.parent.mkdir(parents=True, exist_ok=True)
    fits.writeto(path, image, header, overwrite=True)
    return path


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


TILE = (200, 1100)
GALAXIES = [(100, 60), (400, 140), (560, 60), (690, 140), (1024, 60)]


@cache
def tile_image(first_galaxy_times=1):
    """`GALAXIES`, one of which lies where two detection blocks meet, and twelve stars."""
    image = sum(spot(60 + 85 * n, 100, 40 + 9 * n, 1.3, TILE) for n in range(12))
    for number, centre in enumerate(GALAXIES):
        peak = 60 * (1 if number else first_galaxy_times)
        image += galaxy(TILE, centre, radius=5 + number / 2, peak=peak, psf=1.3)
    return noisy(image)


def write_colour_stamps(folder, count=3):
    """Red galaxies in g, r and i, with very unequal PSFs. The last has a blue ring."""
    for number in range(count):
        for seed, (band, flux, psf, blue) in enumerate(
            (("g", 1, 2.0, 8), ("r", 3, 1.0, 4), ("i", 5, 1.5, 2))
        ):
            light = galaxy(radius=3 + number / 2, psf=psf)
            image = light * 5000 * flux / light.sum() + ring(peak=blue) * (number == count - 1)
            write_fits(
                folder / f"c{number}_{band}.fits", noisy(image, 3 * number + seed), ra=10 + number
            )
    return folder


def pattern(seed):
    """The smallest stamp, for tests in which only the identity of the pixels matters."""
    return noisy(np.zeros((16, 18)), seed)


def write_stack(path, seeds, ids=None):
    """In place, as a script would."""
    with h5py.File(path, "w") as file:
        file["images"] = np.array([pattern(seed) for seed in seeds])[:, None]
        file["id"] = np.array(ids or [f"J{seed}" for seed in seeds], "S")
        file["ra"], file["dec"] = 100 + np.array(seeds) / 100, np.full(len(seeds), 2.0)
    return path


def swap(first, second):
    spare = first.with_name("spare")
    for old, new in ((first, spare), (second, first), (spare, second)):
        old.rename(new)


def give_one_date(*paths):
    """As files from an archive have."""
    for path in paths:
        os.utime(path, ns=(10**18, 10**18))


def lensed(radius=12.0, source=(1.5, 1.0), size=1.3, flux=260, psf=1.0, axis_ratio=0.8, others=()):
    """By lenstronomy: an exponential disc behind an ellipsoid at `CENTRE`, and its images' places.

    With no `size`, the source is a point. `others` are the (x, y, radius) of further spheres.
    """
    from lenstronomy.LensModel.lens_model import LensModel
    from lenstronomy.LensModel.Solver.lens_equation_solver import LensEquationSolver

    shape = (1 - axis_ratio) / (1 + axis_ratio) * np.exp(1j)  # along the galaxy
    model = LensModel(["SIE", *["SIS"] * len(others)])
    keywords = [
        {"theta_E": radius, "e1": shape.real, "e2": shape.imag, "center_x": 0, "center_y": 0}
    ]
    keywords += [{"center_x": x, "center_y": y, "theta_E": size} for x, y, size in others]
    places = LensEquationSolver(model).image_position_from_source(
        *source, keywords, search_window=60, min_distance=0.5
    )
    images = np.column_stack(places) + CENTRE
    if not size:
        peaks = np.abs(model.magnification(*places, keywords)) * flux / (2 * np.pi * psf**2)
        return sum(spot(*at, peak, psf) for at, peak in zip(images, peaks, strict=True)), images
    fine = 5
    y, x = (np.indices(np.multiply(SHAPE, fine)) + 0.5) / fine - 0.5
    x, y = model.ray_shooting(x - CENTRE[0], y - CENTRE[1], keywords)
    light = flux / (2 * np.pi * size**2) * np.exp(-np.hypot(x - source[0], y - source[1]) / size)
    light = ndimage.gaussian_filter(light, psf * fine)
    return light.reshape(SHAPE[0], fine, SHAPE[1], fine).mean(axis=(1, 3)), images
