"""One table of actions feeds the menus, the keys and the shortcut sheet. The parts say what each does."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QMainWindow

from lensview.gui.held_keys import HeldKeys
from lensview.gui.top_row import TopRow
from lensview.model.errors import Cancelled
from lensview.model.labels.scheme import Scheme


class Page(Enum):
    SINGLE = auto()
    MOSAIC = auto()


@dataclass(frozen=True)
class Spec:
    name: str
    text: str
    keys: str = ""  # separated by spaces
    page: Page | None = None  # the only one on which it works
    repeats: bool = False  # while the key is held
    reveals: bool = False  # what blind grading hides


single, mosaic = partial(Spec, page=Page.SINGLE), partial(Spec, page=Page.MOSAIC)
Menu = list[Spec | None]  # None is a separator

_FILE: Menu = [
    Spec("open folder", "Open a folder or workspace…", "Ctrl+O"),
    Spec("open files", "Open files…", "Ctrl+Shift+O"),
    Spec("reload", "Open these stamps again", "F5"),
    Spec("roles", "Say what the planes are…", reveals=True),
    Spec("catalogue", "Add columns from a catalogue…", reveals=True),
    None,
    Spec("import", "Import grades or scores…"),
    Spec("export", "Export a catalogue…", "Ctrl+E"),
    Spec("export training set", "Export a training set…", reveals=True),
    Spec("export qt-stamp", "Export for Qt-stamp-visualizer…", reveals=True),
    None,
    Spec("export latex", "Export a LaTeX table of the list…", reveals=True),
    Spec("export regions", "Export DS9 regions…", reveals=True),
    Spec("export modelling", "Export FITS files for modelling…", reveals=True),
    Spec("contact sheet", "Save a contact sheet of the list…", reveals=True),
    single("finder chart", "Save a finder chart of this object…", reveals=True),
    single("save panels", "Save the panels as a figure…", "Ctrl+S"),
    None,
    Spec("quit", "Quit", "Ctrl+Q"),
]
_GO: Menu = [
    single("next", "Next", "J Right Down PgDown", repeats=True),
    single("previous", "Previous", "K Left Up PgUp", repeats=True),
    single("next ungraded", "Next ungraded", "N"),
    single("first", "First", "Home"),
    single("last", "Last", "End"),
    single("go to", "Go to id…", "G", reveals=True),
    None,
    Spec("filter", "Filter the list", "Ctrl+F /", reveals=True),
    Spec("sort by score", "Sort by score", "Ctrl+R", reveals=True),
    Spec("relearn", "Re-rank from my grades", "Ctrl+Shift+R", reveals=True),
    Spec("shuffle", "Shuffle…"),
    None,
    single("copy id", "Copy the id", "C", reveals=True),
    single("copy position", "Copy RA and Dec", "Ctrl+C", reveals=True),
    single("Legacy Survey", "Open in the Legacy Survey viewer", reveals=True),
    single("ESASky", "Open in ESASky", reveals=True),
    single("Aladin", "Open in Aladin Lite", reveals=True),
    None,
    single("ds9", "Send to DS9", "D", reveals=True),
    Spec("topcat", "Send the list to TOPCAT", reveals=True),
    Spec("point", "Point Aladin at each object", reveals=True),
]
_VIEW: Menu = [
    single("blink", "Blink original against residual", "B Space"),
    single("model", "Show the galaxy's model", "M"),
    single("mask", "Show the mask and the aperture of q", "Shift+M"),
    single("markers", "Mark what was found", "O", reveals=True),
    single("islands", "Mark each source, with its points", "Shift+O", reveals=True),
    None,
    single("colour", "Colour", "V"),
    Spec("colour bands", "Choose the bands of the colour picture…"),
    single("flip band", "Flip to the next band", "F"),
    single("all bands", "Show all bands side by side", "Shift+F"),
    None,
    single("object", "Show what is known of the object", "I"),
    single("plots", "Show the plots", "F3"),
    single("enlarge", "Enlarge the next panel", "F4"),
    None,
    single("stretch", "Next stretch", "S"),
    single("more contrast", "More contrast", ".", repeats=True),
    single("less contrast", "Less contrast", ",", repeats=True),
    single("colour map", "Next colour map for the original", "L"),
    single("residual colour map", "Next colour map for the residual", "Shift+L"),
    None,
    Spec("zoom in", "Zoom in", "Z", repeats=True),
    Spec("zoom out", "Zoom out", "Shift+Z", repeats=True),
    Spec("lensing region", "Zoom to the lensing region", "9"),
    Spec("reset view", "Show the whole stamp, and reset the contrast", "0"),
]
_GRADE: Menu = [
    single("comment", "Type a comment", "T"),
    None,
    Spec("undo", "Undo", "Ctrl+Z U"),
    Spec("redo", "Redo", "Ctrl+Shift+Z Ctrl+Y Shift+U"),
    Spec("auto advance", "Advance after a grade"),
    Spec("progress", "Plot lenses found against stamps seen"),
]
_MOSAIC: Menu = [
    Spec("mosaic", "Show the mosaic", "W"),
    None,
    mosaic("mark", "Mark as a lens", "Space"),
    mosaic("mark interesting", "Mark as interesting", "I"),
    mosaic("confirm page", "Confirm the page", "Return Enter"),
    mosaic("open tile", "Open in the panels", "O"),
    mosaic("next kind", "Next kind of thumbnail", "V"),
    mosaic("captions", "Label the tiles with id and score", "L", reveals=True),
    None,
    mosaic("next page", "Next page", "J PgDown"),
    mosaic("previous page", "Previous page", "K PgUp"),
    *(
        mosaic(f"cursor {way.lower()}", f"Move {way.lower()}", way, repeats=True)
        for way in ("Left", "Right", "Up", "Down")
    ),
    None,
    mosaic("next pass", "Go over the marked ones again"),
    mosaic("grade marked", "Grade the marked ones singly", reveals=True),
]
_ANALYSIS: Menu = [
    single("more components", "One more component", "] + =", repeats=True),
    single("fewer components", "One fewer component", "[ -", repeats=True),
    single("automatic", "Automatic component count", "A"),
    single("same for all", "Use this count for every stamp", "Shift+A"),
    single("components", "Show this object's components", "Shift+K"),
    single("second opinion", "Second opinion: the fit with nothing masked", "Shift+B"),
    None,
    single("lens model", "Show the lens model", "Q"),
    single("correct lens", "Click or drag to correct the lens model", "Shift+Q"),
    None,
    single("recentre", "Click to recentre", "R"),
    single("brush", "Brush over what the fit should ignore", "P"),
    single("unmask", "Brush over what the fit should not mask", "Shift+P"),
    single("galaxy", "Click to subtract a galaxy, or to put it back", "X"),
    single("reset fit", "Forget my centre, brushing, galaxies and hints", "Shift+R"),
    Spec("escape", "Put the tool down", "Esc"),
    None,
    Spec("band", "Analyse another band…"),
    Spec("scoring", "Stop or resume scoring"),
    Spec("purity", "Set the thresholds by purity…", reveals=True),
    Spec("tune islands", "Refit the island finder to my grades"),
    None,
    Spec("sample quality", "Plot q over the whole sample, and recommend a count"),
    Spec("list basis", "List the galaxies that made the basis", reveals=True),
    single("exclude", "Leave this galaxy out of the basis", reveals=True),
    Spec("basis from list", "Learn the basis from the list", reveals=True),
    Spec("save basis", "Save the basis…"),
    Spec("use basis", "Use a saved basis…"),
    Spec("own basis", "Learn the basis anew, from the whole survey"),
    Spec("published", "Use the published recipe, as a baseline"),
]
_MEASURE: Menu = [
    single("ruler", "Ruler", "F6"),
    single("circle", "Drag a circle onto the arc", "F7"),
    single("images", "Click to mark the images", "F8"),
    single("forget marks", "Forget my ruler, circle and marks"),
    None,
    Spec("zero points", "Give the zero points…"),
]
_SHAPE: Menu = [
    single("persistence", "Show the persistence diagram", "H"),
    single("similar", "Show similar", "Y", reveals=True),
    Spec("cluster", "Group the list by shape", "Ctrl+G", reveals=True),
]
_TEAM: Menu = [
    Spec("blind", "Grade blind"),
    Spec("hidden tests", "Hidden repeats and painted lenses…", reveals=True),
    Spec("blind model", "Allow the lens model in blind grading", reveals=True),
    Spec("scheme", "Edit grades, tags and keys…"),
    None,
    Spec("disagreements", "List the disagreements", reveals=True),
    single("settle", "Settle this object for the team…", "E", reveals=True),
    Spec("team report", "Agreement and consensus", reveals=True),
]
_HELP: Menu = [Spec("shortcuts", "Keys", "F1 ?"), Spec("about", "About lensview")]


def _menus(scheme: Scheme) -> dict[str, Menu]:
    grades = [single(f"grade {g.name}", f"{g.name}: {g.meaning}", g.key) for g in scheme.grades]
    tags = [single(f"tag {tag}", f"Tag: {tag}", scheme.key_of(tag)) for tag in scheme.tags]
    clear = single("clear grade", "Clear the grade", "Del Backspace")
    return {
        "&File": _FILE,
        "G&o": _GO,
        "&View": _VIEW,
        "&Grade": [*grades, clear, None, *tags, *_GRADE],
        "&Mosaic": _MOSAIC,
        "&Analysis": _ANALYSIS,
        "M&easure": _MEASURE,
        "&Shape": _SHAPE,
        "&Team": _TEAM,
        "&Help": _HELP,
    }


class Actions:
    """The window's actions. A key that the scheme gives to a grade or tag is taken from any other."""

    def __init__(self, window: QMainWindow, scheme: Scheme, *, is_blind: bool) -> None:
        self._actions: dict[str, QAction] = {}
        self._states: dict[str, Callable[[], object]] = {}
        self._menus = _menus(scheme)
        self._is_blind = is_blind
        self.held_keys = HeldKeys(window)
        TopRow(window, self._enabled_for)
        owned = {f"grade {grade.name}": grade.key for grade in scheme.grades}
        owned |= {f"tag {tag}": scheme.key_of(tag) for tag in scheme.tags}
        taken = [QKeySequence(key) for key in owned.values()]
        bar = window.menuBar()
        assert bar is not None
        for title, specs in self._menus.items():
            menu = bar.addMenu(title)
            assert menu is not None
            for spec in specs:
                if spec is None:
                    menu.addSeparator()
                    continue
                action = self._actions[spec.name] = QAction(spec.text.replace("&", "&&"), window)
                keys = map(QKeySequence, spec.keys.split())
                keeps_all = spec.name in owned or spec.page == Page.MOSAIC
                action.setShortcuts([key for key in keys if keeps_all or key not in taken])
                action.setAutoRepeat(spec.repeats)
                menu.addAction(action)

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def _enabled_for(self, keys: QKeySequence) -> QAction | None:
        actions = self._actions.values()
        return next(
            (each for each in actions if each.isEnabled() and keys in each.shortcuts()), None
        )

    def enable_for(self, page: Page) -> None:
        for spec in (spec for specs in self._menus.values() for spec in specs if spec):
            self[spec.name].setEnabled(
                spec.page in (None, page) and not (spec.reveals and self._is_blind)
            )

    def connect(self, handlers: dict[str, Callable[[], object]]) -> None:
        for name, handler in handlers.items():
            self[name].triggered.connect(partial(self._run, self[name], handler))

    def follow(self, states: dict[str, Callable[[], object]]) -> None:
        """Tick each of these actions while its state is true."""
        self._states |= states
        for name in states:
            self[name].setCheckable(True)

    def show_states(self) -> None:
        for name, state in self._states.items():
            self[name].setChecked(bool(state()))

    def _run(self, action: QAction, handler: Callable[[], object], _: bool = False) -> None:
        try:
            if action.autoRepeat() or not self.held_keys.is_repeat:
                with suppress(Cancelled):  # the user closed a dialog
                    handler()
        finally:
            self.show_states()

    def shortcuts(self) -> Iterator[tuple[str, str, str]]:
        """Menu, keys and meaning of every action that has a key."""
        native = QKeySequence.SequenceFormat.NativeText
        for title, specs in self._menus.items():
            for spec in specs:
                if spec and (keys := self[spec.name].shortcuts()):
                    yield (
                        title.replace("&", ""),
                        "  ".join(key.toString(native) for key in keys),
                        spec.text,
                    )
