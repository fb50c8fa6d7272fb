"""One table of actions feeds the menus, the keys and the shortcut sheet."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QMainWindow

from lensview.gui.held_keys import HeldKeys
from lensview.model.grades import Scheme


@dataclass(frozen=True)
class Spec:
    name: str
    text: str
    keys: str = ""  # separated by spaces
    toggles: bool = False
    repeats: bool = False  # while the key is held


def menus(scheme: Scheme) -> dict[str, list[Spec | None]]:
    """None is a separator."""
    grades = [
        Spec(f"grade {grade.name}", f"{grade.name}: {grade.meaning}", grade.key)
        for grade in scheme.grades
    ]
    tags = [
        Spec(f"tag {tag}", f"Tag: {tag}", f"Ctrl+{number}" if number < 10 else "")
        for number, tag in enumerate(scheme.tags, 1)
    ]
    return {
        "File": [
            Spec("open folder", "Open a folder or workspace…", "Ctrl+O"),
            Spec("open files", "Open files…", "Ctrl+Shift+O"),
            None,
            Spec("quit", "Quit", "Ctrl+Q"),
        ],
        "Go": [
            Spec("next", "Next", "J Right Down PgDown", repeats=True),
            Spec("previous", "Previous", "K Left Up PgUp", repeats=True),
            Spec("next ungraded", "Next ungraded", "N"),
            Spec("first", "First", "Home"),
            Spec("last", "Last", "End"),
            Spec("go to", "Go to id…", "G"),
            None,
            Spec("sort by score", "Sort by score", "Ctrl+R"),
        ],
        "View": [
            Spec("blink", "Blink original against residual", "B Space", toggles=True),
            Spec("model", "Show the model", "M", toggles=True),
            Spec("mask", "Show the mask and the aperture of q", "Shift+M", toggles=True),
            Spec("markers", "Mark what was found", "O", toggles=True),
            None,
            Spec("stretch", "Next stretch", "S"),
            Spec("more contrast", "More contrast", ".", repeats=True),
            Spec("less contrast", "Less contrast", ",", repeats=True),
            Spec("colour map", "Next colour map for the original", "L"),
            Spec("residual colour map", "Next colour map for the residual", "Shift+L"),
            None,
            Spec("zoom in", "Zoom in", "Z", repeats=True),
            Spec("zoom out", "Zoom out", "Shift+Z", repeats=True),
            Spec("reset view", "Reset zoom and contrast", "0"),
        ],
        "Grade": [
            *grades,
            Spec("clear grade", "Clear the grade", "Del Backspace"),
            None,
            *tags,
            Spec("comment", "Type a comment", "T"),
            None,
            Spec("undo", "Undo", "Ctrl+Z U"),
            Spec("redo", "Redo", "Ctrl+Shift+Z Ctrl+Y Shift+U"),
            Spec("auto advance", "Advance after a grade", toggles=True),
        ],
        "Analysis": [
            Spec("more components", "One more component", "] + =", repeats=True),
            Spec("fewer components", "One fewer component", "[ -", repeats=True),
            Spec("automatic", "Automatic component count", "A"),
            Spec("same for all", "Use this count for every stamp", "Shift+A", toggles=True),
            None,
            Spec("recentre", "Click to recentre", "R", toggles=True),
            Spec("paint", "Paint over what the fit should ignore", "P", toggles=True),
            Spec("reset fit", "Forget my centre and painting", "Shift+R"),
            Spec("escape", "Put the tool down", "Esc"),
            None,
            Spec("scoring", "Stop or resume scoring"),
            Spec("purity", "Set the thresholds by purity…"),
            Spec("tune islands", "Refit the island finder to my grades"),
            None,
            Spec("components", "Show the PCA components"),
            Spec("sample quality", "Plot q over the whole sample"),
            Spec("save basis", "Save the basis…"),
            Spec("use basis", "Use a saved basis…"),
            Spec("own basis", "Learn the basis from these stamps"),
            Spec("published", "Use the published recipe, as a baseline", toggles=True),
        ],
        "Help": [
            Spec("shortcuts", "Keys", "F1 ?"),
            Spec("about", "About lensview"),
        ],
    }


class Actions:
    def __init__(self, window: QMainWindow, scheme: Scheme) -> None:
        self._actions: dict[str, QAction] = {}
        self._menus = menus(scheme)
        self.held_keys = HeldKeys(window)
        bar = window.menuBar()
        assert bar is not None
        for title, specs in self._menus.items():
            menu = bar.addMenu(f"&{title}" if title != "Go" else "G&o")
            assert menu is not None
            for spec in specs:
                if spec is None:
                    menu.addSeparator()
                    continue
                action = self._actions[spec.name] = QAction(spec.text.replace("&", "&&"), window)
                action.setShortcuts([QKeySequence(key) for key in spec.keys.split()])
                action.setCheckable(spec.toggles)
                action.setAutoRepeat(spec.repeats)
                menu.addAction(action)

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def connect(self, handlers: dict[str, Callable[[], object]]) -> None:
        for name, handler in handlers.items():
            self[name].triggered.connect(partial(self._run, self[name], handler))

    def _run(self, action: QAction, handler: Callable[[], object], _: bool = False) -> None:
        if action.autoRepeat() or not self.held_keys.is_repeat:
            handler()
        elif action.isCheckable():
            action.toggle()

    def shortcuts(self) -> Iterator[tuple[str, str, str]]:
        """Menu, keys and meaning of every action that has a key."""
        native = QKeySequence.SequenceFormat.NativeText
        for title, specs in self._menus.items():
            for spec in specs:
                if spec and spec.keys:
                    keys = "   ".join(key.toString(native) for key in self[spec.name].shortcuts())
                    yield title, keys, spec.text
