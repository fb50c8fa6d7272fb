"""Labels and buttons in which a user's text stays text."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLabel, QMessageBox, QPushButton, QSizePolicy, QWidget


def plain_label(text: str = "", *, colour: str = "", shrinks: bool = False) -> QLabel:
    """A label that `shrinks` never widens the window, however long its text."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    if colour:
        label.setStyleSheet(f"color: {colour}")
    if shrinks:
        label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def button(text: str, tip: str = "", *, toggles: bool = False) -> QPushButton:
    """A button that never takes the keyboard from the grading keys."""
    made = QPushButton(text.replace("&", "&&"))
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setCheckable(toggles)
    made.setToolTip(tip)
    return made


def tell(parent: QWidget | None, text: str, *, warning: bool = False) -> None:
    icon = QMessageBox.Icon.Warning if warning else QMessageBox.Icon.Information
    box = QMessageBox(icon, "lensview", sentence(text), parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()
    box.deleteLater()


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
