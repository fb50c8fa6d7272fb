"""Write a table as LaTeX that needs no package."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lensview.io.atomic import write_bytes

_ROWS_ON_A_PAGE = 50
_SIGNS = {sign: f"\\{sign}" for sign in "&%$#_{}"}
_SIGNS |= {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"$\backslash$"}
_SIGNS |= {"<": "$<$", ">": "$>$", "|": "$|$", '"': "''", "−": "$-$", "–": "--", "″": "$''$"}
_SIGNS |= {"—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "„": ",,", "…": r"\dots{}"}
_SIGNS |= {"′": "$'$", "°": r"$^\circ$", "☉": r"$_\odot$", "¿": "?`", "¡": "!`", "ϕ": r"$\phi$"}
_SIGNS |= {"ς": r"$\varsigma$", "ε": r"$\varepsilon$", "φ": r"$\varphi$", "‐": "-"}
_SIGNS |= {"ϑ": r"$\vartheta$", "≲": r"$\stackrel<\sim$", "≳": r"$\stackrel>\sim$"}
_COMMANDS = "ß ss ø o Ø O ł l Ł L æ ae Æ AE œ oe Œ OE ı i § S ¶ P † dag ‡ ddag £ pounds © copyright"
_MATHS = (
    "± pm ∓ mp × times ÷ div · cdot ⋅ cdot • bullet ≈ approx ∼ sim ≃ simeq ≡ equiv ≠ neq ≤ leq ≥ geq "
    "≪ ll ≫ gg ∝ propto ∞ infty √ surd → rightarrow ← leftarrow ↔ leftrightarrow ⇒ Rightarrow "
    "⊙ odot ⊕ oplus ⋆ star ★ star ∂ partial ∇ nabla ∑ sum ∫ int ∈ in ℓ ell ⟨ langle ⟩ rangle ∆ Delta"
)
for _pairs, _form in ((_COMMANDS.split(), "\\%s{}"), (_MATHS.split(), "$\\%s$")):
    _SIGNS |= {sign: _form % name for sign, name in zip(_pairs[::2], _pairs[1::2], strict=True)}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307", "`'^~=u.", strict=True))
_ACCENTS |= dict(zip("\u0308\u030a\u030b\u030c\u0323\u0326\u0327", '"rHvdcc', strict=True))
# LaTeX has no name for these.
_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_CODE = re.compile(r"\[U\+([0-9A-F]{4,5})\]")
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
    return "".join(map(_letter, unicodedata.normalize("NFC", " ".join(text.split()))))


def _letter(sign: str) -> str:
    if sign in _SIGNS or (sign.isascii() and sign.isprintable()):
        return _SIGNS.get(sign, sign)
    if sign in _LIKE_LATIN:
        return _LIKE_LATIN[sign]
    name = unicodedata.name(sign, "").lower().replace("lamda", "lambda")
    if "Α" <= sign <= "ω" and (greek := re.fullmatch(r"greek (small|capital) letter (\w+)", name)):
        return f"$\\{greek[2] if greek[1] == 'small' else greek[2].title()}$"
    base, *accents = list(unicodedata.normalize("NFD", sign))
    if base.isascii() and accents and set(accents) <= _ACCENTS.keys():
        for accent in accents:
            base = f"\\{_ACCENTS[accent]}{{{base}}}"
        return base
    if (plain := unicodedata.normalize("NFKC", sign)) != sign:
        kind = unicodedata.decomposition(sign).partition(" ")[0]
        text = escaped(plain.replace("⁄", "/"))
        return {"<super>": r"\textsuperscript{%s}", "<sub>": r"\textsubscript{%s}"}.get(
            kind, "%s"
        ) % text
    return f"[U+{ord(sign):04X}]"


def write_latex(columns: Sequence[Column], caption: str, path: Path) -> str:
    """A float for each page, as a long table cannot span the two columns of a journal.

    Returns the letters that stand in it as their codes.
    """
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
    return "".join(dict.fromkeys(chr(int(code, 16)) for code in _CODE.findall(body)))


def _row(cells: Sequence[str]) -> str:
    line = " & ".join(cells)
    # LaTeX would take either of these for an option of the line break before it.
    return "{}" * line.startswith(("[", "*")) + line + r" \\"
