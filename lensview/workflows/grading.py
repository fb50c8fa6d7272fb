"""One grader at work in a workspace."""

import getpass
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from lensview.io.atomic import WriteError
from lensview.io.label_store import LabelStore
from lensview.model.bands import find_band
from lensview.model.errors import LensviewError
from lensview.model.gradebook import GradeBook
from lensview.model.grades import GRADES, Label
from lensview.model.roster import Roster
from lensview.model.settings import Preferences
from lensview.workflows.description import describe
from lensview.workflows.survey import Survey
from lensview.workflows.viewing import View


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise LensviewError("cannot tell your login name; give one with --grader") from None


class Grader:
    """Holds the grader's lock until closed. Changes to `book` raise `WriteError` if not saved.

    `choices` are fields of `Preferences` that overrule the stored ones.
    """

    def __init__(self, survey: Survey, name: str | None = None, **choices: Any) -> None:
        if survey.workspace is None:
            raise LensviewError("grading needs a workspace")
        self.name = login_name() if name is None else name
        self.survey, self.workspace = survey, survey.workspace
        self._saved = self.workspace.read_preferences(self.name)
        self.preferences = replace(_snapshot(self._saved), **choices)
        self.use_band(
            survey.settings.band or find_band(self.preferences.band, survey.description.bands) or ""
        )
        # A test is hidden only where names and scores are.
        shares = (
            (survey.settings.repeat_share, survey.settings.painted_share)
            if self.preferences.is_blind
            else ()
        )
        self.roster = Roster(survey.ids, *shares)
        self._store = LabelStore(self.workspace.labels, self.name, survey.scheme)
        self.book = GradeBook(self._store.events, self._store.append)
        # The book may also hold objects whose files have gone.
        others = self.book.graded.difference(
            map(self.roster.key, range(len(survey), len(self.roster)))
        )
        gone = {name for name, ledger in others if ledger == GRADES}.difference(survey.ids)
        self._graded_elsewhere = len(gone) + sum(ledger != GRADES for _, ledger in others)

    @property
    def graded_count(self) -> int:
        """Of the entries in the roster."""
        return len(self.book.graded) - self._graded_elsewhere

    @property
    def label_file(self) -> Path:
        return self._store.path

    @property
    def label_file_problem(self) -> str:
        return self._store.problem

    def label_at(self, entry: int) -> Label:
        return self.book.label(*self.roster.key(entry))

    def label_as_seen(self, view: View, seconds: float) -> Label:
        """The object's label, with a record of what is on the screen now."""
        if view.stamp is None:
            raise LensviewError("an object that cannot be shown takes no grade")
        stamp, residual, old = view.stamp, view.residual, self.book.label(*view.request.key)
        label = Label(
            stamp.id, stamp.fingerprint, *stamp.position, old.grade, old.tags, old.comment
        )
        shows_other = view.colours or view.request.also in view.bands
        label = replace(
            label, band=view.request.also if shows_other else stamp.band, seconds=round(seconds, 3)
        )
        if residual is None:
            return label
        return replace(label, basis=residual.basis, components=residual.components, q=residual.q)

    def use_band(self, band: str) -> None:
        """The band to analyse, for this grader alone."""
        survey, self.preferences.band = self.survey, band
        if band != survey.settings.band:
            self.survey = replace(
                survey,
                settings=replace(survey.settings, band=band),
                description=describe(survey.objects, band),
            )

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
        self.save_preferences()
        self._store.close()


def differs_from_own(label: Label, grade: str) -> bool:
    """Whether `grade` would overrule one that was given after a proper look."""
    return label.source == "inspected" and label.grade not in ("", grade)


def as_group_label(record: Label, old: Label, grade: str, tag: str) -> Label:
    """A grade that the object has already keeps its record of how it was given."""
    label = replace(record, source="group") if old.is_empty or grade not in ("", old.grade) else old
    tags = ",".join(dict.fromkeys([*old.tag_list, *filter(None, [tag])]))
    return replace(label, grade=grade or old.grade, tags=tags, comment=old.comment, time="")


def _snapshot(preferences: Preferences) -> Preferences:
    return replace(
        preferences,
        adjustments=dict(preferences.adjustments),
        pending_marks=dict(preferences.pending_marks),
    )
