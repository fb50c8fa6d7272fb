"""The component slider, with q and a word for the fit."""

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QMouseEvent
from PyQt6.QtWidgets import QSlider, QStyle, QWidget

from lensview.gui import theme
from lensview.gui.actions import Actions
from lensview.gui.widgets.labels import button, plain_label, row_of, set_colour
from lensview.model.analysis import FitVerdict
from lensview.workflows.inspection.inspection import Inspection

_K_TIP = (
    "k is the number of PCA components in the galaxy's model ([ and ] change it).\n"
    "Too few leave galaxy light behind; too many begin to fit noise and arcs."
)
_Q_TIP = (
    "q is the mean of (residual / noise)² round the galaxy: 1 for pure noise, more with an arc.\n"
    "q_fit leaves out what the fit masked, such as arcs, so it judges the fit alone."
)
_VERDICT_TIP = (
    "good: what the fit did not mask is noise, with no pattern in it.\n"
    "underfit: galaxy light is left; add components, recentre (R), or subtract a companion (X).\n"
    "overfit: the model is eating noise; use fewer.\n"
    "mostly masked: too much was left out to trust the fit, as beside a brighter galaxy, under a defect\n"
    "or with a wrong centre (Shift+M shows the mask).\nno galaxy: the stamp is nearly blank.\n"
    "provisional: the built-in basis may leave galaxy light that the survey's own will not."
)


class JumpingSlider(QSlider):
    """Goes straight to a click on its track."""

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            place = event.pos().x() - 7, self.width() - 14
            self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), *place))
        super().mousePressEvent(event)


class ComponentBar(QWidget):
    def __init__(self, inspection: Inspection, commands: Actions) -> None:
        super().__init__()
        self._inspection = inspection
        self.slider = JumpingSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.automatic = button("Auto", "Choose k for each stamp (A)", toggles=True)
        self.for_all = button("Same for all", "Use this k for every stamp (Shift+A)", toggles=True)
        name = plain_label("Components")
        self.count = plain_label()
        self.quality = plain_label()
        self.verdict = plain_label()
        for label, widest in (
            (self.count, "k = 188"),
            (self.quality, "q 8888.88    q_fit 888.88"),
            (self.verdict, "mostly masked"),
        ):
            label.setFixedWidth(label.fontMetrics().horizontalAdvance(widest) + 6)
        self.quality.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for widget in (name, self.slider, self.count):
            widget.setToolTip(_K_TIP)
        self.quality.setToolTip(_Q_TIP)
        self.verdict.setToolTip(_VERDICT_TIP)
        row = row_of(
            name, self.slider, self.count, self.automatic, self.for_all, self.quality, self.verdict
        )
        row.setContentsMargins(4, 0, 4, 0)
        self.setLayout(row)
        self.slider.valueChanged.connect(inspection.fitting.set_components)
        self.automatic.clicked.connect(
            lambda on: inspection.fitting.set_components(None if on else self.slider.value())
        )
        self.for_all.clicked.connect(self._toggle_for_all)
        inspection.events.view_changed.connect(self._show)
        inspection.events.count_changed.connect(self._show)
        commands.connect(
            {
                "more components": lambda: self._nudge(1),
                "fewer components": lambda: self._nudge(-1),
                "automatic": self._automatic,
                "same for all": self._toggle_for_all,
            }
        )
        commands.follow({"same for all": lambda: inspection.preferences.components_for_all})

    def _automatic(self) -> None:
        self._inspection.viewer.catch_up()
        self._inspection.fitting.set_components(None)

    def _nudge(self, by: int) -> None:
        if self._inspection.view.residual:
            self.slider.setValue(self.slider.value() + by)

    def _toggle_for_all(self) -> None:
        inspection = self._inspection
        for_all = bool(inspection.view.residual and not inspection.preferences.components_for_all)
        inspection.fitting.set_components(self.slider.value() if for_all else None, for_all=for_all)

    def _show(self) -> None:
        residual = self._inspection.view.residual
        for_all = self._inspection.preferences.components_for_all
        wanted = for_all or self._inspection.fitting.adjustment.components
        self.for_all.setChecked(bool(for_all))
        self.automatic.setChecked(not wanted)
        self.slider.setEnabled(residual is not None)
        self.count.setText(f"k = {residual.components}" if residual else "")
        self.quality.setText(
            f"q {residual.q:.2f}    q_fit {residual.q_fit:.2f}" if residual else ""
        )
        verdict = residual.verdict if residual else ""
        if verdict == FitVerdict.GOOD and self._inspection.view.is_provisional:
            verdict = "provisional"
        self.verdict.setText(verdict)
        if residual:
            set_colour(self.verdict, theme.GOOD if verdict == FitVerdict.GOOD else theme.WARNING)
            with QSignalBlocker(self.slider):
                self.slider.setRange(1, len(residual.q_curve))
                self.slider.setValue(wanted or residual.automatic_components)
