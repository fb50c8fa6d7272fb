"""Ask several small questions in one dialog."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from PyQt6.QtWidgets import (
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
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


def ask_form(
    parent: QWidget | None,
    title: str,
    explanation: str,
    questions: Mapping[str, Number | Mapping[str, Any]],
) -> list[Any]:
    """Returns each number, or the value of each chosen option. Raises `Cancelled`."""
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
    return [
        box.value() if isinstance(box, QDoubleSpinBox) else options[box.currentText()]  # type: ignore[index]
        for box, options in zip(boxes, questions.values(), strict=True)
    ]


def _box(question: Number | Mapping[str, Any]) -> QComboBox | QDoubleSpinBox:
    if not isinstance(question, Number):
        choice = QComboBox()
        choice.addItems(list(question))
        return choice
    number = QDoubleSpinBox()
    number.setDecimals(question.decimals)
    number.setRange(question.least, question.most)
    number.setValue(question.value)
    return number
