"""Import and export, from the window."""

from pathlib import Path
from typing import Any

from PyQt6.QtWidgets import QFileDialog, QWidget

from lensview.gui.actions import Actions
from lensview.gui.widgets.files import ask_for_file, ask_where_to_save
from lensview.gui.widgets.form import Number, ask_form
from lensview.gui.widgets.labels import tell
from lensview.gui.widgets.roles_dialog import RolesDialog
from lensview.model.errors import LensviewError
from lensview.model.settings import THUMBNAIL_KINDS
from lensview.workflows.inspection import tasks
from lensview.workflows.inspection.inspection import Inspection

_MOST_QUESTIONS = 12  # that fit on a small screen


class FileMenu:
    def __init__(self, inspection: Inspection, commands: Actions, parent: QWidget) -> None:
        self._inspection = inspection
        self._parent = parent
        commands.connect(
            {
                "catalogue": lambda: tasks.use_catalogue(
                    inspection, ask_for_file(parent, "Add columns, by id or position")
                ),
                "roles": self._ask_for_roles,
                "import": self._import,
                "export": self._export,
                "export training set": self._export_training_set,
                "export qt-stamp": self._export_qt_stamp,
                "contact sheet": self._contact_sheet,
            }
        )

    def _ask_for_roles(self) -> None:
        planes = tasks.planes_of_object(self._inspection)
        dialog = RolesDialog("Correct any role that is wrong.", planes, (), self._parent)
        tasks.state_roles(self._inspection, dialog.ask())

    def _import(self) -> None:
        if names := QFileDialog.getOpenFileNames(self._parent, "Import grades or scores")[0]:
            tell(
                self._parent,
                tasks.import_files(self._inspection, list(map(Path, names)), self._translate),
                as_table=True,
            )

    def _translate(self, words: list[str]) -> dict[str, str]:
        grades = {"No vote": ""} | {name: name for name in self._inspection.survey.scheme.names}
        asked = words[:_MOST_QUESTIONS]
        explanation = "These answers are not among your grades. What should each count as?"
        answers = ask_form(self._parent, "Import", explanation, dict.fromkeys(asked, grades))
        return {word: grade for word, grade in zip(asked, answers, strict=True) if grade}

    def _questions(self) -> dict[str, Any]:
        entries = self._inspection.order.entries
        grades = {"The consensus of all graders": None, "Only mine": self._inspection.grader.name}
        objects: dict[str, Any] = {"Every one that has a label": None}
        if self._inspection.preferences.is_blind:
            del grades["The consensus of all graders"]
        else:
            objects[f"The {len(entries):,} in the list"] = entries
        return {"Grades": grades, "Objects": objects}

    def _export(self) -> None:
        question = "What should the table hold?"
        grader, only = ask_form(self._parent, "Export", question, self._questions())
        path = ask_where_to_save(self._parent, "Export", "catalogue.csv", "csv", "fits", "vot")
        tasks.export_to(self._inspection, path, grader=grader, only=only)

    def _export_qt_stamp(self) -> None:
        questions = {"Grades": self._questions()["Grades"]}
        questions |= {
            "Order": {"By name": False, "Shuffled": True},
            "Seed": Number(0, 0, 2**32 - 1),
        }
        explanation = "If you start that tool with a seed, choose Shuffled and give the same one."
        grader, is_shuffled, number = ask_form(self._parent, "Export", explanation, questions)
        seed = int(number) if is_shuffled else None
        name = tasks.qt_stamp_suggestion(self._inspection, seed)
        path = ask_where_to_save(self._parent, "Export", name, "csv")
        tasks.export_to(self._inspection, path, grader=grader, qt_stamp=True, seed=seed)

    def _export_training_set(self) -> None:
        split = {
            "Validation (%)": Number(10, 0, 45),
            "Test (%)": Number(10, 0, 45),
            "Seed": Number(0, 0, 1e6),
        }
        explanation = "Objects with no vote, such as those flagged I, are left out."
        grader, only, validation, test, seed = ask_form(
            self._parent, "Export", explanation, self._questions() | split
        )
        path = ask_where_to_save(self._parent, "Export", "training.h5", "h5")
        shares = 100 - validation - test, validation, test
        tasks.export_to(
            self._inspection, path, grader=grader, only=only, shares=shares, seed=int(seed)
        )

    def _contact_sheet(self) -> None:
        inspection = self._inspection
        if inspection.scoring.is_possible and not inspection.scoring.is_complete:
            raise LensviewError("the scores are not final yet; try again when scoring has finished")
        grey = [kind for kind in THUMBNAIL_KINDS if "colour" not in kind]
        kinds = THUMBNAIL_KINDS[::-1] if len(inspection.survey.description.bands) > 1 else grey
        explanation = (
            "From the top of the list, at the window's zoom. Filter and sort to choose them."
        )
        if inspection.preferences.sort_by == "score" and inspection.is_out_of_score_order:
            explanation += " The scores have changed since you sorted it."
        questions: dict[str, Any] = {"Objects": Number(20, 1, len(inspection.order))}
        questions["Pictures"] = {kind: kind for kind in kinds}
        count, kind = ask_form(self._parent, "Contact sheet", explanation, questions)
        path = ask_where_to_save(
            self._parent, "Save the contact sheet", "candidates.pdf", "pdf", "png"
        )
        tasks.save_contact_sheet(inspection, path, int(count), kind)
