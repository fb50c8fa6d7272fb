"""One grader at work in a workspace."""

import getpass
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from lensview.io.atomic import WriteError
from lensview.io.label_store import LabelStore
from lensview.model.errors import LensviewError
from lensview.model.gradebook import GradeBook
from lensview.model.grades import Label
from lensview.model.settings import Preferences
from lensview.workflows.survey import Survey
from lensview.workflows.viewing import View


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise LensviewError("cannot tell your login name; give one with --grader") from None


class Grader:
    """Holds the grader's lock until closed. Changes to `book` raise `WriteError` if not saved."""

    def __init__(self, survey: Survey, name: str | None = None) -> None:
        if survey.workspace is None:
            raise LensviewError("grading needs a workspace")
        self.name = login_name() if name is None else name
        self.survey, self.workspace = survey, survey.workspace
        self._store = LabelStore(self.workspace.labels, self.name, survey.scheme)
        self.book = GradeBook(self._store.events, self._store.append)
        self.preferences = self.workspace.read_preferences(self.name)
        self._saved = _snapshot(self.preferences)
        self._graded_elsewhere = sum(
            bool(label.grade) and name not in survey.objects.row_of
            for name, label in self.book.labels.items()
        )

    @property
    def graded_count(self) -> int:
        """Of the objects that are open; the book may hold others, whose files have gone."""
        return self.book.graded_count - self._graded_elsewhere

    @property
    def label_file(self) -> Path:
        return self._store.path

    @property
    def label_file_problem(self) -> str:
        return self._store.problem

    def label_as_seen(self, view: View, seconds: float) -> Label:
        """The object's label, with a record of what is on the screen now."""
        if view.stamp is None:
            raise LensviewError("an object that cannot be shown takes no grade")
        stamp, residual = view.stamp, view.residual
        old = self.book.label(stamp.id)
        label = Label(
            stamp.id, stamp.fingerprint, *stamp.position, old.grade, old.tags, old.comment
        )
        label = replace(label, band=stamp.band, seconds=round(seconds, 3))
        if residual is None:
            return label
        return replace(label, basis=residual.basis, components=residual.components, q=residual.q)

    def change_settings(self, **changes: Any) -> None:
        """For everyone who opens the workspace from now on."""
        self.workspace.change_settings(**changes)
        self.survey = replace(self.survey, settings=replace(self.survey.settings, **changes))

    def save_preferences(self) -> None:
        if self.preferences != self._saved:
            with suppress(WriteError):  # a grade that cannot be saved will say so soon enough
                self.workspace.write_preferences(self.name, self.preferences)
                self._saved = _snapshot(self.preferences)

    def close(self) -> None:
        self._store.close()
        self.save_preferences()


def _snapshot(preferences: Preferences) -> Preferences:
    return replace(preferences, adjustments=dict(preferences.adjustments))
