"""Write a table in the format that its name asks for."""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lensview.io.atomic import check_writable, replacing
from lensview.model.errors import LensviewError

if TYPE_CHECKING:
    from astropy.table import Table

Columns = Mapping[str, np.ndarray]
_FORMATS = {
    ".csv": "csv",
    ".ecsv": "ascii.ecsv",
    ".fits": "fits",
    ".vot": "votable",
    ".xml": "votable",
}
TABLE_SUFFIXES = tuple(_FORMATS)
# A sign followed only by a plain name, as in some ids, is harmless and must not change.
_FORMULA = re.compile(r"'*([=@\t\r]|[+-](?![\w.+-]*$))")
_ROWS_AT_ONCE = 10_000


def check_table_path(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise LensviewError(
            f"cannot tell the format of {path}; end its name in {', '.join(_FORMATS)}"
        )
    check_writable(path)


def write_table(columns: Columns, path: Path) -> None:
    """NaN and masked values are written as empty."""
    check_table_path(path)
    kind = _FORMATS[path.suffix.lower()]
    with replacing(path) as temporary:
        if kind == "csv":
            with temporary.open("w", newline="", encoding="utf-8") as file:
                writer = csv.writer(file)
                writer.writerow(map(as_spreadsheet_text, columns))
                writer.writerows(zip(*map(_cells, columns.values()), strict=True))
        else:
            as_table(columns, utf8_bytes=kind == "fits").write(str(temporary), format=kind)


def as_table(columns: Columns, *, utf8_bytes: bool = False) -> "Table":
    from astropy.table import Table  # slow to import, and CSV does without

    table = Table()
    for name, values in columns.items():
        if values.dtype.kind in "OU":
            text = np.ma.filled(values, "").astype(str)
            table[name] = np.char.encode(text) if utf8_bytes else text
        else:
            missing = values.dtype.kind == "f" and np.isnan(values).any()
            table[name] = np.ma.masked_invalid(values) if missing else values
    return table


def as_spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def from_spreadsheet_text(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cells(values: np.ndarray) -> Iterator[str]:
    for start in range(0, len(values), _ROWS_AT_ONCE):
        part = values[start : start + _ROWS_AT_ONCE]
        text = np.ma.getdata(part).astype(str)
        text[np.ma.getmaskarray(part)] = ""
        if values.dtype.kind in "OU":
            yield from map(as_spreadsheet_text, text.tolist())
        else:
            yield from np.where(text == "nan", "", text).tolist()
