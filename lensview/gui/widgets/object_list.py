"""The list of objects. It reads cells on demand, so its length costs nothing."""

from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from lensview.model.arrays import Ints

Cell = Callable[[int, int], tuple[str, str]]  # (entry, column) -> text, colour
_NO_PARENT = QModelIndex()
_MOST_ID_PX = 330  # about 48 letters; more would leave a small screen no room for the pictures
_TEXT_ROLE, _COLOUR_ROLE = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.ForegroundRole)


class ObjectModel(QAbstractTableModel):
    def __init__(self, cell: Cell) -> None:
        super().__init__()
        self._cell = cell

    def show(self, entries: Ints, headings: list[str]) -> None:
        self.beginResetModel()
        self._entries = entries
        self._headings = headings
        self.endResetModel()

    def rowCount(self, parent: QModelIndex = _NO_PARENT) -> int:
        return len(self._entries)

    def columnCount(self, parent: QModelIndex = _NO_PARENT) -> int:
        return len(self._headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._headings[section] if shown else None

    def multiData(self, index: QModelIndex, span: Any) -> None:
        # One call a cell, where `data` would be called seven times.
        text, colour = self._text_and_colour(index)
        values = {_TEXT_ROLE: text, _COLOUR_ROLE: QColor(colour)}
        for slot in map(span.__getitem__, range(len(span))):
            if (role := slot.role()) in values:
                slot.setData(values[role])

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        return self._text_and_colour(index)[0] if role == Qt.ItemDataRole.DisplayRole else None

    def _text_and_colour(self, index: QModelIndex) -> tuple[str, str]:
        text, colour = self._cell(int(self._entries[index.row()]), index.column())
        return (text if index.column() else str(index.row() + 1)), colour


class ObjectList(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setShowGrid(False)
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setWordWrap(False)
        self.setAutoScroll(False)
        self.header = QHeaderView(Qt.Orientation.Horizontal)
        self.header.setSectionsClickable(True)
        self.header.setSortIndicatorShown(True)
        self.header.setMinimumSectionSize(20)
        self.setHorizontalHeader(self.header)
        rows = self.verticalHeader()
        assert rows is not None
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 8)

    def show_model(self, model: ObjectModel, longest_id: str) -> None:
        self.setModel(model)
        self.header.setSelectionModel(QItemSelectionModel(model, self))  # or each step repaints it
        self.header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        for column, widest in ((0, f"{model.rowCount()}8"), (2, "score888"), (3, "grade88")):
            self.setColumnWidth(column, self.fontMetrics().horizontalAdvance(widest) + 4)
        id_px = min(self.fontMetrics().horizontalAdvance(f"{longest_id}888"), _MOST_ID_PX)
        bar = self.verticalScrollBar()
        rest_px = sum(map(self.columnWidth, (0, 2, 3))) + (bar.sizeHint().width() if bar else 0)
        self.setMinimumWidth(id_px + rest_px)

    @property
    def rows_in_sight(self) -> slice:
        last = self.rowAt(self.height())
        return slice(max(self.rowAt(0), 0), None if last < 0 else last + 1)

    def show_position(self, position: int) -> None:
        """Scroll a page at a time, so that most steps repaint only two rows."""
        model = self.model()
        assert model is not None
        if position < 0:
            self.clearSelection()
            return
        self.selectRow(position)
        top = self.rowViewportPosition(position)
        height = self.rowHeight(position)
        if not 0 <= top <= self.height() - self.header.height() - 2 * height:
            self.scrollTo(model.index(position, 0), QAbstractItemView.ScrollHint.PositionAtCenter)

    def refresh(self, position: int | None) -> None:
        viewport = self.viewport()
        assert viewport is not None
        if position is None:
            viewport.update()
        elif position >= 0:
            top = self.rowViewportPosition(position)
            viewport.update(0, top, self.width(), self.rowHeight(position))
