"""Ask several small questions in one dialog."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from lensview.gui.widgets.labels import dialog_buttons, plain_label
from lensview.model.errors import Cancelled


@dataclass(frozen=True)
class Number:
    value: float
    least: float
    most: float
    decimals: int = 0


@dataclass(frozen=True)
class Several:
    options: Sequence[str]
    chosen: Sequence[str]


Question = str | Number | Several | Mapping[str, Any]  # text to edit is given as a string


def ask_form(
    parent: QWidget | None,
    title: str,
    explanation: str,
    questions: Mapping[str, Question],
) -> list[Any]:
    """Returns each text, number, tuple of options, or value of the chosen option. Raises `Cancelled`."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(440)
    form = QFormLayout(dialog)
    heading = plain_label(explanation)
    boxes = [_box(each) for each in questions.values()]
    heading.setWordWrap(True)
    form.addRow(heading)
    for text, box in zip(questions, boxes, strict=True):
        form.addRow(plain_label(text), box)
    form.addRow(dialog_buttons(dialog))
    is_accepted = dialog.exec()
    dialog.deleteLater()
    if not is_accepted:
        raise Cancelled
    return [_answer(box, each) for box, each in zip(boxes, questions.values(), strict=True)]


def _box(question: Question) -> QWidget:
    match question:
        case str():
            return QLineEdit(question)
        case Number():
            number = QDoubleSpinBox()
            number.setDecimals(question.decimals)
            number.setRange(question.least, question.most)
            number.setValue(question.value)
            return number
        case Several():
            column = QVBoxLayout(boxes := QWidget())
            column.setContentsMargins(0, 0, 0, 0)
            for option in question.options:
                column.addWidget(box := QCheckBox(option))
                box.setChecked(option in question.chosen)
            return boxes
    choice = QComboBox()
    choice.addItems(list(question))
    return choice


def _answer(box: QWidget, question: Question) -> Any:
    if isinstance(box, QLineEdit):
        return box.text()
    if isinstance(box, QDoubleSpinBox):
        return box.value()
    if isinstance(box, QComboBox) and isinstance(question, Mapping):
        return list(question.values())[box.currentIndex()]
    return tuple(each.text() for each in box.findChildren(QCheckBox) if each.isChecked())
