"""Give the object on the screen its label, and report whether that was saved."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from lensview.io.atomic import WriteError
from lensview.model.labels.grades import Label
from lensview.model.labels.history import Change
from lensview.workflows.inspection.events import Events
from lensview.workflows.inspection.order import Order
from lensview.workflows.inspection.viewer import Viewer
from lensview.workflows.pipeline.thumbnails import label_of
from lensview.workflows.team.grader import Grader


class Labelling:
    """A label goes to the object that is on the screen, and shows only once it is on the disk."""

    def __init__(self, grader: Grader, events: Events, viewer: Viewer, order: Order) -> None:
        self._grader = grader
        self._events = events
        self._viewer = viewer
        self._order = order
        self.draft: str | None = None  # a comment that is being typed
        self.save_problem = ""  # why the last change was not saved

    @property
    def label(self) -> Label:
        return self._grader.label_at(self._viewer.entry)

    def toggle_tag(self, tag: str) -> None:
        tags = self.label.tag_list
        self.change(tags=",".join([t for t in tags if t != tag] if tag in tags else [*tags, tag]))

    def type_comment(self, text: str | None) -> None:
        """Hold `text` as the draft comment. None drops what has been typed."""
        self.draft = text
        self._announce()

    def keep_comment(self) -> None:
        if self.draft is not None:
            self.change()

    def leave_object(self) -> None:
        """Save the draft comment if that is possible. It must never pass to another object."""
        self.keep_comment()
        self.draft = None

    def change(self, **fields: Any) -> bool:
        """Change these fields of the label, and keep any draft comment. Returns whether it was saved."""
        is_saved = False
        if seen := self.label_as_seen():
            old = self.label
            comment = old.comment if self.draft is None else self.draft.replace("\0", "").strip()
            label = replace(seen, grade=old.grade, tags=old.tags, comment=comment)
            if old.grade and "grade" not in fields:  # it was given on what showed then
                label = replace(
                    label, band=old.band, basis=old.basis, components=old.components, q=old.q
                )
            ledger = self._viewer.view.request.ledger
            if self.save(partial(self._grader.label, [replace(label, **fields)], ledger)):
                self.draft = None
                is_saved = True
        self._announce()  # even if nothing changed, since a button may show what was not done
        return is_saved

    def label_as_seen(self) -> Label | None:
        """A record of what is on the screen. If no stamp is, this tells the user and returns None."""
        view = self._viewer.view
        seen_at = self._viewer.seen_at
        if view.stamp and seen_at is not None:
            band = view.request.also if view.colours or view.other_band else view.stamp.band
            seconds = round(time.monotonic() - seen_at, 3)
            return replace(label_of(view.stamp, view.residual), band=band, seconds=seconds)
        cause = "Not graded: the key came before the picture. Press it again."
        if view.stamp is None and view.problem:
            cause = "This object cannot be shown, so it takes no grade."
        self._events.say(cause, is_urgent=True)
        return None

    def save(self, make_change: Callable[[], Change | None]) -> Change | None:
        """Make a change to the labels. If it cannot be written, `save_problem` says why."""
        try:
            done = make_change()
            self.save_problem = ""
        except WriteError as error:
            done = None
            self.save_problem = str(error)
        self._events.save_tried.emit()
        return done

    def _announce(self) -> None:
        self._events.labels_changed.emit(self._order.position_of(self._viewer.entry))
