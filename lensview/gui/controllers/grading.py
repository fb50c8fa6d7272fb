"""Grades, tags and comments, with undo."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, QTimer

from lensview.gui.controllers.browsing import Browsing
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.window import MainWindow
from lensview.io.atomic import WriteError
from lensview.model.gradebook import Step
from lensview.workflows.grading import Grader

_NOT_SAVED = "NOT SAVED"


class Grading(QObject):
    """A change applies to the object on the screen, and shows only once it is on the disk."""

    def __init__(
        self, window: MainWindow, grader: Grader, viewer: Viewer, browsing: Browsing
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer, self._browsing = window, grader, viewer, browsing
        self._bar, scheme = window.grade_bar, grader.survey.scheme
        self._bar.graded.connect(self.grade)
        self._bar.tagged.connect(self.toggle_tag)
        self._bar.comment.editingFinished.connect(self._keep_comment)
        self._bar.comment.returnPressed.connect(window.setFocus)
        viewer.leaving.connect(self._leave_comment)
        viewer.updated.connect(self.show_label)
        commands = window.commands
        commands.connect({f"grade {g.name}": partial(self.grade, g.name) for g in scheme.grades})
        commands.connect({f"tag {tag}": partial(self.toggle_tag, tag) for tag in scheme.tags})
        commands.connect(
            {
                "clear grade": lambda: self._change(grade=""),
                "comment": self._bar.comment.setFocus,
                "escape": self._drop_comment,
                "undo": lambda: self._travel(grader.book.undo, "undo"),
                "redo": lambda: self._travel(grader.book.redo, "redo"),
                "auto advance": self._remember_auto_advance,
            }
        )
        commands["auto advance"].setChecked(grader.preferences.auto_advance)
        self._watch = QTimer(self)
        self._watch.timeout.connect(self._show_counts)
        self._watch.start(1000)

    def grade(self, name: str) -> None:
        if self._change(grade=name):
            message = f"{self._viewer.view.request.source.id}: {name}"
            if self._grader.preferences.auto_advance and not self._browsing.step(1):
                message += ". That was the end of the list."
            self._window.status.say(message)

    def toggle_tag(self, tag: str) -> None:
        tags = self._grader.book.label(self._viewer.view.request.source.id).tag_list
        tags = [other for other in tags if other != tag] if tag in tags else [*tags, tag]
        self._change(tags=",".join(tags))

    def close(self) -> None:
        self._leave_comment()
        self._watch.stop()

    def show_label(self) -> None:
        view = self._viewer.view
        label = self._grader.book.label(view.request.source.id)
        self._bar.show_label(label)
        self._bar.setEnabled(view.stamp is not None or not view.problem)
        verdict = f"    {label.grade}" if label.grade else ""
        self._window.heading.setText(label.id + verdict)
        self._show_counts()

    def _change(self, **fields: Any) -> bool:
        view, seen_at, saved = self._viewer.view, self._viewer.seen_at, False
        if view.stamp is None and view.problem:
            self._window.status.say("This object cannot be shown, so it takes no grade.")
        elif view.stamp is None or seen_at is None:
            self._window.status.say("Key ignored: it came before this object was on the screen.")
        else:
            label = self._grader.label_as_seen(view, time.monotonic() - seen_at)
            comment = self._bar.comment
            if comment.isModified():
                label = replace(label, comment=comment.text().replace("\0", "").strip())
            step = self._saving(lambda: self._grader.book.set([replace(label, **fields)]))
            saved = step is not None
            comment.setModified(comment.isModified() and not saved)
            self._window.objects.refresh(self._browsing.position)
        self.show_label()
        return saved

    def _saving(self, change: Callable[[], Step | None]) -> Step | None:
        banner = self._window.banner
        try:
            step = change()
        except WriteError as error:
            banner.warn(
                f"{_NOT_SAVED}: {error}. Earlier grades are safe. Fix that, then try again."
            )
            return None
        if banner.text.text().startswith(_NOT_SAVED):
            banner.hide()
        return step

    def _keep_comment(self) -> None:
        if self._bar.comment.isModified():
            self._change()

    def _drop_comment(self) -> None:
        self._bar.comment.setModified(False)
        self._window.setFocus()
        self.show_label()

    def _leave_comment(self) -> None:
        self._keep_comment()
        self._bar.comment.setModified(False)
        if self._bar.comment.hasFocus():
            self._window.setFocus()

    def _travel(self, move: Callable[[], Step | None], verb: str) -> None:
        self._leave_comment()
        step = self._saving(move)
        if step is None:
            self._window.status.say(f"Nothing to {verb}.")
            return
        name = step.after[0].id
        if (row := self._grader.survey.objects.row_of.get(name)) is not None:
            self._browsing.go_to_row(row)
        self._window.objects.refresh()
        now = self._grader.book.label(name).grade or "no grade"
        self._window.status.say(f"{verb.capitalize()}: {name} now has {now}")

    def _remember_auto_advance(self) -> None:
        self._grader.preferences.auto_advance = self._window.commands["auto advance"].isChecked()

    def _show_counts(self) -> None:
        problem, counts = self._grader.label_file_problem, self._window.status.counts
        state = "saved in the journal only" if problem else "saved"
        if self._window.banner.isVisible() and self._window.banner.text.text().startswith(
            _NOT_SAVED
        ):
            state = "last change not saved"
        counts.setText(
            f"{self._grader.graded_count:,} of {len(self._grader.survey):,} graded · {state}"
        )
        counts.setToolTip(problem or str(self._grader.label_file))
