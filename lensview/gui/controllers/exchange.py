"""Import and export, from the window."""

from pathlib import Path
from typing import Any

import numpy as np
from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QFileDialog

from lensview.gui.controllers.grading import Grading
from lensview.gui.controllers.ordering import Ordering
from lensview.gui.controllers.scoring import Scoring
from lensview.gui.controllers.teamwork import Teamwork
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import run_with_progress
from lensview.gui.widgets.files import ask_where_to_save
from lensview.gui.widgets.form import Number, ask_form
from lensview.gui.widgets.labels import tell
from lensview.gui.window import MainWindow
from lensview.model.errors import LensviewError
from lensview.model.settings import THUMBNAIL_KINDS
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.thumbnails import ThumbnailStyle
from lensview.workflows.team.grader import Grader

_CONSENSUS, _LABELLED = "The consensus of all graders", "Every one that has a label"


class Exchange(QObject):
    """Workflows are imported when they are used, to keep them out of the window's start-up."""

    def __init__(
        self,
        window: MainWindow,
        grader: Grader,
        viewer: Viewer,
        scoring: Scoring,
        ordering: Ordering,
        grading: Grading,
        teamwork: Teamwork,
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer, self._scoring = window, grader, viewer, scoring
        self._ordering, self._grading, self._teamwork = ordering, grading, teamwork
        window.commands.connect(
            {
                "catalogue": self._add_catalogue,
                "import": self._import,
                "export": lambda: self._export("catalogue.csv", "csv", "fits", "vot"),
                "export training set": lambda: self._export("training.h5", "h5"),
                "export qt-stamp": lambda: self._export(
                    f"classification_single_{grader.name}_{len(grader.survey)}.csv",
                    "csv",
                    qt_stamp=True,
                ),
                "contact sheet": self._contact_sheet,
            }
        )

    def _add_catalogue(self) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Add columns, by id or position")[0]:
            before = self._grader.survey.settings.catalogue
            try:
                self._use_catalogue(str(Path(name).resolve()))
            except Exception:
                self._use_catalogue(before)
                raise

    def _use_catalogue(self, name: str) -> None:
        self._grader.change_settings(catalogue=name)
        self._ordering.forget_catalogue()
        added = self._ordering.columns().extra_names
        self._window.status.say(
            f"You can now filter and sort by {', '.join(added)}." if added else ""
        )

    def _import(self) -> None:
        paths = [
            Path(name)
            for name in QFileDialog.getOpenFileNames(self._window, "Import grades or scores")[0]
        ]
        grader = self._grader

        def work(workers: Workers) -> list[str]:
            from lensview.workflows.exchange.applying import apply_import
            from lensview.workflows.exchange.importing import ImportChoices, plan_import

            plan = plan_import(
                grader.survey, paths, ImportChoices(default_grader=grader.name), workers
            )
            workers.check_cancelled()
            return apply_import(grader.survey, plan, grader)

        if paths:
            report = run_with_progress(self._window, "Importing…", work)
            self._grading.show_all()
            self._teamwork.refresh()
            tell(self._window, "\n".join(report), as_table=True)

    def _export(self, suggestion: str, *suffixes: str, qt_stamp: bool = False) -> None:
        self._grading.keep_comment()
        survey, order, is_training = (
            self._grader.survey,
            self._ordering.model.order,
            suffixes == ("h5",),
        )
        questions: dict[str, Any] = {"Grades": (_CONSENSUS, "Only mine")}
        if not qt_stamp:
            questions["Objects"] = (
                _LABELLED,
                f"The {np.count_nonzero(order < len(survey)):,} in the list",
            )
        if is_training:
            questions |= {
                "Validation (%)": Number(10, 0, 45),
                "Test (%)": Number(10, 0, 45),
                "Seed": Number(0, 0, 1e6),
            }
        explanation = (
            "Objects with no vote, such as those flagged I, are left out."
            if is_training
            else "What should the table hold?"
        )
        answers = ask_form(self._window, "Export", explanation, questions)
        whose, which, validation, test, seed = (
            answers + [_CONSENSUS, _LABELLED, 10, 10, 0][len(answers) :]
        )
        path = ask_where_to_save(self._window, "Export", suggestion, *suffixes)

        def work(workers: Workers) -> Any:
            from lensview.workflows.exchange.export import ExportChoices, export

            choices = ExportChoices(
                grader=None if whose == _CONSENSUS else self._grader.name,
                only=None if which == _LABELLED else order,
                shares=(100 - validation - test, validation, test),
                seed=int(seed),
                qt_stamp=qt_stamp,
                more_columns=self._ordering.own_columns,
            )
            return path and export(survey, path, choices, workers)

        if path:
            self._window.status.say(run_with_progress(self._window, "Exporting…", work))

    def _contact_sheet(self) -> None:
        grader, order = self._grader, self._ordering.model.order
        if not self._scoring.is_complete:
            raise LensviewError("the scores are not final yet; try again when scoring has finished")
        in_colour = len(grader.survey.description.bands) > 1
        kinds = (
            THUMBNAIL_KINDS[::-1]
            if in_colour
            else [kind for kind in THUMBNAIL_KINDS if "colour" not in kind]
        )
        explanation = (
            "From the top of the list, at the window's zoom. Filter and sort to choose them."
        )
        if self._window.status.sort.isVisible() and grader.preferences.sort_by == "score":
            explanation += " The scores have changed since you sorted it."
        count, kind = ask_form(
            self._window,
            "Contact sheet",
            explanation,
            {"Objects": Number(20, 1, len(order)), "Pictures": kinds},
        )
        if path := ask_where_to_save(
            self._window, "Save the contact sheet", "candidates.pdf", "pdf", "png"
        ):
            from lensview.workflows.exchange.labelled_survey import (
                export_contact_sheet,
                grade_and_score,
            )

            rows, scores = order[: int(count)].tolist(), self._scoring.results.values["score"]
            notes = [grade_and_score(grader.label_at(row).grade, scores[row]) for row in rows]
            style = ThumbnailStyle(
                kind,
                grader.survey.settings.band,
                self._viewer.basis,
                self._viewer.typical,
                grader.preferences.zoom,
            )
            run_with_progress(
                self._window,
                "Drawing…",
                lambda workers: export_contact_sheet(
                    grader.survey, rows, notes, style, path, workers
                ),
            )
            self._window.status.say(f"Wrote {path}")
