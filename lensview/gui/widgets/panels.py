"""The pictures and plots of one object, with zoom and pan linked."""

from math import nan

from PyQt6.QtCore import QPointF, QRectF, pyqtSignal
from PyQt6.QtWidgets import QGridLayout, QWidget

from lensview.gui.widgets.image_panel import ImagePanel
from lensview.gui.widgets.plots import PolarPanel, ProfilePlot, QualityPlot
from lensview.model.field import WHOLE_FIELD, scale_of, side_px

_PICTURES_HEIGHT, _PLOTS_HEIGHT = 5, 3


class Panels(QWidget):
    """The field of view is kept in arcseconds, so that it suits stamps of any size and scale."""

    zoomed = pyqtSignal(float)

    def __init__(self, field_arcsec: float) -> None:
        super().__init__()
        self.original = ImagePanel("Original")
        self.residual = ImagePanel("PCA residual")
        self.denoised = ImagePanel("Denoised")
        self.denoised.setToolTip(
            "Green: the Einstein radius; O hides it. Shift+O marks each source in blue, with its\n"
            "points from the island finder, and each point image with a cross."
        )
        self.images = self.original, self.residual, self.denoised
        self.quality = QualityPlot()
        self.profile = ProfilePlot()
        self.polar = PolarPanel()
        self._plots = self.quality, self.profile, self.polar
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        for column, plot in enumerate(self._plots):
            grid.addWidget(self.images[column], 0, column)
            grid.addWidget(plot, 1, column)
        self._below: dict[str, QWidget] = {}
        self._arrangement: object = None
        self._shape: tuple[int, ...] = (1, 1)
        self._pixel_arcsec = nan
        self._field_arcsec = field_arcsec
        self._offset = QPointF()  # of the view from the stamp's middle, in pixels
        self._linked: list[ImagePanel] = []
        self.link(*self.images)

    def link(self, *panels: ImagePanel) -> None:
        """Have these pictures of the stamp zoom and pan with the others."""
        self._linked += panels
        for panel in panels:
            panel.box.sigRangeChangedManually.connect(lambda _, panel=panel: self._follow(panel))
            panel.box.sigResized.connect(lambda _, panel=panel: self._place(panel))
            self._place(panel)

    def add_below(self, name: str, widget: QWidget) -> None:
        """A widget that can take the place of the plots."""
        self._below[name] = widget
        widget.hide()
        self._grid.addWidget(widget, 1, 0, 1, len(self.images))

    def add_beside(self, widget: QWidget) -> None:
        self._grid.addWidget(widget, 0, len(self.images), 2, 1)

    def arrange(self, enlarged: ImagePanel | None, below: str) -> None:
        """Show one picture or all. `below` them go "plots", a widget that was added, or nothing."""
        if (enlarged, below) == self._arrangement:
            return
        self._arrangement = enlarged, below
        for column, (image, plot) in enumerate(zip(self.images, self._plots, strict=True)):
            image.setHidden(enlarged not in (None, image))
            plot.setHidden(below != "plots")
            self._grid.setColumnStretch(column, int(not image.isHidden()))
        for name, widget in self._below.items():
            widget.setHidden(name != below)
        self._grid.setRowStretch(0, _PICTURES_HEIGHT)
        self._grid.setRowStretch(1, {"": 0, "plots": _PLOTS_HEIGHT}.get(below, _PICTURES_HEIGHT))

    def fit_to(self, shape: tuple[int, ...], pixel_arcsec: float) -> None:
        if (shape, scale_of(pixel_arcsec)) != (self._shape, scale_of(self._pixel_arcsec)):
            self._shape = shape
            self._pixel_arcsec = pixel_arcsec
            self._apply()

    @property
    def _side_px(self) -> float:
        return side_px(self._field_arcsec, self._pixel_arcsec, max(self._shape))

    def zoom(self, factor: float) -> None:
        self._set_side(self._side_px / factor)

    def _set_side(self, pixels: float) -> None:
        is_whole = pixels >= max(self._shape)
        self.show_field(WHOLE_FIELD if is_whole else pixels * scale_of(self._pixel_arcsec))

    def show_field(self, arcsec: float) -> None:
        self._field_arcsec = arcsec
        self._apply()
        self.zoomed.emit(arcsec)

    def centre_view(self) -> None:
        if not self._offset.isNull():
            self._offset = QPointF()
            self._apply()

    @property
    def _middle(self) -> QPointF:
        return QPointF(self._shape[1] - 1, self._shape[0] - 1) / 2

    def _follow(self, moved: ImagePanel) -> None:
        seen = moved.box.viewRect()
        self._offset = seen.center() - self._middle
        side = min(seen.width(), seen.height())
        if abs(side / self._side_px - 1) < 1e-3:  # it was only panned
            self._apply()
        else:
            self._set_side(side)

    def _place(self, panel: ImagePanel) -> None:
        seen = QRectF(0, 0, self._side_px, self._side_px)
        seen.moveCenter(self._middle + self._offset)
        panel.box.setRange(seen, padding=0)

    def _apply(self) -> None:
        for panel in self._linked:
            self._place(panel)
        reach = min(self._side_px, *self._shape) / 2
        self.polar.heights = self.profile.widths = (0, reach)
        self.polar.update()
        self.profile.update()
