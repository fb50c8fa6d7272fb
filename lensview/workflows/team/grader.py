"""One grader at work in a workspace."""

import getpass
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from lensview.io.atomic import WriteError
from lensview.io.workspace.label_store import LabelStore
from lensview.model.bands import find_band
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.footprint import Footprint
from lensview.model.handwork import Handwork
from lensview.model.labels.gradebook import GradeBook, LabelChange
from lensview.model.labels.grades import BY_HAND, GRADES, SETTLED, Event, Label, pixels_seen
from lensview.model.labels.history import Change, FitChange, History, ImportChange, MarkChange
from lensview.model.labels.roster import Roster
from lensview.model.settings import Adjustment, Preferences
from lensview.model.stamp import Stamp
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.candidate import work_on
from lensview.workflows.survey.description import describe
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.upgrading import handwork_in, with_footprints


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise LensviewError("cannot tell your login name; give one with --grader") from None


class Grader:
    """Holds the grader's lock until closed. Changes to labels raise `WriteError` if not saved.

    `choices` are fields of `Preferences` that overrule the stored ones. `files` are as for `LabelStore`.
    """

    def __init__(
        self,
        survey: Survey,
        name: str | None = None,
        *,
        files: Sequence[Path] | None = None,
        **choices: Any,
    ) -> None:
        if survey.workspace is None:
            raise LensviewError("grading needs a workspace")
        self.name = login_name() if name is None else name
        self.survey = survey
        self.registry = survey.registry
        self.workspace = survey.workspace
        self._saved = self.workspace.read_preferences(self.name)
        self.preferences = replace(_snapshot(self._saved), **choices)
        self.use_band(
            survey.settings.band or find_band(self.preferences.band, survey.description.bands) or ""
        )
        # A test is hidden only where names and scores are.
        painted_share = 0.0 if survey.description.is_stretched else survey.settings.painted_share
        shares = (survey.settings.repeat_share, painted_share) if self.preferences.is_blind else ()
        self.roster = Roster(survey.ids, *shares)
        self._store = LabelStore(
            self.workspace.labels,
            self.name,
            survey.scheme,
            lambda events: self.registry.place(pixels_seen(events), Workers(1)),
            files,
        )
        self.notices = (*survey.notices, *self._store.notices)
        self.book = GradeBook(self._store.events, self._save)
        self.history = History()
        self.preferences.rename(self.registry.place(self.preferences.fingerprints, Workers(1)))
        self._seen = dict(self.preferences.fingerprints)  # and of all that is labelled from now on
        self._count_graded_elsewhere()
        with suppress(WriteError):
            self._upgrade()

    def _count_graded_elsewhere(self) -> None:
        """Count the grades of objects whose files have gone, and of tests that are not being shown."""
        tests = map(self.roster.key, range(len(self.survey), len(self.roster)))
        others = self.book.graded.difference(tests)
        present = self.survey.objects.rows_named([n for n, ledger in others if ledger == GRADES])
        self._graded_elsewhere = len(others) - len(present)

    def _save(self, events: list[Event]) -> None:
        self._store.append(events)
        self._seen |= pixels_seen(event for event in events if event.action == "set")

    @property
    def events(self) -> list[Event]:
        return self._store.events

    def replace_events(self, events: Sequence[Event]) -> None:
        self._store.replace(events)
        self.book.load(events)
        self._count_graded_elsewhere()

    def label(self, labels: Sequence[Label], ledger: str = GRADES) -> LabelChange:
        """Save labels as one step of the undo history."""
        change = self.book.set(labels, ledger)
        self.history.add(change)
        return change

    def settle(self, seen: Label, grade: str, latest: Label | None) -> LabelChange:
        """Record the team's agreed grade. An empty `grade` leaves the object to the votes.

        It is dated after the `latest` settlement, even if that one's clock ran ahead of this one.
        """
        time = datetime.now(UTC)
        if latest:
            time = max(time, datetime.fromisoformat(latest.time) + timedelta(milliseconds=1))
        dated = time.isoformat(timespec="milliseconds")
        return self.label([replace(seen, grade=grade, tags="", comment="", time=dated)], SETTLED)

    def adjust(
        self,
        key: tuple[str, str],
        adjustment: Adjustment,
        for_all: int | None,
        gesture: object = None,
        seen: Stamp | None = None,
    ) -> None:
        """Change the fit of the object with this id and ledger, and the count that all are shown with.

        A change to its corrections, marks or hint is saved as a label is, with the stamp that was `seen`.
        """
        before = self.adjustment_of(*key)
        states = (before, self.preferences.components_for_all), (adjustment, for_all)
        change = FitChange(*key, *states, gesture)
        if seen:
            self._seen[seen.id] = seen.fingerprint
        if key[1] == GRADES and replace(before, components=adjustment.components) != adjustment:
            seen = seen or self.survey[key[0]]
            change = replace(change, seen=(_record_of(seen), Footprint.to_keep(seen)))
        if change.before != change.after:
            self._apply(change, is_undo=False)
            self.history.add(change)

    def adjustment_of(self, name: str, ledger: str) -> Adjustment:
        """What the grader has changed in an entry's fit, on the pixels of the analysed band."""
        own = self.preferences.adjustment_of(name, ledger)
        label = self.book.label(name, BY_HAND)
        if ledger != GRADES or not label.comment:
            return own
        text, work = self._placed.get(name, ("", Handwork()))
        if text != label.comment:
            work = Handwork.of(label)
            with suppress(BadStamp):  # then there is nothing to show it on
                work = work_on(self.survey[self.survey.objects.rows_named([name])[name]], work)
            self._placed[name] = label.comment, work
        return Adjustment(own.components, work.corrections, work.lens, work.marks)

    def _save_handwork(self, seen: Label, footprint: Footprint, own: Adjustment) -> None:
        work = Handwork(own.corrections, own.marks, own.lens_hint, footprint=footprint)
        self.book.set([replace(seen, comment=work.as_text())], BY_HAND)
        if seen.band == self.survey.description.band:  # which spares reading the stamp again
            self._placed[seen.id] = work.as_text(), work

    def _upgrade(self) -> None:
        old = handwork_in(self.preferences, self.book.ledgers)
        keys = self.registry.keys(old, Workers(1)) if old else {}
        if keys:
            self.book.set([replace(old[name], fingerprint=keys[name]) for name in keys], BY_HAND)
        for name in keys:
            count = self.preferences.adjustment_of(name, GRADES).components
            self.preferences.set_adjustment(name, GRADES, Adjustment(count))
        if (events := with_footprints(self.events, self.registry.objects)) is not self.events:
            self.replace_events(events)

    def mark(self, seen: Label, ledger: str, mark: str) -> None:
        """Set a mark in the mosaic, which is pending until its page is confirmed."""
        self._seen[seen.id] = seen.fingerprint
        change = MarkChange(seen.id, ledger, self.pending_mark(seen.id, ledger), mark)
        self._apply(change, is_undo=False)
        self.history.add(change)

    def pending_mark(self, name: str, ledger: str) -> str | None:
        return self.preferences.pending_marks.get(f"{ledger} {name}")

    def set_pending_mark(self, name: str, ledger: str, mark: str | None) -> None:
        """An empty mark takes off a confirmed one, while None leaves that as it is."""
        self.preferences.pending_marks[key := f"{ledger} {name}"] = mark or ""
        if mark is None:
            del self.preferences.pending_marks[key]

    def undo(self) -> Change | None:
        return self.history.undo(lambda change: self._apply(change, is_undo=True))

    def redo(self) -> Change | None:
        return self.history.redo(lambda change: self._apply(change, is_undo=False))

    def _apply(self, change: Change, *, is_undo: bool) -> None:
        preferences = self.preferences
        match change:
            case LabelChange():
                (self.book.undo if is_undo else self.book.redo)(change)
            case ImportChange():
                for part in change.own:
                    self._apply(part, is_undo=is_undo)
                self._count_graded_elsewhere()
            case FitChange():
                adjustment, for_all = change.before if is_undo else change.after
                if change.seen:
                    self._save_handwork(*change.seen, adjustment)
                if change.ledger == GRADES:
                    adjustment = Adjustment(adjustment.components)
                preferences.components_for_all = for_all
                preferences.set_adjustment(change.id, change.ledger, adjustment)
            case MarkChange():
                mark = change.before if is_undo else change.after
                self.set_pending_mark(change.id, change.ledger, mark)

    @property
    def graded_count(self) -> int:
        """The number of the roster's entries that have a grade."""
        return len(self.book.graded) - self._graded_elsewhere

    @property
    def label_file(self) -> Path:
        return self._store.path

    @property
    def label_file_problem(self) -> str:
        return self._store.problem

    def label_at(self, entry: int) -> Label:
        return self.book.label(*self.roster.key(entry))

    def use_band(self, band: str) -> None:
        """The band to analyse, for this grader alone."""
        self._placed: dict[str, tuple[str, Handwork]] = {}  # on its pixels, with the label's text
        survey = self.survey
        self.preferences.band = band
        if band != survey.settings.band:
            self.survey = replace(
                survey,
                settings=replace(survey.settings, band=band),
                description=describe(survey.objects, band),
            )

    def change_settings(self, **changes: Any) -> None:
        """Change the workspace's settings, for everyone who opens it from now on."""
        self.workspace.change_settings(**changes)
        self.survey = replace(self.survey, settings=replace(self.survey.settings, **changes))

    def save_preferences(self) -> None:
        preferences = self.preferences
        if preferences != self._saved:
            seen = self._seen
            preferences.fingerprints = {name: seen[name] for name in preferences.ids & seen.keys()}
            with suppress(WriteError):  # a grade that cannot be saved will say so soon enough
                self.workspace.write_preferences(self.name, preferences)
                self._saved = _snapshot(preferences)

    def close(self) -> None:
        self.save_preferences()
        self._store.close()
        self.registry.note_seen(self._seen)


def _record_of(stamp: Stamp) -> Label:
    return Label(stamp.id, stamp.fingerprint, *stamp.position, band=stamp.band)


def _snapshot(preferences: Preferences) -> Preferences:
    return replace(
        preferences,
        adjustments=dict(preferences.adjustments),
        pending_marks=dict(preferences.pending_marks),
        fingerprints=dict(preferences.fingerprints),
    )
