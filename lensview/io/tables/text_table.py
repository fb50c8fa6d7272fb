"""Delimited text, as programs and spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import islice

import numpy as np

from lensview.io.tables.writing import from_spreadsheet_text
from lensview.model.catalogue import Catalogue, plain, unit_in
from lensview.model.errors import LensviewError

_SEPARATORS = ",;\t| "
_SAMPLE_ROWS = 200
_HEADINGS = set("id name filename file image ra dec grade classification label islens".split())
_HEADINGS |= {"score", "idstr", "username", "annotations"}
_RULE = re.compile(r"[-=:+ ]+")
csv.field_size_limit(2**31 - 1)  # a comment, or the marks on an object, can be very long


def parse_text_table(text: str, origin: str) -> Catalogue:
    """Finds the separator and the header, past any title, comment or empty rows."""
    text = re.sub(r"\A\"?sep=.\"?\s*?[\r\n]", "", text)
    # A quoted id that begins like a comment is guarded, as lensview itself would have written it.
    text = re.sub(r'(?m)^"(?=#( [^"]*)?"[,;\t|][^,;\t|\r\n])', "\"'", text)
    separator = max(_SEPARATORS, key=lambda mark: _fitness(text, mark))
    try:
        rows = list(_rows(text, separator))
    except csv.Error as error:
        raise LensviewError(f"{origin} is not a table that lensview can read ({error})") from error
    if not rows:
        raise LensviewError(f"{origin} is empty")
    start = _header_position([cells for _, cells in rows[:_SAMPLE_ROWS]])
    header = [rows[start][1][0].removeprefix("'#").lstrip("# "), *rows[start][1][1:]]
    header = header[1:] if separator == " " and not header[0] else header
    body = []
    for line, cells in rows[start + 1 :]:
        if (
            cells == rows[start][1]
            or _is_comment(cells)
            or all(map(_RULE.fullmatch, filter(None, cells)))
        ):
            continue
        if any(cells[len(header) :]) or (separator == " " and len(cells) < len(header)):
            raise LensviewError(
                f"{origin}, line {line}: {len(cells)} values under {len(header)} headings"
            )
        body.append(cells[: len(header)] + [""] * (len(header) - len(cells)))
    columns: dict[str, np.ndarray] = {}
    units = {}
    for number, name in enumerate(header):
        values = [from_spreadsheet_text(cells[number]) for cells in body]
        if name in columns:
            if values == columns[name].tolist():
                continue
            raise LensviewError(f"{origin} has two different columns called {name}")
        if name or any(values):
            columns[name or f"column {number + 1}"] = np.array(values, object)
            units[name] = unit_in(name)
    return Catalogue(origin, columns, units, decimal_comma=separator == ";")


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield reader.line_num, cells[:-1] if separator == " " and not cells[-1] else cells


def _is_comment(cells: list[str]) -> bool:
    return (
        cells[0] == "#" or cells[0].startswith("# ") or (cells[0][:1] == "#" and not any(cells[1:]))
    )


def _fitness(text: str, separator: str) -> tuple[bool, float]:
    """A sort key for separators: whether one isolates a known heading, then how evenly it splits."""
    try:
        rows = [cells for _, cells in islice(_rows(text[:200_000], separator), _SAMPLE_ROWS)]
    except csv.Error:
        return False, -1
    widths = Counter(len(cells) for cells in rows if len(cells) > 1 and not _is_comment(cells))
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    named = any(
        plain(c) in _HEADINGS for cells in rows if len(cells) >= width or not count for c in cells
    )
    # A space also turns up inside cells, so it must do clearly better to win.
    return named, count * (0.6 if separator == " " else 1) + min(width, 50) / 100


def _header_position(rows: list[list[str]]) -> int:
    """The header is the first of the fullest rows, since titles and notes fill fewer cells."""
    filled = [sum(map(bool, cells)) for cells in rows]
    known = [sum(plain(cell) in _HEADINGS for cell in cells) for cells in rows]
    # pandas leaves the heading of its index empty.
    filled = [
        n + (not cells[0] and all(cell[:1].isalpha() for cell in cells[1:]))
        for n, cells in zip(filled, rows, strict=True)
    ]
    usual = Counter(filled).most_common(1)[0][0] if len(rows) > 2 else max(filled)
    full = [n for n, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2))]
    named = [n for n in full if known[n]]
    if named:
        return max(named, key=lambda n: (min(known[n], 2), not _is_comment(rows[n]), -n))
    return next((n for n in full if not _is_comment(rows[n])), full[0])
