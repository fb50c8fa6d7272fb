"""Show an object's planes, and ask what each is."""

from collections.abc import Collection, Sequence

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QImage, QPixmap
from PyQt6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLabel,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from lensview.gui.widgets.labels import dialog_buttons, plain_label
from lensview.model.errors import Cancelled
from lensview.model.reading import ROLES, PlaneSummary

_COLUMNS, _SIDE_PX = 4, 150
_SHOWN_RANGE = (0.5, 99.5)  # percentiles, which a few absurd pixels do not move
_SOFTENING = 20  # shows the sky's noise and the galaxy at once


class RolesDialog(QDialog):
    """It cannot be accepted until each of the `unclear` planes has been given a role."""

    def __init__(
        self,
        question: str,
        planes: Sequence[PlaneSummary],
        unclear: Collection[str],
        parent: QWidget | None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("What are these planes?")
        self._before = {p.name: "" if p.name in unclear else p.role for p in planes}
        self.boxes = {plane.name: QComboBox() for plane in planes}
        self._buttons = dialog_buttons(self)
        sheet = QWidget()
        grid = QGridLayout(sheet)
        for number, plane in enumerate(planes):
            box = self.boxes[plane.name]
            box.setPlaceholderText("Choose…")
            for role, meaning in ROLES.items():
                box.addItem(role)
                box.setItemData(box.count() - 1, meaning, Qt.ItemDataRole.ToolTipRole)
            box.setCurrentIndex(box.findText(self._before[plane.name]))
            box.currentIndexChanged.connect(self._allow_ok)
            cell = QVBoxLayout()
            for widget in (*_shown(plane), box):
                cell.addWidget(widget)
            grid.addLayout(cell, *divmod(number, _COLUMNS), Qt.AlignmentFlag.AlignTop)
        scroll = QScrollArea()
        scroll.setWidget(sheet)
        scroll.setMinimumWidth(sheet.sizeHint().width() + 24)
        scroll.setMinimumHeight(min(sheet.sizeHint().height() + 6, 3 * _SIDE_PX))
        heading = plain_label(f"{question} The answer holds for every object, and is remembered.")
        heading.setWordWrap(True)
        column = QVBoxLayout(self)
        for part in (heading, scroll, self._buttons):
            column.addWidget(part)
        self._allow_ok()

    def _allow_ok(self) -> None:
        if ok := self._buttons.button(QDialogButtonBox.StandardButton.Ok):
            ok.setEnabled(all(box.currentText() for box in self.boxes.values()))

    def ask(self) -> dict[str, str]:
        """The roles that the user gave or changed. Raises `Cancelled`."""
        is_accepted = self.exec()
        self.deleteLater()
        if not is_accepted:
            raise Cancelled
        roles = {name: box.currentText() for name, box in self.boxes.items()}
        return {name: role for name, role in roles.items() if role != self._before[name]}


def _shown(plane: PlaneSummary) -> list[QLabel]:
    """Its name, its picture and the range of its values."""
    pixels = np.where(np.isfinite(plane.pixels), plane.pixels, 0).astype(float)
    low, high = np.percentile(pixels, _SHOWN_RANGE)
    shares = np.clip((pixels - low) / (high - low), 0, 1) if high > low else (pixels > 0) * 1.0
    grey = np.uint8(255 * np.arcsinh(_SOFTENING * shares[::-1]) / np.arcsinh(_SOFTENING))
    height, width = pixels.shape
    image = QImage(grey.tobytes(), width, height, width, QImage.Format.Format_Grayscale8).copy()
    picture = QLabel()
    size = _SIDE_PX, _SIDE_PX, Qt.AspectRatioMode.KeepAspectRatio
    picture.setPixmap(QPixmap.fromImage(image).scaled(*size))
    title = f"Extension {plane.name}" if plane.name.isdecimal() else plane.name
    return [plain_label(title), picture, plain_label(f"{pixels.min():.3g} to {pixels.max():.3g}")]
