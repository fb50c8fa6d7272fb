"""Labels and buttons in which a user's text stays text."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QFontDatabase, QPalette
from PyQt6.QtWidgets import QLabel, QMessageBox, QPushButton, QSizePolicy, QWidget

from lensview.model.errors import Cancelled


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


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def ask(parent: QWidget | None, question: str, *answers: str, default: str | None = None) -> str:
    """Raises `Cancelled` if the user gives none of the answers.

    Enter gives the first answer, or else the `default`. If that is no answer, Enter cancels.
    """
    box = QMessageBox(
        QMessageBox.Icon.Question, "lensview", question, QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = {
        answer: box.addButton(answer.replace("&", "&&"), QMessageBox.ButtonRole.AcceptRole)
        for answer in answers
    }
    if default is not None:
        box.setDefaultButton(buttons.get(default) or box.button(QMessageBox.StandardButton.Cancel))  # type: ignore[arg-type]
    box.exec()
    chosen = [answer for answer, each in buttons.items() if each is box.clickedButton()]
    box.deleteLater()
    if not chosen:
        raise Cancelled
    return chosen[0]
