"""Grades as other tools write them: Qt-stamp-visualizer, imgmarker, or any table of id and grade."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from lensview.model.catalogue import Catalogue, plain
from lensview.model.errors import LensviewError
from lensview.model.grades import GRADES, INTERESTING, MARKED, REJECTED, Label, Scheme, pass_ledger

GRADE_COLUMNS = "grade classification categories label class"
_OLD_GRADES = {"sl": "A", "l": "A", "ml": "B", "fl": "C", "sa": "C", "nl": "X"}
_NOTHING = {"", "empty", "none", "nan", "-", "na", "n/a"}
_GRADER_IN_NAME = re.compile(
    r"classification_(?:single|mosaic(?:_autosave)?)_(.+?)(?:_\d+){1,4}|(.+)_images"
)
_SCORE_LIKE = re.compile(r"score|prob|pred|zoobot|logit|^p$|^plens$")
Entry = tuple[int, str, Label]  # the table's row, the ledger, and a label with no id yet


def grader_in_name(path: Path) -> str | None:
    match = _GRADER_IN_NAME.fullmatch(path.stem)
    return (match[1] or match[2]) if match else None


def grade_entries(
    table: Catalogue, scheme: Scheme, renames: Mapping[str, str], column: str | None
) -> list[Entry]:
    """A grade that the scheme does not know is kept as it is, unless `renames` translates it."""
    if column is None:
        return []
    seconds = np.full(len(table), np.nan)
    with suppress(LensviewError):  # "time" can also be a date
        seconds = table.numbers(table.require("seconds time", "time"))
    if table.find("grid_pos"):
        return _mosaic_entries(table, table.numbers(column), seconds)

    known = {name.casefold(): name for name in (grade.name for grade in scheme.grades)}
    known = _OLD_GRADES | known | {old.casefold(): new for old, new in renames.items()}
    tag_names = {tag.casefold(): tag for tag in scheme.tags}
    extras = (
        table.text(name) if (name := table.find(names)) else [""] * len(table)
        for names in ("subclassification tags", "comment comments notes note remarks")
    )
    entries = []
    for row, (cell, tag_cell, comment) in enumerate(zip(table.text(column), *extras, strict=True)):
        words, tags = [cell.removesuffix(".0")], re.split(r"\s*,\s*", tag_cell)
        if plain(column) == "categories":  # imgmarker's may be grades or not, several at once
            words = sorted(cell.split("+"), key=lambda word: word.casefold() not in known)
            tags += words[1:]
        grade = "" if words[0].casefold() in _NOTHING else known.get(words[0].casefold(), words[0])
        tags = [
            tag_names.get(t.casefold(), t)
            for t in tags
            if t.casefold() not in _NOTHING and t != cell
        ]
        # Qt-stamp-visualizer fills an empty comment with the grade.
        is_filler = comment in ("None", "Empty") or (
            plain(column) == "classification" and comment in (cell, tag_cell)
        )
        label = Label(
            "",
            grade=grade,
            tags=",".join(tags),
            comment="" if is_filler else comment,
            source="imported",
            seconds=float(seconds[row]),
        )
        if not label.is_empty:
            entries.append((row, GRADES, label))
    return entries


def _mosaic_entries(table: Catalogue, codes: np.ndarray, seconds: np.ndarray) -> list[Entry]:
    if len(odd := set(codes[np.isfinite(codes)].tolist()) - {0, 1, 2}):
        raise LensviewError(
            f"{table.origin}: {odd.pop():g} is not a mosaic mark; they are 0, 1 and 2"
        )
    return [
        (
            row,
            pass_ledger(1),
            Label("", grade=(REJECTED, MARKED, INTERESTING)[int(code)], source="imported"),
        )
        for row, (code, time) in enumerate(zip(codes, seconds, strict=True))
        if code > 0 or (code == 0 and time != 0)  # a page that nobody saw has no time
    ]


def score_columns(table: Catalogue) -> list[str]:
    return [
        name
        for name in table.columns
        if _SCORE_LIKE.search(plain(name)) and table.typed(name).dtype.kind == "f"
    ]


def grader_columns(table: Catalogue) -> dict[str, str]:
    """Columns such as grade_ana, by grader."""
    return {
        name[6:]: name
        for name in table.columns
        if name.casefold().startswith("grade_") and name[6:]
    }
