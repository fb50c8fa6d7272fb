"""Choose rows of a table by conditions such as ``mag<21`` or ``grade=A,B``."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lensview.model.analysis import FitVerdict
from lensview.model.arrays import Mask
from lensview.model.catalogue import Catalogue
from lensview.model.errors import LensviewError

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"\s*(.+?)\s*(<=|>=|!=|==|=|<|>|~)\s*(.*?)\s*")


@dataclass(frozen=True)
class Condition:
    column: str
    relation: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        match = _CONDITION.fullmatch(text)
        if not match:
            raise LensviewError(f"“{text}” is not a condition; write it like mag<21 or grade=A,B")
        return cls(match[1].strip('"'), match[2].replace("==", "="), match[3].strip("'\""))

    def __str__(self) -> str:
        return f"{self.column} {self.relation} {self.value}"

    def holds(self, table: Catalogue) -> Mask:
        """The rows that meet it. A missing value fails, ``~`` means "contains", and case is ignored."""
        name = table.require([self.column], self.column)
        if self.relation in _COMPARISONS:
            return np.asarray(
                _COMPARISONS[self.relation](table.numbers(name), self._number(self.value))
            )
        if self.relation == "~":
            wanted = self.value.casefold()
            return np.array([wanted in text.casefold() for text in table.text(name)], bool)
        choices = [choice.strip() for choice in self.value.split(",")]
        values = table.typed(name)
        if values.dtype.kind == "f":
            found = np.isin(values, [self._number(each) for each in choices if each])
            found |= np.isnan(values) & ("" in choices)
        else:
            filled = values != ""
            folded = {choice.casefold() for choice in choices}
            texts = values[filled].tolist()
            spellings = {text for text in set(texts) if text.casefold() in folded}
            found = np.full(len(values), "" in folded)
            found[filled] = np.fromiter(map(spellings.__contains__, texts), bool, len(texts))
        return found if self.relation == "=" else ~found

    def _number(self, text: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise LensviewError(f"in “{self}”, {text or 'the value'} is not a number") from None


def between(column: str, low: float, high: float) -> list[Condition]:
    return [
        Condition(column, ">=", f"{min(low, high):g}"),
        Condition(column, "<=", f"{max(low, high):g}"),
    ]


def select(table: Catalogue, conditions: Sequence[Condition]) -> tuple[Mask, list[tuple[str, int]]]:
    """The rows that meet every condition, and how many each one removed in its turn."""
    kept = np.ones(len(table), bool)
    removed = []
    for condition in conditions:
        failing = kept & ~condition.holds(table)
        kept &= ~failing
        removed.append((str(condition), int(failing.sum())))
    return kept, removed


def parse_conditions(text: str) -> list[Condition]:
    """Parse several conditions separated by spaces, as in ``score > 2  grade=A,B``.

    A bare word is looked for in the id.
    """
    tight = re.sub(r"\s*(<=|>=|!=|==|=|<|>|~|,)\s*(?![\w-]+\s*[<>=!~])", r"\1", text)
    verdicts = "|".join(FitVerdict)  # some are two words, and may be typed as the table prints them
    words = re.findall(rf'(?:"[^"]*"|(?<=[=,])(?:{verdicts})|\S)+', tight, flags=re.IGNORECASE)
    words = [
        word if _CONDITION.fullmatch(word) else f"id~{word}"
        for word in words
        if word.casefold() != "and"
    ]
    return [Condition.parse(word) for word in words]
