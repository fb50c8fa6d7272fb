"""The pictures and plots of one object, with zoom and pan linked."""

from PyQt6.QtCore import QPointF, QRectF, pyqtSignal
from PyQt6.QtWidgets import QGridLayout, QWidget

from lensview.gui.widgets.image_panel import ImagePanel
from lensview.gui.widgets.plots import PolarPanel, ProfilePlot, QualityPlot

_PICTURES_HEIGHT, _PLOTS_HEIGHT = 5, 3


class Panels(QWidget):
    zoomed = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.original = ImagePanel("Original")
        self.residual = ImagePanel("PCA residual")
        self.denoised = ImagePanel("Denoised")
        self.denoised.setToolTip(
            "Green: the Einstein radius. Blue: each source, with its points from the island finder,\n"
            "and a cross on a point image. O hides them."
        )
        self.images = self.original, self.residual, self.denoised
        self.quality = QualityPlot()
        self.profile = ProfilePlot()
        self.polar = PolarPanel()
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        for column, plot in enumerate((self.quality, self.profile, self.polar)):
            grid.addWidget(self.images[column], 0, column)
            grid.addWidget(plot, 1, column)
            grid.setColumnStretch(column, 1)
        grid.setRowStretch(0, _PICTURES_HEIGHT)
        grid.setRowStretch(1, _PLOTS_HEIGHT)
        self._shape: tuple[int, ...] = (1, 1)
        self._visible = QRectF(0, 0, 1, 1)  # in shares of the stamp, so that any size fits
        self._linked: list[ImagePanel] = []
        self.link(*self.images)

    def link(self, *panels: ImagePanel) -> None:
        """Have these pictures of the stamp zoom and pan with the others."""
        self._linked += panels
        for panel in panels:
            panel.box.sigRangeChangedManually.connect(lambda _, panel=panel: self._follow(panel))

    def add_below(self, widget: QWidget) -> None:
        """A widget that can take the place of the plots."""
        self._below = widget
        widget.hide()
        self._grid.addWidget(widget, 1, 0, 1, len(self.images))

    def show_plots(self, is_shown: bool) -> None:
        if is_shown != self._below.isHidden():
            for plot in (self.quality, self.profile, self.polar):
                plot.setVisible(is_shown)
            self._below.setHidden(is_shown)
            self._grid.setRowStretch(1, _PLOTS_HEIGHT if is_shown else _PICTURES_HEIGHT)
            self._apply()

    def show_only(self, chosen: ImagePanel) -> None:
        for column, plot in enumerate((self.quality, self.profile, self.polar)):
            plot.hide()
            self.images[column].setHidden(self.images[column] is not chosen)
            self._grid.setColumnStretch(column, int(self.images[column] is chosen))
        self._grid.setRowStretch(1, 0)

    def add_beside(self, widget: QWidget) -> None:
        self._grid.addWidget(widget, 0, len(self.images), 2, 1)

    def fit_to(self, shape: tuple[int, ...]) -> None:
        if shape != self._shape:
            self._shape = shape
            self._apply()

    def zoom(self, factor: float) -> None:
        middle = self._visible.center()
        side = self._visible.width()
        factor = min(max(factor, side / 1.5), side / 0.03)
        self._visible.setSize(self._visible.size() / factor)
        self._visible.moveCenter(middle)
        self._apply()

    def centre_view(self) -> None:
        if self._visible.center() != QPointF(0.5, 0.5):
            self._visible.moveCenter(QPointF(0.5, 0.5))
            self._apply()

    def reset_zoom(self) -> None:
        self._visible = QRectF(0, 0, 1, 1)
        self._apply()

    def _follow(self, moved: ImagePanel) -> None:
        seen = moved.box.viewRect()
        height, width = self._shape
        corner = (seen.x() + 0.5) / width, (seen.y() + 0.5) / height
        self._visible = QRectF(*corner, seen.width() / width, seen.height() / height)
        self._apply()

    def _apply(self) -> None:
        part = self._visible
        height, width = self._shape
        corner = part.x() * width - 0.5, part.y() * height - 0.5
        seen = QRectF(*corner, part.width() * width, part.height() * height)
        for panel in self._linked:
            panel.box.setRange(seen, padding=0)
        self.zoomed.emit(1 / min(part.width(), part.height()))
        reach = min(seen.width(), seen.height(), height, width) / 2
        self.polar.set_heights(0, reach)
        self.profile.setXRange(0, reach, padding=0)
