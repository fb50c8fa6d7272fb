"""A lens model as one row of numbers: its columns, and then its keyword arguments for lenstronomy."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from lensview.model.arrays import Floats


class ModelVerdict(StrEnum):
    LENS = "lens"
    UNDECIDED = "undecided"


COLUMNS = (
    "model_verdict",
    "radius_px",
    "radius_arcsec",
    "radius_error_arcsec",
    "radius_error_px",
    "evidence",
    "lensed_chi2",
    "counter_image_chi2",
    "advantage_chi2",
    "explained_share",
    "images",
    "magnification",
    "centre_x",
    "centre_y",
    "axis_ratio",
    "angle_deg",
    "shear_1",
    "shear_2",
    "source_x",
    "source_y",
    "source_radius_px",
    "psf_fwhm_px",
)
# Those that the filter and the catalogue have, by their names there.
SHARED = {f"model_{name.removeprefix('model_')}": name for name in COLUMNS[:6]}

_PLACE = ("center_x", "center_y")
_SOURCE = "SERSIC_ELLIPSE"
# The most that a model has of each profile, and its arguments.
_PROFILES = {
    "SIE": (1, ("theta_E", "e1", "e2", *_PLACE)),
    "SHEAR": (1, ("gamma1", "gamma2", "ra_0", "dec_0")),
    "SIS": (5, ("theta_E", *_PLACE)),
    _SOURCE: (3, ("amp", "R_sersic", "n_sersic", "e1", "e2", *_PLACE)),
}
_SLOTS = [(name, keys) for name, (most, keys) in _PROFILES.items() for _ in range(most)]
WIDTH = len(COLUMNS) + sum(len(keys) for _, keys in _SLOTS)
Profiles = list[tuple[str, dict[str, float]]]


def keywords(profiles: Profiles, *, is_in_pixels: bool) -> dict[str, Any]:
    """Named profiles and their arguments, in the lists that lenstronomy takes."""
    lenses = [each for each in profiles if each[0] != _SOURCE]
    sources = [each for each in profiles if each[0] == _SOURCE]
    return {
        "unit": "pixel" if is_in_pixels else "arcsec",
        "kwargs_model": {
            "lens_model_list": [name for name, _ in lenses],
            "source_light_model_list": [name for name, _ in sources],
        },
        "kwargs_lens": [arguments for _, arguments in lenses],
        "kwargs_source": [arguments for _, arguments in sources],
    }


def packed(row: Mapping[str, Any], model: Mapping[str, Any]) -> Floats:
    """`WIDTH` numbers, from the `COLUMNS` and the `keywords`. An absent profile is NaN."""
    values = [row["model_verdict"] == ModelVerdict.LENS, *(row[name] for name in COLUMNS[1:])]
    names = [name for names in model["kwargs_model"].values() for name in names]
    waiting = list(zip(names, model["kwargs_lens"] + model["kwargs_source"], strict=True))
    for name, keys in _SLOTS:
        arguments = waiting.pop(0)[1] if waiting and waiting[0][0] == name else {}
        values += [arguments.get(key, np.nan) for key in keys]
    return np.array(values, np.float32)


def columns_of(rows: Floats) -> dict[str, np.ndarray]:
    """Of (model, `WIDTH`) numbers. A row of NaN gives empty cells."""
    columns: dict[str, np.ndarray] = dict(zip(COLUMNS, rows.T, strict=False))
    words = np.array([ModelVerdict.UNDECIDED.value, ModelVerdict.LENS.value, ""], object)
    columns["model_verdict"] = words[np.nan_to_num(columns["model_verdict"], nan=2).astype(int)]
    columns["images"] = np.ma.masked_less(
        np.nan_to_num(columns["images"], nan=-1).astype(np.int32), 0
    )
    return columns


def keywords_of(row: Floats) -> dict[str, Any]:
    """The `keywords` that were packed."""
    values = iter(row[len(COLUMNS) :].tolist())
    profiles = [(name, {key: next(values) for key in keys}) for name, keys in _SLOTS]
    present = [each for each in profiles if not np.isnan(list(each[1].values())).any()]
    return keywords(present, is_in_pixels=np.isnan(row[COLUMNS.index("radius_arcsec")]))


class QuotedRadius(NamedTuple):
    """The Einstein radius that a paper gives, in any one unit."""

    value: float = np.nan
    error: float = np.nan
    is_quick: bool = False

    @classmethod
    def best_of(cls, drawn: float, model: Sequence[Any], quick: float) -> "QuotedRadius":
        """A circle drawn by hand, else a model that is called a lens, else the quick estimate.

        `model` is its verdict, radius and error.
        """
        if np.isfinite(drawn):
            return cls(drawn)
        return cls(*model[1:]) if model[0] == ModelVerdict.LENS else cls(quick, is_quick=True)

    def text(self, places: int) -> str:
        if not np.isfinite(self.value):
            return ""
        error = max(self.error, 10.0**-places)  # so that a small one is not rounded to nothing
        ending = f" ± {error:.{places}f}" if np.isfinite(self.error) else ""
        return f"{'≈ ' * self.is_quick}{self.value:.{places}f}{ending}"
