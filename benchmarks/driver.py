"""Run the real application, with a script in place of a person.

A script is a generator that takes the window. It yields a condition to wait for, or some seconds.
"""

import importlib
import sys
from collections.abc import Callable, Iterator

Script = Iterator[Callable[[], object] | float]


def play(steps: Script) -> None:
    from PyQt6.QtCore import Qt, QTimer

    def carry_on(wait: Callable[[], object] | float | None) -> None:
        while callable(wait) and wait():
            wait = next(steps, None)
        if callable(wait):
            QTimer.singleShot(1, Qt.TimerType.PreciseTimer, lambda: carry_on(wait))
        elif wait is not None:
            QTimer.singleShot(int(wait * 1000), lambda: carry_on(next(steps, None)))

    QTimer.singleShot(0, lambda: carry_on(next(steps)))


def drive(script: Callable[..., Script], arguments: list[str]) -> int:
    from lensview.cli.main import main
    from lensview.gui import app

    show = app.Application.open

    def show_and_play(application: app.Application, request: app.OpenRequest) -> None:
        show(application, request)
        play(script(application.window))

    app.Application.open = show_and_play
    return main(arguments)


def press(window, key: str) -> None:
    from PyQt6.QtGui import QKeySequence
    from PyQt6.QtTest import QTest

    QTest.keySequence(window.windowHandle(), QKeySequence(key))


if __name__ == "__main__":
    module, _, name = sys.argv[1].partition(".")
    sys.exit(drive(getattr(importlib.import_module(module), name), sys.argv[2:]))
