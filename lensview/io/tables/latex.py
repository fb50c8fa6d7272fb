"""Write a table as LaTeX that needs no package."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lensview.io.atomic import write_bytes

_ROWS_ON_A_PAGE = 50
_SIGNS = {sign: f"\\{sign}" for sign in "&%$#_{}"}
_SIGNS |= {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"$\backslash$"}
_SIGNS |= {"<": "$<$", ">": "$>$", "|": "$|$", '"': "''", "−": "$-$", "–": "--", "″": "$''$"}
_ACCENTS = {
    "\u0300": "`",
    "\u0301": "'",
    "\u0302": "^",
    "\u0303": "~",
    "\u0308": '"',
    "\u0327": "c",
}
_BEFORE = r"""% This compiles by itself, and can also be \input in a paper.
\expandafter\ifx\csname @nodocument\endcsname\relax \def\lensviewend{}\else
  \documentclass{article}\usepackage[margin=12mm]{geometry}\pagestyle{empty}
  \def\lensviewend{\end{document}}\begin{document}
\fi
"""


class Column(NamedTuple):
    """All of it is LaTeX."""

    title: str
    unit: str
    cells: Sequence[str]
    alignment: str = "r"


def escaped(text: str) -> str:
    """A letter that LaTeX's own fonts lack is written as its code."""

    def letter(sign: str) -> str:
        parts = unicodedata.normalize("NFD", sign)
        base, accent = parts[0], parts[1:]
        if sign in _SIGNS or (sign.isascii() and sign.isprintable()):
            return _SIGNS.get(sign, sign)
        if base.isascii() and base.isalpha() and accent in _ACCENTS:
            return f"\\{_ACCENTS[accent]}{{{base}}}"
        return f"[U+{ord(sign):04X}]"

    return "".join(map(letter, unicodedata.normalize("NFC", " ".join(text.split()))))


def write_latex(columns: Sequence[Column], caption: str, path: Path) -> None:
    """A float for each page, as a long table cannot span the two columns of a journal."""
    rows = list(zip(*(column.cells for column in columns), strict=True))
    floats = []
    for start in range(0, len(rows), _ROWS_ON_A_PAGE):
        lines = [
            r"\begin{table*}",
            r"\addtocounter{table}{-1}\caption{Continued.}" if start else rf"\caption{{{caption}}}",
            r"\smallskip\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\begin{{tabular}}{{{''.join(column.alignment for column in columns)}}}",
            r"\hline\hline",
            _row([column.title for column in columns]),
            _row([column.unit for column in columns]),
            r"\hline",
            *map(_row, rows[start : start + _ROWS_ON_A_PAGE]),
            r"\hline",
            r"\end{tabular}",
            r"\end{table*}",
        ]
        floats.append("\n".join(lines))
    body = "\n\\clearpage\n".join(floats)
    write_bytes(path, f"{_BEFORE}{body}\n\\lensviewend\n".encode())


def _row(cells: Sequence[str]) -> str:
    line = " & ".join(cells)
    # LaTeX would take either of these for an option of the line break before it.
    return "{}" * line.startswith(("[", "*")) + line + r" \\"
