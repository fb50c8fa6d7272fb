"""Re-rank from the grades so far, and show when to stop."""

from typing import Any

import numpy as np
from PyQt6.QtCore import QObject

from lensview.gui.controllers.browsing import Browsing
from lensview.gui.controllers.ordering import Ordering
from lensview.gui.controllers.scoring import Scoring
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import run_with_progress
from lensview.gui.widgets.figure_dialog import FigureDialog, rendered
from lensview.gui.window import MainWindow
from lensview.model.errors import LensviewError
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.team.grader import Grader


class Learning(QObject):
    def __init__(
        self,
        window: MainWindow,
        grader: Grader,
        viewer: Viewer,
        scoring: Scoring,
        ordering: Ordering,
        browsing: Browsing,
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer, self._scoring = window, grader, viewer, scoring
        self._ordering, self._browsing = ordering, browsing
        window.commands.connect({"relearn": self._relearn, "progress": self._show_progress})

    def _relearn(self) -> None:
        survey, basis, ledgers = self._grader.survey, self._viewer.basis, self._grader.book.ledgers
        if basis is None or not self._scoring.is_complete:
            raise LensviewError("re-ranking needs the scores; try again when scoring has finished")

        def work(workers: Workers) -> Any:
            from lensview.workflows.pipeline import scoring
            from lensview.workflows.team.reranking import decided, relearn

            rows, is_lens = decided(survey, ledgers)
            learnt = relearn(
                scoring.Scoring(survey, basis, self._grader.workspace.cache, self._scoring.results),
                rows,
                is_lens,
                workers,
            )
            learnt[rows] = np.nan  # which sorts what is done to the end
            return learnt

        self._ordering.own_columns["learned"] = run_with_progress(
            self._window, "Learning from your grades…", work
        )
        self._ordering.sort("learned", descending=True)
        self._browsing.next_ungraded(0)

    def _show_progress(self) -> None:
        def work(_: Workers) -> Any:
            from lensview.io.plots.figures import progress_figure
            from lensview.workflows.team.reranking import decided

            is_lens = decided(self._grader.survey, self._grader.book.ledgers)[1]
            if not len(is_lens):
                raise LensviewError("grade a few objects first")
            return rendered(progress_figure(is_lens, len(self._grader.survey)))

        figure, picture = run_with_progress(self._window, "Drawing…", work)
        FigureDialog("Lenses found", figure, picture, self._window).show()
