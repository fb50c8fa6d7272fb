"""Let the top row stand for its digits on keyboards that need Shift for them, such as the French."""

import sys
from collections.abc import Callable

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QAction, QKeyEvent, QKeySequence

_DIGITS = "1234567890"
# The same keys by their place: macOS's virtual keys, and the scan codes of Windows and of X11.
_PLACES = {"darwin": (18, 19, 20, 21, 23, 22, 26, 28, 25, 29), "win32": tuple(range(2, 12))}
_X11_PLACES = tuple(range(10, 20))
_FRENCH = "&É\"'(-È_ÇÀ"  # for keys that come without their place, as from an on-screen keyboard


class TopRow(QObject):
    """An event filter for a window. A text box takes its keys first, so typing is not affected."""

    def __init__(
        self, window: QObject, action_for: Callable[[QKeySequence], QAction | None]
    ) -> None:
        super().__init__(window)
        self._action_for = action_for
        window.installEventFilter(self)

    def eventFilter(self, _: QObject | None, event: QEvent | None) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        digit = _digit_under(event)
        action = digit and self._action_for(QKeySequence(event.modifiers().value | ord(digit)))
        if not action:
            return False
        event.accept()  # which also keeps the key from any shortcut of its own sign
        if event.type() == QEvent.Type.KeyPress:
            action.trigger()
        return True


def _digit_under(event: QKeyEvent) -> str:
    """The digit of a top-row key that gave something else; "" for any other key."""
    is_shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
    if is_shifted or Qt.Key.Key_0 <= event.key() <= Qt.Key.Key_9:
        return ""
    place = event.nativeVirtualKey() if sys.platform == "darwin" else event.nativeScanCode()
    keys = _PLACES.get(sys.platform, _X11_PLACES) if place else tuple(map(ord, _FRENCH))
    return dict(zip(keys, _DIGITS, strict=True)).get(place or event.key(), "")
