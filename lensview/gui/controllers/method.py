"""Look into the method, and change it: basis, recipe, thresholds and island parameters."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QFileDialog

from lensview.gui.controllers.scoring import Scoring
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import run_with_progress
from lensview.gui.widgets.figure_dialog import FigureDialog, rendered
from lensview.gui.widgets.files import ask_where_to_save
from lensview.gui.widgets.form import Number, ask_form
from lensview.gui.widgets.labels import tell
from lensview.gui.window import MainWindow
from lensview.io.workspace.basis_file import load_basis, save_basis
from lensview.model.basis import Basis
from lensview.model.errors import LensviewError
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.team.grader import Grader


class Method(QObject):
    """Workflows are imported when they are used, to keep them out of the window's start-up."""

    def __init__(
        self, window: MainWindow, grader: Grader, viewer: Viewer, scoring: Scoring
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer, self._scoring = window, grader, viewer, scoring
        window.commands["published"].setChecked(grader.survey.settings.recipe == "published")
        window.commands.connect(
            {
                "components": self._show_components,
                "sample quality": self._show_quality,
                "save basis": self._save_basis,
                "use basis": self._use_basis,
                "own basis": lambda: self._change(basis_from=()),
                "published": self._toggle_recipe,
                "purity": self._ask_for_purity,
                "tune islands": self._tune_islands,
            }
        )

    @property
    def _basis(self) -> Basis:
        if self._viewer.basis is None:
            raise LensviewError("the basis has not been learnt yet; try again in a moment")
        return self._viewer.basis

    def _show(self, title: str, draw: Callable[[Any, Workers], Any]) -> None:
        def work(workers: Workers) -> Any:
            from lensview.workflows.evaluation import diagnostics

            drawn = rendered(draw(diagnostics, workers))
            workers.check_cancelled()
            return drawn

        figure, picture = run_with_progress(self._window, "Drawing…", work)
        FigureDialog(title, figure, picture, self._window).show()

    def _show_components(self) -> None:
        basis = self._basis
        title = f"PCA components, from {basis.galaxy_count} galaxies"
        self._show(title, lambda diagnostics, _: diagnostics.draw_components(basis))

    def _show_quality(self) -> None:
        inputs = self._grader.survey, self._basis, self._scoring.results
        self._show(
            "The fit over the whole sample",
            lambda module, workers: module.draw_quality(*inputs, workers),
        )

    def _save_basis(self) -> None:
        basis = self._basis
        if path := ask_where_to_save(self._window, "Save the basis", "basis.h5", "h5"):
            self._grader.survey.check_not_input(path)
            save_basis(basis, path)

    def _use_basis(self) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Use a saved basis", "", "*.h5")[0]:
            load_basis(name)
            self._change(basis_from=(str(Path(name).resolve()),))

    def _toggle_recipe(self) -> None:
        self._change(
            recipe="published" if self._window.commands["published"].isChecked() else "lensview"
        )

    def _change(self, **settings: Any) -> None:
        self._grader.change_settings(**settings)
        self._scoring.restart()

    def _ask_for_purity(self) -> None:
        preferences = self._grader.preferences
        explanation = "Purity here, as in the PCA paper, is the share of non-lenses turned away. "
        explanation += "It is not the share of the candidates that are lenses."
        (percent,) = ask_form(
            self._window,
            "Thresholds",
            explanation,
            {"Purity (%)": Number(preferences.purity * 100, 50, 99.99, 2)},
        )
        preferences.purity = percent / 100
        self._scoring.set_thresholds()
        tell(
            self._window,
            str(self._scoring.thresholds or "Thresholds are set once scoring has finished."),
        )

    def _tune_islands(self) -> None:
        survey, name = self._grader.survey, self._grader.name

        def work(workers: Workers) -> Any:
            from lensview.workflows.evaluation.truth import truth_from_grades
            from lensview.workflows.evaluation.tune_islands import tune_islands

            return tune_islands(survey, truth_from_grades(survey, name), workers)

        refit = run_with_progress(self._window, "Fitting to your grades, A and B against X…", work)
        self._change(islands=refit.parameters)
        tell(self._window, f"New parameters: {refit}")
