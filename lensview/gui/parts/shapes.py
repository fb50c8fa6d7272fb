"""The persistence diagram beside the panels, and the dendrogram above the mosaic."""

from functools import cached_property

from PyQt6.QtWidgets import QWidget

from lensview.gui.actions import Actions
from lensview.gui.widgets.labels import row_of
from lensview.gui.widgets.shape_views import Dendrogram, PersistenceView
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.inspection.shapes import Shapes


class ShapePanes:
    """Each pane is made when it is first wanted, in a slot that the window has placed."""

    def __init__(self, inspection: Inspection, commands: Actions) -> None:
        self.model = shapes = Shapes(inspection)
        self.diagram_slot = QWidget()
        self.tree_slot = QWidget()
        for slot in (self.diagram_slot, self.tree_slot):
            slot.hide()
        shapes.diagram_changed.connect(lambda found: self.diagram.show_persistence(found))
        shapes.tree_changed.connect(lambda *tree: self.dendrogram.show_tree(*tree))
        mosaic = inspection.mosaic
        inspection.events.mosaic_changed.connect(
            lambda: self.tree_slot.setVisible(bool(mosaic.group and mosaic.group.is_cluster))
        )
        commands.connect(
            {"persistence": self._toggle, "similar": shapes.show_similar, "cluster": shapes.cluster}
        )
        commands.follow({"persistence": lambda: shapes.shows_diagram})

    def _toggle(self) -> None:
        self.model.toggle_diagram()
        self.diagram_slot.setVisible(self.model.shows_diagram)

    @cached_property
    def diagram(self) -> PersistenceView:
        _fill(self.diagram_slot, view := PersistenceView())
        return view

    @cached_property
    def dendrogram(self) -> Dendrogram:
        _fill(self.tree_slot, view := Dendrogram())
        view.cut_moved.connect(self.model.cut_at)
        view.chosen.connect(self.model.choose)
        self.model.clusters_changed.connect(view.show_clusters)
        self.model.chosen.connect(view.show_chosen)
        return view


def _fill(slot: QWidget, pane: QWidget) -> None:
    row = row_of(pane)
    row.setContentsMargins(0, 0, 0, 0)
    slot.setLayout(row)
