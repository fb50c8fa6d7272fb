"""Import lensview's own exports, so that each label returns to its author and counts once."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache

import numpy as np

from lensview.io.tables.grade_tables import GRADER_COLUMNS, GradeWords, grader_columns
from lensview.model.catalogue import Catalogue
from lensview.model.errors import LensviewError
from lensview.model.handwork import Handwork
from lensview.model.labels.consensus import (
    COMMENT_SEPARATOR,
    NO_VERDICT,
    Team,
    Verdict,
    latest_settlements,
    verdicts_of,
)
from lensview.model.labels.grades import (
    BY_HAND,
    GRADES,
    IMPORTED,
    MARKED,
    REJECTED,
    SETTLED,
    Label,
    iso_time,
    last_marks,
    pass_ledger,
)
from lensview.model.labels.scheme import Scheme
from lensview.model.text import grader_key

Entry = tuple[str, int, str, Label]  # the grader, or "" for whoever imports; the row; the ledger
HANDWORK = "handwork"
# In a file for Qt-stamp-visualizer, which keeps columns that it does not know.
EXPORTED_GRADE = "lensview_grade"
EXPORTED_NOTES = "lensview_notes"
EXPORTED_GRADER = "lensview_grader"


def is_team_table(table: Catalogue, words: GradeWords) -> bool:
    """Whether it is lensview's catalogue, or part of one: a column for each person, and a consensus."""
    columns = grader_columns(table).values()
    if table.find("mean_vote"):
        return bool(columns) or {"grade", "votes", "settled_by"} <= table.columns.keys()
    is_long = table.find(GRADER_COLUMNS)
    has_grades = any(any(map(words.known, set(table.text(name)))) for name in columns)
    return bool(table.find("grade") and has_grades and not is_long)


def catalogue_entries(
    table: Catalogue, ids: Sequence[str], team: Team, scheme: Scheme, words: GradeWords
) -> Iterator[Entry]:
    """The labels in a catalogue. `ids` are its rows' objects; an empty label with a date was cleared."""
    verdicts = verdicts_of(team, scheme)
    settlements = latest_settlements(team)
    graders = grader_columns(table)
    blanks = [""] * len(table)
    text = cache(lambda name: table.text(name) if name in table.columns else blanks)
    for row, name in enumerate(ids):
        here = verdicts.get(name, NO_VERDICT)
        labels = {}
        marks = {}
        for grader, column in graders.items():
            dated = Label("", source=IMPORTED, time=_as_time(text(f"time_{grader}")[row]))
            label = replace(
                dated,
                grade=words.grade(text(column)[row]),
                tags=words.tags(text(f"tags_{grader}")[row].split(",")),
                comment=text(f"comment_{grader}")[row],
            )
            if mark := text(f"mosaic_{grader}")[row]:
                marks[grader] = replace(dated, grade=mark)
            if label.time or not label.is_empty:
                labels[grader] = label
        tags = words.tags(text("tags")[row].split(","))
        pooled = Label("", tags=tags, comment=text("comment")[row], source=IMPORTED)
        for grader, label in _with_remainder(labels, pooled, here).items():
            yield grader, row, GRADES, label
        if not (marks or here.marks):  # lensview 0.1 gave only their number
            if text("mosaic_marked")[row] not in ("", "0"):
                marks[""] = Label("", grade=MARKED, source=IMPORTED)
            elif text("source")[row] == "mosaic" and not labels:
                marks[""] = Label("", grade=REJECTED, source=IMPORTED)
        for grader, label in marks.items():
            earlier = here.marks.get(grader_key(grader))
            if earlier is None or earlier.source == IMPORTED:
                yield grader, row, pass_ledger(1), label
        for grader, label in _handwork_in(text(HANDWORK)[row], table):
            yield grader, row, BY_HAND, label
        grade = words.grade(text("grade")[row]) if text("source")[row] == SETTLED else ""
        label = Label("", grade=grade, source=IMPORTED, time=_as_time(text("settled_time")[row]))
        if (grade or label.time) and (
            name not in settlements or label.time > settlements[name][1].time
        ):
            yield text("settled_by")[row], row, SETTLED, label


