"""Read parts of a survey tile, with every band on one pixel grid."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from scipy import ndimage

from lensview.io.images.bands import Band, Window
from lensview.io.images.fits_header import card
from lensview.io.images.locator import parse_locator
from lensview.io.images.planes import open_bands
from lensview.io.images.stamps import choose_band
from lensview.io.images.zero_points import zero_point
from lensview.model.arrays import Floats
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.fill import fill_values
from lensview.model.stamp import StampLocation, as_floats

MAX_TILE_SIDE_PX = 60_000
_RESAMPLED_COLUMNS = 1024
_SAME_GRID_PX = 0.3  # a smaller shift is not worth blurring the noise by interpolation


class Tile:
    def __init__(self, bands: dict[str, Band], wanted: str) -> None:
        self.bands = bands
        self.band = choose_band(wanted, list(bands))
        main = bands[self.band]
        self.shape = main.image.shape
        self.sky = main.sky
        self.unit = card(main.image.array.header, "BUNIT")
        if max(max(band.image.shape) for band in bands.values()) > MAX_TILE_SIDE_PX:
            raise BadStamp(f"it is past a tile's limit of {MAX_TILE_SIDE_PX:,} px on a side")

    def zero_point(self, band: str) -> float:
        """NaN if the header does not give it. A resampled band keeps its flux, and so its zero point."""
        own = self.bands[band]
        return zero_point(own.image.array.header, own.sky.pixel_arcsec)

    def rows(self, band: str, top: int, bottom: int) -> tuple[Floats, Floats | None]:
        """The image and its rms, if any, for these rows of the main band's grid."""
        if self._shares_grid(self.bands[band]):
            return _without_fill(self.bands[band], np.s_[top:bottom, :])
        starts = range(0, self.shape[1], _RESAMPLED_COLUMNS)
        pieces = [self._resampled(self.bands[band], top, bottom, left) for left in starts]
        return np.hstack(pieces), None

    def _shares_grid(self, band: Band) -> bool:
        if band.sky.wcs is None or self.sky.wcs is None:
            if band.image.shape != self.shape:
                raise BadStamp("its bands differ in size, and have no WCS to line them up by")
            return True
        corners = np.array([[0, self.shape[1]], [0, self.shape[0]]], float)
        moved = band.sky.pixels(*self.sky.positions(*corners))
        return band.image.shape == self.shape and bool(
            np.abs(np.array(moved) - corners).max() < _SAME_GRID_PX
        )

    def _resampled(self, band: Band, top: int, bottom: int, left: int) -> Floats:
        """Resample a band bilinearly, keeping flux. The WCS is evaluated at 9 × 9 points."""
        shape = bottom - top, min(_RESAMPLED_COLUMNS, self.shape[1] - left)
        y, x = np.meshgrid(
            top + np.linspace(0, shape[0] - 1, 9),
            left + np.linspace(0, shape[1] - 1, 9),
            indexing="ij",
        )
        coarse = band.sky.pixels(*self.sky.positions(x, y))
        columns, rows = (ndimage.zoom(axis, np.divide(shape, 9), order=1) for axis in coarse)
        first_row, first_column = (
            max(int(np.nan_to_num(axis.min())), 0) for axis in (rows, columns)
        )
        last_row, last_column = (int(np.nan_to_num(axis.max())) + 2 for axis in (rows, columns))
        if first_row >= min(last_row, band.image.shape[0]) or first_column >= min(
            last_column, band.image.shape[1]
        ):
            return np.full(shape, np.nan, np.float32)
        image, _ = _without_fill(band, np.s_[first_row:last_row, first_column:last_column])
        values = ndimage.map_coordinates(
            image, [rows - first_row, columns - first_column], order=1, cval=np.nan
        )
        return np.asarray(values * (self.sky.pixel_arcsec / band.sky.pixel_arcsec) ** 2)


def _without_fill(band: Band, window: Window) -> tuple[Floats, Floats | None]:
    image, rms = band.read(window)
    return np.where(fill_values(image, np.isfinite(image)), np.nan, image), rms


@contextmanager
def open_tile(location: StampLocation, band: str = "") -> Iterator[Tile]:
    try:
        with open_bands(location) as bands:
            yield Tile(bands, band)
    except BadStamp as error:
        raise LensviewError(f"tile {location.id}: {error}") from error


def is_cut_stamp(location: StampLocation) -> bool:
    """Whether it is a row of an HDF5 stack, as `lensview cut` writes them."""
    parts, index = parse_locator(location.locator)
    return index is not None and parts[0].path.lower().endswith((".h5", ".hdf5"))


def cut_square(image: Floats, left: int, top: int, side: int) -> Floats:
    """Cut out a square of full size, with NaN wherever it lies off the image."""
    from astropy.nddata import NoOverlapError, extract_array

    middle = top + (side - 1) / 2, left + (side - 1) / 2
    try:
        return np.array(extract_array(as_floats(image), (side, side), middle), np.float32)
    except NoOverlapError:
        return np.full((side, side), np.nan, np.float32)


def corner_for(centre: Floats, side: int) -> np.ndarray:
    """The first pixel of the stamp whose middle is nearest to `centre`, for odd or even sides."""
    return np.floor(np.asarray(centre) - (side - 1) / 2 + 0.5).astype(int)
