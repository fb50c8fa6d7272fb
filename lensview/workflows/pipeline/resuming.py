"""Keep what a long command has finished, so that running it again carries on from there."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lensview.io.atomic import can_write_in
from lensview.io.workspace.folder import Workspace
from lensview.io.workspace.result_cache import Arrays, ResultCache, load_arrays, save_arrays
from lensview.model.steps import VERSIONS
from lensview.workflows.parallel.workers import Chunk, Workers

RESULTS = "results-"  # begins the name of each cache of scores


def cache_key(*parts: object) -> str:
    return hashlib.sha256(repr((VERSIONS, parts)).encode()).hexdigest()[:16]


@contextmanager
def cache_folder(workspace: Workspace | None, output: Path | None = None) -> Iterator[Path]:
    """The workspace's cache if it is writable; otherwise a folder beside `output`, kept until success."""
    if workspace and can_write_in(workspace.cache):
        yield workspace.cache
    elif output:
        folder = output.with_name(f".{output.name}.unfinished")
        yield folder
        shutil.rmtree(folder, ignore_errors=True)
    else:
        with TemporaryDirectory(prefix="lensview-") as scratch:
            yield Path(scratch)


def result_cache(workspace: Workspace | None, folder: Path, name: str) -> ResultCache:
    """The cache `name` in `folder`. That of a read-only workspace is read as well."""
    is_apart = workspace and workspace.cache != folder
    return ResultCache(folder / name, workspace.cache / name if workspace and is_apart else None)


def resumable_map(
    workers: Workers,
    stage: str,
    function: Callable[..., Arrays],
    chunks: Sequence[Chunk],
    file_of: Callable[[Chunk], Path],
    *shared: Any,
    is_heavy: bool = False,
) -> Iterator[tuple[Chunk, Arrays]]:
    """Like `Workers.map`, with each result kept in a file. Its name must depend on all the inputs."""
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
