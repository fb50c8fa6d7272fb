"""A PCA basis as an HDF5 file."""

from dataclasses import fields
from pathlib import Path

from lensview.io import hdf5
from lensview.model.basis import Basis
from lensview.model.errors import LensviewError

_FORMAT_VERSION = 1


def save_basis(basis: Basis, path: str | Path) -> None:
    with hdf5.writing(Path(path), _FORMAT_VERSION) as file:
        file.attrs["content"] = "lensview basis"
        for field in fields(basis):
            file[field.name] = getattr(basis, field.name)


def load_basis(path: str | Path) -> Basis:
    try:
        with hdf5.reading(Path(path), _FORMAT_VERSION) as file:
            stored = {field.name: file[field.name][()] for field in fields(Basis)}
    except (OSError, KeyError) as error:
        raise LensviewError(f"{path} is not a basis that lensview saved ({error})") from error
    stored["photon_noise"] = float(stored["photon_noise"])
    return Basis(**stored)
