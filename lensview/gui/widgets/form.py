"""Ask several small questions in one dialog."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from PyQt6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QWidget,
)

from lensview.gui.widgets.labels import plain_label
from lensview.model.errors import Cancelled


@dataclass(frozen=True)
class Number:
    value: float
    least: float
    most: float
    decimals: int = 0


def ask_form(
    parent: QWidget, title: str, explanation: str, questions: Mapping[str, Number | Sequence[str]]
) -> list[Any]:
    """The answers, in order; a choice starts at its first option. Raises `Cancelled` for none."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(440)
    form, heading, boxes = (
        QFormLayout(dialog),
        plain_label(explanation),
        [_box(each) for each in questions.values()],
    )
    heading.setWordWrap(True)
    form.addRow(heading)
    for text, box in zip(questions, boxes, strict=True):
        form.addRow(text, box)
    buttons = QDialogButtonBox(
        QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
    )
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form.addRow(buttons)
    is_accepted = dialog.exec()
    dialog.deleteLater()
    if not is_accepted:
        raise Cancelled
    return [box.currentText() if isinstance(box, QComboBox) else box.value() for box in boxes]


def _box(question: Number | Sequence[str]) -> QComboBox | QDoubleSpinBox:
    if not isinstance(question, Number):
        choice = QComboBox()
        choice.addItems(question)
        return choice
    number = QDoubleSpinBox()
    number.setDecimals(question.decimals)
    number.setRange(question.least, question.most)
    number.setValue(question.value)
    return number
