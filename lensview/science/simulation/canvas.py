"""An oversampled image on which light is drawn, then blurred and binned as a telescope would."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from lensview.model.arrays import Floats

FWHM_PER_SIGMA = 2.3548


@dataclass(frozen=True)
class Psf:
    """A Gaussian core, with a share of the light in wings 2.3 times as wide."""

    fwhm_px: float
    wings: float = 0.0
    ellipticity: float = 0.0


class Canvas:
    def __init__(self, shape: tuple[int, int], centre: tuple[float, float], psf: Psf) -> None:
        """`x` and `y` are offsets from `centre`, in pixels."""
        self.shape = shape
        self.psf = psf
        self.oversampling = 3 if psf.fwhm_px < 2.5 else 2
        rows, columns = (
            (np.arange(n * self.oversampling, dtype=np.float32) + 0.5) / self.oversampling - 0.5
            for n in shape
        )
        self.x, self.y = columns[None, :] - float(centre[0]), rows[:, None] - float(centre[1])

    def blank(self) -> Floats:
        return np.zeros((self.y.size, self.x.size), np.float32)

    def near(self, x: float, y: float, reach: float) -> tuple[tuple[slice, slice], Floats, Floats]:
        """The part of the canvas within `reach` of a point, and its offsets from that point."""
        rows = slice(*np.searchsorted(self.y[:, 0], [y - reach, y + reach]))
        columns = slice(*np.searchsorted(self.x[0], [x - reach, x + reach]))
        return (rows, columns), self.x[:, columns] - float(x), self.y[rows] - float(y)

    def observe(self, light: Floats) -> Floats:
        """Blur oversampled light by the PSF, and sum it into (y, x) pixels."""
        sigma = self.psf.fwhm_px / FWHM_PER_SIGMA * self.oversampling
        size = [fft.next_fast_len(n + int(7 * sigma), real=True) for n in light.shape]
        down = fft.fftfreq(size[0]).astype(np.float32)[:, None] * (1 + self.psf.ellipticity / 2)
        across = fft.rfftfreq(size[1]).astype(np.float32) * (1 - self.psf.ellipticity / 2)
        exponent = -2 * (np.pi * sigma) ** 2 * (down**2 + across**2)
        response = (1 - self.psf.wings) * np.exp(np.maximum(exponent, -30))
        response += self.psf.wings * np.exp(np.maximum(2.3**2 * exponent, -30))
        blurred = fft.irfft2(fft.rfft2(light, size) * response, size)
        step = self.oversampling
        height, width = light.shape
        rows = sum(blurred[start:height:step] for start in range(step))
        return np.asarray(sum(np.asarray(rows)[:, start:width:step] for start in range(step)))


def along_axes(x: Floats, y: Floats, axis_ratio: float, angle: float) -> tuple[Floats, Floats]:
    """Coordinates in which an ellipse of this shape is a circle of the same area."""
    cos = float(np.cos(angle))
    sin = float(np.sin(angle))
    root = float(axis_ratio) ** 0.5
    return (x * cos + y * sin) * root, (y * cos - x * sin) / root


def sersic(u: Floats, v: Floats, radius: float, index: float) -> Floats:
    """exp(−b (r / `radius`)^(1 / `index`)) with b = 2 index − 1/3, its cusp slightly softened."""
    scaled = (u * u + v * v + 0.012) / float(radius) ** 2
    return np.exp(np.maximum(-(2 * index - 1 / 3) * scaled ** (0.5 / index), -40))


def with_flux(light: Floats, flux: float) -> Floats:
    """The same light, scaled to this sum."""
    return light * float(flux / max(light.sum(), 1e-30))
