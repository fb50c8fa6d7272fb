"""Persistence in the window: the current object's diagram, its lookalikes, and the dendrogram."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from PyQt6.QtCore import QObject

from lensview.gui.controllers.mosaic import Mosaic
from lensview.gui.controllers.ordering import Ordering
from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import Lane, run_with_progress
from lensview.gui.widgets.shape_views import Dendrogram, PersistenceView
from lensview.gui.window import MainWindow
from lensview.model.arrays import Ints
from lensview.model.errors import LensviewError
from lensview.model.shapes import Persistence, ShapeOptions
from lensview.workflows.inspection.views import View
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.team.grader import Grader

if TYPE_CHECKING:
    from lensview.workflows.morphology.grouping import Grouping, ShapeSpace

_SIMILAR, _CLUSTERS, _DRAWN_LEAVES = 48, 10, 120


class Shapes(QObject):
    """Its widgets are made, and its workflows imported, when they are first wanted."""

    def __init__(
        self, window: MainWindow, grader: Grader, viewer: Viewer, ordering: Ordering, mosaic: Mosaic
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer, self._ordering, self._mosaic = (
            window,
            grader,
            viewer,
            ordering,
            mosaic,
        )
        self.diagram: PersistenceView | None = None
        self.dendrogram: Dendrogram | None = None
        self.grouping: Grouping | None = None
        self._space: ShapeSpace | None = None  # of every object
        self._leaf_objects: Ints = np.zeros(0, int)  # one object under each drawn leaf
        self._descriptions: list[str] = []
        self._grades: list[str] = []  # the consensus, when the list was grouped
        self._lane = Lane(viewer.pool, self)
        self._lane.ready.connect(self._receive)
        viewer.updated.connect(self._follow)
        viewer.basis_changed.connect(lambda: setattr(self, "_space", None))
        mosaic.members_changed.connect(self._hide_dendrogram)
        window.commands.connect(
            {
                "persistence": self._toggle_diagram,
                "similar": self.show_similar,
                "cluster": self.cluster,
            }
        )

    def close(self) -> None:
        self._lane.close()

    def _toggle_diagram(self) -> None:
        if self.diagram is None:
            self.diagram = PersistenceView()
            self._window.panels.add_beside(self.diagram)
        self.diagram.setVisible(self._window.commands["persistence"].isChecked())
        self._follow()

    def _follow(self) -> None:
        view = self._viewer.view

        def job() -> Iterator[tuple[View, Persistence]]:
            from lensview.science.morphology.vectors import persistence_of
            from lensview.workflows.pipeline.analysis import scene_of

            if view.stamp and view.subtraction and view.residual:
                scene = scene_of(view.subtraction, view.residual.significance)
                yield view, persistence_of(view.stamp.image, scene, ShapeOptions())

        if self.diagram and not self.diagram.isHidden():
            self.diagram.show_persistence(None)
            self._lane.submit(job)

    def _receive(self, made: tuple[View, Persistence]) -> None:
        if self.diagram and made[0].residual is self._viewer.view.residual:
            self.diagram.show_persistence(made[1])

    def _measure(self, rows: Ints, workers: Workers) -> "ShapeSpace":
        from lensview.workflows.morphology.grouping import shape_space

        if self._viewer.basis is None:
            raise LensviewError("the basis has not been learnt yet; try again in a moment")
        return shape_space(
            self._grader.survey,
            rows,
            self._viewer.basis,
            ShapeOptions(),
            self._grader.workspace.cache,
            workers,
        )

    def show_similar(self) -> None:
        survey, row = self._grader.survey, self._viewer.entry
        space = self._space or run_with_progress(
            self._window,
            "Measuring every shape, once…",
            lambda w: self._measure(np.arange(len(survey)), w),
        )
        self._space = space
        if row in space.set_aside:
            raise LensviewError(f"this object has no shape to compare ({space.set_aside[row]})")
        from lensview.science.morphology.clustering import nearest

        found = nearest(space.points, int(np.searchsorted(space.rows, row)), _SIMILAR)
        self._mosaic.show_group(
            space.rows[found], f"Most like {survey.ids[row]}, which comes first"
        )

    def cluster(self) -> None:
        rows = np.sort(self._ordering.model.order)

        def work(workers: Workers) -> Any:
            from lensview.workflows.morphology.grouping import group

            space = self._measure(rows, workers)
            return group(space, ShapeOptions().method, min(_CLUSTERS, max(len(space.rows) // 7, 2)))

        self.grouping = grouping = run_with_progress(
            self._window, "Grouping the list by shape…", work
        )
        from lensview.science.morphology.clustering import branches, height_for

        if self.dendrogram is None:
            self.dendrogram = Dendrogram()
            self.dendrogram.cut_moved.connect(self._cut_at)
            self.dendrogram.chosen.connect(self._choose)
            self._window.mosaic.splitter.insertWidget(0, self.dendrogram)
            self._window.mosaic.splitter.setSizes([210, 420])
        self._grades = self._ordering.columns()["consensus"].tolist()
        across, up, self._leaf_objects = branches(grouping.tree, _DRAWN_LEAVES)
        height = height_for(grouping.tree, int(grouping.clusters.max()))
        self.dendrogram.show_tree(
            across, up, height, height_for(grouping.tree, len(self._leaf_objects))
        )
        self._cut_at(height)
        if aside := len(grouping.space.set_aside):
            self._window.status.say(f"{aside} objects were set aside, as they cannot be analysed.")

    def _cut_at(self, height: float) -> None:
        from lensview.science.morphology.clustering import count_at, cut_into
        from lensview.workflows.morphology.grouping import in_words

        if self.grouping and self.grouping.tree and self.dendrogram:
            tree = self.grouping.tree
            self.grouping = grouping = replace(
                self.grouping, clusters=cut_into(tree, count_at(tree, height))
            )
            column = self._ordering.own_columns["cluster"] = np.full(
                len(self._grader.survey), np.nan
            )
            column[grouping.space.rows] = grouping.clusters
            self._descriptions = list(map(in_words, grouping.summary(self._grades)))
            self.dendrogram.show_clusters(grouping.clusters[self._leaf_objects], self._descriptions)
            self._choose(1)

    def _choose(self, cluster: int) -> None:
        if self.grouping and self.dendrogram:
            self._mosaic.show_group(
                self.grouping.members(cluster), self._descriptions[cluster - 1].partition(";")[0]
            )
            self.dendrogram.show()
            self.dendrogram.show_chosen(cluster)

    def _hide_dendrogram(self) -> None:
        if self.dendrogram and not self._mosaic.group.startswith("Cluster"):
            self.dendrogram.hide()
