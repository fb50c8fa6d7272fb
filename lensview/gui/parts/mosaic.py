"""The mosaic's page: its grid of thumbnails, and the controls beneath."""

from collections.abc import Sequence
from functools import partial
from math import isfinite

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QSplitter, QVBoxLayout, QWidget

from lensview.gui.actions import Actions
from lensview.gui.widgets.labels import ask, button, plain_label, row_of
from lensview.gui.widgets.mosaic import MosaicGrid, Tile
from lensview.model.labels.grades import INTERESTING, MARKED
from lensview.model.settings import THUMBNAIL_KINDS
from lensview.workflows.inspection import tasks
from lensview.workflows.inspection.inspection import Inspection

_PAGE_SIZES = (12, 24, 48, 100)
_FEWEST_PLACES = 6  # so that a small group is not blown up to fill the page


class MosaicPage(QWidget):
    def __init__(self, inspection: Inspection, commands: Actions) -> None:
        super().__init__()
        self._inspection = inspection
        self._mosaic = inspection.mosaic
        self._place: tuple[int, int] | None = None  # which members, and from where
        scheme = inspection.survey.scheme
        tip = "Only the marked ones, if any are marked"
        self.grid = MosaicGrid()
        self.title = plain_label(shrinks=True)
        self.kind = _choice_box(THUMBNAIL_KINDS, "What each thumbnail shows (V)")
        self.page_size = _choice_box([f"{size} a page" for size in _PAGE_SIZES])
        self.passes = _choice_box([], "Each pass shows what the one before it marked")
        self.grade_all = _choice_box(["Grade all as…", *scheme.names], tip)
        self.tag_all = _choice_box(["Tag all as…", *scheme.tags], tip)
        self.leave = button("Leave this group")
        self.confirm = button(
            "Confirm page (Enter)", "Keep the marks, and reject the rest of this page"
        )
        arrows = button("‹", "Previous page (K)"), button("›", "Next page, without confirming (J)")
        for arrow, name in zip(arrows, ("previous page", "next page"), strict=True):
            arrow.setFixedWidth(34)
            arrow.clicked.connect(commands[name].trigger)
        self._splitter = QSplitter(Qt.Orientation.Vertical)
        self._splitter.addWidget(self.grid)
        choices = self.passes, self.kind, self.page_size, self.grade_all, self.tag_all, self.leave
        column = QVBoxLayout(self)
        column.setContentsMargins(4, 0, 0, 0)
        column.addWidget(self._splitter, 1)
        column.addLayout(row_of(self.title, *choices, *arrows, self.confirm, stretched=self.title))
        self._connect(inspection, commands)

    def add_above(self, widget: QWidget) -> None:
        self._splitter.insertWidget(0, widget)
        self._splitter.setSizes([210, 420])

    def _connect(self, inspection: Inspection, commands: Actions) -> None:
        mosaic = self._mosaic
        grid = self.grid
        preferences = inspection.preferences
        scheme = inspection.survey.scheme
        grid.clicked.connect(
            lambda number, shift: mosaic.mark(number, INTERESTING if shift else MARKED)
        )
        grid.opened.connect(self._open)
        grid.hovered.connect(self._describe)
        grid.drawn.connect(mosaic.note_drawn)
        self.kind.activated.connect(lambda index: mosaic.choose(kind=THUMBNAIL_KINDS[index]))
        self.page_size.activated.connect(lambda index: mosaic.choose(size=_PAGE_SIZES[index]))
        self.passes.activated.connect(lambda index: mosaic.show_pass(index + 1))
        self.grade_all.activated.connect(
            lambda index: self._label_group(["", *scheme.names][index], "")
        )
        self.tag_all.activated.connect(
            lambda index: self._label_group("", ["", *scheme.tags][index])
        )
        self.leave.clicked.connect(lambda: mosaic.show_pass(preferences.mosaic_pass))
        self.confirm.clicked.connect(inspection.confirm_page)
        inspection.events.mosaic_changed.connect(self._show)
        inspection.events.labels_changed.connect(self._show)
        inspection.events.choices_changed.connect(self._show)
        inspection.events.scoring_changed.connect(
            lambda: self._show() if preferences.mosaic_captions else None
        )
        moves = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
        commands.connect(
            {f"cursor {way}": partial(grid.move_cursor, *by) for way, by in moves.items()}
        )
        commands.connect(
            {
                "mosaic": lambda: mosaic.set_open(not mosaic.is_open),
                "mark": lambda: mosaic.mark(grid.cursor_at, MARKED),
                "mark interesting": lambda: mosaic.mark(grid.cursor_at, INTERESTING),
                "confirm page": inspection.confirm_page,
                "open tile": lambda: self._open(grid.cursor_at),
                "next kind": self._next_kind,
                "captions": lambda: inspection.choose(
                    mosaic_captions=not preferences.mosaic_captions
                ),
                "next page": lambda: mosaic.turn(1),
                "previous page": lambda: mosaic.turn(-1),
                "next pass": lambda: mosaic.show_pass(preferences.mosaic_pass + 1),
                "grade marked": self._grade_marked,
            }
        )
        commands.follow(
            {"mosaic": lambda: mosaic.is_open, "captions": lambda: preferences.mosaic_captions}
        )

    def _next_kind(self) -> None:
        following = THUMBNAIL_KINDS.index(self._inspection.preferences.mosaic_kind) + 1
        self._mosaic.choose(kind=THUMBNAIL_KINDS[following % len(THUMBNAIL_KINDS)])

    def _open(self, number: int) -> None:
        if number < len(self._mosaic.page):
            self._mosaic.set_open(False)
            self._inspection.go_to_entry(int(self._mosaic.members[self._mosaic.start + number]))
            self._inspection.events.say("W returns to the mosaic.")

    def _grade_marked(self) -> None:
        self._mosaic.set_open(False)
        self._inspection.filter(f"mosaic={MARKED},{INTERESTING}")

    def _label_group(self, grade: str, tag: str) -> None:
        self.grade_all.setCurrentIndex(0)
        self.tag_all.setCurrentIndex(0)
        names = tasks.group_members(self._inspection)
        if own := tasks.graded_otherwise(self._inspection, names, grade):
            question = (
                f"You gave {len(own)} of these {len(names)} objects another grade, one by one."
            )
            if ask(self, question, {"Keep those": True, "Replace them": False}):
                names = [name for name in names if name not in own]
        if grade or tag:
            tasks.label_group(self._inspection, names, grade, tag)

    def _describe(self, number: int) -> None:
        for each in (
            () if self._inspection.preferences.is_blind else self._mosaic.page[number : number + 1]
        ):
            hint = each.problem or "Double-click to open; Shift-click if interesting"
            self._inspection.events.say(f"{each.seen.id}   {hint}")

    def _show(self) -> None:
        mosaic = self._mosaic
        book = self._inspection.grader.book
        if not mosaic.is_open:
            return
        if (place := (id(mosaic.members), mosaic.start)) != self._place:
            self._place = place
            self.grid.cursor_at = 0
        page = mosaic.page
        style = mosaic.style
        size = self._inspection.preferences.mosaic_size
        labels = (book.labels.get(each.seen.id, each.seen) for each in page)
        notes = [
            "unreadable" if e.problem else label.grade
            for e, label in zip(page, labels, strict=True)
        ]
        tiles = [
            Tile(each.pixels, note, mosaic.mark_of(each.seen.id), self._caption(number))
            for number, (each, note) in enumerate(zip(page, notes, strict=True))
        ]
        is_pair = bool(style.basis and style.kind.endswith("pair"))
        self.grid.show_tiles(
            tiles, max(min(size, len(mosaic.members)), _FEWEST_PLACES), 1 + is_pair
        )
        parts = [mosaic.group.title if mosaic.group else "Click to mark a lens"]
        parts.append(
            f"page {mosaic.start // size + 1:,} of {max(-(-len(mosaic.members) // size), 1):,}"
        )
        if not mosaic.group and all(
            e.problem or book.label(e.seen.id, mosaic.ledger).grade for e in page
        ):
            parts.append("confirmed")
        if style.basis and style.basis.is_built_in:
            parts.append("provisional residuals")
        self.title.setText("  ·  ".join(parts))
        self._show_controls()

    def _caption(self, number: int) -> tuple[str, str]:
        preferences = self._inspection.preferences
        if not preferences.mosaic_captions or preferences.is_blind:
            return "", ""
        row = int(self._mosaic.members[self._mosaic.start + number])
        score = self._inspection.scoring.results.values["score"][row]
        return self._inspection.survey.ids[row], f"{score:.1f}" if isfinite(score) else ""

    def _show_controls(self) -> None:
        preferences = self._inspection.preferences
        count = self._mosaic.pass_count
        if self.passes.count() != count:
            self.passes.clear()
            self.passes.addItems([f"Pass {number + 1}" for number in range(count)])
        self.passes.setCurrentIndex(preferences.mosaic_pass - 1)
        self.kind.setCurrentText(preferences.mosaic_kind)
        self.page_size.setCurrentText(f"{preferences.mosaic_size} a page")
        for widget in (self.grade_all, self.tag_all, self.leave, self.passes, self.confirm):
            widget.setVisible(
                (widget in (self.passes, self.confirm)) == (self._mosaic.group is None)
            )


def _choice_box(items: Sequence[str], tip: str = "") -> QComboBox:
    box = QComboBox()
    box.addItems(items)
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    box.setToolTip(tip)
    return box
