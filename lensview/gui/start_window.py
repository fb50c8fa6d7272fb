"""The page shown when nothing is open."""

from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QHBoxLayout, QListWidget, QPushButton, QVBoxLayout, QWidget

from lensview.gui import theme
from lensview.gui.widgets.labels import plain_label


class StartWindow(QWidget):
    chosen = pyqtSignal(list)  # of paths

    def __init__(self, recent: Sequence[Path]) -> None:
        super().__init__()
        self.setWindowTitle("lensview")
        self.setAcceptDrops(True)
        self.resize(640, 440)
        title = plain_label("lensview")
        title.setStyleSheet("font-size: 26pt")
        target = plain_label("Drop stamps, a folder or a workspace here", colour=theme.MUTED)
        target.setStyleSheet(
            f"border: 2px dashed {theme.RAISED}; border-radius: 8px; padding: 36px"
        )
        target.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.folder = QPushButton("Open a &folder…")
        self.files = QPushButton("&Open files…")
        self.demo = QPushButton("Try the &demo")
        buttons = QHBoxLayout()
        for each in (self.folder, self.files, self.demo):
            each.setMinimumHeight(34)
            each.setAutoDefault(True)
            buttons.addWidget(each)
        self.recent = QListWidget()
        self.recent.addItems(map(str, recent))
        self.recent.itemActivated.connect(lambda item: self.chosen.emit([Path(item.text())]))

        column = QVBoxLayout(self)
        column.setContentsMargins(28, 20, 28, 24)
        column.setSpacing(10)
        column.addWidget(title)
        column.addWidget(plain_label("Subtract each galaxy, see the arcs, and grade them."))
        column.addWidget(target, 1)
        column.addLayout(buttons)
        if recent:
            column.addWidget(plain_label("Recent workspaces", colour=theme.MUTED))
            column.addWidget(self.recent, 1)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _dropped_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event:
            self.chosen.emit(_dropped_paths(event))


def _dropped_paths(event: QDropEvent) -> list[Path]:
    data = event.mimeData()
    return [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]
