"""Grades, tags and comments, with undo."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from lensview.gui.controllers.browsing import Browsing
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import run_with_progress
from lensview.gui.widgets.labels import ask
from lensview.gui.window import MainWindow
from lensview.io.atomic import WriteError
from lensview.model.labels.gradebook import LabelChange
from lensview.model.labels.grades import SETTLED, pass_number
from lensview.model.labels.history import Change, FitChange, ImportChange, MarkChange
from lensview.workflows.survey.matching import Matcher
from lensview.workflows.team.grader import Grader, as_group_label, differs_from_own

_NOT_SAVED = "NOT SAVED"


class Grading(QObject):
    """A change applies to the object on the screen, and shows only once it is on the disk."""

    travelled = pyqtSignal(object)  # the `Change` that was undone or redone

    def __init__(
        self, window: MainWindow, grader: Grader, viewer: Viewer, browsing: Browsing
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer, self._browsing = window, grader, viewer, browsing
        self._bar, scheme = window.grade_bar, grader.survey.scheme
        self._bar.graded.connect(self.grade)
        self._bar.tagged.connect(self.toggle_tag)
        self._bar.comment.editingFinished.connect(self.keep_comment)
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
                "undo": lambda: self._travel(grader.undo, "undo"),
                "redo": lambda: self._travel(grader.redo, "redo"),
                "auto advance": self._remember_auto_advance,
            }
        )
        commands["auto advance"].setChecked(grader.preferences.auto_advance)
        self._watch = QTimer(self)
        self._watch.timeout.connect(self._show_counts)
        self._watch.start(1000)

    @property
    def _title(self) -> str:
        if self._grader.preferences.is_blind:
            return f"Object {self._browsing.position + 1:,}"
        return self._viewer.view.request.location.id

    def label_together(self, names: Sequence[str], grade: str, tag: str) -> bool:
        """Give many objects a grade or a tag, as one step. Unreadable ones are left out."""
        book, objects = self._grader.book, self._grader.survey.objects
        if own := {name for name in names if grade and differs_from_own(book.label(name), grade)}:
            question = (
                f"You gave {len(own)} of these {len(names)} objects another grade, one by one."
            )
            if ask(self._window, question, "Keep those", "Replace them") == "Keep those":
                names = [name for name in names if name not in own]
        rows = objects.rows_of(names).tolist()
        records = run_with_progress(
            self._window, "Reading stamps…", lambda workers: Matcher(objects, workers).records(rows)
        )
        labels = [
            as_group_label(each, book.label(each.id), grade, tag)
            for each in records
            if each.fingerprint
        ]
        if is_saved := bool(labels and self.saving(lambda: self._grader.label(labels))):
            self.show_all()
            self._window.status.say(f"{len(labels)} objects: {grade or tag}. Ctrl+Z takes it back.")
        return is_saved

    def show_all(self) -> None:
        self._window.list_pane.objects.refresh()
        self.show_label()

    def grade(self, name: str) -> None:
        if self._change(grade=name):
            message = f"{self._title}: {name}"
            if self._grader.preferences.auto_advance and not self._browsing.step(1):
                message += ". That was the end of the list."
            self._window.status.say(message)

    def toggle_tag(self, tag: str) -> None:
        tags = self._grader.label_at(self._viewer.entry).tag_list
        tags = [other for other in tags if other != tag] if tag in tags else [*tags, tag]
        self._change(tags=",".join(tags))

    def close(self) -> None:
        self._leave_comment()
        self._watch.stop()

    def show_label(self) -> None:
        view = self._viewer.view
        label = self._grader.label_at(self._viewer.entry)
        self._bar.show_label(label)
        self._bar.setEnabled(view.stamp is not None or not view.problem)
        verdict = f"    {label.grade}" if label.grade else ""
        self._window.heading.setText(self._title + verdict)
        self._show_counts()

    def _change(self, **fields: Any) -> bool:
        view, seen_at, saved = self._viewer.view, self._viewer.seen_at, False
        if view.stamp is None and view.problem:
            self._window.status.say(
                "This object cannot be shown, so it takes no grade.", is_urgent=True
            )
        elif view.stamp is None or seen_at is None:
            self._window.status.say(
                "Not graded: the key came before the picture. Press it again.", is_urgent=True
            )
        else:
            label = self._grader.label_as_seen(view, time.monotonic() - seen_at)
            comment = self._bar.comment
            if comment.isModified():
                label = replace(label, comment=comment.text().replace("\0", "").strip())
            step = self.saving(
                lambda: self._grader.label([replace(label, **fields)], view.request.ledger)
            )
            saved = step is not None
            comment.setModified(comment.isModified() and not saved)
            self._window.list_pane.objects.refresh(self._browsing.position)
        self.show_label()
        return saved

    def saving(self, change: Callable[[], Change | None]) -> Change | None:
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

    def keep_comment(self) -> None:
        if self._bar.comment.isModified():
            self._change()

    def _drop_comment(self) -> None:
        self._bar.comment.setModified(False)
        self._window.setFocus()
        self.show_label()

    def _leave_comment(self) -> None:
        self.keep_comment()
        self._bar.comment.setModified(False)
        if self._bar.comment.hasFocus():
            self._window.setFocus()

    def _travel(self, move: Callable[[], Change | None], verb: str) -> None:
        self._leave_comment()
        change = self.saving(move)
        if change is None:
            self._window.status.say(f"Nothing to {verb}.")
            return
        outcome = self._go_to(change)
        self.show_all()
        self.travelled.emit(change)
        self._window.status.say(f"{verb.capitalize()}: {outcome}")

    def _go_to(self, change: Change) -> str:
        """Show the object that it concerns, and say what it was."""
        match change:
            case FitChange():
                self._browsing.go_to_key(change.id, change.ledger)
                return f"the fit of {self._title}"
            case MarkChange():
                return "a mark in the mosaic"
            case ImportChange():
                count = sum(len(part.after) for part in change.own)
                rest = "; what else it brought stays" if change.has_more else ""
                return f"{count:,} of your labels, from the import{rest}"
            case LabelChange(ledger=ledger, after=[label]) if not pass_number(ledger):
                if self._browsing.go_to_key(label.id, ledger):
                    if ledger == SETTLED:
                        return f"your settlement of {self._title}"
                    grade = self._grader.label_at(self._viewer.entry).grade
                    return f"{self._title} now has {grade or 'no grade'}"
        return f"{len(change.after):,} objects"

    def _remember_auto_advance(self) -> None:
        self._grader.preferences.auto_advance = self._window.commands["auto advance"].isChecked()

    def _show_counts(self) -> None:
        problem, counts = self._grader.label_file_problem, self._window.status.counts
        state = "saved in the journal only" if problem else "saved"
        if self._window.banner.isVisible() and self._window.banner.text.text().startswith(
            _NOT_SAVED
        ):
            state = "last change not saved"
        if (listed := len(self._browsing.model.order)) < len(self._grader.roster):
            state += f" · {listed:,} listed"
        counts.setText(
            f"{self._grader.graded_count:,} of {len(self._grader.roster):,} graded · {state}"
        )
        counts.setToolTip(problem or str(self._grader.label_file))
