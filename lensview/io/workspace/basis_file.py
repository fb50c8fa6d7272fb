"""A PCA basis as an HDF5 file."""

import json
from dataclasses import fields
from pathlib import Path

import h5py

from lensview.io import hdf5
from lensview.model.basis import Basis, Eigenbasis
from lensview.model.errors import LensviewError

_FORMAT_VERSION = 1
_CONTENT = "lensview basis"
_ATTRIBUTES = {"recipe": str, "is_rescaled": bool, "photon_noise": float, "galaxy_count": int}


def save_basis(basis: Basis, path: str | Path) -> None:
    with hdf5.writing(Path(path), _FORMAT_VERSION) as file:
        file.attrs["content"] = _CONTENT
        file.attrs.update({name: getattr(basis, name) for name in _ATTRIBUTES})
        file.attrs["sharpest_core_px"] = basis.sharpest_core_px
        file["size_edges_px"] = basis.size_edges_px
        file["members"] = json.dumps(basis.members)
        parts = {f"bin{number}": part for number, part in enumerate(basis.bins)}
        for name, part in (parts | ({"discs": basis.discs} if basis.discs else {})).items():
            for field in fields(part):
                file[f"{name}/{field.name}"] = getattr(part, field.name)


def load_basis(path: str | Path) -> Basis:
    try:
        with hdf5.reading(Path(path), _FORMAT_VERSION) as file:
            edges = file["size_edges_px"][:]
            bins = [_part(file[f"bin{number}"]) for number in range(len(edges) + 1)]
            discs = _part(file["discs"]) if "discs" in file else None
            members = json.loads(file["members"][()]) if "members" in file else {}
            stated = {name: kind(file.attrs[name]) for name, kind in _ATTRIBUTES.items()}
            stated["sharpest_core_px"] = float(file.attrs.get("sharpest_core_px", "nan"))
    except (OSError, KeyError) as error:
        raise LensviewError(f"{path} is not a basis that lensview saved") from error
    return Basis(tuple(bins), edges, discs=discs, members=members, **stated)


def _part(group: h5py.Group) -> Eigenbasis:
    return Eigenbasis(*(group[field.name][:] for field in fields(Eigenbasis)))


def is_basis_file(path: Path) -> bool:
    if not (path.is_file() and h5py.is_hdf5(path)):
        return False
    with path.open("rb") as raw, h5py.File(raw) as file:
        return str(file.attrs.get("content")) == _CONTENT
