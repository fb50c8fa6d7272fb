"""The two kinds of `concurrent.futures.Executor` that batches run on: local processes, and Dask."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

from lensview import __version__
from lensview.model.errors import LensviewError

T = TypeVar("T")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_IS_BUNDLED = hasattr(sys, "frozen")
_CONNECT_S = 4
_RECOUNT_S = 3  # asking the scheduler at every batch would slow it


class LocalPool:
    """loky's processes, which need no ``if __name__ == "__main__"`` in the user's script."""

    def __init__(self, jobs: int | None, *, polite: bool) -> None:
        self._jobs = jobs
        self._polite = polite
        self._executor: Any = None

    @cached_property
    def size(self) -> int:
        import loky  # not before it is needed: the window is waiting

        return self._jobs or int(loky.cpu_count())

    @property
    def is_running(self) -> bool:
        return self._executor is not None

    def share(self, values: Sequence[object]) -> Sequence[object]:
        return values

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        self._executor = self._executor or self._start()
        try:
            future: Future[T] = self._executor.submit(function, *arguments)
        except BrokenExecutor:
            self.close()
            return self.submit(function, *arguments)
        return future

    def died_in(self, future: Future[Any]) -> bool:
        return isinstance(future.exception(), BrokenExecutor)

    def _start(self) -> Executor:
        import loky

        arguments = os.getpid(), self._polite
        setup: dict[str, Any] = {"initializer": _prepare_worker, "initargs": arguments}
        if _IS_BUNDLED:  # loky starts its workers with an interpreter, and a bundle has none
            return ProcessPoolExecutor(self.size, multiprocessing.get_context("spawn"), **setup)
        executor: Executor = loky.ProcessPoolExecutor(self.size, env=_ONE_THREAD, **setup)
        return executor

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(**{"cancel_futures" if _IS_BUNDLED else "kill_workers": True})
            self._executor = None


def _prepare_worker(parent: int, polite: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if polite and hasattr(os, "nice"):
        os.nice(19)

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=end_with_parent, daemon=True).start()


class DaskPool:
    """A running cluster. Its workers read their own pixels, so they must see the same paths."""

    is_running = True

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise LensviewError(
                "--scheduler needs Dask; install lensview with the [dask] extra"
            ) from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._address = address
        try:
            self._client = Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise LensviewError(f"cannot reach a Dask scheduler at {address}") from error
        try:
            versions = set(self._client.run(_version).values())
        except Exception:  # whatever a worker without lensview raises
            versions = {"none"}
        if versions - {__version__}:
            self.close()
            raise LensviewError(f"every Dask worker needs lensview {__version__} installed")
        self._executor = self._client.get_executor(pure=False)
        self._size = 1
        self._counted_at = 0.0

    @property
    def size(self) -> int:
        """The number of worker threads. It is counted again every few seconds, as workers come and go."""
        if time.monotonic() > self._counted_at + _RECOUNT_S:
            self._check_connected()
            self._size = max(sum(self._client.nthreads().values()), 1)
            self._counted_at = time.monotonic()
        return self._size

    def share(self, values: Sequence[object]) -> Sequence[object]:
        """Send values as tasks, which each worker fetches once and the scheduler can recreate."""
        return [self._client.submit(_content_of, _Parcel(value), pure=False) for value in values]

    def submit(self, function: Callable[..., T], chunk: object, *shared: object) -> Future[T]:
        future: Future[T] = self._executor.submit(_on_one_thread, function, _Parcel(chunk), *shared)
        return future

    def died_in(self, future: Future[Any]) -> bool:
        from distributed import KilledWorker

        self._check_connected()
        return future.cancelled() or isinstance(future.exception(), KilledWorker)

    def _check_connected(self) -> None:
        if self._client.status != "running":
            raise LensviewError(
                f"lost the Dask scheduler at {self._address}; run this again to carry on"
            )

    def close(self) -> None:
        self._client.close()


class _Parcel:
    """A wrapper that stops Dask from taking lists and dataclasses apart, which is slow and alters them."""

    def __init__(self, content: object) -> None:
        self.content = content


def _version() -> str:
    return __version__


def _content_of(parcel: _Parcel) -> object:
    return parcel.content


def _on_one_thread(function: Callable[..., T], chunk: _Parcel, *shared: object) -> T:
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return function(chunk.content, *shared)
