"""Zooniverse's export of classifications, which keeps answers and subjects as JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from lensview.model.catalogue import Catalogue, plain
from lensview.model.errors import LensviewError

_PICTURE = re.compile(r"(?i).+\.(png|jpe?g|fits?|gif)")
_MARKDOWN_PICTURE = re.compile(r"!\[[^\]]*\]\([^)]*\)")
_ID_FIELDS = ("id", "objectid", "objid", "idstr", "sourceid", "name")
_MARK_FIELDS = {"tool", "x", "x1", "points"}


def is_zooniverse(table: Catalogue) -> bool:
    return all(table.find([name]) for name in ("annotations", "subject_data", "user_name"))


def classifications(table: Catalogue) -> Catalogue:
    """A row for each volunteer's last look at each subject, and a column for each task.

    The task is called as in Zooniverse, T0 for one, after its workflow if there are several.
    With one workflow, `grade` repeats its first question.
    """
    cells = map(table.text_or_blanks, ("user_name", "workflow_name", "subject_data", "annotations"))
    rows = list(zip(*cells, strict=True))
    if not rows:
        raise LensviewError(f"{table.origin} holds no classifications")
    has_workflows = len({workflow for _, workflow, _, _ in rows}) > 1
    latest: dict[tuple[str, str], dict[str, str]] = {}
    questions = {}
    for number in np.argsort(table.text_or_blanks("created_at"), kind="stable").tolist():
        volunteer, workflow, subject, annotations = rows[number]
        try:
            ((key, fields),) = json.loads(subject).items()
            record = _subject(fields) | {"grader": volunteer}
            record = latest.setdefault((volunteer.casefold(), record["id"] or key), record)
            for task in _tasks(json.loads(annotations)):
                name = f"{workflow} {task['task']}" if has_workflows else task["task"]
                record[name] = _answer(task["value"])
                questions[name] = isinstance(task["value"], str)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise LensviewError(
                f"{table.origin}, classification {number + 1}: its JSON is not Zooniverse's ({error})"
            ) from error
    names = dict.fromkeys(name for record in latest.values() for name in record)
    columns = {n: np.array([each.get(n, "") for each in latest.values()], object) for n in names}
    if questions and not has_workflows:
        columns["grade"] = columns[max(questions, key=questions.__getitem__)]
    return Catalogue(table.origin, columns, {})


def _subject(fields: dict[str, Any]) -> dict[str, str]:
    """Its id, which is its picture's name if the project gave one, and its position."""
    texts = {plain(name): str(value) for name, value in fields.items() if value is not None}
    pictures = filter(_PICTURE.fullmatch, texts.values())
    name = next(pictures, "") or next((texts[key] for key in _ID_FIELDS if key in texts), "")
    return {"id": name} | {key: texts[key] for key in ("ra", "dec") if key in texts}


def _tasks(annotations: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A combined task holds other tasks in place of an answer."""
    for task in annotations:
        value = task["value"]
        if isinstance(value, list) and value and isinstance(value[0], dict) and "task" in value[0]:
            yield from _tasks(value)
        else:
            yield task


def _answer(value: Any) -> str:
    """The text of the chosen answers; for a drawing task, whether anything was marked."""
    if isinstance(value, list):
        if not value or (isinstance(value[0], dict) and not _MARK_FIELDS.isdisjoint(value[0])):
            return "Yes" if value else "No"
        return "+".join(map(_answer, value))
    if isinstance(value, dict):  # of a survey task, or a drop-down list
        return _answer(value.get("choice") or value.get("label") or value["value"])
    return "" if value is None else _MARKDOWN_PICTURE.sub("", str(value)).strip()
