"""Labels and buttons in which a user's text stays text."""

from collections.abc import Mapping
from typing import TypeVar

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QFontDatabase, QPalette
from PyQt6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLabel,
    QMessageBox,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from lensview.model.errors import Cancelled

T = TypeVar("T")
_REPORT_PX = (800, 560)


def plain_label(text: str = "", *, colour: str = "", shrinks: bool = False) -> QLabel:
    """A label that `shrinks` never widens the window, however long its text."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    if colour:
        set_colour(label, colour)
    if shrinks:
        label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def set_colour(label: QLabel, colour: str) -> None:
    # Style sheets would do, but they slow every repaint.
    palette = label.palette()
    palette.setColor(QPalette.ColorRole.WindowText, QColor(colour))
    label.setPalette(palette)


def button(text: str, tip: str = "", *, toggles: bool = False) -> QPushButton:
    """A button that never takes the keyboard from the grading keys."""
    made = QPushButton(text.replace("&", "&&"))
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setCheckable(toggles)
    made.setToolTip(tip)
    made.toggled.connect(lambda on: made.setPalette(_lit() if on else QPalette()))
    return made


def _lit() -> QPalette:
    palette = QPalette()
    palette.setBrush(QPalette.ColorRole.Button, palette.highlight())
    return palette


def tell(
    parent: QWidget | None, text: str, *, warning: bool = False, as_table: bool = False
) -> None:
    icon = QMessageBox.Icon.Warning if warning else QMessageBox.Icon.Information
    box = QMessageBox(icon, "lensview", text if as_table else sentence(text), parent=parent)
    if as_table:
        box.setIcon(QMessageBox.Icon.NoIcon)
        box.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        box.setStyleSheet("#qt_msgbox_label { min-width: 640px; font-family: monospace; }")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()
    box.deleteLater()


def show_report(parent: QWidget, title: str, text: str) -> None:
    """Tables of any length, which can be copied."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.resize(*_REPORT_PX)
    page = QPlainTextEdit(text)
    page.setReadOnly(True)
    page.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    page.setStyleSheet("font-family: monospace")
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    column = QVBoxLayout(dialog)
    column.addWidget(page)
    column.addWidget(buttons)
    dialog.exec()
    dialog.deleteLater()


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def ask(
    parent: QWidget | None, question: str, answers: Mapping[str, T], default: str | None = None
) -> T:
    """What the chosen button stands for. Raises `Cancelled` if the user gives none of the answers.

    Enter gives the first answer, or else the `default`. If that is no answer, Enter cancels.
    """
    box = QMessageBox(QMessageBox.Icon.Question, "lensview", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    role = QMessageBox.ButtonRole.AcceptRole
    buttons = {text: box.addButton(text.replace("&", "&&"), role) for text in answers}
    if default is not None:
        box.setDefaultButton(buttons.get(default, cancel))
    box.exec()
    chosen = [answers[text] for text, each in buttons.items() if each is box.clickedButton()]
    box.deleteLater()
    if not chosen:
        raise Cancelled
    return chosen[0]


def row_of(*widgets: QWidget, stretched: QWidget | None = None) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget, int(widget is stretched))
    return row


def release_keys(widget: QWidget) -> None:
    """Take the keyboard from a text box, and give it back to the grading keys."""
    if window := widget.window():
        window.setFocus()


def dialog_buttons(dialog: QDialog) -> QDialogButtonBox:
    """OK and Cancel."""
    standard = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons
