"""Work that runs off the inspection's thread, and hands its results back to it."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial
from typing import Any, Protocol, TypeVar

from lensview.workflows.parallel.workers import Report, Workers

T = TypeVar("T")
# A key that comes sooner than this after a drawing was typed before the picture could be seen.
LEAST_LOOK_S = 0.06
Job = Callable[[], Iterable[Any]]


class EventLoop(Protocol):
    """All that an inspection needs of a window's toolkit."""

    def post(self, call: Callable[[], object]) -> None:
        """Make the call on the loop's own thread. Any thread may ask."""

    def later(self, seconds: float, call: Callable[[], object]) -> None:
        """Make the call after this delay, and after any keys that are waiting by then."""

    def wait(self, title: str, work: Callable[[Workers], T]) -> T:
        """Run `work` on another thread, with its progress shown. Raises what it raises, or `Cancelled`."""


class Look:
    """Calls `seen` once a picture has been on the screen for `LEAST_LOOK_S`."""

    def __init__(self, loop: EventLoop, seen: Callable[[], None]) -> None:
        self._loop = loop
        self._seen = seen
        self._showing: object = None  # a token for the present picture, once it has been drawn

    def start(self) -> None:
        if self._showing is None:
            self._showing = own = object()
            self._loop.later(LEAST_LOOK_S, lambda: self._seen() if own is self._showing else None)

    def cancel(self) -> None:
        self._showing = None


class Lane:
    """Runs one job at a time, and gives `receive` what it yields. A newer job replaces the waiting one."""

    def __init__(self, pool: Executor, loop: EventLoop, receive: Callable[[Any], None]) -> None:
        self._pool = pool
        self._loop = loop
        self._receive = receive
        self._waiting: Job | None = None
        self._stop: threading.Event | None = None

    @property
    def is_idle(self) -> bool:
        return self._stop is None

    def submit(self, job: Job) -> None:
        self._waiting = job
        if self.is_idle:
            self._start_waiting()

    def interrupt(self) -> None:
        """Drop the waiting job, and stop the running one when it next yields."""
        self._waiting = None
        if self._stop:
            self._stop.set()

    def _start_waiting(self, earlier_error: Exception | None = None) -> None:
        job = self._waiting
        self._waiting = None
        self._stop = threading.Event() if job else None
        if job and self._stop:
            self._pool.submit(self._run, job, self._stop)
        if earlier_error:
            raise earlier_error

    def _run(self, job: Job, stop: threading.Event) -> None:
        failure = None
        try:
            for value in job():
                self._loop.post(partial(self._receive, value))
                if stop.is_set():
                    break
        except Exception as error:
            failure = error
        self._loop.post(partial(self._start_waiting, failure))


class Task:
    """Runs long work on its own thread, with processes. It calls `report` and `ended` on the loop."""

    def __init__(
        self,
        work: Callable[[Workers], Any],
        loop: EventLoop,
        report: Report,
        ended: Callable[[], object],
    ) -> None:
        self.result: Any = None
        self.error: Exception | None = None
        self.has_ended = False
        workers = Workers(report=lambda *news: loop.post(partial(report, *news)), polite=True)
        self.cancel = workers.cancel

        def run() -> None:
            try:
                with workers:
                    self.result = work(workers)
            except Exception as error:
                self.error = error
            self.has_ended = True
            loop.post(ended)

        thread = threading.Thread(target=run, name="task")
        self.wait = thread.join
        thread.start()
