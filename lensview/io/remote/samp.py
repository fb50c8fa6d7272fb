"""Talk to TOPCAT, Aladin and DS9 through a SAMP hub on this machine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPException
from typing import Any
from xmlrpc.client import Error as RpcError

from lensview.model.errors import LensviewError

DS9_COMMAND = "ds9.set"
_PATIENCE_S = "20"  # for a reply; SAMP sends numbers as text
Listener = Callable[[Mapping[str, Any]], object]


class NoHub(LensviewError):
    def __init__(self) -> None:
        super().__init__("no SAMP hub answers; start TOPCAT or Aladin, each of which runs one")


@contextmanager
def _reaching_hub() -> Iterator[None]:
    from pyvo import samp  # slow to import

    try:
        yield
    except (samp.SAMPHubError, samp.SAMPClientError, OSError, RpcError, HTTPException) as error:
        raise NoHub from error


class Hub:
    """A connection, until it is closed. `listeners` are called by message type, on other threads."""

    def __init__(self, listeners: Mapping[str, Listener]) -> None:
        from pyvo import samp

        samp.conf.use_internet = False  # else it calls on an outside host, to learn its own name
        self._client = samp.SAMPIntegratedClient(name="lensview", addr="127.0.0.1")
        try:
            with _reaching_hub():
                self._client.connect()
                for kind, listener in listeners.items():
                    self._listen(kind, listener)
        except NoHub:
            self.close()
            raise

    def _listen(self, kind: str, listener: Listener) -> None:
        def receive(_: str, __: str, call: str | None, ___: str, fields: Any, ____: Any) -> None:
            listener(fields)
            if call:
                self._client.ereply(call, "samp.ok", {})

        self._client.bind_receive_message(kind, receive)

    def close(self) -> None:
        with suppress(NoHub), _reaching_hub():
            self._client.disconnect()
        if own := self._client.client:  # which lives on if the hub has gone
            own.stop()
            own.client.server_close()

    def takers(self, kind: str) -> list[str]:
        """The other programs that take this type of message."""
        with _reaching_hub():
            return list(self._client.get_subscribed_clients(kind))

    def tell(self, kind: str, fields: Mapping[str, str]) -> list[str]:
        """Tell all that take it, and return their names. DS9 is spared: it shows only what it is sent."""
        with _reaching_hub():
            told = sorted(set(self.takers(kind)) - set(self.takers(DS9_COMMAND)))
            for taker in told:
                self._client.notify(taker, {"samp.mtype": kind, "samp.params": dict(fields)})
            return [self._client.get_metadata(taker).get("samp.name", taker) for taker in told]

    def command_ds9(self, taker: str, commands: Sequence[str]) -> None:
        """One at a time, since DS9 may take up a message while it is still busy with the last."""
        for command in commands:
            try:
                reply = self._client.ecall_and_wait(taker, DS9_COMMAND, _PATIENCE_S, cmd=command)
            except (OSError, RpcError, HTTPException) as error:
                raise LensviewError(f"DS9 did not answer “{command}”") from error
            if reply.get("samp.status") == "samp.error":
                cause = reply.get("samp.error", {}).get("samp.errortxt", "")
                raise LensviewError(f"DS9 refused “{command}”: {cause}")
