"""Grade buttons, tags and the comment box."""

from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from lensview.gui.actions import Actions
from lensview.gui.widgets.labels import button, release_keys
from lensview.workflows.inspection.inspection import Inspection


class GradeBar(QWidget):
    def __init__(self, inspection: Inspection, commands: Actions) -> None:
        super().__init__()
        self._inspection = inspection
        scheme = inspection.survey.scheme
        grades = QHBoxLayout()
        notes = QHBoxLayout()
        self.grades = {
            grade.name: button(f"[{grade.key}]  {grade.name} · {grade.meaning}", toggles=True)
            for grade in scheme.grades
        }
        for name, each in self.grades.items():
            each.setMinimumSize(60, 34)
            each.clicked.connect(lambda _, name=name: inspection.grade(name))
            commands.connect({f"grade {name}": partial(inspection.grade, name)})
            grades.addWidget(each, 1)
        self.tags = {tag: button(tag, toggles=True) for tag in scheme.tags}
        for tag, each in self.tags.items():
            each.setToolTip(scheme.key_of(tag))
            each.setMinimumWidth(30)
            each.clicked.connect(lambda _, tag=tag: inspection.labelling.toggle_tag(tag))
            commands.connect({f"tag {tag}": partial(inspection.labelling.toggle_tag, tag)})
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
        self.comment.textEdited.connect(inspection.labelling.type_comment)
        self.comment.editingFinished.connect(inspection.labelling.keep_comment)
        self.comment.returnPressed.connect(lambda: release_keys(self))
        inspection.events.moved.connect(
            lambda: release_keys(self) if self.comment.hasFocus() else None
        )
        inspection.events.view_changed.connect(self._show)
        inspection.events.labels_changed.connect(self._show)
        commands.connect(
            {
                "clear grade": lambda: inspection.labelling.change(grade=""),
                "comment": self.comment.setFocus,
                "escape": self._drop_comment,
                "undo": inspection.undo,
                "redo": inspection.redo,
                "auto advance": lambda: inspection.choose(
                    auto_advance=not inspection.preferences.auto_advance
                ),
            }
        )
        commands.follow({"auto advance": lambda: inspection.preferences.auto_advance})

    def _drop_comment(self) -> None:
        self._inspection.labelling.type_comment(None)
        release_keys(self)

    def _show(self) -> None:
        label = self._inspection.label
        view = self._inspection.view
        self.setEnabled(view.stamp is not None or not view.problem)
        for name, each in self.grades.items():
            each.setChecked(name == label.grade)
        for tag, each in self.tags.items():
            each.setChecked(tag in label.tag_list)
        if self._inspection.labelling.draft is None:
            self.comment.setText(label.comment)
