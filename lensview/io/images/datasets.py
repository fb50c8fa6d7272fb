"""Named arrays, as HDF5 and .npz files hold them: images, and columns with a row for each object."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from lensview.io.images import conventions
from lensview.io.images.arrays import Array, Container, is_image, split_bands
from lensview.io.images.fits_header import sky_map
from lensview.io.images.names import is_psf
from lensview.io.images.zero_points import band_card
from lensview.model.catalogue import Catalogue
from lensview.model.sky import SkyMap
from lensview.model.stamp import MIN_SIDE_PX
from lensview.model.text import decoded

_BAND_LISTS = ("bands", "filters", "image_band")
_SCALES = ("pixel_arcsec", "pixel_scale", "pixscale")
_SCALE_COLUMNS = (*_SCALES, "pxscale", "image_scale")


def container_of(
    datasets: Mapping[str, Any], attributes: Mapping[str, Any], path: Path
) -> Container:
    header = fits.Header()
    for name in _SCALES:
        if name in attributes and np.ndim(attributes[name]) == 0:
            header["PIXSCALE"] = str(attributes[name])
    header["BUNIT"] = str(attributes.get("unit", ""))
    header[conventions.STRETCH_CARD] = str(attributes.get("stretch", ""))
    for band, value in zip(
        _band_names(attributes) or ("",), attributes.get("zero_points", ()), strict=False
    ):
        header[band_card(band)] = str(value)
    pixel_arcsec = sky_map(header).pixel_arcsec
    cards = datasets.get("wcs")
    floats = {key.lower(): d for key, d in datasets.items() if d.ndim and d.dtype.kind == "f"}
    scales = next((floats[name] for name in _SCALE_COLUMNS if name in floats), None)

    def sky_at(index: int) -> SkyMap:
        position = np.nan, np.nan
        if all(name in floats and floats[name].ndim == 1 for name in ("ra", "dec")):
            position = float(floats["ra"][index]), float(floats["dec"][index])
        has_own = scales is not None and index < len(scales)
        scale = float(np.ravel(scales[index])[0]) if has_own else pixel_arcsec  # type: ignore[index]
        return SkyMap(
            "" if cards is None else decoded(cards[index : index + 1])[0], scale, position
        )

    renames = conventions.MULTIMODAL_NAMES if conventions.MULTIMODAL_MARK in datasets else {}
    arrays = []
    for key, dataset in datasets.items():
        if (
            dataset.shape
            and is_image(dataset)
            and (sorted(dataset.shape)[-2] >= MIN_SIDE_PX or is_psf(key))
        ):
            bands = _band_names(getattr(dataset, "attrs", {}), attributes, datasets)
            name = renames.get(key, key)
            arrays.append(
                Array(key, name, dataset.shape, dataset.__getitem__, header, bands, sky_at)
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
            and dataset.dtype.kind in "biufSOU"
        }
        found = {name: decoded(v) if v.dtype.kind in "SOU" else v for name, v in found.items()}
        return Catalogue(str(path), found, {}) if found else None

    return Container(arrays, columns, has_table=True)


def _band_names(*places: Mapping[str, Any]) -> tuple[str, ...]:
    stated = next((each[name] for name in _BAND_LISTS for each in places if name in each), "")
    if len(getattr(stated, "shape", ())) == 2:  # a row for each object
        stated = stated[0]
    return split_bands(" ".join(decoded(np.ravel(stated))))
