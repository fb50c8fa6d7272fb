"""A page of thumbnails, with marks in the gaps between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QRect, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from lensview.gui import theme
from lensview.model.labels.grades import INTERESTING, MARKED

_GAP = 4
_MARK_STYLES = {MARKED: (theme.GOOD, "lens"), INTERESTING: ("#c79bf2", "interesting")}


@dataclass(frozen=True, eq=False)
class Tile:
    pixels: np.ndarray | None  # RGB, top row first
    note: str = ""  # in its place if there are no pixels, else in a corner
    mark: str = ""
    caption: tuple[str, str] = ("", "")  # its id and its score


class MosaicGrid(QWidget):
    clicked = pyqtSignal(int, bool)  # which tile, and whether with Shift
    opened = pyqtSignal(int)
    hovered = pyqtSignal(int)
    drawn = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.tiles: Sequence[Tile] = ()
        self.cursor_at = 0
        self._capacity = 1
        self._aspect = 1

    def show_tiles(self, tiles: Sequence[Tile], capacity: int, aspect: int) -> None:
        self.tiles = tiles
        self._capacity = capacity
        self._aspect = aspect
        self.cursor_at = max(min(self.cursor_at, len(tiles) - 1), 0)
        self.update()

    def move_cursor(self, across: int, down: int) -> None:
        if 0 <= (place := self.cursor_at + across + down * self._layout()[0]) < len(self.tiles):
            self.cursor_at = place
            self.hovered.emit(place)
            self.update()

    def _layout(self) -> tuple[int, int]:
        """The number of columns that makes the pictures largest, and their height."""

        def height(columns: int) -> int:
            rows = -(-self._capacity // columns)
            widest = self.width() // columns - 2 * _GAP
            return min(self.height() // rows - 2 * _GAP, widest // self._aspect)

        columns = max(range(1, self._capacity + 1), key=height)
        return columns, max(height(columns), 4)

    def places(self) -> list[QRect]:
        columns, height = self._layout()
        width = height * self._aspect
        across, down = width + 2 * _GAP, height + 2 * _GAP
        first = QRect((self.width() - columns * across) // 2 + _GAP, _GAP, width, height)
        cells = (divmod(number, columns) for number in range(len(self.tiles)))
        return [first.translated(column * across, row * down) for row, column in cells]

    def paintEvent(self, _: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACKGROUND))
            for number, (tile, place) in enumerate(zip(self.tiles, self.places(), strict=True)):
                _draw_tile(painter, tile, place)
                if number == self.cursor_at:
                    painter.setPen(QPen(QColor("white"), 1, Qt.PenStyle.DashLine))
                    painter.drawRect(place.adjusted(-_GAP, -_GAP, _GAP - 1, _GAP - 1))
        self.drawn.emit()

    def _tile_at(self, event: QMouseEvent | None) -> int | None:
        places = enumerate(self.places())
        return next((n for n, place in places if event and place.contains(event.pos())), None)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if (number := self._tile_at(event)) is not None:
            self.hovered.emit(number)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (number := self._tile_at(event)) is not None:
            self.cursor_at = number
            if event.button() == Qt.MouseButton.RightButton:
                self.opened.emit(number)
            else:
                with_shift = Qt.KeyboardModifier.ShiftModifier in event.modifiers()
                self.clicked.emit(number, with_shift)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.mousePressEvent(event)  # which takes back the mark of the first click
        if (number := self._tile_at(event)) is not None:
            self.opened.emit(number)


def _draw_tile(painter: QPainter, tile: Tile, place: QRect) -> None:
    colour, word = _MARK_STYLES.get(tile.mark, ("", ""))
    if colour:
        painter.fillRect(place.adjusted(1 - _GAP, 1 - _GAP, _GAP - 1, _GAP - 1), QColor(colour))
    align = Qt.AlignmentFlag
    if tile.pixels is None:
        painter.fillRect(place, QColor(theme.SURFACE))
        painter.setPen(QColor(theme.MUTED))
        painter.drawText(place, align.AlignCenter | Qt.TextFlag.TextWordWrap, tile.note)
        return
    height, width, _ = tile.pixels.shape
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, height > place.height())
    painter.drawImage(
        place, QImage(tile.pixels.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888)
    )
    name, score = tile.caption
    name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, place.width() - 10)
    for text, corner, ink in (
        (
            word if place.height() > 90 else word[:1].upper(),
            align.AlignBottom | align.AlignRight,
            colour,
        ),
        (f"{tile.note}  {score}".strip(), align.AlignBottom, theme.TEXT),
        (name, align.AlignTop | align.AlignRight, theme.TEXT),
    ):
        if text:
            painter.fillRect(painter.boundingRect(place, corner, f" {text} "), QColor(0, 0, 0, 170))
            painter.setPen(QColor(ink))
            painter.drawText(place, corner, f" {text} ")
