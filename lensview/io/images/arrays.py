"""The image arrays in a FITS, HDF5 or NumPy file, read only in the parts that are asked for."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from astropy.io import fits

from lensview.io.images.fits_header import card, sky_map
from lensview.io.images.names import parse_name
from lensview.model.catalogue import Catalogue
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.sky import SkyMap
from lensview.model.stamp import MIN_SIDE_PX

_BAND_LISTS = ("bands", "filters", "image_band")
Index = tuple[int | slice, ...]


@dataclass(eq=False)
class Array:
    key: str  # the extension's number, or the dataset's path
    name: str
    stored_shape: tuple[int, ...]
    fetch: Callable[[Index], np.ndarray]
    header: fits.Header = field(default_factory=fits.Header)
    band_names: tuple[str, ...] = ()  # along its band axis, if the file says
    sky_at: Callable[[int], SkyMap] | None = None  # of each object in a stack

    @cached_property
    def _bands_last(self) -> bool:
        *_, height, width, last = (0, *self.stored_shape)
        # A NumPy array of (y, x, object) shows itself by its square first axes.
        is_stack = len(self.stored_shape) == 3 and height == width != last and not len(self.header)
        return (last < MIN_SIDE_PX or is_stack) and min(height, width) >= MIN_SIDE_PX

    @property
    def shape(self) -> tuple[int, ...]:
        """With y and x last, whichever way it is stored."""
        shape = self.stored_shape
        return (*shape[:-3], shape[-1], *shape[-3:-1]) if self._bands_last else shape

    def read(
        self, leading: tuple[int, ...], window: tuple[slice, slice] = np.s_[:, :]
    ) -> np.ndarray:
        if self._bands_last:
            return self.fetch((*leading[:-1], *window, leading[-1]))
        return self.fetch((*leading, *window))

    def sky(self, index: int | None) -> SkyMap:
        if index is None:
            return sky_map(self.header)
        # One header cannot place every object of a stack, but it can give the scale.
        return self.sky_at(index) if self.sky_at else SkyMap("", sky_map(self.header).pixel_arcsec)


@dataclass(eq=False)
class Container:
    arrays: list[Array]
    # Of a stack, given its length and its key.
    columns: Callable[[int, str], Catalogue | None] = lambda count, key: None
    has_table: bool = False


@contextmanager
def explaining_errors() -> Iterator[None]:
    """Libraries fail on damaged files in many ways; each becomes a `BadStamp`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except LensviewError:
        raise
    except Exception as error:
        text = getattr(error, "strerror", None) or str(error)
        if re.search("SIMPLE|Empty or corrupt", text):
            text = "it is not a FITS file, or its header is cut short"
        elif re.search(
            "truncated|too small|cannot reshape|ended before|unexpected end|mmap length", text
        ):
            text = "the file is truncated"
        raise BadStamp(
            f"unreadable: {text.splitlines()[0] if text else type(error).__name__}"
        ) from error


@contextmanager
def open_container(path: Path) -> Iterator[Container]:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        stack = np.load(path, mmap_mode="r", allow_pickle=False)
        yield Container(
            [Array("0", "", stack.shape, lambda at: np.array(stack[at]))] * _is_image(stack),
            has_table=True,
        )
    elif suffix == ".npz":
        raise BadStamp("an .npz archive cannot be read in parts; unzip it into .npy files")
    elif suffix in (".h5", ".hdf5", ".hdf"):
        # Through a Python file, which takes no lock and so never troubles the user's own h5py.
        with path.open("rb") as raw, h5py.File(raw) as file:
            yield _hdf5_container(file, path)
    else:
        with path.open("rb") as raw, fits.open(raw, memmap=False) as hdus:
            yield _fits_container(hdus, path)


def is_exported(path: Path) -> bool:
    """Whether an HDF5 file is a training set, a basis, labels or shape vectors that lensview wrote."""
    with suppress(BadStamp), explaining_errors(), path.open("rb") as raw, h5py.File(raw) as file:
        # Of the files that carry lensview's version, only those of `cut` are made to be graded.
        marks = {"scheme", "photon_noise", "on_residual"}
        return "format_version" in file.attrs and not marks.isdisjoint(file.attrs)
    return False


def _is_image(array: Any) -> bool:
    return array.dtype.kind in "biuf" and len(array.shape) >= 2 and min(array.shape) > 0


