"""Columns of scores that were imported or learnt, kept in the workspace by object id."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, unquote

import h5py
import numpy as np

from lensview.io import hdf5
from lensview.model.stamp import FINGERPRINT

_FORMAT_VERSION = 1
Score = tuple[float, str]  # with the fingerprint of the pixels that it is for, if that is known


def score_names(folder: Path) -> list[str]:
    return sorted(unquote(path.stem) for path in folder.glob("[!.]*.h5"))


def _path(folder: Path, name: str) -> Path:
    return folder / f"{quote(name, safe=' ')}.h5"


def read_scores(folder: Path, name: str) -> dict[str, Score]:
    if not _path(folder, name).exists():
        return {}
    with hdf5.reading(_path(folder, name), _FORMAT_VERSION) as file:
        ids = file["id"].asstr()[:].tolist()
        values = file["value"][:].tolist()
        pixels = (
            file["fingerprint"][:].astype(str).tolist()
            if "fingerprint" in file
            else [""] * len(ids)
        )
        return dict(zip(ids, zip(values, pixels, strict=True), strict=True))


def write_scores(folder: Path, name: str, scores: Mapping[str, Score]) -> None:
    with hdf5.writing(_path(folder, name), _FORMAT_VERSION) as file:
        file["id"] = np.array(list(scores), h5py.string_dtype())
        file["value"] = np.array([value for value, _ in scores.values()], float)
        file["fingerprint"] = np.array([pixels for _, pixels in scores.values()], FINGERPRINT)
