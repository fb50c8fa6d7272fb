"""Requests to an archive, with retries and with the pauses that it asks for."""

import threading
import time
from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import TypeVar

import requests
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from lensview import __version__
from lensview.model.errors import Cancelled, LensviewError

T = TypeVar("T")
_MOST_BYTES = 512 * 2**20  # several times the largest stamp in every band
_LONGEST_PAUSE_S = 900  # rather than wait longer, the user is told to come back
_WORTH_RETRYING = (408, 425, 429, 500, 502, 503, 504)


class FetchFailed(LensviewError):
    """One object could not be fetched; the others may be."""


class Refused(FetchFailed):
    """The server will not answer this request, so asking again is of no use."""

    def __init__(self, status: int) -> None:
        super().__init__(f"the server replied {status}")
        self.status = status


class _Busy(ValueError):
    def __init__(self, status: int) -> None:
        super().__init__(f"the server replied {status}")
        self.status = status


class Client:
    """One client is shared by all threads, so that all of them wait when the server asks one to."""

    def __init__(
        self, server: str, *, timeout_s: float = 60, attempts: int = 5, first_pause_s: float = 1
    ) -> None:
        if not server.startswith(("http://", "https://")):
            raise LensviewError(
                f"the server's address must begin with http:// or https://, not {server}"
            )
        self._server = server.rstrip("/")
        self._timeout_s = timeout_s
        self._attempts = attempts
        self._first_pause_s = first_pause_s
        self._resume_at = 0.0
        self.stopped = threading.Event()

    def ask(
        self,
        method: str,
        path: str,
        fields: Mapping[str, object],
        parse: Callable[[bytes], T],
        is_well: Callable[[], bool] | None = None,
    ) -> T:
        """Try until `parse` accepts the reply. It raises `ValueError` if it does not.

        An internal error is taken as a refusal if it comes before and after the server `is_well`.
        """
        cause = ""
        status = 0
        for attempt in range(self._attempts):
            self._pause(self._first_pause_s * 2 ** (attempt - 1) if attempt else 0)
            is_final = status == HTTPStatus.INTERNAL_SERVER_ERROR and is_well and is_well()
            earlier, status = status, 0
            try:
                return parse(self._download(method, path, fields))
            except _Busy as busy:
                if is_final and busy.status == earlier:
                    raise Refused(earlier) from None
                cause, status = str(busy), busy.status
            except (requests.Timeout, TimeoutError):
                cause = f"no complete reply in {self._timeout_s:g} s"
            except requests.ConnectionError:
                cause = f"cannot connect to {self._server}"
            except (requests.RequestException, HTTPError):
                cause = "the reply broke off"
            except ValueError as error:
                cause = str(error)
        raise FetchFailed(f"{cause} ({self._attempts} tries)")

    def answers(self, path: str, fields: Mapping[str, object]) -> bool:
        """Whether one try at this request gets a reply."""
        try:
            return bool(self._download("GET", path, fields))
        except (OSError, HTTPError, ValueError, FetchFailed):
            return False

    def _pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self.stopped.wait(max(0, left := max(until, self._resume_at) - time.monotonic())):
            if left <= 0:
                return
        raise Cancelled

    def _download(self, method: str, path: str, fields: Mapping[str, object]) -> bytes:
        deadline = time.monotonic() + self._timeout_s
        text = {k: str(v) for k, v in fields.items()}
        query, form = (text, None) if method == "GET" else (None, text)
        headers = {"User-Agent": f"lensview/{__version__}"}
        with requests.request(
            method,
            self._server + path,
            params=query,
            data=form,
            headers=headers,
            timeout=self._timeout_s,
            stream=True,
        ) as reply:
            if reply.status_code in _WORTH_RETRYING:
                self._honour(reply.headers.get("Retry-After", ""))
                raise _Busy(reply.status_code)
            if not reply.ok:
                raise Refused(reply.status_code)
            content = bytearray()
            while piece := reply.raw.read1(2**16, decode_content=True):
                content += piece
                if self.stopped.is_set():
                    raise Cancelled
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(content) > _MOST_BYTES:
                    raise FetchFailed("the reply is far larger than any stamp")
            return bytes(content)

    def _honour(self, retry_after: str) -> None:
        try:
            seconds = Retry().parse_retry_after(retry_after)
        except InvalidHeader:
            return
        if seconds > _LONGEST_PAUSE_S:
            raise LensviewError(
                f"the server asks for a pause of {seconds / 60:.0f} minutes; run this again then"
            )
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)