def _fits_container(hdus: fits.HDUList, path: Path) -> Container:
    arrays = []
    for number, hdu in enumerate(hdus):
        if hdu.is_image and len(shape := tuple(hdu.shape)) >= 2 and min(shape) > 0:
            name = (
                "" if hdu.name in ("PRIMARY", "COMPRESSED_IMAGE") else card(hdu.header, "EXTNAME")
            )
            bands = _band_names(hdu.header, shape) or _band_names(hdus[0].header, shape)
            if number and not hdus[0].shape:
                _inherit(hdu.header, hdus[0].header)
            arrays.append(
                Array(str(number), name, shape, partial(_fits_pixels, hdu), hdu.header, bands)
            )

    def columns(count: int, _: str) -> Catalogue | None:
        from lensview.io.tables.reading import table_from_astropy

        tables = (hdu for hdu in hdus if not hdu.is_image and hdu.header.get("NAXIS2") == count)
        return next((table_from_astropy(hdu, path) for hdu in tables), None)

    return Container(arrays, columns, has_table=any(not hdu.is_image for hdu in hdus))


def _fits_pixels(hdu: Any, index: Index) -> np.ndarray:
    if np.prod(hdu.shape) <= 2**20 or "BLANK" in hdu.header:
        return np.asarray(hdu.data[index])
    rows = hdu.section[index[:-1]]  # whole rows come in one read
    return np.asarray(rows[..., index[-1]]).copy()


def _inherit(header: fits.Header, primary: fits.Header) -> None:
    for key in ("FILTER", "BAND", "PIXSCALE", "UNIT", "MAGZERO", "MAGZP"):
        if key in primary and key not in header and (value := card(primary, key)):
            header[key] = value


def _band_names(header: fits.Header, shape: tuple[int, ...]) -> tuple[str, ...]:
    if len(shape) < 3 or shape[-3] > 99:
        return ()
    for first in (0, 1):
        for key in ("BAND", "FILTER"):
            if all(names := [card(header, f"{key}{first + n}") for n in range(shape[-3])]):
                return tuple(names)
    listed = _split_bands(card(header, "BANDS") or card(header, "FILTERS"))
    return listed if len(listed) == shape[-3] else ()


def _split_bands(text: str) -> tuple[str, ...]:
    words = re.findall(r"[\w-]+", text)
    return tuple(words[0] if len(words) == 1 and not parse_name(words[0]).band else words)


def _hdf5_container(file: h5py.File, path: Path) -> Container:
    datasets: dict[str, h5py.Dataset] = {}
    file.visititems(
        lambda key, item: datasets.update({key: item} if isinstance(item, h5py.Dataset) else {})
    )
    header = fits.Header()
    for name in ("pixel_arcsec", "pixel_scale", "pixscale"):
        if np.ndim(file.attrs.get(name)) == 0 and name in file.attrs:
            header["PIXSCALE"] = str(file.attrs[name])
    header["BUNIT"] = str(file.attrs.get("unit", ""))
    scale, cards = sky_map(header).pixel_arcsec, datasets.get("wcs")

    numeric = {
        key.lower(): each
        for key, each in datasets.items()
        if each.ndim == 1 and each.dtype.kind == "f"
    }
    ra, dec = numeric.get("ra"), numeric.get("dec")

    def sky_at(index: int) -> SkyMap:
        position = (
            (np.nan, np.nan) if ra is None or dec is None else (float(ra[index]), float(dec[index]))
        )
        return SkyMap("" if cards is None else cards.asstr()[index], scale, position)

    arrays = []
    for key, dataset in datasets.items():
        if dataset.shape and _is_image(dataset) and sorted(dataset.shape)[-2] >= MIN_SIDE_PX:
            places = (
                place.get(name)
                for name in _BAND_LISTS
                for place in (dataset.attrs, file.attrs, datasets)
            )
            stated: Any = next((each for each in places if each is not None), "")
            stated = (
                stated[0] if len(getattr(stated, "shape", ())) == 2 else stated
            )  # a row to an object
            bands = _split_bands(" ".join(_as_text(np.ravel(stated))))
            arrays.append(
                Array(key, key, dataset.shape, dataset.__getitem__, header, bands, sky_at)
            )

    arrays = [array for array in arrays if len(array.stored_shape) > 2] or arrays

    def columns(count: int, stack: str) -> Catalogue | None:
        folders = (stack.rpartition("/")[0], "", "catalogue")
        found = {
            key.rpartition("/")[2]: dataset[:]
            for key, dataset in datasets.items()
            if dataset.shape == (count,)
            and key.rpartition("/")[0] in folders
            and key not in ("wcs", "bands")
            and dataset.dtype.kind in "biufSO"
        }
        found = {name: _as_text(v) if v.dtype.kind in "SO" else v for name, v in found.items()}
        return Catalogue(str(path), found, {}) if found else None

    return Container(arrays, columns, has_table=True)


def _as_text(values: np.ndarray) -> np.ndarray:
    """Decoded in one piece, which is several times faster than one by one."""
    raw = (
        values.tolist()
        if values.dtype.kind == "S"
        else [v if isinstance(v, bytes) else str(v).encode() for v in values.tolist()]
    )
    return np.array(b"\0".join(raw).decode(errors="replace").split("\0")[: len(raw)], object)
