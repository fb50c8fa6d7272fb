"""HDF5 files: an array for each dataset that is large enough to be an image."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from astropy.io import fits

from lensview.io.images.arrays import Array, Container, explaining_errors, is_image, split_bands
from lensview.io.images.fits_header import sky_map
from lensview.io.images.names import is_psf
from lensview.model.catalogue import Catalogue
from lensview.model.errors import BadStamp
from lensview.model.sky import SkyMap
from lensview.model.stamp import MIN_SIDE_PX

SUFFIXES = [".h5", ".hdf5", ".hdf"]
_BAND_LISTS = ("bands", "filters", "image_band")


@contextmanager
def open_file(path: Path) -> Iterator[Container]:
    # Through a Python file, which takes no lock and so never troubles the user's own h5py.
    with path.open("rb") as raw, h5py.File(raw) as file:
        yield _container(file, path)


def is_exported(path: Path) -> bool:
    """Whether an HDF5 file is a training set, a basis, labels or shape vectors that lensview wrote."""
    with suppress(BadStamp), explaining_errors(), path.open("rb") as raw, h5py.File(raw) as file:
        # Of the files that carry lensview's version, only those of `cut` are made to be graded.
        marks = {"scheme", "photon_noise", "on_residual"}
        return "format_version" in file.attrs and not marks.isdisjoint(file.attrs)
    return False


def _container(file: h5py.File, path: Path) -> Container:
    datasets: dict[str, h5py.Dataset] = {}
    file.visititems(
        lambda key, item: datasets.update({key: item} if isinstance(item, h5py.Dataset) else {})
    )
    header = fits.Header()
    for name in ("pixel_arcsec", "pixel_scale", "pixscale"):
        if np.ndim(file.attrs.get(name)) == 0 and name in file.attrs:
            header["PIXSCALE"] = str(file.attrs[name])
    header["BUNIT"] = str(file.attrs.get("unit", ""))
    pixel_arcsec = sky_map(header).pixel_arcsec
    cards = datasets.get("wcs")
    floats = {key.lower(): d for key, d in datasets.items() if d.ndim == 1 and d.dtype.kind == "f"}

    def sky_at(index: int) -> SkyMap:
        position = np.nan, np.nan
        if "ra" in floats and "dec" in floats:
            position = float(floats["ra"][index]), float(floats["dec"][index])
        return SkyMap("" if cards is None else cards.asstr()[index], pixel_arcsec, position)

    arrays = []
    for key, dataset in datasets.items():
        if (
            dataset.shape
            and is_image(dataset)
            and (sorted(dataset.shape)[-2] >= MIN_SIDE_PX or is_psf(key))
        ):
            bands = _band_names(dataset.attrs, file.attrs, datasets)
            arrays.append(
                Array(key, key, dataset.shape, dataset.__getitem__, header, bands, sky_at)
            )
    if any(len(array.shape) > 2 and not is_psf(array.key) for array in arrays):
        arrays = [array for array in arrays if len(array.shape) > 2 or is_psf(array.key)]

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


def _band_names(*places: Mapping[str, Any]) -> tuple[str, ...]:
    stated = next((each[name] for name in _BAND_LISTS for each in places if name in each), "")
    if len(getattr(stated, "shape", ())) == 2:  # a row for each object
        stated = stated[0]
    return split_bands(" ".join(_as_text(np.ravel(stated))))


def _as_text(values: np.ndarray) -> np.ndarray:
    """Decode strings in one piece, which is several times faster than one by one."""
    raw = values.tolist()
    if values.dtype.kind != "S":
        raw = [each if isinstance(each, bytes) else str(each).encode() for each in raw]
    return np.array(b"\0".join(raw).decode(errors="replace").split("\0")[: len(raw)], object)
