"""The status line, and the banner for what must not be missed."""

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QStatusBar

from lensview.gui import theme
from lensview.gui.widgets.labels import button, plain_label, sentence, set_colour


class StatusLine(QStatusBar):
    def __init__(self) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.counts = plain_label(shrinks=True)
        self.hint = plain_label(colour=theme.MUTED, shrinks=True)
        self.progress = QProgressBar()
        self.progress.setFixedWidth(220)
        self.stop = button("Stop", "Stop the work in the background")
        self.sort = button("Sort by score", "Scoring has finished (Ctrl+R)")
        self.addWidget(self.counts, 2)
        self.addWidget(self.hint, 5)
        for widget in (self.progress, self.stop, self.sort):
            widget.setFixedHeight(self.fontMetrics().height() + 6)
            self.addPermanentWidget(widget)
            widget.hide()
        self.setFixedHeight(self.fontMetrics().height() + 12)
        self._fade = QTimer(self)
        self._fade.setSingleShot(True)
        self._fade.timeout.connect(self.hint.clear)

    def say(self, text: str, *, is_urgent: bool = False) -> None:
        set_colour(self.hint, theme.WARNING if is_urgent else theme.MUTED)
        self.hint.setText(text)
        self._fade.start(8000)

    def show_progress(self, stage: str, done: int, total: int) -> None:
        self.progress.setRange(0, max(total, 1))
        self.progress.setValue(done)
        self.progress.setFormat(f"{stage} %p%")


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setStyleSheet(f"Banner {{ background: {theme.DANGER}; }}")
        self.text = plain_label(colour="white")
        self.text.setWordWrap(True)
        dismiss = button("Dismiss")
        dismiss.clicked.connect(self.hide)
        row = QHBoxLayout(self)
        row.addWidget(self.text, 1)
        row.addWidget(dismiss)
        self.hide()

    def warn(self, text: str) -> None:
        self.text.setText(sentence(text))
        self.show()
