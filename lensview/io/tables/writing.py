"""Write a table in the format that its name asks for."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO, StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

import numpy as np

from lensview.io.atomic import check_writable, replacing
from lensview.model.column_notes import Note, Notes
from lensview.model.errors import LensviewError
from lensview.model.quiet import quietly
from lensview.model.text import is_ragged, storable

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
# Text that begins as a comment does is guarded too, or its row would be skipped on reading.
_FORMULA = re.compile(r"'*([=@\t\r]|#( |$)|[+-](?![\w.+-]*$))")
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 10_000, 2**24
_FITS_BLOCK = 2880
_LONGEST_FITS_NAME = 60  # a card holds 68 characters, and a repeated name gets a number
_FULL_NAME_KEY = "TNAME"
_LONGEST_CARD = 68


def check_table_path(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise LensviewError(
            f"cannot tell the format of {path}; end its name in {', '.join(_FORMATS)}"
        )
    check_writable(path)


def write_table(columns: Columns, path: Path, notes: Notes | None = None) -> None:
    """NaN and masked values are written as empty. CSV has no place for the `notes`."""
    check_table_path(path)
    kind = _FORMATS[path.suffix.lower()]
    own = [(notes or {}).get(name, Note("")) for name in columns]
    # Astropy warns of a unit that it does not know, and of a name that is no XML identifier.
    with replacing(path) as temporary, quietly():
        if kind == "csv":
            with temporary.open("w", newline="", encoding="utf-8") as file:
                writer = csv.writer(file)
                writer.writerow(map(as_spreadsheet_text, columns))
                writer.writerows(zip(*map(_cells, columns.values()), strict=True))
        elif kind == "fits":
            _write_fits(columns, own, temporary)
        elif kind == "votable":
            _noted(as_table(columns), own).write(str(temporary), format=kind)
        else:
            temporary.write_bytes(_as_ecsv(_noted(as_table(columns, kind), own)).encode())


def _as_ecsv(table: "Table") -> str:
    """A row that begins with # would be read as a comment, so its first cell is quoted."""
    table.write(text := StringIO(), format="ascii.ecsv")
    lines = text.getvalue().splitlines()
    start = len(lines) - len(table)
    lines[start:] = [re.sub(r"^#\S*", r'"\g<0>"', line) for line in lines[start:]]
    return "\n".join([*lines, ""])


def _write_fits(columns: Columns, notes: Sequence[Note], path: Path) -> None:
    """A block of rows at a time, since FITS pads every cell of a column to the longest."""
    from astropy.io import fits

    texts = {
        name: [text.encode() for text in _texts(values)]
        for name, values in columns.items()
        if values.dtype.kind in "OU"
    }
    widths = {name: max([1, *map(len, cells)]) for name, cells in texts.items()}
    count = len(next(iter(columns.values())))
    step = _BYTES_AT_ONCE // (sum(widths.values()) + 8 * len(columns)) + 1
    with path.open("wb") as file:
        for rows in (slice(start, start + step) for start in range(0, count or 1, step)):
            block = {name: values[rows] for name, values in columns.items()}
            block |= {name: np.array(texts[name][rows], f"S{widths[name]}") for name in texts}
            _noted(_fits_table(block, notes), notes).write(whole := BytesIO(), format="fits")
            whole.seek(0)
            first, header = fits.Header.fromfile(whole), fits.Header.fromfile(whole)
            size = header["NAXIS1"] * header["NAXIS2"]
            if rows.start == 0:
                header["NAXIS2"] = count
                file.write((first.tostring() + header.tostring()).encode())
            file.write(whole.read(size))
        file.write(bytes(-file.tell() % _FITS_BLOCK))


def _noted(table: "Table", notes: Sequence[Note]) -> "Table":
    from astropy.units import Unit

    for column, note in zip(table.columns.values(), notes, strict=True):
        column.description = storable(note.description) or None
        column.unit = Unit(note.unit, parse_strict="silent") if note.unit else None
        column.meta.update({"ucd": note.ucd} if note.ucd else {})
    return table


def _fits_table(columns: Columns, notes: Sequence[Note]) -> "Table":
    """A table with short ASCII column names, as FITS needs. A card keeps each name that changed."""
    renamed: dict[str, np.ndarray] = {}
    cards = {}
    for number, (name, values) in enumerate(columns.items(), 1):
        letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
        short = re.sub(r"[^ -~]", "_", "".join(letters))[:_LONGEST_FITS_NAME]
        if short != name:
            short += f"_{number}" if short in columns or short in renamed else ""
            cards[f"{_FULL_NAME_KEY}{number}"] = quote(storable(name))
        renamed[short] = values
        note = notes[number - 1]
        for key, text in (("TCOMM", note.description), ("TUCD", note.ucd)):  # as TOPCAT reads them
            cards |= (
                {f"{key}{number}": re.sub(r"[^ -~]", "_", text)[:_LONGEST_CARD]} if text else {}
            )
    table = as_table(renamed)
    table.meta.update(cards)
    return table


def full_column_names(header: Any) -> dict[str, str]:
    """Map the shortened column names of a FITS table that lensview wrote to their full names."""
    return {
        header[f"TTYPE{key.removeprefix(_FULL_NAME_KEY)}"]: unquote(header[key])
        for key in header
        if re.fullmatch(rf"{_FULL_NAME_KEY}\d+", key)
    }


def as_table(columns: Columns, kind: str = "") -> "Table":
    from astropy.table import Table  # slow to import, and CSV does without

    table = Table()
    for name, values in columns.items():
        if values.dtype.kind in "OU":
            table[name] = _text_column(_texts(values), kind)
        else:
            missing = values.dtype.kind == "f" and np.isnan(values).any()
            table[name] = np.ma.masked_invalid(values) if missing else values
    return table


def _text_column(texts: list[str], kind: str) -> np.ndarray:
    """Cells of one width; or each of its own, where one is far longer than the rest.

    ECSV holds the second sort as JSON, which is also its only safe way to hold a line break.
    """
    has_breaks = kind == "ascii.ecsv" and any(
        text.splitlines() not in ([], [text]) for text in texts
    )
    if has_breaks or is_ragged(texts):
        return np.array(texts, object)
    return np.array(texts, str)


def as_spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def from_spreadsheet_text(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cells(values: np.ndarray) -> Iterator[str]:
    for start in range(0, len(values), _ROWS_AT_ONCE):
        part = values[start : start + _ROWS_AT_ONCE]
        if values.dtype.kind in "OU":
            yield from map(as_spreadsheet_text, _texts(part))
        else:
            text = np.ma.getdata(part).astype(str)
            yield from np.where(np.ma.getmaskarray(part) | (text == "nan"), "", text).tolist()


def _texts(values: np.ndarray) -> list[str]:
    return [storable(str(cell)) for cell in np.ma.filled(values, "").tolist()]


def columns_of(rows: Sequence[Mapping[str, Any]]) -> dict[str, np.ndarray]:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
