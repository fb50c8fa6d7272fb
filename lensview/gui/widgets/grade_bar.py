"""Grade buttons, tags and the comment box."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from lensview.gui.widgets.labels import button
from lensview.model.labels.grades import Label
from lensview.model.labels.scheme import Scheme


class GradeBar(QWidget):
    graded = pyqtSignal(str)
    tagged = pyqtSignal(str)

    def __init__(self, scheme: Scheme) -> None:
        super().__init__()
        grades, notes = QHBoxLayout(), QHBoxLayout()
        self.grades = {
            grade.name: button(f"[{grade.key}]  {grade.name} · {grade.meaning}", toggles=True)
            for grade in scheme.grades
        }
        for name, each in self.grades.items():
            each.setMinimumSize(60, 34)
            each.clicked.connect(lambda _, name=name: self.graded.emit(name))
            grades.addWidget(each, 1)
        self.tags = {tag: button(tag, toggles=True) for tag in scheme.tags}
        for tag, each in self.tags.items():
            each.setToolTip(scheme.key_of(tag))
            each.setMinimumWidth(30)
            each.clicked.connect(lambda _, tag=tag: self.tagged.emit(tag))
            notes.addWidget(each)
        self.comment = QLineEdit()
        self.comment.setPlaceholderText("Comment (T to type, Enter to keep)")
        self.comment.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.comment.setMinimumWidth(160)
        notes.addWidget(self.comment, 1)
        rows = QVBoxLayout(self)
        rows.setContentsMargins(4, 0, 4, 0)
        rows.addLayout(grades)
        rows.addLayout(notes)

    def show_label(self, label: Label) -> None:
        for name, each in self.grades.items():
            each.setChecked(name == label.grade)
        for tag, each in self.tags.items():
            each.setChecked(tag in label.tag_list)
        if not self.comment.isModified():
            self.comment.setText(label.comment)