def with_consensus(
    entries: Sequence[Entry],
    table: Catalogue,
    ids: Sequence[str],
    team: Team,
    importer: str,
    words: GradeWords,
) -> list[Entry]:
    """A crowd's catalogue has no one's own grades. Its consensus must not vote beside that crowd."""
    others = [ledgers for grader, ledgers in team.items() if grader != importer]
    voted = {name for own in others for name in (*own[GRADES], *last_marks(own))}
    own = team.get(importer, {GRADES: {}})[GRADES]
    voted |= {name for name, label in own.items() if label.source != IMPORTED}
    grades = [
        ("", row, GRADES, Label("", grade=words.grade(grade), source=IMPORTED))
        for row, grade in enumerate(table.text("grade"))
        if grade and ids[row] not in voted
    ]
    return [(entry[0] or importer, *entry[1:]) for entry in (*entries, *grades)]


def handwork_text(labels: Mapping[str, Label]) -> str:
    """One object's cell in the column `HANDWORK`, from each grader's label."""
    works = {
        grader: {"time": label.time, "band": label.band, "work": json.loads(label.comment)}
        for grader, label in labels.items()
    }
    return json.dumps(works, separators=(",", ":"))


def _handwork_in(text: str, table: Catalogue) -> Iterator[tuple[str, Label]]:
    try:
        for grader, own in json.loads(text or "{}").items():
            label = Label("", band=own["band"], comment=json.dumps(own["work"]), source=IMPORTED)
            yield (
                grader,
                replace(label, comment=Handwork.of(label).as_text(), time=_as_time(own["time"])),
            )
    except (ValueError, KeyError, TypeError, AttributeError):
        raise LensviewError(
            f"{table.origin}: a cell of the column {HANDWORK} has been altered; delete that column"
        ) from None


def _as_time(text: str) -> str:
    try:
        return iso_time(datetime.fromisoformat(text).timestamp())
    except ValueError:
        return ""


def _with_remainder(labels: dict[str, Label], pooled: Label, here: Verdict) -> dict[str, Label]:
    """Give tags and comments that have no author to the only grader, or else to whoever imports."""
    rest = _unexplained(pooled, [*labels.values(), *here.labels.values()])
    if rest.is_empty:
        return labels
    authors = [grader for grader, label in labels.items() if not label.is_empty]
    grader = authors[0] if len(authors) == 1 else ""
    old = labels.get(grader, replace(rest, tags="", comment=""))
    comment = COMMENT_SEPARATOR.join(filter(None, [old.comment, rest.comment]))
    return labels | {
        grader: replace(old, tags=",".join(old.tag_list + rest.tag_list), comment=comment)
    }


def _unexplained(pooled: Label, labels: Sequence[Label]) -> Label:
    """A label with no grade, and only those pooled tags and comments that none of `labels` has."""
    tags = {tag for label in labels for tag in label.tag_list}
    said = {part for label in labels for part in label.comment.split(COMMENT_SEPARATOR)}
    other_tags = ",".join(tag for tag in pooled.tag_list if tag not in tags)
    unsaid = (part for part in pooled.comment.split(COMMENT_SEPARATOR) if part not in said)
    return replace(pooled, grade="", tags=other_tags, comment=COMMENT_SEPARATOR.join(unsaid))


def without_echoes(
    entries: Sequence[Entry],
    table: Catalogue,
    ids: Sequence[str],
    team: Team,
    scheme: Scheme,
    words: GradeWords,
) -> Iterator[Entry]:
    """The entries of a Qt-stamp-visualizer file, without the grades that lensview itself exported."""
    verdicts = verdicts_of(team, scheme)
    exported, notes, graders = map(
        table.text_or_blanks, (EXPORTED_GRADE, EXPORTED_NOTES, EXPORTED_GRADER)
    )
    for grader, row, ledger, label in entries:
        here = verdicts.get(ids[row], NO_VERDICT)
        if EXPORTED_GRADE in table.columns:
            is_echo = label.grade == words.grade(exported[row])
        else:  # files from lensview 0.1 lack that column, but an unchanged look time shows an echo
            is_echo = label.grade == here.grade and label.seconds == np.nan_to_num(
                here.pooled.seconds
            )
        if not is_echo:
            yield grader, row, ledger, label
        elif here is NO_VERDICT or (
            graders[row] and grader_key(graders[row]) not in {*here.labels, *here.marks}
        ):
            yield graders[row] or grader, row, ledger, label
        else:
            tag, _, comment = notes[row].partition(",")
            rest = _unexplained(
                label, [Label("", tags=tag, comment=comment), *here.labels.values()]
            )
            if not rest.is_empty:
                yield grader, row, ledger, rest


def may_be_own_qt_stamp(table: Catalogue) -> bool:
    names = table.columns.keys()
    return EXPORTED_GRADE in names or {"image_dim", "pixel_size", "subclassification"} <= names
