"""Keep what a long command has finished, so that running it again carries on from there."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lensview.io.result_cache import Arrays, load_arrays, save_arrays
from lensview.io.workspace import Workspace
from lensview.workflows.batch import Chunk, Workers

# Raise this whenever the same input would give another result; it is part of every cache key.
METHOD_VERSION = 1


def cache_key(*parts: object) -> str:
    return hashlib.sha256(repr((METHOD_VERSION, parts)).encode()).hexdigest()[:16]


@contextmanager
def cache_folder(workspace: Workspace | None, output: Path | None = None) -> Iterator[Path]:
    """The workspace's cache; or else one beside `output`, which stays until the block succeeds."""
    if workspace:
        yield workspace.cache
    elif output:
        folder = output.with_name(f".{output.name}.unfinished")
        yield folder
        shutil.rmtree(folder, ignore_errors=True)
    else:
        with TemporaryDirectory(prefix="lensview-") as scratch:
            yield Path(scratch)


def resumable_map(
    workers: Workers,
    stage: str,
    function: Callable[..., Arrays],
    chunks: Sequence[Chunk],
    file_of: Callable[[Chunk], Path],
    *shared: Any,
    is_heavy: bool = False,
) -> Iterator[tuple[Chunk, Arrays]]:
    """As `Workers.map`. A chunk's file must be named after all that its result depends on."""
    missing = []
    for chunk in chunks:
        workers.check_cancelled()
        if (stored := load_arrays(file_of(chunk))) is None:
            missing.append(chunk)
        else:
            yield chunk, stored
    for chunk, arrays in workers.map(
        stage, function, missing, sum(map(len, missing)), *shared, is_heavy=is_heavy
    ):
        save_arrays(file_of(chunk), arrays)
        yield chunk, arrays
