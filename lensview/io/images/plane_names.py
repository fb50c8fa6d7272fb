"""Call an object's planes by names that `--role` takes, and show them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from lensview.io.images.bands import Plane, Window
from lensview.io.images.readers import stem
from lensview.model.reading import PlaneSummary, users_word

_MOST_SIDE_PX = 512  # enough of a tile to tell what it is


def words_of(name: str) -> list[str]:
    return re.split(r"[_. /-]", (stem(name) or name).lower())


def plane_names(planes: Sequence[Plane]) -> list[str]:
    """For each plane: the word that sets its file apart, its extension, or its place in a cube."""
    first = next((plane for plane in planes if plane.role == "image"), planes[0])
    files = {plane.file for plane in planes}
    arrays = {(plane.file, plane.array.key): plane.array for plane in planes}
    in_file = Counter(file for file, _ in arrays)
    alike = Counter((file, array.name.lower()) for (file, _), array in arrays.items())
    images = {plane.file for plane in planes if plane.role == "image"}

    def name_of(plane: Plane) -> str:
        array = plane.array
        others = files if plane.file in images else images
        usual = {word for file in others - {plane.file} for word in words_of(file)}
        own = [word for word in words_of(plane.file) if word not in usual and not word.isdecimal()]
        if own and len(files) > 1 and in_file[plane.file] == 1:
            return own[-1]
        if plane.number and array is first.array:
            return f"plane{plane.number}"
        is_unique = array.name and alike[plane.file, array.name.lower()] == 1
        return array.key if not (is_unique and array.key.isdecimal()) else array.name

    return [name_of(plane).rpartition("/")[2] for plane in planes]


def middle_of(plane: Plane) -> Window:
    height, width = plane.shape
    top, left = (max(length - _MOST_SIDE_PX, 0) // 2 for length in plane.shape)
    return np.s_[top : height - top, left : width - left]


def summaries(planes: Sequence[Plane]) -> list[PlaneSummary]:
    """One for each name."""
    found: dict[str, PlaneSummary] = {}
    for name, plane in zip(plane_names(planes), planes, strict=True):
        if name not in found:
            pixels = plane.expanded(plane.read(middle_of(plane)))
            found[name] = PlaneSummary(name, users_word(plane.role), pixels)
    return list(found.values())
