"""Read a folder of label files. Each belongs to the grader named inside it, whatever it is called."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, unquote

from lensview.io.images.locator import FileState
from lensview.io.workspace.journal import Heading, read_heading, read_journal
from lensview.io.workspace.label_file import DamagedLabels, LabelFile, NotLabels, read_label_file
from lensview.model.errors import LensviewError
from lensview.model.labels.grades import Event
from lensview.model.labels.merging import in_scheme, merged
from lensview.model.labels.scheme import Scheme
from lensview.model.text import grader_key

JOURNAL = ".journal"
_LONGEST_NAME = 60  # bytes; escaped, it must still fit in a file name


@dataclass(frozen=True)
class LabelRecord:
    """One person's events, from a label file and the journal beside it, in the present scheme."""

    grader: str  # empty for a journal that does not say
    events: list[Event]
    files: tuple[Path, ...]
    damaged: tuple[Path, ...] = ()  # those of the files that have lost something
    is_tidy: bool = False  # both files hold just these events, as they would be written now

    @property
    def is_usual(self) -> bool:
        """Whether the file is named after its grader, and so is not a copy."""
        return _name_of(self.files[0]) == self.grader


def grader_file(folder: Path, grader: str, suffix: str) -> Path:
    """A safe file name for any grader. It is in lower case, since some disks ignore case."""
    name = grader_key(grader)
    if not name or len(name.encode()) > _LONGEST_NAME:
        raise LensviewError(f"a grader's name needs 1 to {_LONGEST_NAME} characters")
    return folder / ("".join(c if c.isalnum() else quote(c, safe=" @") for c in name) + suffix)


def read_records(path: Path, scheme: Scheme) -> list[LabelRecord]:
    """Read a label file and its journal; either may be missing. If they disagree, there are two records."""
    try:
        return _read_records(path, path.with_suffix(JOURNAL), scheme)
    except OSError as error:
        raise LensviewError(f"cannot read the labels in {path}: {error.strerror}") from error


def _read_records(path: Path, journal: Path, scheme: Scheme) -> list[LabelRecord]:
    try:
        stored = read_label_file(path) if path.is_file() else None
    except (DamagedLabels, NotLabels) as error:
        if not journal.is_file():
            raise
        record = _journal_alone(journal, scheme)
        expected = error.event_count if isinstance(error, DamagedLabels) else 0
        if record.damaged or len(record.events) < (1 if expected is None else expected):
            raise
        return [replace(record, files=(path, journal), damaged=(path,))]
    if stored is None:
        return [_journal_alone(journal, scheme)] if journal.is_file() else []
    alone = LabelRecord(stored.grader, in_scheme(stored.events, stored.scheme, scheme), (path,))
    if not journal.is_file():
        return [alone]
    heading = read_heading(journal)
    # A checksum vouches for the label file. Without one, the journal is the less likely to be wrong.
    is_trusted = stored.is_verified and (heading is None or heading.scheme == stored.scheme)
    written = read_journal(journal, {e.uid: e for e in stored.events} if is_trusted else {})
    if not _are_one_persons(stored, heading, written, path):
        return [alone, _journal_alone(journal, scheme)]
    written = in_scheme(written, heading.scheme if heading else stored.scheme, scheme)
    events = merged(written, alone.events)
    if len(events) > max(len(written), len(stored.events)):  # the two have diverged
        return [_journal_alone(journal, scheme), alone]
    is_tidy = (
        is_trusted
        and heading == Heading(stored.grader, scheme)
        and len(events) == len(written) == len(stored.events)
    )
    damaged = (journal,) if _has_gaps(events if len(events) == len(written) else written) else ()
    return [LabelRecord(stored.grader, events, (path, journal), damaged, is_tidy)]


def _journal_alone(journal: Path, scheme: Scheme) -> LabelRecord:
    heading = read_heading(journal) or Heading("", scheme)
    events = in_scheme(read_journal(journal, {}), heading.scheme, scheme)
    return LabelRecord(heading.grader, events, (journal,), (journal,) if _has_gaps(events) else ())


def _are_one_persons(
    stored: LabelFile, heading: Heading | None, written: list[Event], path: Path
) -> bool:
    if heading:
        return heading.grader == stored.grader
    return _name_of(path) == stored.grader or _share_events(stored.events, written)


def _share_events(first: Iterable[Event], second: Iterable[Event]) -> bool:
    return not {event.uid for event in first}.isdisjoint(event.uid for event in second)


def _has_gaps(events: list[Event]) -> bool:
    numbers = {event.sequence for event in events}
    return len(numbers) < max(numbers, default=0)


def _name_of(path: Path) -> str:
    return grader_key(unquote(path.stem))


class LabelFolder:
    """Reads label files without taking a lock. A file is read again only if it has changed."""

    def __init__(self, folder: Path, scheme: Scheme) -> None:
        self.folder = folder
        self._scheme = scheme
        self.failures: dict[Path, LensviewError] = {}  # of the last reading
        self._read: dict[Path, tuple[list[FileState], list[LabelRecord]]] = {}

    def paths(self) -> list[Path]:
        """The path of each label file, including any that is missing beside its journal."""
        files = [path for path in self.folder.glob("*.*") if not path.name.startswith("._")]
        stored = {path for path in files if path.suffix.lower() in (".h5", ".hdf5")}
        journals = {path for path in files if path.suffix == JOURNAL}
        lone = journals - {path.with_suffix(JOURNAL) for path in stored}
        return sorted(stored | {path.with_suffix(".h5") for path in lone})

    def records(self, paths: Iterable[Path] | None = None) -> list[LabelRecord]:
        """Read the records, each with its grader. Files that cannot be read are listed in `failures`."""
        records: list[LabelRecord] = []
        self.failures = {}
        for path in self.paths() if paths is None else paths:
            states = [FileState.of(path), FileState.of(path.with_suffix(JOURNAL))]
            try:
                if path not in self._read or self._read[path][0] != states:
                    self._read[path] = states, read_records(path, self._scheme)
                records += self._read[path][1]
            except NotLabels:
                continue
            except LensviewError as error:
                self.failures[path] = error
        # A sync tool leaves an empty copy for a while, in which there is nothing to lose.
        self.failures = {
            path: error
            for path, error in self.failures.items()
            if FileState.of(path).size
            or not any(r.grader and _name_of(path).startswith(f"{r.grader} ") for r in records)
        }
        return [record if record.grader else _with_grader(record, records) for record in records]

    def paths_by_grader(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for record in self.records():
            found.setdefault(record.grader, []).extend(record.files)
        listed = set(self.paths())
        for grader, files in found.items():
            found[grader] = sorted(
                listed.intersection([*files, *(f.with_suffix(".h5") for f in files)])
            )
        return found

    def records_of(self, grader: str) -> list[LabelRecord]:
        """Read the records that may be this grader's, without reading colleagues' usual files."""

        def may_be_theirs(path: Path) -> bool:
            journal = path.with_suffix(JOURNAL)
            if grader in _name_of(path) or not journal.is_file():
                return True
            heading = read_heading(journal)
            return heading is not None and heading.grader == grader

        return self.records(filter(may_be_theirs, self.paths()))


def _with_grader(record: LabelRecord, others: Iterable[LabelRecord]) -> LabelRecord:
    """A journal that names nobody belongs to whoever has its events, or else to its file's name."""
    owners = [o.grader for o in others if o.grader and _share_events(o.events, record.events)]
    name = _name_of(record.files[0])
    return replace(record, grader=owners[0] if owners and name not in owners else name)
