"""Persistence in the window: the current object's diagram, its lookalikes, and the groups of the list."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from psygnal import Signal

from lensview.model.arrays import Ints
from lensview.model.errors import LensviewError
from lensview.model.labels.grades import BY_HAND, Label
from lensview.model.shapes import Persistence, ShapeOptions
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.inspection.jobs import Lane
from lensview.workflows.inspection.mosaic import Group
from lensview.workflows.inspection.views import View
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.team.reading import read_handwork, read_team

if TYPE_CHECKING:
    from lensview.workflows.morphology.grouping import Grouping, ShapeSpace

_SIMILAR = 48  # two pages of the mosaic
_CLUSTERS, _LEAST_PER_CLUSTER = 10, 7  # at first; the user then moves the cut
_DRAWN_LEAVES = 120


class Shapes:
    """Measures and groups shapes on request. Its workflows are imported on use, as they load slowly."""

    diagram_changed = Signal(object)  # a `Persistence`, or None while it is being made
    tree_changed = Signal(object, object, float, float)  # as `Dendrogram.show_tree` takes them
    clusters_changed = Signal(object, list)  # the cluster of each drawn leaf; a description of each
    chosen = Signal(int)

    def __init__(self, inspection: Inspection) -> None:
        self._inspection = inspection
        self._lane = Lane(inspection.pool, inspection.loop, self._receive)
        self._space: ShapeSpace | None = None  # of every object
        self._handwork: dict[str, Label] = {}
        self.shows_diagram = False
        self.grouping: Grouping | None = None
        inspection.events.view_changed.connect(self._follow)
        inspection.events.basis_changed.connect(lambda: setattr(self, "_space", None))

    def toggle_diagram(self) -> None:
        self.shows_diagram = not self.shows_diagram
        self._follow()

    def _follow(self) -> None:
        view = self._inspection.view
        if self.shows_diagram:
            self.diagram_changed.emit(None)
            if view.residual and (analysis := view.analysis):
                self._lane.submit(lambda: [(view, analysis.persistence(ShapeOptions()))])

    def _receive(self, made: tuple[View, Persistence]) -> None:
        if made[0].residual is self._inspection.view.residual:
            self.diagram_changed.emit(made[1])

    def _measure(self, rows: Ints, workers: Workers) -> "ShapeSpace":
        from lensview.workflows.morphology.grouping import shape_space

        grader = self._inspection.grader
        basis = self._inspection.scoring.learnt_basis
        survey = grader.survey
        works = read_handwork(survey, read_team(survey, workers))
        return shape_space(
            survey, rows, works, basis, ShapeOptions(), grader.workspace.cache, workers
        )

    def show_similar(self) -> None:
        inspection = self._inspection
        row = self._inspection.viewer.entry
        measure = partial(self._measure, np.arange(len(inspection.survey)))
        own = inspection.grader.book.ledgers.get(BY_HAND, {})
        if own != self._handwork:  # the shapes are those of the corrected fits
            self._space, self._handwork = None, dict(own)
        self._space = space = self._space or inspection.loop.wait(
            "Measuring every shape, once…", measure
        )
        if row in space.set_aside:
            raise LensviewError(f"this object has no shape to compare ({space.set_aside[row]})")
        from lensview.science.morphology.clustering import nearest

        found = nearest(space.points, int(np.searchsorted(space.rows, row)), _SIMILAR)
        inspection.mosaic.show(
            space.rows[found], Group(f"Most like {inspection.title}, which comes first")
        )

    def cluster(self) -> None:
        inspection = self._inspection

        def work(workers: Workers) -> Any:
            from lensview.workflows.morphology.grouping import group

            space = self._measure(np.sort(inspection.order.entries), workers)
            count = min(_CLUSTERS, max(len(space.rows) // _LEAST_PER_CLUSTER, 2))
            return group(space, ShapeOptions().method, count)

        self.grouping = grouping = inspection.loop.wait("Grouping the list by shape…", work)
        from lensview.science.morphology.clustering import branches, height_for

        self._grades = inspection.columns()["consensus"].tolist()
        across, up, self._leaf_objects = branches(grouping.tree, _DRAWN_LEAVES)
        height = height_for(grouping.tree, int(grouping.clusters.max()))
        self.tree_changed.emit(
            across, up, height, height_for(grouping.tree, len(self._leaf_objects))
        )
        self.cut_at(height)
        if aside := len(grouping.space.set_aside):
            inspection.events.say(f"{aside} objects were set aside, as they cannot be analysed.")

    def cut_at(self, height: float) -> None:
        from lensview.science.morphology.clustering import count_at, cut_into
        from lensview.workflows.morphology.grouping import in_words

        if self.grouping and (tree := self.grouping.tree):
            self.grouping = grouping = replace(
                self.grouping, clusters=cut_into(tree, count_at(tree, height))
            )
            column = self._inspection.own_columns["cluster"] = np.full(len(self._grades), np.nan)
            column[grouping.space.rows] = grouping.clusters
            descriptions = list(map(in_words, grouping.summary(self._grades)))
            self.clusters_changed.emit(grouping.clusters[self._leaf_objects], descriptions)
            self.choose(1)

    def choose(self, cluster: int) -> None:
        if self.grouping:
            members = self.grouping.members(cluster)
            title = f"Cluster {cluster}: {len(members):,} object{'s' * (len(members) != 1)}"
            self._inspection.mosaic.show(members, Group(title, is_cluster=True))
            self.chosen.emit(cluster)
