"""Read lensview's own exports back, so that every word in them is its author's, and counts once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from lensview.io.grade_tables import GradeWords, grader_columns
from lensview.model.catalogue import Catalogue
from lensview.model.consensus import (
    COMMENT_SEPARATOR,
    NO_VERDICT,
    Team,
    Verdict,
    latest_settlements,
    verdicts_of,
)
from lensview.model.grades import GRADES, IMPORTED, MARKED, REJECTED, SETTLED, Label, pass_ledger
from lensview.model.scheme import Scheme
from lensview.model.text import grader_key

Entry = tuple[str, int, str, Label]  # the grader, or "" for whoever imports; the row; the ledger
# In a file for Qt-stamp-visualizer, which keeps columns that it does not know.
EXPORTED_GRADE, EXPORTED_NOTES, EXPORTED_GRADER = (
    "lensview_grade",
    "lensview_notes",
    "lensview_grader",
)


def is_own_catalogue(table: Catalogue) -> bool:
    return bool(table.find("mean_vote") and grader_columns(table))


def catalogue_entries(
    table: Catalogue, ids: Sequence[str], team: Team, scheme: Scheme, words: GradeWords
) -> Iterator[Entry]:
    """`ids` are each row's object here, or empty."""
    verdicts, settlements = verdicts_of(team, scheme), latest_settlements(team)
    own_columns = {
        grader: [
            table.text(name) if name in table.columns else [""] * len(table)
            for name in (column, f"tags_{grader}", f"comment_{grader}", f"mosaic_{grader}")
        ]
        for grader, column in grader_columns(table).items()
    }
    names = "grade", "source", "settled_by", "tags", "comment", "last_change", "mosaic_marked"
    cells = {name: table.text_or_blanks(name) for name in names}
    for row, name in enumerate(ids):
        here = verdicts.get(name, NO_VERDICT)
        blank = Label("", source=IMPORTED, time=_as_time(cells["last_change"][row]))
        labels, marks = {}, {}
        for grader, columns in own_columns.items():
            grade, tags, comment, mark = (column[row] for column in columns)
            tags = words.tags(tags.split(","))
            labels[grader] = replace(blank, grade=words.grade(grade), tags=tags, comment=comment)
            marks[grader] = mark
        labels = {grader: label for grader, label in labels.items() if not label.is_empty}
        pooled = replace(
            blank, tags=words.tags(cells["tags"][row].split(",")), comment=cells["comment"][row]
        )
        for grader, label in _with_remainder(labels, pooled, here).items():
            yield grader, row, GRADES, label
        if not (any(marks.values()) or here.marks):  # lensview 0.1 gave only their number
            is_marked = cells["mosaic_marked"][row] not in ("", "0")
            marks[""] = (
                MARKED
                if is_marked
                else REJECTED
                if cells["source"][row] == "mosaic" and not labels
                else ""
            )
        for grader, mark in marks.items():
            earlier = here.marks.get(grader_key(grader))
            if mark and (earlier is None or earlier.source == IMPORTED):
                yield grader, row, pass_ledger(1), replace(blank, grade=mark)
        if cells["source"][row] == SETTLED:
            grade, earlier = words.grade(cells["grade"][row]), settlements.get(name, ("", None))[1]
            is_newer = earlier and earlier.source == IMPORTED and blank.time > earlier.time
            if earlier is None or is_newer:
                yield cells["settled_by"][row], row, SETTLED, replace(blank, grade=grade)


def _as_time(text: str) -> str:
    try:
        return datetime.fromisoformat(text).astimezone(UTC).isoformat(timespec="milliseconds")
    except ValueError:
        return ""


def _with_remainder(labels: dict[str, Label], pooled: Label, here: Verdict) -> dict[str, Label]:
    """Tags and comments that are nobody's yet go to the only grader, or else to whoever imports."""
    rest = _unexplained(pooled, [*labels.values(), *here.labels.values()])
    if rest.is_empty:
        return labels
    grader = next(iter(labels)) if len(labels) == 1 else ""
    old = labels.get(grader, replace(rest, tags="", comment=""))
    comment = COMMENT_SEPARATOR.join(filter(None, [old.comment, rest.comment]))
    return labels | {
        grader: replace(old, tags=",".join(old.tag_list + rest.tag_list), comment=comment)
    }


def _unexplained(pooled: Label, labels: Sequence[Label]) -> Label:
    """With no grade, and only the tags and comments that none of the `labels` has."""
    tags = {tag for label in labels for tag in label.tag_list}
    said = {part for label in labels for part in label.comment.split(COMMENT_SEPARATOR)}
    return replace(
        pooled,
        grade="",
        tags=",".join(tag for tag in pooled.tag_list if tag not in tags),
        comment=COMMENT_SEPARATOR.join(
            part for part in pooled.comment.split(COMMENT_SEPARATOR) if part not in said
        ),
    )


def without_echoes(
    entries: Sequence[Entry],
    table: Catalogue,
    ids: Sequence[str],
    team: Team,
    scheme: Scheme,
    words: GradeWords,
) -> Iterator[Entry]:
    """Of a file for Qt-stamp-visualizer: a grade that is as lensview exported it is no new vote."""
    verdicts = verdicts_of(team, scheme)
    exported, notes, graders = map(
        table.text_or_blanks, (EXPORTED_GRADE, EXPORTED_NOTES, EXPORTED_GRADER)
    )
    for grader, row, ledger, label in entries:
        here = verdicts.get(ids[row], NO_VERDICT)
        if EXPORTED_GRADE in table.columns:
            is_echo = label.grade == words.grade(exported[row])
        else:  # lensview 0.1 left no mark, but no second look takes the very same time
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
    return (
        EXPORTED_GRADE in table.columns
        or {"image_dim", "pixel_size", "subclassification"} <= table.columns.keys()
    )
