"""Keep one grader's labels safe: a journal at once, the HDF5 file moments later."""

import errno
import shutil
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from lensview.io.atomic import WriteError, when_free
from lensview.io.images.locator import FileState
from lensview.io.workspace.journal import Heading, append_step, write_journal
from lensview.io.workspace.label_file import read_label_file, write_label_file
from lensview.io.workspace.label_folder import JOURNAL, LabelFolder, LabelRecord, grader_file
from lensview.model.errors import LensviewError
from lensview.model.labels.grades import Event
from lensview.model.labels.merging import merged, with_ids
from lensview.model.labels.scheme import Scheme
from lensview.model.text import grader_key, storable

_WRITE_DELAY_S = 0.7  # so that a grade reaches the HDF5 file within two seconds
_DELAY_S_PER_EVENT = 1 / 6000  # a long history takes a tenth of this to write, and slows the window
# What flock gives on Lustre without its flock option, on NFS without lockd, and on some FUSE mounts.
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)
OwnIds = Callable[[Sequence[Event]], Mapping[str, str]]  # for objects that go by other ids here


class LabelStore:
    """The only writer of a grader's two files, until it is closed.

    On opening, it takes in any other copy of the grader's labels that lies in the folder.
    """

    def __init__(
        self,
        folder: Path,
        grader: str,
        scheme: Scheme,
        own_ids: OwnIds = lambda events: {},
        files: Sequence[Path] | None = None,
    ) -> None:
        """If the grader's `files` are known, the folder is not searched for them."""
        self.path = grader_file(folder, grader, ".h5")
        self.problem = ""  # why the HDF5 file is behind the journal, if it is
        self.notices: list[str] = []
        self.events: list[Event] = []
        self._name = storable(grader)
        self._heading = Heading(grader_key(grader), scheme)
        self._journal = self.path.with_suffix(JOURNAL)
        self._is_journal_whole = False
        self._written = -1  # how many of the events the HDF5 file holds
        self._writing = threading.Lock()
        self._lock = _locked(self.path, grader)
        try:
            self._recover(own_ids, files)
        except BaseException:
            self._lock.release()
            raise
        self._state = FileState.of(self.path)
        self._closing = threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, name="labels", daemon=True)
        self._writer.start()

    def _recover(self, own_ids: OwnIds, files: Sequence[Path] | None) -> None:
        folder = LabelFolder(self.path.parent, self._heading.scheme)
        grader = self._heading.grader
        if files is None:
            records = folder.records_of(grader)
        else:
            is_there = self.path.exists() or self._journal.exists()
            records = folder.records(sorted({*files, *[self.path] * is_there}))
        for path, error in folder.failures.items():
            if self._is_own(path):
                raise error
            self.notices.append(f"{error}.")
        usual = [record for record in records if any(map(self._is_own, record.files))]
        copies = [record for record in records if not any(map(self._is_own, record.files))]
        self._make_room(usual)
        own = [record for record in usual if record.grader == grader]
        has_moved = False
        for record in (*own, *(record for record in copies if record.grader == grader)):
            ids = own_ids(record.events)
            has_moved |= bool(ids) and any(record is each for each in own)
            events = with_ids(record.events, ids)
            self.events = merged(self.events, events) if self.events else list(events)
        if own and own[0].is_tidy and len(self.events) == len(own[0].events) and not has_moved:
            self._is_journal_whole = True
            self._written = len(self.events)
            return
        if has_moved:  # the old file would otherwise bring the old ids back
            write_label_file(self.path, self._name, self._heading.scheme, self.events)
        if self.events:
            with suppress(WriteError):  # a full disk need not stop anyone looking
                self._write_journal(self.events)

    def _is_own(self, path: Path) -> bool:
        """Whether it is one of this grader's files, such as `Ana.h5` on a disk that ignores case."""
        own = self._journal if path.suffix == JOURNAL else self.path
        return path == own or (path.exists() and own.exists() and path.samefile(own))

    def _make_room(self, records: Sequence[LabelRecord]) -> None:
        """Move aside whatever lies under the grader's file names and has not been read as theirs."""
        if self.path.is_file() and not records:
            _move(self.path, self.path.with_suffix(f".other-{time.time():.0f}"))
        for record in records:
            for path in record.damaged:
                kept = path.with_name(f"{path.name}.damaged-{time.time():.0f}")
                with suppress(OSError):
                    shutil.copyfile(path, kept)
                self.notices.append(f"{path.name} was damaged, and is kept as {kept.name}.")
            if record.grader != self._heading.grader:
                free = self._free_name(record.grader)
                for path in filter(self._is_own, record.files):
                    _move(path, free.with_suffix(path.suffix))

    def _free_name(self, grader: str) -> Path:
        names = (grader_file(self.path.parent, grader, f" ({number}).h5") for number in count(2))
        return next(n for n in names if not (n.exists() or n.with_suffix(JOURNAL).exists()))

    def _keep_newcomer(self) -> None:
        """If another file has been copied over the label file, keep it as a copy, to be merged later."""
        if FileState.of(self.path) != self._state:
            with suppress(LensviewError, FileNotFoundError):
                known = {event.uid for event in self.events}
                if any(event.uid not in known for event in read_label_file(self.path).events):
                    shutil.copyfile(self.path, self._free_name(self._heading.grader))
            self._state = FileState.of(self.path)

    def append(self, events: Sequence[Event]) -> None:
        """Returns once the events are on the disk; raises `WriteError` if they are not."""
        if self._is_journal_whole and self._journal.exists():
            append_step(self._journal, events)
        else:
            self._write_journal([*self.events, *events])
        self.events.extend(events)

    def replace(self, events: Sequence[Event]) -> None:
        """Like `append`, but these events replace all the earlier ones."""
        with self._writing:
            self._write_journal(events)
            self.events = list(events)
            self._written = -1

    def close(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            self._writer.join()
            self._write()
            self._lock.release()

    def _write_journal(self, events: Sequence[Event]) -> None:
        write_journal(self._journal, self._heading, events)
        self._is_journal_whole = True

    def _keep_writing(self) -> None:
        while not self._closing.wait(max(_WRITE_DELAY_S, _DELAY_S_PER_EVENT * len(self.events))):
            self._write()

    def _write(self) -> None:
        with self._writing:
            count = len(self.events)
            if count != self._written:
                try:
                    self._keep_newcomer()
                    write_label_file(
                        self.path, self._name, self._heading.scheme, self.events[:count]
                    )
                    self._written = count
                    self.problem = ""
                    self._state = FileState.of(self.path)
                except Exception as error:  # the writer lives on, and the window shows the problem
                    self.problem = str(error) or repr(error)


def _move(path: Path, target: Path) -> None:
    try:
        when_free(lambda: path.rename(target))
    except OSError as error:
        raise WriteError(path, error) from error


def _locked(path: Path, grader: str) -> BaseFileLock:
    """Take a system lock, which ends with the process. Where there is none, use a marker file."""
    marker = path.with_suffix(".grading")
    hint = ""
    lock: BaseFileLock = FileLock(
        path.with_suffix(".lock"), timeout=0, thread_local=False, fallback_to_soft=False
    )
    try:
        try:
            lock.acquire()
        except OSError as error:
            if error.errno not in _NO_FLOCK:
                raise
            # Its holder's death is noticed only on the holder's own machine.
            hint = f". If no such window is open on any machine, delete {marker}"
            lock = SoftFileLock(marker, timeout=0, thread_local=False)
            lock.acquire()
    except Timeout:
        raise LensviewError(
            f"{grader} is already grading in {path.parents[1]}; "
            f"close that window, or give another name with --grader{hint}"
        ) from None
    except OSError as error:
        raise WriteError(path.parent, error) from error
    return lock
