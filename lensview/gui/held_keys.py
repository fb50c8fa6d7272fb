"""Tell a held key from one that is pressed again."""

from PyQt6.QtCore import QEvent, QObject
from PyQt6.QtGui import QKeyEvent

_LEAST_GAP_MS = 8  # no finger releases a key and presses it again so quickly


class HeldKeys(QObject):
    """An event filter that marks whether the key being handled is a repeat.

    X11 sends a repeat as a release and a press with one timestamp. Qt only guesses that these are
    a pair, and guesses wrong when it is busy.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_repeat = False
        self._released = (0, 0)

    def eventFilter(self, _: QObject | None, event: QEvent | None) -> bool:
        if isinstance(event, QKeyEvent):
            if event.type() == QEvent.Type.KeyRelease:
                self._released = (event.nativeScanCode(), event.timestamp())
                self.is_repeat = False
            else:
                code, time = self._released
                at_once = (
                    0 < code == event.nativeScanCode() and event.timestamp() - time < _LEAST_GAP_MS
                )
                self.is_repeat = at_once or event.isAutoRepeat()
        return False
