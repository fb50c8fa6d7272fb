"""One object's persistence, and the dendrogram of many."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRectF, Qt, pyqtSignal
from PyQt6.QtWidgets import QHBoxLayout, QListWidget, QWidget

from lensview.gui import theme
from lensview.model.arrays import Floats, Ints
from lensview.model.shapes import Persistence
from lensview.science.image.stretch import colour_table

_STYLES = ((theme.WARNING, "o", "●"), (theme.ACCENT, "t1", "▲"))


def _still(plot: pg.PlotItem) -> pg.PlotItem:
    plot.setMouseEnabled(False, False)
    plot.setMenuEnabled(False)
    plot.hideButtons()
    return plot


class PersistenceView(pg.GraphicsLayoutWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFixedWidth(230)
        self.setToolTip(
            "Each peak or bright loop of the residual is a point: the level that it stands on,\n"
            "against how far it rises. The images below are what the grouping compares."
        )
        self._plots = [_still(self.addPlot(row, 0)) for row in range(3)]
        self._plots[0].setTitle("diagram", size="9pt")
        self.ci.setSpacing(14)
        for plot in self._plots:
            plot.setLabels(left="persistence", bottom="level")
            plot.getAxis("left").enableAutoSIPrefix(False)
        plot_points = partial(self._plots[0].plot, pen=None, symbolSize=8, symbolPen=None)
        self.points = [plot_points(symbol=shape, symbolBrush=ink) for ink, shape, _ in _STYLES]
        self._images = [pg.ImageItem(), pg.ImageItem()]
        for plot, image in zip(self._plots[1:], self._images, strict=True):
            plot.addItem(image)

    def show_persistence(self, found: Persistence | None) -> None:
        for number, (points, image) in enumerate(zip(self.points, self._images, strict=True)):
            image.setVisible(found is not None)
            points.setData(*(found.diagrams[number].T if found else ([], [])))
            if found:
                top = max(float(each.max()) for each in found.images) + 1e-9
                image.setImage(
                    found.images[number].T, levels=(0, top), lut=colour_table("viridis")[1:]
                )
                image.setRect(QRectF(0, 0, found.extent, found.extent))
                colour, _, symbol = _STYLES[number]
                title = f"{symbol} {found.names[number]}"
                self._plots[number + 1].setTitle(title, color=colour, size="9pt")
        for plot in self._plots if found else ():
            plot.setRange(QRectF(0, 0, found.extent, found.extent), padding=0.04)  # type: ignore[union-attr]


class Dendrogram(QWidget):
    """Leaves stand at 5, 15, 25, ..., as scipy draws them."""

    cut_moved = pyqtSignal(float)
    chosen = pyqtSignal(int)  # a cluster's number

    def __init__(self) -> None:
        super().__init__()
        self.plot = pg.PlotWidget()
        self.clusters = QListWidget()
        _still(self.plot.plotItem).hideAxis("bottom")
        self.plot.setTitle(
            "Drag the yellow line to cut the tree; click a branch to see its members", size="9pt"
        )
        self.plot.setLabel("left", "difference")
        self._branches = self.plot.plot(pen=theme.MUTED, connect="finite")
        self._chosen = pg.LinearRegionItem(
            movable=False, pen=pg.mkPen(None), brush=(79, 156, 240, 60)
        )
        self.cut = pg.InfiniteLine(angle=0, movable=True, pen=pg.mkPen(theme.WARNING, width=3))
        self.plot.addItem(self._chosen, ignoreBounds=True)
        self.plot.addItem(self.cut)
        self._cluster_of_leaf: Ints = np.zeros(0, int)
        self.cut.sigPositionChangeFinished.connect(
            lambda: self.cut_moved.emit(float(self.cut.value()))
        )
        self.plot.scene().sigMouseClicked.connect(
            lambda event: self.choose_at(self.plot.plotItem.vb.mapSceneToView(event.scenePos()).x())
        )
        self.clusters.itemClicked.connect(
            lambda item: self.chosen.emit(self.clusters.row(item) + 1)
        )
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for widget in (self.plot, self.clusters):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            row.addWidget(widget, 1)

    def show_tree(self, across: Floats, up: Floats, cut: float, lowest: float) -> None:
        """Each row of `across` and `up` is the four corners of one merge."""
        gap = np.full((len(across), 1), np.nan)
        self._branches.setData(np.hstack([across, gap]).ravel(), np.hstack([up, gap]).ravel())
        self.cut.setBounds((lowest, 1.04 * up.max()))
        self.cut.setValue(cut)
        self.plot.setRange(xRange=(0, across.max() + 5), yRange=(0, 1.05 * up.max()), padding=0.01)

    def show_clusters(self, cluster_of_leaf: Ints, descriptions: Sequence[str]) -> None:
        self._cluster_of_leaf = cluster_of_leaf
        self.clusters.clear()
        self.clusters.addItems(descriptions)

    def show_chosen(self, cluster: int) -> None:
        leaves = np.flatnonzero(self._cluster_of_leaf == cluster)
        self._chosen.setRegion((10 * leaves.min(), 10 * leaves.max() + 10))
        self.clusters.setCurrentRow(cluster - 1)

    def choose_at(self, x: float) -> None:
        if 0 <= (leaf := int(x // 10)) < len(self._cluster_of_leaf):
            self.chosen.emit(int(self._cluster_of_leaf[leaf]))
