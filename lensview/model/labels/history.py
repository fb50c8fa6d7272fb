"""What a grader has done since the window was opened, for undo and redo."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from lensview.model.footprint import Footprint
from lensview.model.labels.gradebook import LabelChange
from lensview.model.labels.grades import Label
from lensview.model.settings import Adjustment


@dataclass(frozen=True)
class FitChange:
    """A change to an object's fit. `before` and `after` also hold the count for all objects."""

    id: str
    ledger: str
    before: tuple[Adjustment, int | None]
    after: tuple[Adjustment, int | None]
    gesture: object = None  # changes that share one, as in a stroke of the brush, are one step
    # The object and its pixels, if the change is one that is kept with the labels.
    seen: tuple[Label, Footprint] | None = None


@dataclass(frozen=True)
class MarkChange:
    """A change to a mark on an unconfirmed page of the mosaic. None means no pending mark."""

    id: str
    ledger: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class ImportChange:
    """An import. Only the labels that it added to the grader's own can be undone."""

    own: tuple[LabelChange, ...]
    has_more: bool


Change = LabelChange | FitChange | MarkChange | ImportChange


class History:
    def __init__(self) -> None:
        self._done: list[Change] = []
        self._undone: list[Change] = []

    def add(self, change: Change) -> None:
        last = self._done[-1] if self._done and not self._undone else None
        if (
            isinstance(last, FitChange)
            and isinstance(change, FitChange)
            and change.gesture
            and (last.id, last.gesture) == (change.id, change.gesture)
        ):
            change = replace(change, before=last.before)
            self._done.pop()
        if not (isinstance(change, FitChange) and change.before == change.after):
            self._done.append(change)
        self._undone.clear()

    def undo(self, take_back: Callable[[Change], None]) -> Change | None:
        """Pass the last change to `take_back`, and return it. If that raises, the change stays done."""
        return _move(self._done, self._undone, take_back)

    def redo(self, do_again: Callable[[Change], None]) -> Change | None:
        return _move(self._undone, self._done, do_again)


def _move(
    source: list[Change], target: list[Change], apply: Callable[[Change], None]
) -> Change | None:
    if not source:
        return None
    apply(source[-1])
    target.append(source.pop())
    return target[-1]
