"""A table that the user supplied, such as a catalogue or a list of grades."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lensview.model.arrays import Floats
from lensview.model.errors import LensviewError

_ID_NAMES = (
    "id idstr objectid objid sourceid name objectname object designation filename file image number "
    "ids names objectids path filepath"
)
_MISSING = {"", "nan", "none", "null", "na", "n/a", "<na>", "-", "--", "empty"}
# What a spreadsheet shows where a formula failed, in any language: #DIV/0!, #N/A, #WERT!, Err:502.
_FORMULA_ERROR = re.compile(r"#[^\W\d][\w/.]*[!?]?|#[¡¿].*|#+|Err:\d+")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}({re.escape(mark)}\d{{3}})+") for mark in ",."}
_ROUNDED_ID = re.compile(r"-?\d[.,]\d+E\+\d\d")


def plain(name: str) -> str:
    """A column's name without case, spacing, punctuation or a unit in brackets."""
    return re.sub(r"[\W_]", "", re.sub(r"(?<=\S)\s*[(\[].*", "", name)).casefold()


def unit_in(name: str) -> str:
    """What a column's name has in brackets."""
    return "".join(re.findall(r"[(\[](.*)[)\]]", name))


def is_missing(text: str) -> bool:
    """Whether a cell's text stands for no value."""
    return text.casefold() in _MISSING or bool(_FORMULA_ERROR.fullmatch(text))


@dataclass(frozen=True, eq=False)
class Catalogue:
    """A table by column. Text stays text until numbers are asked for, so that no id loses a digit."""

    origin: str
    columns: dict[str, np.ndarray]
    units: dict[str, str]
    decimal_comma: bool = False  # what the file's separator suggests

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def only(self, rows: np.ndarray) -> "Catalogue":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Catalogue(self.origin, columns, self.units, self.decimal_comma)

    def find(self, names: str | Iterable[str]) -> str | None:
        """The first column that goes by one of these names."""
        known = {plain(name): name for name in reversed(self.columns)}
        wanted = names.split() if isinstance(names, str) else names
        return next(
            (n if n in self.columns else known[plain(n)] for n in wanted if plain(n) in known), None
        )

    def require(self, names: str | Iterable[str], meaning: str) -> str:
        if name := self.find(names):
            return name
        shown = ", ".join(list(self.columns)[:12]) + (", …" if len(self.columns) > 12 else "")
        raise LensviewError(f"{self.origin} has no {meaning} column; it has {shown}")

    def text(self, name: str) -> list[str]:
        values = self.columns[name]
        if values.dtype.kind in "OT":
            return np.ma.filled(values, "").tolist()  # type: ignore[no-any-return]
        return list(
            np.where(np.ma.getmaskarray(values), "", np.ma.getdata(values).astype(str)).tolist()
        )

    def text_or_blanks(self, names: str) -> list[str]:
        """The text of the first column with one of these names, or blanks if there is none."""
        return self.text(name) if (name := self.find(names)) else [""] * len(self)

    @property
    def id_column(self) -> str | None:
        return self.find(_ID_NAMES)

    def ids(self) -> list[str]:
        try:
            ids = self.text(column := self.require(_ID_NAMES, "id"))
        except LensviewError as error:
            raise LensviewError(f"{error}. Give the column of ids the heading id") from None
        if self.columns[column].dtype.kind == "f":
            ids = [name.removesuffix(".0") for name in ids]
        if "E+" in "".join(ids) and (rounded := next(filter(_ROUNDED_ID.fullmatch, ids), None)):
            raise LensviewError(
                f"{self.origin}: a spreadsheet has rounded the id {rounded}; save that column as text"
            )
        return ids

    def numbers(self, name: str) -> Floats:
        """A column as numbers, with NaN for an empty cell. Raises `LensviewError` for other text."""
        values = self.columns[name]
        if values.dtype.kind in "biuf":
            return np.ma.filled(values.astype(float), np.nan)
        texts = [text.replace("−", "-") for text in self.text(name)]
        try:
            return np.array([text or "nan" for text in texts], float)
        except ValueError:
            texts = [re.sub(r"(?<=\d)[\s'](?=\d{3}\b)", "", text) for text in texts]
            grouping = self._grouping_mark(name, texts)
            return np.array([self._number(name, text, grouping) for text in texts])

    def _grouping_mark(self, name: str, texts: list[str]) -> str:
        """Whichever of the comma and the point is not this column's decimal mark."""
        with_comma = [text for text in texts if "," in text]
        if not with_comma or any(text.rfind(".") > text.rfind(",") for text in with_comma):
            return ","
        if self.decimal_comma or not all(map(_GROUPED[","].fullmatch, with_comma)):
            return "."
        if any("." in text or text.count(",") > 1 for text in texts):
            return ","
        raise LensviewError(
            f"{self.origin}: cannot tell whether {with_comma[0]} in column {name} has a decimal "
            "comma; save the numbers with a decimal point and no thousands separator"
        )

    def _number(self, name: str, text: str, grouping: str) -> float:
        if is_missing(text):
            return np.nan
        whole = text.partition("," if grouping == "." else ".")[0]
        ungrouped = text.replace(grouping, "") if _GROUPED[grouping].fullmatch(whole) else text
        try:
            return float(ungrouped.replace(",", "."))
        except ValueError:
            raise LensviewError(
                f"{self.origin}: “{text}” in column {name} is not a number"
            ) from None

    def flags(self, name: str) -> np.ndarray:
        """A yes-or-no column, however it is spelt."""
        meanings = dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y"), True)
        meanings |= dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n"), False)
        try:
            return np.array([meanings[text.casefold()] for text in self.text(name)], bool)
        except KeyError as error:
            raise LensviewError(
                f"{self.origin}: {error} in column {name} is neither 1 nor 0"
            ) from None

    def typed(self, name: str) -> np.ndarray:
        """A column as numbers, if it holds nothing else and no digit would be lost; otherwise as text."""
        if self.columns[name].dtype.kind == "T":
            return self.columns[name]
        try:
            values = self.numbers(name)
            if name != self.id_column and not (np.abs(values) > 2**53).any():
                return values
        except LensviewError:
            pass
        return np.array(self.text(name), np.dtypes.StringDType())
