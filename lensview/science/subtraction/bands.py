"""Subtract the galaxy in the other bands, and make colour pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats
from lensview.model.colour import BandImages, ColourImage
from lensview.model.stamp import Stamp
from lensview.science.image.frame import Frame, make_frame, pixel_axes
from lensview.science.image.noise import robust_sigma
from lensview.science.mge.fit import fit_mge
from lensview.science.mge.region import CORE_PX, sky_terms
from lensview.science.subtraction.base import Subtraction

_BLURS_PX = (0, 0.5, 0.8, 1.1, 1.5, 2, 2.6, 3.3, 4.2, 5.5)  # up to infrared against optical
_MOST_DEPTH_RATIO = 100  # a larger ratio of two bands' fluxes in σ means that one fit failed
_GALAXY_RGB = np.array([1.0, 0.66, 0.36])  # what the survey's typical galaxy is made to look like
_SAME_GRID_PX = 0.05  # a smaller shift is not worth blurring the noise by interpolation
_MASKED_SHARE = 0.35  # under a half, so that a mask grows when it is blurred


@dataclass(frozen=True, eq=False)
class GridMap:
    """From the analysed band's (y, x) to another's."""

    matrix: Floats
    offset: Floats

    @classmethod
    def between(cls, main: Stamp, other: Stamp) -> "GridMap":
        """By the two WCS; failing that, both are taken to be centred on the same place."""
        middle = (np.array(main.image.shape) - 1) / 2
        if main.sky.wcs and other.sky.wcs and main.sky != other.sky:
            y, x = (middle + np.array([[0, 0], [10, 0], [0, 10]])).T
            there = np.array(other.sky.pixels(*main.sky.positions(x, y))[::-1])
            if np.isfinite(there).all():
                matrix = (there[:, 1:] - there[:, :1]) / 10
                return cls(matrix, there[:, 0] - matrix @ middle)
        scale = main.sky.pixel_arcsec / other.sky.pixel_arcsec
        scale = scale if np.isfinite(scale) else other.image.shape[1] / main.image.shape[1]
        return cls(scale * np.eye(2), (np.array(other.image.shape) - 1) / 2 - scale * middle)

    def onto_main(self, image: Floats, shape: tuple[int, ...]) -> Floats:
        is_parallel = np.allclose(self.matrix, np.eye(2), atol=1e-3)
        if image.shape == shape and is_parallel and np.abs(self.offset).max() < _SAME_GRID_PX:
            return image
        # Half a pixel beyond the outermost centres is still on the image.
        padded = np.pad(image, 1, "edge")
        offset = self.offset + 1
        return ndimage.affine_transform(padded, self.matrix, offset, shape, order=1, cval=np.nan)

    def from_main(self, image: Floats, shape: tuple[int, ...]) -> Floats:
        inverse = np.linalg.inv(self.matrix)
        return ndimage.affine_transform(image, inverse, -inverse @ self.offset, shape, order=1)

    @property
    def area(self) -> float:
        """Of an analysed pixel, in the other band's."""
        return float(abs(np.linalg.det(self.matrix)))


def main_band(subtraction: Subtraction, residual: Floats) -> BandImages:
    """`residual` is the one on show, in units of the sky noise."""
    frame = subtraction.frame
    galaxy = subtraction.galaxy
    flux = float(galaxy[subtraction.aperture].sum()) * frame.sigma
    return BandImages(
        subtraction.residual() + galaxy, residual, subtraction.noise, frame.sigma, 0.0, flux
    )


def other_band(main: Stamp, subtraction: Subtraction, other: Stamp) -> BandImages:
    """Fit an MGE on the band's own pixels, with the analysed band's centre, angle and mask.

    The radial profile is the band's own, so its PSF can be anything. The images come back as (y, x)
    on the analysed band's pixels, in this band's σ, and NaN where it has no data.
    """
    frame = make_frame(other.image, other.rms)
    mapping = GridMap.between(main, other)
    shape = main.image.shape
    blur_px = _relative_blur(subtraction, mapping.onto_main(frame.image, shape))
    # Light that was masked spreads further through a wider PSF, but the core must stay in the fit.
    core = _within(subtraction, CORE_PX + max(blur_px, 0))
    mask = ndimage.gaussian_filter(subtraction.mask.astype(np.float32), max(blur_px, 0)) * ~core
    centre = mapping.matrix @ subtraction.centre[::-1] + mapping.offset
    row, column = np.clip(centre, 1, np.array(frame.image.shape) - 2).tolist()
    down, across = mapping.matrix @ [np.sin(subtraction.angle), np.cos(subtraction.angle)]
    ignore = mapping.from_main(mask, frame.image.shape) > _MASKED_SHARE
    original, residual, galaxy = _fit(frame, (column, row), float(np.arctan2(down, across)), ignore)
    photons = subtraction.basis.photon_noise * galaxy
    noise = np.sqrt(1 / np.where(frame.weight > 0, frame.weight, np.nan) + photons)
    original, residual, noise, galaxy = (
        mapping.onto_main(image, shape) for image in (original, residual, noise, galaxy)
    )
    sigma = frame.sigma * mapping.area
    flux = float(np.nansum(galaxy[subtraction.aperture]))
    ratio = np.clip(
        flux / max(float(subtraction.galaxy[subtraction.aperture].sum()), 1), 0, _MOST_DEPTH_RATIO
    )
    residual -= ratio * ndimage.gaussian_filter(_missed_detail(subtraction), max(blur_px, 0))
    return BandImages(original, residual, noise, sigma, blur_px, flux * sigma)


