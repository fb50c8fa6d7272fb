"""Write a file whole or not at all."""

import errno
import os
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from lensview.model.errors import LensviewError

_IS_WINDOWS = sys.platform == "win32"
_BUSY_PAUSES_S = (0.02, 0.05, 0.1, 0.2, 0.4)
T = TypeVar("T")


class WriteError(LensviewError):
    def __init__(self, path: Path, error: OSError) -> None:
        is_busy = _IS_WINDOWS and isinstance(error, PermissionError)
        hint = "; close any program that has it open" if is_busy else ""
        super().__init__(f"cannot write {path}: {error.strerror or error}{hint}")


@contextmanager
def replacing(path: Path, *, durable: bool = True, is_large: bool = False) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds.

    A `durable` file survives a power cut; that costs time, which a cache need not spend. If a
    kill leaves a temporary file that `is_large`, the next attempt writes over it.
    """
    temporary = path.with_name(f".{path.name if is_large else uuid.uuid4().hex[:12]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        if durable:
            with temporary.open("r+b") as written:
                sync(written.fileno())
        when_free(lambda: os.replace(temporary, path))
        if durable:
            sync_folder(path.parent)
    except OSError as error:
        raise WriteError(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_bytes(path: Path, content: bytes, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as temporary:
        temporary.write_bytes(content)


def check_writable(path: Path) -> None:
    """Fail now, not after hours of work, if `path` cannot become a file."""
    if path.is_dir():
        raise LensviewError(f"{path} is a folder; give the name of a file")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise LensviewError(f"cannot write {path}: {folder} is not a folder that you can write to")


def when_free(use_file: Callable[[], T]) -> T:
    """Call `use_file`, and on Windows retry for a moment if the file is busy.

    Windows cannot replace a file that is open, nor open one that is being replaced. A colleague's
    lensview or a virus scanner holds it only briefly.
    """
    for pause in _BUSY_PAUSES_S if _IS_WINDOWS else ():
        with suppress(PermissionError):
            return use_file()
        time.sleep(pause)
    return use_file()


def sync(descriptor: int) -> None:
    """Return once what was written would survive a power cut."""
    if not _IS_WINDOWS:
        import fcntl

        # On macOS, fsync leaves the data in the drive's cache. Network disks have nothing better.
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
            try:
                fcntl.fcntl(descriptor, full_sync)
                return
            except OSError as error:
                if error.errno not in (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY):
                    raise
    os.fsync(descriptor)


def can_write_in(folder: Path) -> bool:
    """Test a folder by writing in it, since permissions do not show a read-only or full disk."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return True
    except OSError:
        return False


def sync_folder(folder: Path) -> None:
    """Make a new name durable. Windows and some network disks cannot, and need not."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)
