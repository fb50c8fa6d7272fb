"""Read grades and scores from other tools and other people, and find the objects that they mean.

Nothing is written here: `apply_import` takes the plan once all of it has been read and matched.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np

from lensview.io.tables import grade_tables, score_tables, zooniverse
from lensview.io.tables.binary_tables import is_zoobot_file
from lensview.io.tables.positions import has_positions, positions
from lensview.io.tables.reading import read_table
from lensview.io.workspace.folder import Workspace, is_workspace
from lensview.io.workspace.label_folder import JOURNAL, read_records
from lensview.io.workspace.score_files import Score
from lensview.model.catalogue import Catalogue
from lensview.model.errors import LensviewError
from lensview.model.labels.consensus import Team
from lensview.model.labels.grades import GRADES, SETTLED, Event, Label, pass_number, pixels_seen
from lensview.model.results import OK
from lensview.model.text import grader_key, storable
from lensview.workflows.exchange import reimporting
from lensview.workflows.exchange.reimporting import Entry
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.matching import MATCH_ARCSEC, Matcher
from lensview.workflows.survey.survey import Survey, open_survey
from lensview.workflows.team.columns import is_built_in
from lensview.workflows.team.grader import login_name
from lensview.workflows.team.reading import read_events, team_of
from lensview.workflows.team.upgrading import lacks_footprint, with_footprints

_LISTED = 8


@dataclass(frozen=True)
class ImportChoices:
    grader: str | None = None  # overrules the name that a file gives
    default_grader: str | None = None  # stands in for none; by default, the login name
    renames: Mapping[str, str] = field(default_factory=dict)
    grade_column: str | None = None
    score_columns: Sequence[str] = ()
    radius_arcsec: float = MATCH_ARCSEC


@dataclass
class Plan:
    """What an import will write. Labels are by grader, ledger and id; events by grader and file."""

    labels: dict[str, dict[tuple[str, str], Label]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    events: dict[str, list[list[Event]]] = field(default_factory=lambda: defaultdict(list))
    scores: dict[str, dict[str, Score]] = field(default_factory=lambda: defaultdict(dict))
    splits: list[Path] = field(default_factory=list)  # of the workspaces that the labels are from
    report: list[str] = field(default_factory=list)
    strange: list[str] = field(default_factory=list)  # grades that the scheme does not have
    assumed: str = ""  # the grader of tables that name none


def plan_import(
    survey: Survey, paths: Sequence[Path], choices: ImportChoices, workers: Workers
) -> Plan:
    planner = _Planner(survey, choices, workers)
    for path in paths:
        is_hdf5 = path.is_file() and (path.suffix.lower() in (".h5", JOURNAL) or h5py.is_hdf5(path))
        if is_hdf5 and not is_zoobot_file(path):
            planner.add_label_file(path)
        else:
            planner.add_table(path)
    planner.plan.report += planner.matcher.cautions
    return planner.plan


class _Planner:
    def __init__(self, survey: Survey, choices: ImportChoices, workers: Workers) -> None:
        if survey.workspace is None:
            raise LensviewError("importing needs a workspace")
        self.plan = Plan()
        self.matcher = Matcher(survey.objects, workers, choices.radius_arcsec)
        self._survey = survey
        self._registry = survey.registry
        self._choices = choices
        self._workers = workers
        self._words = grade_tables.GradeWords(survey.scheme, choices.renames)

    @cached_property
    def _events(self) -> dict[str, list[Event]]:
        return read_events(self._survey, None, self._workers)

    @cached_property
    def _team(self) -> Team:
        return team_of(self._events)

    def _grader(self, named: str) -> str:
        if not named:
            self.plan.assumed = grader_key(self._choices.default_grader or login_name())
        return grader_key(named) or self.plan.assumed

    def add_label_file(self, path: Path) -> None:
        """Plan to merge a label file's events, unchanged, with those of the same person."""
        stored = path.with_suffix(".h5") if path.suffix == JOURNAL else path
        record = read_records(stored, self._survey.scheme)[-1 if path.suffix == JOURNAL else 0]
        seen = {event.label.id: event.label for event in record.events}
        seen |= {event.label.id: event.label for event in record.events if event.label.fingerprint}
        found = self._find_seen(path, seen)
        self._report_matches(path, list(seen), [name in found for name in seen])

        def placed(event: Event) -> Event:
            label = event.label
            here = found[event.label.id]
            grade = label.grade
            if grade in self._choices.renames and not pass_number(event.ledger):
                grade = self._words.grade(grade)
            label = replace(
                label, id=here.id, fingerprint=label.fingerprint and here.fingerprint, grade=grade
            )
            return replace(event, label=label)

        if lost := sum(each.id not in self._registry.objects.row_of for each in found.values()):
            self.plan.report.append(
                f"{path.name}: {lost} of those stay with pixels that have changed or gone; to carry "
                "them over to a new cut, import into a new workspace, with -w"
            )
        if is_workspace(home := path.resolve().parent.parent):
            self.plan.splits += sorted(Workspace(home).splits.glob("*.json"))
        recut = {name for name in found if found[name].fingerprint != seen[name].fingerprint}
        events = self._with_placeable_marks(path, record.events, recut)
        events = [placed(event) for event in events if event.label.id in found]
        grader = self._grader(self._choices.grader or record.grader)
        uids = {event.uid for event in events}
        owners = [name for name, own in self._events.items() if any(e.uid in uids for e in own)]
        if owners and grader not in owners:
            raise LensviewError(
                f"{path} holds labels that are here already under the name {owners[0]}, and would "
                f"vote twice; import it with --grader {owners[0]}"
            )
        self.plan.events[grader].append(events)
        latest = {event.label.id: event.label for event in events if event.ledger == GRADES}
        self._report_odd_grades(latest.values())

    def _with_placeable_marks(
        self, path: Path, events: list[Event], recut: set[str]
    ) -> list[Event]:
        """Earlier releases did not record where marks lie on the sky. Their own workspace can tell."""

        def is_unplaced(event: Event) -> bool:
            return event.label.id in recut and lacks_footprint(event)

        if any(map(is_unplaced, events)) and is_workspace(home := path.resolve().parent.parent):
            with suppress(LensviewError):
                registry = open_survey(home, on_trial=True, despite_doubt=True).registry
                moved = registry.place(pixels_seen(events), self._workers)
                staying = [event for event in events if event.label.id not in moved]
                upgraded = {
                    event.uid: event for event in with_footprints(staying, registry.objects)
                }
                events = [upgraded.get(event.uid, event) for event in events]
        if lost := {event.label.id for event in events if is_unplaced(event)}:
            self.plan.report.append(
                f"{path.name}: the marks on {len(lost)} objects were left out, as they are in the "
                "pixels of another cut; import the file from within its own workspace"
            )
        return [event for event in events if not is_unplaced(event)]

    def _find_seen(
        self, path: Path, seen: Mapping[str, Label], gone: Iterable[str] = ()
    ) -> dict[str, Label]:
        """Match the objects in one of lensview's own files, by their pixels or else by position.

        The result is keyed by the id in that file. An object whose pixels have gone is still
        matched if it has labels here, or is among those `gone`.
        """
        registry = self._registry
        kept = set(gone)
        fingerprints = {name: each.fingerprint for name, each in seen.items() if each.fingerprint}
        ids = registry.place(fingerprints, self._workers)
        labelled = {each for seen_as in registry.labelled.values() for each in seen_as}
        found = {}
        for name, label in seen.items():
            here = ids.get(name, name)
            is_known = label.fingerprint in labelled
            if here in registry.objects.row_of or is_known or name in kept:
                found[name] = replace(label, id=here)
        if rest := [name for name in seen if name not in found]:
            ra, dec = np.array([(seen[name].ra, seen[name].dec) for name in rest]).T
            taken = self._survey.objects.rows_of(label.id for label in found.values())
            rows = self.matcher.rows_at(ra, dec, taken=taken).tolist()
            placed = {row: name for name, row in zip(rest, rows, strict=True) if row >= 0}
            found |= dict(zip(placed.values(), self.matcher.records(list(placed)), strict=True))
            if placed:
                self.plan.report.append(
                    f"{path.name}: {len(placed)} objects were matched by position; their pixels differ"
                )
        return found

    def add_table(self, path: Path) -> None:
        table = read_table(path)
        if zooniverse.is_zooniverse(table):
            table = zooniverse.classifications(table)
        choices = self._choices
        column = choices.grade_column and table.require(
            [choices.grade_column], choices.grade_column
        )
        scores = [table.require([name], name) for name in choices.score_columns]
        if not column and choices.renames:  # --map shows that the column holds grades
            column = table.find(grade_tables.GRADE_COLUMNS)
        elif not column:
            try:
                column = grade_tables.grade_column(table, self._words)
            except LensviewError:
                if not scores:  # with --score, a doubtful column is not what was asked for
                    raise
        scores = scores or score_tables.score_columns(table)
        has_content = column or scores or grade_tables.grader_columns(table)
        if not (has_content or (scores := score_tables.zoobot_answers(table))):
            raise LensviewError(
                f"{path} has no grade or score column; name one with --grade or --score "
                f"(it has {', '.join(list(table.columns)[:_LISTED])})"
            )
        if not column and (other := table.find(grade_tables.GRADE_COLUMNS)):
            said = (
                f"column {other} holds no grades; to import it all the same, give --grade {other}"
            )
            self.plan.report.append(f"{path.name}: {said}")
        ids, found = self._objects_of(path, table)
        names = table.ids() if table.id_column else [""] * len(table)
        self._report_matches(path, names, list(map(bool, ids)))
        entries = [entry for entry in self._entries(path, table, ids, column) if ids[entry[1]]]
        self._add_labels(
            [(grader, ids[row], ledger, label) for grader, row, ledger, label in entries], found
        )
        self._add_scores(path, table, scores, ids)

    def _objects_of(self, path: Path, table: Catalogue) -> tuple[list[str], dict[str, Label]]:
        """Each row's id in this survey, or ""; and a record of each object that had to be read."""
        is_own = reimporting.is_team_table(table, self._words)
        fingerprints = table.text_or_blanks("fingerprint") if is_own else [""] * len(table)
        ids = [""] * len(table)
        unseen = np.array([not each for each in fingerprints], bool)
        if unseen.any():
            may_repeat = bool(table.find(grade_tables.GRADER_COLUMNS))
            rows = self.matcher.rows_of(table.only(unseen), may_repeat=may_repeat)
            for at, row in zip(np.flatnonzero(unseen).tolist(), rows.tolist(), strict=True):
                ids[at] = self._survey.ids[row] if row >= 0 else ""
        if unseen.all():
            return ids, {}
        names = table.ids()
        statuses = table.text_or_blanks("status")
        ra, dec = positions(table) if has_positions(table) else np.full((2, len(table)), np.nan)
        known = np.flatnonzero(~unseen).tolist()
        seen = {
            names[at]: Label(names[at], fingerprints[at], float(ra[at]), float(dec[at]))
            for at in known
        }
        gone = (names[at] for at in known if statuses[at] not in ("", OK))
        found = self._find_seen(path, seen, gone)
        for at in known:
            ids[at] = found[names[at]].id if names[at] in found else ""
        return ids, {label.id: label for label in found.values()}

    def _entries(
        self, path: Path, table: Catalogue, ids: list[str], column: str | None
    ) -> list[Entry]:
        choices = self._choices
        words = self._words
        scheme = self._survey.scheme
        if reimporting.is_team_table(table, words) and not choices.grade_column:
            entries = list(reimporting.catalogue_entries(table, ids, self._team, scheme, words))
            if any(table.text_or_blanks("by_hand")) and reimporting.HANDWORK not in table.columns:
                said = (
                    "what was set by hand is not in this catalogue; import the label files for it"
                )
                self.plan.report.append(f"{path.name}: {said}")
            if not grade_tables.grader_columns(table):
                said = "it has only the consensus, which was taken where nobody else has voted"
                self.plan.report.append(f"{path.name}: {said}")
                name = self._grader(choices.grader or "")
                return reimporting.with_consensus(entries, table, ids, self._team, name, words)
            if not choices.grader:
                said = "each person's own column was read, and not the consensus in grade"
                self.plan.report.append(f"{path.name}: {said}")
                return entries
            if grader_key(choices.grader) in map(grader_key, grade_tables.grader_columns(table)):
                own = (e for e in entries if grader_key(e[0]) == grader_key(choices.grader))
                return [entry for entry in own if entry[2] != SETTLED]
        if column is None:
            by_grader = grade_tables.grader_columns(table)
            if choices.grader and by_grader:
                column_name = f"grade_{choices.grader}"
                by_grader = {choices.grader: table.require([column_name], column_name)}
            # The table's tags and comments are nobody's in particular.
            return [
                (grader, *entry)
                for grader, name in by_grader.items()
                for entry in grade_tables.grade_entries(
                    Catalogue(table.origin, {name: table.columns[name]}, {}), words, name
                )
            ]
        graders = table.text_or_blanks(grade_tables.GRADER_COLUMNS)
        in_name = grade_tables.grader_in_name(path, table)
        entries = [
            (choices.grader or graders[row] or in_name, row, ledger, label)
            for row, ledger, label in grade_tables.grade_entries(table, words, column)
        ]
        if reimporting.may_be_own_qt_stamp(table) and not choices.grader:
            new = list(reimporting.without_echoes(entries, table, ids, self._team, scheme, words))
            if echoes := sum(bool(e[3].grade) for e in entries) - sum(
                bool(e[3].grade) for e in new
            ):
                said = f"{echoes} grades are as lensview exported them, and add no vote"
                self.plan.report.append(f"{path.name}: {said}")
            return new
        return entries

    def _add_labels(
        self, entries: Sequence[tuple[str, str, str, Label]], found: dict[str, Label]
    ) -> None:
        """Add entries of grader, id, ledger and label to the plan."""
        unread = self._survey.objects.rows_of(
            name for _, name, _, _ in entries if name not in found
        )
        found = found | {record.id: record for record in self.matcher.records(unread.tolist())}
        for grader, name, ledger, label in entries:
            seen = found[name]
            planned = self.plan.labels[self._grader(grader)]
            earlier = planned.get((ledger, name))
            if earlier and earlier.grade and label.grade and earlier.grade != label.grade:
                raise LensviewError(
                    f"{name} is graded both “{earlier.grade}” and “{label.grade}” by "
                    f"{self._grader(grader)}; correct that, or import each person's table with "
                    "their own --grader. Of one person's tables, import the older first, by itself"
                )
            label = replace(label, id=name, fingerprint=seen.fingerprint, ra=seen.ra, dec=seen.dec)
            planned[ledger, name] = label.filled_from(earlier) if earlier else label
        self._report_odd_grades(label for _, _, ledger, label in entries if ledger == GRADES)

    def _add_scores(
        self, path: Path, table: Catalogue, columns: Sequence[str], ids: list[str]
    ) -> None:
        pixels = self._registry.keys(ids, self._workers) if columns else {}
        for column in columns:
            name = f"{path.stem}_{column}" if is_built_in(column) else column
            values = score_tables.scores_in(table, column).tolist()
            matched = [(each, value) for each, value in zip(ids, values, strict=True) if each]
            known = {each: (x, pixels.get(each, "")) for each, x in matched if math.isfinite(x)}
            self.plan.scores[storable(name).replace(" ", "_")] |= known
            if blank := len(matched) - len(known):
                self.plan.report.append(
                    f"{path.name}: {blank} cells of column {column} hold no number"
                )

    def _report_matches(self, path: Path, names: Sequence[str], is_matched: Sequence[bool]) -> None:
        missed = [
            names[row] or f"row {row + 1}" for row, found in enumerate(is_matched) if not found
        ]
        listed = ", ".join(missed[:_LISTED]) + (", …" if len(missed) > _LISTED else "")
        if missed and len(missed) == len(names):
            raise LensviewError(
                f"none of the {len(names)} rows of {path} matches a stamp, by id or position ({listed})"
            )
        rest = f"; {len(missed)} matched nothing: {listed}" if missed else ""
        self.plan.report.append(f"{path.name}: {len(names) - len(missed)} rows matched{rest}")

    def _report_odd_grades(self, labels: Iterable[Label]) -> None:
        known = {"", *self._survey.scheme.names}
        if odd := Counter(label.grade for label in labels if label.grade not in known):
            self.plan.strange += [grade for grade in odd if grade not in self.plan.strange]
            listed = ", ".join(f"{grade} ({count})" for grade, count in odd.most_common(_LISTED))
            self.plan.report.append(
                f"Kept as they are, but counted as no vote: {listed}. Translate them with --map OLD=NEW."
            )
