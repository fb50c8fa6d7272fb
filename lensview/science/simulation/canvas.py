"""An oversampled image on which light is drawn, then blurred and binned as a telescope would."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import fft

from lensview.model.arrays import Floats, Point
from lensview.science.simulation.psf import Psf, bell

Part = tuple[slice, slice]
WHOLE = slice(None), slice(None)
_SOFTENING_PX = 0.11  # a sharper cusp would fall between the samples
_SPOT_REACH = 7  # σ
_WAVES = 40  # enough for their sum to look like a random field


class Canvas:
    """`x` and `y` are offsets from `centre`, in pixels.

    It has a plane for each of `tilts`: the logarithm of a band's wavelength over the first band's.
    Light with a spectral `slope` is exp(slope × tilt) times as bright there, so red is positive.
    """

    def __init__(
        self, shape: tuple[int, int], centre: Point, psf: Psf, tilts: Sequence[float] = (0.0,)
    ) -> None:
        self.psf = psf
        self.oversampling = 3 if psf.fwhm_px < 2.5 else 2
        rows, columns = (
            (np.arange(n * self.oversampling, dtype=np.float32) + 0.5) / self.oversampling - 0.5
            for n in shape
        )
        self.x = columns[None, :] - float(centre[0])
        self.y = rows[:, None] - float(centre[1])
        self.side_px = min(shape)
        self._tilts = tilts
        self._planes = np.zeros((len(tilts), rows.size, columns.size), np.float32)

    def near(self, place: Point, reach: float) -> tuple[Part, Floats, Floats]:
        """The part of the canvas within `reach` of a place, and its offsets from that place."""
        x, y = map(float, place)
        rows = slice(*np.searchsorted(self.y[:, 0], [y - reach, y + reach]))
        columns = slice(*np.searchsorted(self.x[0], [x - reach, x + reach]))
        return (rows, columns), self.x[:, columns] - x, self.y[rows] - y

    def add(self, part: Part, brightness: Floats, slope: float) -> None:
        """Add light to a part, as its surface brightness per pixel in the first band."""
        for plane, tilt in zip(self._planes, self._tilts, strict=True):
            plane[part] += brightness * math.exp(slope * tilt)

    def add_spots(self, places: np.ndarray, sigmas: Floats, fluxes: Floats, slope: float) -> None:
        """Add round Gaussians at places that are given as x + iy. A σ of zero makes a point."""
        sigmas = np.maximum(sigmas, 0.6 / self.oversampling)
        middle = places.mean()
        places = places - middle
        reach = np.max(np.abs(places) + _SPOT_REACH * sigmas)
        part, x, y = self.near((middle.real, middle.imag), reach)
        across = bell((x.T - places.real) / sigmas).astype(np.float32)
        down = bell((y - places.imag) / sigmas) * fluxes / (2 * np.pi * sigmas**2)
        self.add(part, down.astype(np.float32) @ across.T, slope)

    def observe(self, band: int = 0, psf: Psf | None = None) -> Floats:
        """One band, blurred by the PSF and averaged into (y, x) pixels."""
        half, size, transfer = _transfer(psf or self.psf, self.oversampling, self._planes.shape[1:])
        light = np.pad(self._planes[band], half, "edge")  # the sky goes on beyond the stamp
        blurred = fft.irfft2(fft.rfft2(light, size) * transfer, size)
        blurred = blurred[2 * half : light.shape[0], 2 * half : light.shape[1]]
        step = self.oversampling
        samples = [blurred[row::step, column::step] for row, column in np.ndindex(step, step)]
        return np.asarray(np.mean(samples, axis=0))


@lru_cache(maxsize=4)  # a sky and its lensed source are seen through the same three bands
def _transfer(psf: Psf, oversampling: int, shape: tuple[int, ...]) -> tuple[int, list[int], Floats]:
    """The margin that a PSF needs, the size of the transform, and the PSF's transform."""
    kernel = psf.kernel(oversampling)
    size = [fft.next_fast_len(n + len(kernel) - 1, real=True) for n in shape]
    # Most rows of the padded kernel are empty, so its rows are transformed first.
    return len(kernel) // 2, size, fft.fft(fft.rfft(kernel, size[1]), size[0], axis=0)


def along_axes(x: Floats, y: Floats, axis_ratio: float, angle: float) -> tuple[Floats, Floats]:
    """Coordinates in which an ellipse of this shape is a circle of the same area."""
    cos = math.cos(angle)
    sin = math.sin(angle)
    root = math.sqrt(axis_ratio)
    return (x * cos + y * sin) * root, (y * cos - x * sin) / root


def sersic(u: Floats, v: Floats, radius: float, index: float, boxiness: float = 0.0) -> Floats:
    """exp(−b (r / `radius`)^(1 / `index`)) with b = 2 index − 1/3, scaled to a total flux of 1.

    The isophotes reach further by `boxiness` along the diagonals, and as much less along the axes.
    """
    squared = u * u + v * v + _SOFTENING_PX**2
    if boxiness:
        squared *= 1 + 2 * float(boxiness) * (1 - 8 * (u * v / squared) ** 2)
    b = 2 * float(index) - 1 / 3
    total = 2 * math.pi * index * radius**2 * math.gamma(2 * index) / b ** (2 * index)
    exponent = -b * (squared / float(radius) ** 2) ** float(0.5 / index)
    return np.exp(np.maximum(exponent, -40)) / float(total)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def at_distance(rng: np.random.Generator, distance: float) -> Point:
    """A place at this distance from the origin, in a random direction."""
    direction = rng.uniform(0, 2 * np.pi)
    return distance * math.cos(direction), distance * math.sin(direction)


def random_field(rng: np.random.Generator, x: Floats, y: Floats, size: float) -> Floats:
    """Unit variance, with patches from a tenth of `size` to `size`. `x` is a row and `y` a column."""
    waves = np.exp(rng.uniform(0.3, 2.8, _WAVES) + 2j * np.pi * rng.random(_WAVES)) / size
    heights = np.abs(waves) ** -0.4
    heights = heights * np.exp(2j * np.pi * rng.random(_WAVES)) / np.sqrt(np.sum(heights**2) / 2)
    down = (heights * np.exp(1j * y * waves.imag)).astype(np.complex64)
    across = np.exp(1j * x.T * waves.real).astype(np.complex64)
    return np.asarray((down @ across.T).real)
