"""Dark and quiet, with colour kept for meaning."""

import pyqtgraph as pg
from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication, QToolTip

BACKGROUND, SURFACE, RAISED = "#17191d", "#1f2227", "#30343b"
TEXT, MUTED = "#e3e5e8", "#9aa0a8"
ACCENT, MARKER, GOOD, WARNING, DANGER = "#4f9cf0", "#5fe0b7", "#6fcf8f", "#f0b84f", "#a8322d"
SUBTRACTED = "#f06ad0"
_GRADE_COLOURS = ("#6fcf8f", "#c5d86a", "#f0b84f", "#9aa0a8", "#c79bf2")
BY_HAND = "#8cff3c"  # the user's own marks, which must show on an orange arc


def grade_colour(position: int) -> str:
    return _GRADE_COLOURS[position % len(_GRADE_COLOURS)]


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    palette = QPalette(QColor(RAISED), QColor(SURFACE))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText), TEXT),
        ((role.Base,), BACKGROUND),
        ((role.AlternateBase, role.ToolTipBase), SURFACE),
        ((role.ToolTipText,), TEXT),
        ((role.Highlight,), "#2c5f99"),
        ((role.Link,), ACCENT),
        ((role.PlaceholderText,), MUTED),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor("#676c74"))
    application.setPalette(palette)
    QToolTip.setPalette(palette)
    palette.setColor(role.Base, QColor(RAISED))  # so that a menu stands out from the window
    palette.setColor(role.Window, QColor(RAISED))
    application.setPalette(palette, "QMenu")
    pg.setConfigOptions(imageAxisOrder="row-major", background=BACKGROUND, foreground=MUTED)
