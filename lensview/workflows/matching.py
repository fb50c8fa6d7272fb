"""Find which objects the rows of someone else's table refer to."""

from collections.abc import Sequence

import numpy as np

from lensview.io.layouts.names import parse_name, stem
from lensview.model.arrays import Ints
from lensview.model.stamp import Objects


def rows_by_id(objects: Objects, names: Sequence[str]) -> Ints:
    """The row of each name, or -1. A name may be a file's, with its folder and suffix."""
    folded = {name.casefold(): row for name, row in objects.row_of.items()}

    def row_of(name: str) -> int:
        base = name.replace("\\", "/").rpartition("/")[2]
        forms = (name, stem(name), base, stem(base), parse_name(stem(base) or "").rest)
        return next((folded[f.casefold()] for f in forms if f and f.casefold() in folded), -1)

    return np.array([row_of(name) for name in names], int)
