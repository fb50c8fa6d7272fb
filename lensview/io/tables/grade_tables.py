"""Grades as other tools write them: Qt-stamp-visualizer, imgmarker, or any table of id and grade."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from lensview.model.catalogue import Catalogue, is_missing, plain
from lensview.model.errors import LensviewError
from lensview.model.labels.grades import (
    GRADES,
    IMPORTED,
    INTERESTING,
    MARKED,
    REJECTED,
    Label,
    pass_ledger,
)
from lensview.model.labels.scheme import Scheme

GRADE_COLUMNS = "grade classification categories label class"
GRADER_COLUMNS = "grader user classifier user_name volunteer"
# Those of Qt-stamp-visualizer's earlier versions. It writes them in capitals, unlike the Hubble type Sa.
_OLD_GRADES = {"SL": "A", "L": "A", "ML": "B", "FL": "C", "SA": "C", "NL": "X"}
# What follows the counts, such as -(1) or " copy", only tells one file from another.
_QT_STAMP_NAME = re.compile(
    r".*?classification_(?:single|mosaic(?:_autosave)?)_(.*?)(?:_\d+){1,4}(?:\W.*|_[^\d]+\d*)?",
    re.I,
)
_IMGMARKER_NAME = re.compile(r"(.+)_images(?:[\W_].*)?")
_ASTRONOMALY_COLUMN, _ASTRONOMALY_UNLABELLED = "humanlabel", ("-1", "-1.0")
_LISTED = 5
Entry = tuple[int, str, Label]  # the table's row, the ledger, and a label with no id yet


def grader_in_name(path: Path, table: Catalogue) -> str:
    """The grader's name as another tool put it in the file's name, or "" if there is none."""
    match = _QT_STAMP_NAME.fullmatch(path.stem)
    if not match and table.find("categories"):
        match = _IMGMARKER_NAME.fullmatch(path.stem)
    return match[1] if match else ""


class GradeWords:
    """What the words in a table mean in the scheme. `renames` are the user's own translations."""

    def __init__(self, scheme: Scheme, renames: Mapping[str, str]) -> None:
        self._from_default = scheme.grades_renamed_since(Scheme())
        former = self._from_default | {old: now for now, old in scheme.first_grade_names.items()}
        own = {name: name for name in scheme.names}
        self._grades = {word.casefold(): grade for word, grade in (former | own).items()}
        self._grades |= {
            old.casefold(): self._grades.get(new.casefold(), new) for old, new in renames.items()
        }
        self._exact = own | {old: self._grades[old.casefold()] for old in renames}
        tags = {old: now for now, old in scheme.first_tag_names.items()} | {
            t: t for t in scheme.tags
        }
        self._tags = {word.casefold(): tag for word, tag in tags.items()}

    def known(self, word: str, *, is_qt_stamp: bool = False) -> str | None:
        word = word.removesuffix(".0")
        grade = self._exact.get(word) or self._grades.get(word.casefold())
        if grade is None and is_qt_stamp and (usual := _OLD_GRADES.get(word)):
            return self._from_default.get(usual, usual)
        return grade

    def grade(self, word: str, *, is_qt_stamp: bool = False) -> str:
        """The scheme's grade for a word. A word that the scheme does not know is kept as it is."""
        known = self.known(word, is_qt_stamp=is_qt_stamp)
        return known or ("" if is_missing(word) else word.removesuffix(".0"))

    def tags(self, words: list[str]) -> str:
        return ",".join(self._tags.get(w.casefold(), w) for w in words if not is_missing(w))


def grade_column(table: Catalogue, words: GradeWords) -> str | None:
    """The column of grades, if any. One such as `class` counts only if it mostly holds grades."""
    column = table.find(GRADE_COLUMNS)
    if column is None or plain(column) in ("grade", "categories") or table.find("grid_pos"):
        return column
    counts = Counter(cell for cell in table.text(column) if not is_missing(cell))
    others = [
        cell for cell in counts if not words.known(cell, is_qt_stamp=_is_qt_stamp(table, column))
    ]
    strangers = sum(counts[cell] for cell in others)
    if strangers == counts.total() and plain(column) == "class":
        return None  # most likely a Hubble type, or STAR and GALAXY
    if counts.total() / 2 <= strangers < counts.total():
        alike = next(cell for cell in counts if cell not in others)
        raise LensviewError(
            f"{table.origin}: cannot tell whether {alike} in column {column} is a grade, since the "
            f"column also holds {', '.join(others[:_LISTED])}; if it is, give --grade {column}"
        )
    return column


def _is_qt_stamp(table: Catalogue, column: str) -> bool:
    return plain(column) == "classification" and bool(table.find("file_name"))


def grade_entries(table: Catalogue, words: GradeWords, column: str) -> list[Entry]:
    seconds = np.full(len(table), np.nan)
    with suppress(LensviewError):  # "time" can also be a date
        seconds = table.numbers(table.require("seconds time", "time"))
    if table.find("grid_pos"):
        return _mosaic_entries(table, table.numbers(column), seconds)
    extras = map(
        table.text_or_blanks, ("subclassification tags", "comment comments notes note remarks")
    )
    is_qt_stamp = _is_qt_stamp(table, column)
    entries = []
    for row, (cell, tag_cell, comment) in enumerate(zip(table.text(column), *extras, strict=True)):
        is_unlabelled = plain(column) == _ASTRONOMALY_COLUMN and cell in _ASTRONOMALY_UNLABELLED
        word = "" if is_unlabelled else cell
        tags = re.split(r"\s*,\s*", tag_cell)
        if plain(column) == "categories":  # imgmarker's may be grades or not, several at once
            categories = cell.split("+")
            grades = [each for each in categories if words.known(each)]
            if len(set(map(words.known, grades))) > 1:
                raise LensviewError(f"{table.origin}: “{cell}” names more than one grade")
            word = (grades or categories)[0]
            tags += [each for each in categories if each != word]
        # Qt-stamp-visualizer fills an empty comment with the grade.
        is_filler = comment in ("None", "Empty") or (
            plain(column) == "classification" and comment in (cell, tag_cell)
        )
        label = Label(
            "",
            grade=words.grade(word, is_qt_stamp=is_qt_stamp),
            tags=words.tags([tag for tag in tags if tag != cell]),
            comment="" if is_filler else comment,
            source=IMPORTED,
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
    marks = REJECTED, MARKED, INTERESTING
    return [
        (row, pass_ledger(1), Label("", grade=marks[int(code)], source=IMPORTED))
        for row, (code, time) in enumerate(zip(codes, seconds, strict=True))
        if code > 0 or (code == 0 and time != 0)  # a page that nobody saw has no time
    ]


def grader_columns(table: Catalogue) -> dict[str, str]:
    """Columns such as grade_ana, by grader."""
    return {
        name[6:]: name
        for name in table.columns
        if name.casefold().startswith("grade_") and name[6:]
    }
