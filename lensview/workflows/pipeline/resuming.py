"""Keep what a long command has finished, so that running it again carries on from there."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from lensview.io.atomic import can_write_in
from lensview.io.workspace.folder import Workspace
from lensview.io.workspace.result_cache import Arrays, ResultCache, load_arrays, save_arrays
from lensview.model.arrays import Ints
from lensview.model.results import OK, ResultBatch
from lensview.model.stamp import Objects
from lensview.workflows.parallel.workers import Chunk, Workers
from lensview.workflows.survey.identity import read_fingerprints

# Raise this whenever the same input would give another result; it is part of every cache key.
METHOD_VERSION = 6


def cache_key(*parts: object) -> str:
    return hashlib.sha256(repr((METHOD_VERSION, parts)).encode()).hexdigest()[:16]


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


def current_batches(
    cache: Iterable[ResultBatch], objects: Objects
) -> Iterator[tuple[Ints, ResultBatch]]:
    """Cached measurements of the pixels that the objects are known to have now, with their rows.

    Failures are left out: their cause may have passed.
    """
    for batch in cache if len(objects) else ():
        rows, is_current = objects.rows_with(batch.signatures)
        is_current &= (batch.statuses == OK) & (batch.fingerprints != b"")
        is_current &= batch.fingerprints == objects.fingerprints[rows]
        yield rows[is_current], batch.only(is_current)


def note_measured(objects: Objects, batch: ResultBatch) -> Ints:
    """The rows of a new batch. Their objects get the fingerprints of the pixels that were read."""
    rows = objects.rows_with(batch.signatures)[0]
    is_read = batch.fingerprints != b""
    objects.fingerprints[rows[is_read]] = batch.fingerprints[is_read]
    return rows


def check_cached(cache: ResultCache, objects: Objects, workers: Workers) -> None:
    """Read the stamps that have a cached result, but may have been exchanged for others since."""
    if (objects.fingerprints == b"").any():
        is_cached = np.zeros(len(objects), bool)
        for batch in cache:
            rows, is_present = objects.rows_with(batch.signatures)
            is_cached[rows[is_present & (batch.statuses == OK)]] = True
        read_fingerprints(objects, np.flatnonzero(is_cached).tolist(), workers)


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
