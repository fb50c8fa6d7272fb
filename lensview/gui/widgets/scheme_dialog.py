"""Edit the team's grades, tags and keys."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import astuple

from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import (
    QDialog,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from lensview.gui import theme
from lensview.gui.widgets.labels import dialog_buttons, plain_label, sentence
from lensview.model.errors import LensviewError
from lensview.model.labels.scheme import Grade, Scheme

_ROWS = 12
_HELP = (
    "These belong to the whole team. Typing over a name renames it, in earlier labels too.\n"
    "Empty a name to remove its row; labels that use it are kept, and cast no vote.\n"
    "A grade with no vote is a flag. The consensus gives a grade when the mean vote is above its cut."
)


class Sheet(QTableWidget):
    def __init__(self, headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        super().__init__(max(_ROWS, len(rows) + 2), len(headings))
        self.setHorizontalHeaderLabels(headings)
        across, down = self.horizontalHeader(), self.verticalHeader()
        assert across and down
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        down.hide()
        for row, cells in enumerate(rows):
            for column, value in enumerate(cells):
                text = f"{value:g}" if isinstance(value, int | float) else str(value or "")
                self.setItem(row, column, QTableWidgetItem(text))

    def filled_rows(self) -> Iterator[tuple[int, list[str]]]:
        for row in range(self.rowCount()):
            items = (self.item(row, column) for column in range(self.columnCount()))
            cells = [item.text().strip() if item else "" for item in items]
            if cells[0]:
                yield row, cells


class SchemeDialog(QDialog):
    def __init__(self, scheme: Scheme, used: Container[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Grades, tags and keys")
        self.resize(680, 600)
        self.scheme = scheme
        self._before = scheme
        self._used = used
        rows = [astuple(grade) for grade in scheme.grades]
        self.grades = Sheet(("grade", "meaning", "key", "vote", "cut"), rows)
        self.tags = Sheet(("tag", "key"), [(tag, scheme.key_of(tag)) for tag in scheme.tags])
        self.problem = plain_label(colour=theme.WARNING)
        buttons = dialog_buttons(self)
        column = QVBoxLayout(self)
        for widget in (plain_label(_HELP), self.grades, self.tags, self.problem, buttons):
            column.addWidget(widget)

    def accept(self) -> None:
        try:
            grades = {
                row: Grade(name, meaning, _key(key), _number(vote), _number(cut))
                for row, (name, meaning, key, vote, cut) in self.grades.filled_rows()
            }
            tags = {row: (tag, _key(key)) for row, (tag, key) in self.tags.filled_rows()}
            self.scheme = self._before.edited(grades, tags, self._used)
        except LensviewError as error:
            self.problem.setText(sentence(str(error)))
        else:
            super().accept()


def _key(text: str) -> str:
    key = QKeySequence(text).toString()
    if text and (not key or " " in key):
        raise LensviewError(f"“{text}” is not a key; write it like 6, E or Ctrl+7")
    return key


def _number(text: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if text else None
    except ValueError:
        raise LensviewError(f"“{text}” is not a number") from None
