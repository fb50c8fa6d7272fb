"""The list of objects, under its filter and its choice of order."""

from collections.abc import Sequence

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from lensview.gui.widgets.object_list import ObjectList, ObjectModel

_FILTER_TIP = (
    "Press Enter to apply. For example:\n  grade=A,B      grade=      tag=Ring      score>2  q_fit<1.5\n"
    "  comment~arc      mosaic=lens      consensus=A      spread>1\n"
    "A bare word is looked for in the id. The box beside this lists every column."
)


class FilterBox(QLineEdit):
    cleared = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setPlaceholderText("Filter, e.g. grade=A,B")
        self.setToolTip(_FILTER_TIP)
        self.setClearButtonEnabled(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.textEdited.connect(lambda text: None if text else self.cleared.emit())


class SortBox(QComboBox):
    opening = pyqtSignal()

    def showPopup(self) -> None:
        self.opening.emit()
        if view := self.view():
            view.setMinimumWidth(view.sizeHintForColumn(0) + 30)
        super().showPopup()


class ListPane(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.objects, self.filter, self.sort_by = ObjectList(), FilterBox(), SortBox()
        self.sort_by.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.sort_by.setToolTip("Sort by any column; choose it again to reverse")
        self.sort_by.setFixedWidth(100)
        self.sort_by.setMaxVisibleItems(30)
        controls = QHBoxLayout()
        controls.addWidget(self.filter, 1)
        controls.addWidget(self.sort_by)
        column = QVBoxLayout(self)
        column.setContentsMargins(2, 4, 0, 0)
        column.setSpacing(3)
        column.addLayout(controls)
        column.addWidget(self.objects)

    def show_model(self, model: ObjectModel, *, is_blind: bool) -> None:
        self.objects.show_model(model)
        for widget in (self.filter, self.sort_by):
            widget.setVisible(not is_blind)
        for column in (1, 2):
            self.objects.setColumnHidden(column, is_blind)

    def show_sort(self, current: str, choices: Sequence[str]) -> None:
        self.sort_by.clear()
        self.sort_by.addItems(choices)
        self.sort_by.setCurrentText(current)
