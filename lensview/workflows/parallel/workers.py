"""Spread work over processes, with progress and cancellation."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from typing import Any, Self, TypeVar

from lensview.model.errors import Cancelled, LensviewError
from lensview.workflows.parallel.pools import DaskPool, LocalPool

T = TypeVar("T")
Chunk = list[Any]
Report = Callable[[str, int, int], None]  # stage, done, total

_WORTH_PROCESSES = 60  # stamps; fewer are done before processes could start


class Workers:
    """Processes that start when they are first needed, and stop on leaving a `with` block.

    With a `scheduler` they are Dask's. `polite` processes run at the lowest priority.
    """

    def __init__(
        self,
        jobs: int | None = None,
        *,
        scheduler: str | None = None,
        report: Report | None = None,
        polite: bool = False,
    ) -> None:
        self.report: Report = report or (lambda stage, done, total: None)
        self._polite = polite
        self._cancelled = threading.Event()
        self._pool = DaskPool(scheduler) if scheduler else LocalPool(jobs, polite=polite)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def cancel(self) -> None:
        """Make the running work raise `Cancelled`. Any thread may call this."""
        self._cancelled.set()

    def check_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def chunks_of(self, items: Iterable[T], total: int) -> Iterator[list[T]]:
        """Split items into chunks that are small enough to share evenly, and large enough to send."""
        return in_chunks(items, min(max(total // (40 * self._pool.size), 20), 250))

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """Run one heavy step, away from this process if there are others."""
        run = self._pooled if self._pool.is_running else self._here
        ((_, result),) = run(_applied, [[(function, arguments)]], (), None)
        outcome: T = result
        return outcome

    def each(
        self,
        stage: str,
        function: Callable[..., T],
        items: Sequence[Any],
        *shared: object,
        **how: Any,
    ) -> list[T]:
        """``function(item, *shared)`` of each item, in their order. `how` is as for `map`."""
        chunks = self.chunks_of(enumerate(items), len(items))
        done = self.map(stage, _for_each, chunks, len(items), function, *shared, **how)
        parts = {first: part for ((first, _), *_), part in done}
        return [result for first in sorted(parts) for result in parts[first]]

    def map(
        self,
        stage: str,
        function: Callable[..., T],
        chunks: Iterable[Chunk],
        total: int,
        *shared: object,
        is_heavy: bool = False,
        if_fatal: Callable[[Chunk], T] | None = None,
    ) -> Iterator[tuple[Chunk, T]]:
        """Yield each chunk with ``function(chunk, *shared)``, in any order and bounded memory.

        Small jobs run here, unless they are `is_heavy`: sep would freeze the window. `if_fatal`
        gives the result for one item that kills every worker that it is given to.
        """
        is_large = total > (2 * (not self._polite) if is_heavy else _WORTH_PROCESSES)
        is_pooled = self._pool.is_running or (is_large and (self._pool.size > 1 or self._polite))
        done = 0
        self.report(stage, done, total)
        run = self._pooled if is_pooled else self._here
        for chunk, result in run(function, chunks, shared, if_fatal):
            yield chunk, result
            done += len(chunk)
            self.report(stage, done, total)

    def _here(
        self,
        function: Callable[..., T],
        chunks: Iterable[Chunk],
        shared: tuple[object, ...],
        _: object,
    ) -> Iterator[tuple[Chunk, T]]:
        from threadpoolctl import threadpool_limits

        # One thread, as in the workers, so that rounding does not depend on where work ran.
        with threadpool_limits(1):
            for chunk in chunks:
                self.check_cancelled()
                yield chunk, function(chunk, *shared)

    def _pooled(
        self,
        function: Callable[..., T],
        chunks: Iterable[Chunk],
        shared: tuple[object, ...],
        if_fatal: Callable[[Chunk], T] | None,
    ) -> Iterator[tuple[Chunk, T]]:
        """Run chunks in the pool. If a worker dies, its chunks run again singly, to find the cause."""
        pool = self._pool
        waiting = iter(chunks)
        sent = self._pool.share(shared)
        running: dict[Future[T], tuple[Chunk, bool]] = {}  # with whether it runs alone
        suspects: deque[Chunk] = deque()
        while True:
            self.check_cancelled()
            if suspects and not running:
                chunk = suspects.popleft()
                running[pool.submit(function, chunk, *sent)] = chunk, True
            elif not suspects and not any(alone for _, alone in running.values()):
                for chunk in islice(waiting, max(2 * pool.size - len(running), 0)):
                    running[pool.submit(function, chunk, *sent)] = chunk, False
            if not running:
                return
            for future in wait(running, 0.05, FIRST_COMPLETED).done:
                chunk, was_alone = running.pop(future)
                if not pool.died_in(future):
                    yield chunk, future.result()
                elif not was_alone:
                    suspects.append(chunk)
                elif if_fatal is None:
                    raise LensviewError(
                        "a worker process keeps dying; if memory is short, use fewer --jobs"
                    )
                elif len(chunk) > 1:
                    suspects += in_chunks(chunk, -(-len(chunk) // 2))
                else:
                    yield chunk, if_fatal(chunk)


def _for_each(chunk: Chunk, function: Callable[..., T], *shared: object) -> list[T]:
    return [function(item, *shared) for _, item in chunk]


def _applied(calls: Chunk) -> Any:
    ((function, arguments),) = calls
    return function(*arguments)


def in_chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