@lru_cache(maxsize=1)
def _missed_detail(subtraction: Subtraction) -> Floats:
    """What the PCA model has, such as a twist, that `_fit` would miss in the analysed band.

    It misses the same in the others. The core is left out, since there the PSF rules.
    """
    ignore = subtraction.mask & ~_within(subtraction, CORE_PX)
    _, left, _ = _fit(subtraction.frame, subtraction.centre, subtraction.angle, ignore)
    return np.nan_to_num(left - subtraction.residual()) * ~_within(subtraction, 3)


def _within(subtraction: Subtraction, radius_px: float) -> np.ndarray:
    x, y = pixel_axes(subtraction.mask.shape)
    return np.asarray(np.hypot(x - subtraction.centre[0], y - subtraction.centre[1]) < radius_px)


def _fit(
    frame: Frame, centre: tuple[float, float], angle: float, ignore: np.ndarray
) -> tuple[Floats, Floats, Floats]:
    mge_fit = fit_mge(frame, [centre], ignore=ignore, angle=angle, rounds=5)
    x, y = pixel_axes(frame.image.shape)
    galaxy = mge_fit.host.image(x.shape)
    sky = np.tensordot(mge_fit.sky, sky_terms(x - centre[0], y - centre[1]), 1)
    original = np.where(frame.weight > 0, frame.image - sky, np.nan)
    return original, original - galaxy, galaxy


def _relative_blur(subtraction: Subtraction, other: Floats) -> float:
    """Whichever blur of the one band best matches the other, round the galaxy."""
    column, row = (round(value) for value in subtraction.centre)
    near = np.s_[max(row - 18, 0) : row + 19, max(column - 18, 0) : column + 19]
    first, second = subtraction.frame.image[near], np.nan_to_num(other[near])
    x, y = pixel_axes(other.shape)
    window = np.exp(-((x[near] - column) ** 2 + (y[near] - row) ** 2) / (2 * 6**2)).ravel()

    def likeness(blur: float) -> float:
        # Both are smoothed a little, so that blurring earns nothing by taming the noise.
        pair = [
            ndimage.gaussian_filter(image, np.hypot(1, max(extra, 0)), mode="nearest").ravel()
            for image, extra in ((first, blur), (second, -blur))
        ]
        covariance = np.cov(pair, aweights=window)
        return float(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1] + 1e-30))

    return max([*_BLURS_PX, *(-blur for blur in _BLURS_PX[1:6])], key=likeness)


def compose(
    bands: Mapping[str, BandImages],
    rgb: Sequence[str],
    balance: Mapping[str, float],
    luminous: Sequence[str],
    *,
    residual: bool,
) -> ColourImage:
    """A colour picture of the originals or the residuals; its brightness is NaN where there is no data.

    `balance` is a typical galaxy's flux in each band. Brightness is Σ image / √n over the
    `luminous` bands, in σ. Colours are taken with every band blurred to the widest PSF, and fade to
    grey in the noise.
    """
    images = {
        name: band.significance if residual else band.original for name, band in bands.items()
    }
    brightness = (
        np.nan_to_num([images[name] for name in luminous]).sum(axis=0) / len(luminous) ** 0.5
    )
    brightness[np.isnan(images[luminous[0]])] = np.nan
    variances = {name: np.sign(bands[name].blur_px) * bands[name].blur_px ** 2 for name in rgb}
    light = []
    noise = []
    for name in rgb:
        blur = np.sqrt(1.4 + max(variances.values()) - variances[name])
        scale = bands[name].sigma / balance[name]
        light.append(
            ndimage.gaussian_filter(np.nan_to_num(images[name]), blur, mode="nearest") * scale
        )
        left = ndimage.gaussian_filter(np.nan_to_num(bands[name].residual), blur) * scale
        noise.append(np.nan_to_num(robust_sigma(left[np.isfinite(images[name])])))
    channels = np.stack(light, axis=-1)
    floor = np.array(noise)
    if len(rgb) == 2:
        mixing = np.array([[1, 0.5, 0], [0, 0.5, 1]])
        channels = channels @ mixing
        floor = floor @ mixing
    snr = np.linalg.norm(np.maximum(channels, 0) / (floor + 1e-30), axis=-1, keepdims=True)
    clear = np.clip(snr / 3 - 0.7, 0, 1)  # grey below 2σ, and in full colour above 5σ
    grey = 1.5 * float((floor * _GALAXY_RGB).max())
    tint = clear * np.maximum(channels * _GALAXY_RGB, 0) + grey + 1e-30
    return ColourImage(brightness, (tint / tint.max(axis=-1, keepdims=True)).astype(np.float32))
