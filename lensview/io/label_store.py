"""Keep one grader's labels safe: a journal at once, the HDF5 file moments later."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from filelock import FileLock, Timeout

from lensview.io.atomic import WriteError
from lensview.io.journal import append_step, read_journal
from lensview.io.label_file import read_label_file, write_label_file
from lensview.model.errors import LensviewError
from lensview.model.grades import Event, Scheme

_WRITE_DELAY_S = 0.7


def grader_file(folder: Path, grader: str, suffix: str) -> Path:
    """Any name makes a safe file name. Letter case is folded, as some disks would fold it."""
    name = grader.strip().lower()
    if not name or len(name.encode()) > 60:
        raise LensviewError("a grader's name needs 1 to 60 characters")
    return folder / ("".join(c if c.isalnum() else quote(c, safe=" @") for c in name) + suffix)


def graders_in(folder: Path) -> list[str]:
    files = [*folder.glob("*.h5"), *folder.glob("*.journal")]
    return sorted({unquote(path.stem) for path in files if not path.name.startswith("._")})


def read_events(path: Path) -> list[Event]:
    """Everything in a label file and in the journal beside it, in order."""
    return _load(path)[0]


def _load(path: Path) -> tuple[list[Event], bool, bool]:
    """The events, whether the HDF5 file lacks any of them, and whether it is damaged."""
    journal = path.with_suffix(".journal")
    stored, damaged = [], False
    try:
        stored = read_label_file(path)[1] if path.exists() else []
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        if isinstance(error, PermissionError) or not journal.exists():
            raise LensviewError(f"cannot read the labels in {path}: {error}") from error
        damaged = True
    merged = {event.uid: event for event in stored}
    merged |= {event.uid: event for event in read_journal(journal, merged)}
    events = sorted(merged.values(), key=lambda event: (event.sequence, event.label.time))
    return events, len(events) > len(stored), damaged


class LabelStore:
    """The only writer of a grader's files, until it is closed."""

    def __init__(self, folder: Path, grader: str, scheme: Scheme) -> None:
        self.path = grader_file(folder, grader, ".h5")
        self.grader, self.scheme = grader, scheme
        self.problem = ""  # why the HDF5 file is behind the journal, if it is
        self._journal = self.path.with_suffix(".journal")
        self._lock = FileLock(self.path.with_suffix(".lock"), timeout=0, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise LensviewError(
                f"{grader} is already grading in {folder.parent}; "
                "close that window, or give another name with --grader"
            ) from None
        except OSError as error:
            raise WriteError(folder, error) from error
        try:
            self._recover()
        except BaseException:
            self._lock.release()
            raise
        self._closing = threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, name="labels", daemon=True)
        self._writer.start()

    def _recover(self) -> None:
        self.events, behind, damaged = _load(self.path)
        if damaged:
            self.path.rename(self.path.with_suffix(f".damaged-{time.time():.0f}"))
        if self.events and not self._journal.exists():
            append_step(self._journal, self.events)
        self._written = -1 if behind or not self.path.exists() else len(self.events)

    def append(self, events: Sequence[Event]) -> None:
        """Returns once the events are on the disk; raises `WriteError` if they are not."""
        append_step(self._journal, events)
        self.events.extend(events)

    def close(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            self._writer.join()
            self._write()
            self._lock.release()

    def _keep_writing(self) -> None:
        while not self._closing.wait(_WRITE_DELAY_S):
            self._write()

    def _write(self) -> None:
        count = len(self.events)
        if count != self._written:
            try:
                write_label_file(self.path, self.grader, self.scheme, self.events[:count])
                self._written, self.problem = count, ""
            except WriteError as error:
                self.problem = str(error)
