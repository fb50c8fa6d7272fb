"""Scores as classifiers write them: Zoobot, Astronomaly, or any table of id and score."""

import re
from dataclasses import replace

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.catalogue import Catalogue, is_missing, plain
from lensview.model.errors import LensviewError

_SCORE_LIKE = re.compile(r"score|prob|pred|zoobot|logit|^p$|^plens$")
_NUMBER_LIKE = re.compile(r"[-−+]?[\d.,][\d.,' ]*(e[-+]?\d+)?|\[[-+\d\s.,;e\[\]]+\]", re.I)
_NO_SCORES = ("ra", "dec", "idstr", "index", "column1")
_MOST_ANSWERS = 100  # Galaxy Zoo has fewer; more are a network's features


def score_columns(table: Catalogue) -> list[str]:
    """The columns that are named like a score and hold mostly numbers."""
    personal = ("grade_", "tags_", "comment_", "mosaic_", "time_")  # as in grade_probst
    return [
        name
        for name in table.columns
        if _SCORE_LIKE.search(plain(name))
        and not (name.startswith(personal) and "mean_vote" in table.columns)
        and _holds_numbers(table, name)
    ]


def zoobot_answers(table: Catalogue) -> list[str]:
    """Zoobot's later versions call each score by its answer alone, beside a column `id_str`."""
    names = (name for name in table.columns if plain(name) not in _NO_SCORES)
    answers = [name for name in names if table.find("id_str") and _holds_numbers(table, name)]
    return answers if len(answers) <= _MOST_ANSWERS else []


def _holds_numbers(table: Catalogue, name: str) -> bool:
    if table.columns[name].dtype.kind in "biuf":
        return True
    cells = [cell for cell in table.text(name) if not is_missing(cell)]
    return bool(cells) and sum(map(bool, map(_NUMBER_LIKE.fullmatch, cells))) >= len(cells) / 2


def scores_in(table: Catalogue, name: str) -> Floats:
    """A column's numbers. A list, as Zoobot writes for its passes with dropout, gives its mean."""
    if table.columns[name].dtype.kind in "biuf":
        return table.numbers(name)

    def mean(cell: str) -> str:
        try:
            values = [float(word) for word in re.findall(r"[^][\s,;]+", cell)]
        except ValueError:
            raise LensviewError(
                f"{table.origin}: “{cell}” in column {name} is not a list of numbers"
            ) from None
        return f"{np.mean(values):.9e}" if values else ""

    cells = [mean(cell) if cell.startswith("[") else cell for cell in table.text(name)]
    return replace(table, columns={name: np.array(cells, object)}).numbers(name)
