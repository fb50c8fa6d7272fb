"""The first pass: mark the promising ones on pages of thumbnails."""

from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

import numpy as np

from lensview.model.arrays import Ints
from lensview.model.basis import Basis
from lensview.model.labels.grades import REJECTED, Label, pass_ledger, pass_number, passes_in
from lensview.workflows.inspection.events import Events
from lensview.workflows.inspection.jobs import EventLoop, Lane, Look
from lensview.workflows.parallel.workers import in_chunks
from lensview.workflows.pipeline.thumbnails import Thumbnail, ThumbnailStyle, make_thumbnail
from lensview.workflows.team.grader import Grader

_MOST_KEPT = 600  # thumbnails: six of the largest pages
_AT_ONCE = 6  # thumbnails between two drawings of a page


@dataclass(frozen=True)
class Group:
    """Objects that are shown together, and can be graded as one."""

    title: str
    is_cluster: bool = False
    selected: dict[str, str] = field(default_factory=dict)  # the marks, by id


class Mosaic:
    """Shows either a pass, whose pages are confirmed, or a `group`."""

    def __init__(
        self, grader: Grader, events: Events, loop: EventLoop, pool: Executor, listed: Ints
    ) -> None:
        self._grader = grader
        self._events = events
        self._preferences = grader.preferences
        self._listed = listed
        self._is_stale = True
        self._look = Look(loop, self._on_seen)
        self._basis: Basis | None = None
        self._next_basis: Basis | None = None  # for the next page, so that this one holds still
        self._thumbnails: dict[str, Thumbnail] = {}
        self.style = self._wanted_style()
        self.lane = Lane(pool, loop, self._receive)
        self.members: Ints = np.zeros(0, int)
        self.start = 0  # of the page, among the members
        self.group: Group | None = None
        self.is_open = self.is_seen = False
        events.list_changed.connect(self._use_list)
        events.basis_changed.connect(self._use_basis)

    @property
    def ledger(self) -> str:
        return pass_ledger(self._preferences.mosaic_pass)

    @property
    def page(self) -> list[Thumbnail]:
        """The thumbnails of this page. One that has not been made yet has no pixels."""
        return [self._thumbnails.get(name) or Thumbnail(Label(name)) for name in self._ids()]

    @property
    def pass_count(self) -> int:
        """The number of passes, including the one that could be started next."""
        return max(
            [self._preferences.mosaic_pass, *(n + 1 for n in passes_in(self._grader.book.ledgers))]
        )

    @property
    def is_behind(self) -> bool:
        """Whether this page keeps its provisional residuals, though the survey's basis is ready."""
        return self.style.basis not in (None, self._next_basis)

    def catch_up(self) -> None:
        self._basis = self._next_basis
        self.refresh()

    def mark_of(self, name: str) -> str:
        if self.group:
            return self.group.selected.get(name, "")
        mark = self._grader.pending_mark(name, self.ledger)
        if mark is None:
            mark = self._grader.book.label(name, self.ledger).grade
        return "" if mark == REJECTED else mark

    def set_open(self, is_open: bool) -> None:
        if is_open and self._is_stale:
            self.show_pass(self._preferences.mosaic_pass)
        elif is_open != self.is_open:
            self.is_open = is_open
            self._events.page_changed.emit()
            self.refresh()

    def show_pass(self, number: int) -> None:
        """Show a pass, from the first page that has an object not yet seen."""
        objects = self._grader.survey.objects
        ledgers = self._grader.book.ledgers
        members = self._listed[self._listed < len(objects)]
        if number > 1:
            earlier = ledgers.get(pass_ledger(number - 1), {})
            marked = objects.rows_of(
                name for name, mark in earlier.items() if mark.grade != REJECTED
            )
            members = members[np.isin(members, marked)]
            if not len(members):
                self.show_pass(number - 1)
                self._events.say(f"Pass {number - 1} has no confirmed marks in this list yet.")
                return
        self._preferences.mosaic_pass = number
        is_seen = np.isin(members, objects.rows_of(ledgers.get(self.ledger, {})))
        self.show(members, None, int(np.argmin(is_seen)) if len(members) else 0)

    def show_object(self, name: str, ledger: str) -> None:
        self.show_pass(pass_number(ledger))
        found = np.flatnonzero(np.isin(self.members, self._grader.survey.objects.rows_of([name])))
        self.show(self.members, None, int(found[0]) if len(found) else 0)

    def show(self, members: Ints, group: Group | None, position: int = 0) -> None:
        self.members = members
        self.group = group
        self.start = position - position % self._preferences.mosaic_size
        self._is_stale = False
        self._basis = self._next_basis
        if not self.is_open:
            self.is_open = True
            self._events.page_changed.emit()
        self.refresh()

    def choose(self, *, kind: str | None = None, size: int | None = None) -> None:
        self._preferences.mosaic_kind = kind or self._preferences.mosaic_kind
        self._preferences.mosaic_size = size or self._preferences.mosaic_size
        self.show(self.members, self.group, self.start)

    def turn(self, by: int) -> bool:
        position = self.start + by * self._preferences.mosaic_size
        if exists := 0 <= position < len(self.members):
            self.show(self.members, self.group, position)
        return exists

    def mark(self, number: int, mark: str) -> None:
        """Toggle a mark on a thumbnail. Nothing is recorded until the page is confirmed."""
        for seen in (
            each.seen for each in self.page[number : number + 1] if each.pixels is not None
        ):
            new = "" if self.mark_of(seen.id) == mark else mark
            if self.group:
                self.group.selected[seen.id] = new
            else:
                self._grader.mark(seen, self.ledger, new)
            self._events.mosaic_changed.emit()

    def page_labels(self) -> list[Label]:
        """What confirming the page would record."""
        seen = (each.seen for each in self.page if each.pixels is not None)
        return [
            replace(each, grade=self.mark_of(each.id) or REJECTED, source="mosaic") for each in seen
        ]

    def refresh(self) -> None:
        """Show what is ready of this page, and have the rest made."""
        if self.is_open:
            self.is_seen = False
            self._look.cancel()
            if (style := self._wanted_style()) != self.style:
                self.style = style
                self._thumbnails = {}
            self._make(self._ids())
            self._events.mosaic_changed.emit()

    def note_drawn(self) -> None:
        self._events.drawn.emit()
        if all(name in self._thumbnails for name in self._ids()):
            self._look.start()

    def _on_seen(self) -> None:
        self.is_seen = True
        self._events.seen.emit()
        self._make(self._ids(pages_ahead=1))

    def _ids(self, pages_ahead: int = 0) -> dict[str, int]:
        """Those of a page, with their rows."""
        size = self._preferences.mosaic_size
        rows = self.members[self.start + pages_ahead * size :][:size]
        return {self._grader.survey.ids[row]: row for row in rows.tolist()}

    def _use_list(self, entries: Ints) -> None:
        self._listed = entries
        self._is_stale = True
        self.set_open(self.is_open)

    def _use_basis(self, basis: Basis | None) -> None:
        self._next_basis = basis
        if not (self.is_open and self._basis and basis):
            self._basis = basis
            self.refresh()

    def _wanted_style(self) -> ThumbnailStyle:
        kind = self._preferences.mosaic_kind
        survey = self._grader.survey
        basis = None if kind == "original" else self._basis
        field = round(self._preferences.field_arcsec, 1)
        rgb = tuple(self._preferences.colour_bands)
        return ThumbnailStyle(kind, survey.settings.band, basis, survey.typical, field, rgb=rgb)

    def _make(self, names: dict[str, int]) -> None:
        """Start making the missing thumbnails of these objects, and stop making any others."""
        style = self.style
        objects = self._grader.survey.objects
        missing = [objects[row] for name, row in names.items() if name not in self._thumbnails]
        for name in self._thumbnails.keys() & names:
            self._thumbnails[name] = self._thumbnails.pop(name)  # now the newest
        if missing:
            made = in_chunks((make_thumbnail(each, style) for each in missing), _AT_ONCE)
            self.lane.interrupt()
            self.lane.submit(lambda: ((style, thumbnails) for thumbnails in made))

    def _receive(self, made: tuple[ThumbnailStyle, list[Thumbnail]]) -> None:
        style, thumbnails = made
        if style == self.style:
            self._thumbnails |= {each.seen.id: each for each in thumbnails}
            for name in list(self._thumbnails)[:-_MOST_KEPT]:
                del self._thumbnails[name]
            if not set(self._ids()).isdisjoint(each.seen.id for each in thumbnails):
                self._events.mosaic_changed.emit()
