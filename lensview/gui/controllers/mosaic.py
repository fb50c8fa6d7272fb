"""The first pass: mark the promising ones on pages of thumbnails."""

from functools import partial

import numpy as np
from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from lensview.gui.actions import MOSAIC, SINGLE
from lensview.gui.controllers.browsing import Browsing
from lensview.gui.controllers.grading import Grading
from lensview.gui.controllers.ordering import Ordering
from lensview.gui.controllers.thumbnails import Thumbnails
from lensview.gui.controllers.viewer import LEAST_LOOK_MS, Viewer
from lensview.gui.widgets.mosaic import PAGE_SIZES, Tile
from lensview.gui.window import MainWindow
from lensview.model.arrays import Ints
from lensview.model.labels.gradebook import LabelChange
from lensview.model.labels.grades import (
    INTERESTING,
    MARKED,
    REJECTED,
    pass_ledger,
    pass_number,
    passes_in,
)
from lensview.model.labels.history import Change, FitChange, MarkChange
from lensview.model.settings import THUMBNAIL_KINDS
from lensview.workflows.team.grader import Grader


class Mosaic(QObject):
    """Shows either a pass, whose pages are confirmed, or a group, which can be graded as one."""

    members_changed = pyqtSignal()

    def __init__(
        self,
        window: MainWindow,
        grader: Grader,
        viewer: Viewer,
        ordering: Ordering,
        browsing: Browsing,
        grading: Grading,
    ) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer, self._page = window, grader, viewer, window.mosaic
        self._ordering, self._browsing, self._grading = ordering, browsing, grading
        self._preferences = grader.preferences
        self.members: Ints = np.zeros(0, int)
        self.start = 0  # of the page, among the members
        self.group = ""  # its title
        self.is_seen = False
        self._is_stale = True
        self._selected: dict[str, str] = {}  # the marks within a group
        self.thumbnails = Thumbnails(self, grader, viewer)
        self.thumbnails.arrived.connect(
            lambda names: self._draw() if set(names) & set(self._ids()) else None
        )
        self._seeing = QTimer(self)
        self._seeing.setSingleShot(True)
        self._seeing.timeout.connect(self._on_seen)
        self._connect()

    def _connect(self) -> None:
        page, grid, scheme = self._page, self._page.grid, self._grader.survey.scheme
        grid.clicked.connect(
            lambda number, shift: self.mark(number, INTERESTING if shift else MARKED)
        )
        grid.opened.connect(self._open)
        grid.hovered.connect(self._describe)
        grid.painted.connect(self._on_painted)
        page.kind.textActivated.connect(partial(self._choose, "mosaic_kind"))
        page.page_size.activated.connect(
            lambda index: self._choose("mosaic_size", PAGE_SIZES[index])
        )
        page.passes.activated.connect(lambda index: self.show_pass(index + 1))
        page.grade_all.activated.connect(
            lambda n: self.label_group(grade=scheme.grades[n - 1].name) if n else None
        )
        page.tag_all.activated.connect(
            lambda n: self.label_group(tag=scheme.tags[n - 1]) if n else None
        )
        page.leave.clicked.connect(lambda: self.show_pass(self._preferences.mosaic_pass))
        page.confirm.clicked.connect(self.confirm)
        page.next.clicked.connect(lambda: self.turn(1))
        page.previous.clicked.connect(lambda: self.turn(-1))
        self._ordering.changed.connect(self._on_list_changed)
        self._viewer.basis_changed.connect(self._refresh)
        self._window.panels.zoomed.connect(self._refresh)
        self._grading.travelled.connect(self._on_travelled)
        moves = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
        self._window.commands.connect(
            {f"cursor {way}": partial(grid.move_cursor, *by) for way, by in moves.items()}
        )
        self._window.commands.connect(
            {
                "mosaic": self._toggle,
                "mark": lambda: self.mark(grid.cursor_at, MARKED),
                "mark interesting": lambda: self.mark(grid.cursor_at, INTERESTING),
                "confirm page": self.confirm,
                "open tile": lambda: self._open(grid.cursor_at),
                "next kind": lambda: self._choose(
                    "mosaic_kind",
                    THUMBNAIL_KINDS[(page.kind.currentIndex() + 1) % len(THUMBNAIL_KINDS)],
                ),
                "next page": lambda: self.turn(1),
                "previous page": lambda: self.turn(-1),
                "next pass": lambda: self.show_pass(self._preferences.mosaic_pass + 1),
                "grade marked": self._grade_marked,
            }
        )

    @property
    def is_idle(self) -> bool:
        return self.thumbnails.lane.is_idle

    @property
    def _ledger(self) -> str:
        return pass_ledger(self._preferences.mosaic_pass)

    def _ids(self, page: int = 0) -> list[str]:
        size = self._preferences.mosaic_size
        rows = self.members[self.start + page * size : self.start + (page + 1) * size]
        return [self._grader.survey.ids[row] for row in rows.tolist()]

    def close(self) -> None:
        self.thumbnails.lane.close()

    def show_pass(self, number: int) -> None:
        """From its first page that has an object not yet seen."""
        survey, book, order = self._grader.survey, self._grader.book, self._ordering.model.order
        members = order[order < len(survey)]
        if number > 1:
            earlier = book.ledgers.get(pass_ledger(number - 1), {})
            members = members[
                np.isin(
                    members,
                    survey.objects.rows_of(n for n, m in earlier.items() if m.grade != REJECTED),
                )
            ]
            if not len(members):
                self.show_pass(number - 1)
                self._window.status.say(
                    f"Pass {number - 1} has no confirmed marks in this list yet."
                )
                return
        self._preferences.mosaic_pass = number
        is_seen = np.isin(members, survey.objects.rows_of(book.ledgers.get(self._ledger, {})))
        self._show(members, "", int(np.argmin(is_seen)) if len(members) else 0)

    def show_group(self, rows: Ints, title: str) -> None:
        self._selected = {}
        self._show(rows, title, 0)

    def _show(self, members: Ints, group: str, position: int) -> None:
        self.members, self.group, self._is_stale = members, group, False
        passes = range(
            1,
            max(
                [
                    self._preferences.mosaic_pass,
                    *(n + 1 for n in passes_in(self._grader.book.ledgers)),
                ]
            )
            + 1,
        )
        self._page.passes.clear()
        self._page.passes.addItems([f"Pass {number}" for number in passes])
        self._page.passes.setCurrentIndex(self._preferences.mosaic_pass - 1)
        self._page.show_controls(for_group=bool(group))
        self._window.show_page(MOSAIC)
        self._go_to(position)
        self.members_changed.emit()

    def _go_to(self, position: int) -> None:
        self.start = position - position % self._preferences.mosaic_size
        self._page.grid.cursor_at = 0
        self._refresh()

    def turn(self, by: int) -> bool:
        position = self.start + by * self._preferences.mosaic_size
        if exists := 0 <= position < len(self.members):
            self._go_to(position)
        return exists

    def mark(self, number: int, mark: str) -> None:
        """Giving the same mark again takes it off. Nothing is recorded until the page is confirmed."""
        ids = self._ids()
        if number < len(ids) and self._is_drawn(ids[number]):
            name = ids[number]
            mark = "" if self._mark_of(name) == mark else mark
            if self.group:
                self._selected[name] = mark
            else:
                self._grader.mark(name, self._ledger, mark)
            self._draw()

    def confirm(self) -> None:
        if self.group:
            return
        if not self.is_seen:
            self._window.status.say(
                "Not confirmed: the page had not been drawn yet. Press Enter again.", is_urgent=True
            )
            return
        ids = list(filter(self._is_drawn, self._ids()))
        labels = [
            self.thumbnails[name].label(self._mark_of(name) or REJECTED, "mosaic") for name in ids
        ]
        if labels and not self._grading.saving(lambda: self._grader.label(labels, self._ledger)):
            return
        for name in ids:
            self._preferences.pending_marks.pop(f"{self._ledger} {name}", None)
        if not self.turn(1):
            self._show(self.members, "", self.start)
            self._window.status.say(
                "That was the last page. The Mosaic menu goes on to the marked ones."
            )

    def label_group(self, *, grade: str = "", tag: str = "") -> None:
        """The marked members, or else all of them."""
        self._page.grade_all.setCurrentIndex(0)
        self._page.tag_all.setCurrentIndex(0)
        ids, marked = (
            self._grader.survey.ids,
            [name for name, mark in self._selected.items() if mark],
        )
        if self._grading.label_together(
            marked or [ids[row] for row in self.members.tolist()], grade, tag
        ):
            self._selected = {}
            self._draw()

    def _mark_of(self, name: str) -> str:
        if self.group:
            return self._selected.get(name, "")
        confirmed = self._grader.book.label(name, self._ledger).grade
        return self._preferences.pending_marks.get(
            f"{self._ledger} {name}", "" if confirmed == REJECTED else confirmed
        )

    def _is_drawn(self, name: str) -> bool:
        return self.thumbnails[name].pixels is not None

    def _toggle(self) -> None:
        if self._window.page == MOSAIC:
            self._window.show_page(SINGLE)
        elif self._is_stale:
            self.show_pass(self._preferences.mosaic_pass)
        else:
            self._window.show_page(MOSAIC)
            self._refresh()

    def _open(self, number: int) -> None:
        if self.start + number < len(self.members):
            self._window.show_page(SINGLE)
            self._browsing.go_to_entry(int(self.members[self.start + number]))
            self._window.status.say("W returns to the mosaic.")

    def _grade_marked(self) -> None:
        self._window.show_page(SINGLE)
        self._ordering.set_filter(f"mosaic={MARKED},{INTERESTING}")

    def _choose(self, preference: str, value: object) -> None:
        setattr(self._preferences, preference, value)
        self._go_to(self.start)

    def _on_list_changed(self) -> None:
        self._is_stale = True
        if self._window.page == MOSAIC:
            self.show_pass(self._preferences.mosaic_pass)

    def _on_travelled(self, change: Change) -> None:
        """An undone page comes back with its marks, ready to be corrected."""
        match change:
            case MarkChange():
                self._show_object(change.id, change.ledger)
            case LabelChange() if pass_number(change.ledger):
                self._preferences.pending_marks |= {
                    f"{change.ledger} {label.id}": label.grade
                    for label in change.after
                    if label.grade != REJECTED
                }
                self._show_object(change.after[0].id, change.ledger)
            case FitChange() | LabelChange(after=[_]):
                self._window.show_page(SINGLE)
        self._draw()

    def _show_object(self, name: str, ledger: str) -> None:
        self.show_pass(pass_number(ledger))
        found = np.flatnonzero(np.isin(self.members, self._grader.survey.objects.rows_of([name])))
        self._go_to(int(found[0]) if len(found) else 0)

    def _refresh(self, *_: object) -> None:
        """Draw what is ready of this page, and have the rest made."""
        if self._window.page == MOSAIC:
            self.is_seen = False
            self._seeing.stop()
            self._page.kind.setCurrentText(self._preferences.mosaic_kind)
            self._page.page_size.setCurrentText(f"{self._preferences.mosaic_size} a page")
            self.thumbnails.follow_choices()
            self.thumbnails.make(self._ids())
            self._draw()

    def _draw(self) -> None:
        book, size, look = self._grader.book, self._preferences.mosaic_size, self.thumbnails.look
        shown = [self.thumbnails[name] for name in self._ids()]
        tiles = [
            Tile(
                each.pixels,
                "unreadable" if each.problem else book.label(each.id).grade,
                self._mark_of(each.id),
            )
            for each in shown
        ]
        is_pair = bool(look.basis and look.kind.endswith("pair"))
        self._page.grid.show_tiles(tiles, max(min(size, len(self.members)), 6), 1 + is_pair)
        pages = max(-(-len(self.members) // size), 1)
        parts = [
            self.group or "Click to mark a lens",
            f"page {self.start // size + 1:,} of {pages:,}",
        ]
        if not self.group and all(
            each.problem or book.label(each.id, self._ledger).grade for each in shown
        ):
            parts.append("confirmed")
        if not look.basis and look.kind != "original":
            parts.append("originals, until the basis is learnt")
        self._page.title.setText("  ·  ".join(parts))

    def _describe(self, number: int) -> None:
        if not self._preferences.is_blind and (ids := self._ids()[number : number + 1]):
            problem = self.thumbnails[ids[0]].problem
            self._window.status.say(
                f"{ids[0]}   {problem or 'Double-click to open; Shift-click if interesting'}"
            )

    def _on_painted(self) -> None:
        if not (self.is_seen or self._seeing.isActive() or self.thumbnails.missing(self._ids())):
            self._seeing.start(LEAST_LOOK_MS)

    def _on_seen(self) -> None:
        self.is_seen = True
        self._viewer.shown.emit()
        self.thumbnails.make(self._ids(1))
