"""Import and export, from the window."""

from pathlib import Path
from typing import Any

import numpy as np
from PyQt6.QtWidgets import QFileDialog, QWidget

from lensview.gui.actions import Actions
from lensview.gui.widgets.files import ask_for_file, ask_where_to_save
from lensview.gui.widgets.form import Number, Several, ask_form
from lensview.gui.widgets.labels import tell
from lensview.gui.widgets.roles_dialog import RolesDialog
from lensview.model.arrays import Ints
from lensview.model.errors import NotYet
from lensview.model.settings import FINDER, MODELLING, PANELS, PANELS_OF_KIND, QT_STAMP
from lensview.model.sky import Naming
from lensview.workflows.inspection import tasks
from lensview.workflows.inspection.inspection import Inspection

_MOST_QUESTIONS = 12  # that fit on a small screen
_USUAL_COUNT = 60  # objects in a figure or a paper's table, unless the list is shorter


class FileMenu:
    def __init__(self, inspection: Inspection, commands: Actions, parent: QWidget) -> None:
        self._inspection = inspection
        self._parent = parent
        self._prefix = ""  # of names, as last given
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
                "export latex": self._export_latex,
                "export regions": self._export_regions,
                "export modelling": self._export_for_modelling,
                "contact sheet": self._contact_sheet,
                "finder chart": self._finder_chart,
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
        questions = self._questions() | {"Name prefix": self._prefix}
        questions["Measure"] = {"Those marked or corrected by hand": False, "Every one": True}
        grader, only, self._prefix, measures_all = ask_form(
            self._parent, "Export", "What should the table hold?", questions
        )
        endings = "csv", "fits", "ecsv", "vot", "tex", "reg"
        path = ask_where_to_save(self._parent, "Export", "catalogue.csv", *endings)
        choices = {"naming": Naming(self._prefix), "measures_all": measures_all}
        tasks.export_to(self._inspection, path, grader=grader, only=only, **choices)

    def _ask_about_list(
        self, title: str, explanation: str, **more: Any
    ) -> tuple[dict[str, Any], list[Any]]:
        """The choices for a paper's objects, and the answers to the `more` questions."""
        inspection = self._inspection
        count = len(inspection.order)
        questions: dict[str, Any] = {"Objects": Number(min(count, _USUAL_COUNT), 1, count)}
        questions |= {"Grades": self._questions()["Grades"]} | self._name_questions()
        explanation += " It takes the top of the list, so filter and sort to choose the objects."
        if inspection.preferences.sort_by == "score" and inspection.is_out_of_score_order:
            explanation += " The scores have changed since you sorted it."
        count, grader, by_id, self._prefix, *rest = ask_form(
            self._parent, title, explanation, questions | more
        )
        rows = inspection.order.entries[: int(count)]
        return {"rows": rows, "grader": grader, "naming": Naming(self._prefix, by_id)}, rest

    def _name_questions(self) -> dict[str, Any]:
        names = {"From the position, as J010127.84-334319.4": False, "The ids": True}
        return {"Names": names, "Name prefix": self._prefix}

    def _export_list(self, path: Path, rows: Ints, **choices: Any) -> None:
        tasks.export_to(self._inspection, path, only=rows, keeps_order=True, **choices)

    def _export_latex(self) -> None:
        choices, _ = self._ask_about_list("LaTeX table", "Each object is measured, with its marks.")
        self._export_list(
            ask_where_to_save(self._parent, "Export", "candidates.tex", "tex"), **choices
        )

    def _export_regions(self) -> None:
        explanation = "A circle on each object, coloured by its grade."
        grader, only = ask_form(self._parent, "DS9 regions", explanation, self._questions())
        path = ask_where_to_save(self._parent, "Export", "candidates.reg", "reg")
        tasks.export_to(self._inspection, path, grader=grader, only=only)

    def _export_for_modelling(self) -> None:
        explanation = "A FITS file for each object: data, noise, mask, model, residual and PSF."
        choices, _ = self._ask_about_list("Export for modelling", explanation)
        if folder := QFileDialog.getExistingDirectory(
            self._parent, "Choose a folder for the files"
        ):
            self._export_list(Path(folder), form=MODELLING, **choices)

    def _panel_choices(self) -> Several:
        has_colour = len(self._inspection.survey.description.bands) > 1
        offered = [name for name in PANELS if has_colour or "colour" not in name]
        return Several(offered, PANELS_OF_KIND["colour pair" if has_colour else "pair"])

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
        tasks.export_to(self._inspection, path, grader=grader, form=QT_STAMP, seed=seed)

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
        if not inspection.scoring.has_scores:
            raise NotYet("the scores are not final yet; try again when scoring has finished")
        choices, (panels,) = self._ask_about_list(
            "Contact sheet", "A figure at the window's zoom.", Panels=self._panel_choices()
        )
        title = "Save the contact sheet"
        path = ask_where_to_save(self._parent, title, "candidates.pdf", "pdf", "png")
        tasks.export_figure_to(inspection, path, panels, **choices)

    def _finder_chart(self) -> None:
        explanation = (
            "The whole stamp, and these panels with the offsets of the images that you marked."
        )
        questions = self._name_questions() | {"Panels": self._panel_choices()}
        by_id, self._prefix, panels = ask_form(self._parent, "Finder chart", explanation, questions)
        path = ask_where_to_save(self._parent, "Save the figure", "finder.pdf", "pdf", "png")
        rows = np.array([self._inspection.viewer.entry])
        naming = Naming(self._prefix, by_id)
        tasks.export_figure_to(self._inspection, path, panels, rows, form=FINDER, naming=naming)
