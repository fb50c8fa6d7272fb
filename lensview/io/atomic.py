"""Write a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lensview.model.errors import LensviewError


class WriteError(LensviewError):
    def __init__(self, path: Path, error: OSError) -> None:
        super().__init__(f"cannot write {path}: {error.strerror or error}")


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
                os.fsync(written.fileno())
        temporary.replace(path)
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


def sync_folder(folder: Path) -> None:
    """Make a new name durable. Windows and some network disks cannot, and need not."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
