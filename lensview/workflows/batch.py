"""Spread work over processes, with progress and cancellation."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from itertools import islice
from typing import Any, Self, TypeVar

from lensview.model.errors import Cancelled, LensviewError

T = TypeVar("T")
Report = Callable[[str, int, int], None]  # stage, done, total

_WORTH_PROCESSES = 60  # stamps; fewer are done before processes could start
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Workers:
    """Processes that start when they are first needed, and stop on leaving a `with` block."""

    def __init__(
        self, jobs: int | None = None, *, report: Report | None = None, polite: bool = False
    ) -> None:
        """`polite` workers give way to the window."""
        import loky  # not before it is needed: the window is waiting

        self.jobs = jobs or loky.cpu_count()
        self.report: Report = report or (lambda stage, done, total: None)
        self._polite = polite
        self._cancelled = threading.Event()
        self._pool: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None

    def cancel(self) -> None:
        """Make the running work raise `Cancelled`. Any thread may call this."""
        self._cancelled.set()

    def check_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """Run one heavy step, away from this process if there are others."""
        calls = [arguments]
        ((_, result),) = (
            self._pooled(function, calls) if self._pool else self._here(function, calls)
        )
        return result

    def map(
        self,
        stage: str,
        function: Callable[..., T],
        chunks: Iterable[list[Any]],
        total: int,
        *shared: object,
        is_heavy: bool = False,
    ) -> Iterator[tuple[list[Any], T]]:
        """Yield each chunk with ``function(chunk, *shared)``, in any order and bounded memory.

        Small jobs run here, unless they are `is_heavy`: sep would freeze the window.
        """
        calls = ((chunk, *shared) for chunk in chunks)
        alone = not self._pool and (
            total < _WORTH_PROCESSES or (self.jobs == 1 and not self._polite)
        )
        alone &= not (is_heavy and (self._polite or (total > 2 and self.jobs > 1)))
        done = 0
        self.report(stage, done, total)
        for (chunk, *_), result in (self._here if alone else self._pooled)(function, calls):
            yield chunk, result
            done += len(chunk)
            self.report(stage, done, total)

    def _here(
        self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]
    ) -> Iterator[tuple[tuple[Any, ...], T]]:
        from threadpoolctl import threadpool_limits

        # One thread, as in the workers, so that rounding does not depend on where work ran.
        with threadpool_limits(1):
            for arguments in calls:
                self.check_cancelled()
                yield arguments, function(*arguments)

    def _pooled(
        self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]
    ) -> Iterator[tuple[tuple[Any, ...], T]]:
        waiting = iter(calls)
        running: dict[Future[T], tuple[Any, ...]] = {}
        try:
            while True:
                self.check_cancelled()
                for arguments in islice(waiting, 2 * self.jobs - len(running)):
                    running[self._executor().submit(function, *arguments)] = arguments
                if not running:
                    return
                for future in wait(running, 0.05, FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        except BrokenExecutor as error:
            raise LensviewError("a worker process died; try again with fewer --jobs") from error

    def _executor(self) -> Executor:
        import loky

        if self._pool is None:
            setup = os.getpid(), self._polite
            self._pool = loky.ProcessPoolExecutor(
                self.jobs, initializer=_prepare_worker, initargs=setup, env=_ONE_THREAD
            )
        executor: Executor = self._pool
        return executor


def _prepare_worker(parent: int, polite: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if polite and hasattr(os, "nice"):
        os.nice(10)

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=end_with_parent, daemon=True).start()


def in_chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
