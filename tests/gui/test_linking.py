"""With a real SAMP hub on loopback, and clients that stand in for the other programs."""

import re
import socket
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.request import url2pathname

import pytest
from astropy.io import fits
from astropy.table import Table
from pyvo import samp

from lensview import LensviewError
from lensview.workflows.inspection import linking


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setenv("SAMP_HUB", f"std-lockurl:{(tmp_path / 'hub').as_uri()}")
    monkeypatch.setattr(samp.conf, "use_internet", False)
    hub = samp.SAMPHubServer(addr="127.0.0.1", lockfile=str(tmp_path / "hub"), web_profile=False)
    hub.start()
    yield hub
    hub.stop()


@pytest.fixture
def program(hub):
    """Connect a client that lists what it is sent."""

    def connect(*kinds):
        client = samp.SAMPIntegratedClient(name="other")
        client.connect()
        clients.callback(client.disconnect)
        client.received = []

        def receive(_, __, call, kind, fields, ___):
            client.received.append((kind, fields))
            if call:
                time.sleep(0.05)  # pyvo's hub loses a reply that comes before it has begun to wait
                client.ereply(call, "samp.ok", {})

        for kind in kinds:
            client.bind_receive_message(kind, receive)
        return client

    with ExitStack() as clients:
        yield connect


def test_topcat_gets_the_list_and_each_follows_the_other(program, user, monkeypatch):
    monkeypatch.setattr(linking, "_ECHO_S", 600)
    topcat = program("table.load.votable", "table.highlight.row")
    user.inspection.sort("id", descending=True, text="id!=g6")
    user.window.commands["topcat"].trigger()
    user.until(lambda: topcat.received)
    _, sent = topcat.received.pop()
    table = Table.read(url2pathname(sent["url"].removeprefix("file://")))
    assert list(table["id"]) == [f"g{number}" for number in (7, 5, 4, 3, 2, 1, 0)]
    assert table["ra"][1] == pytest.approx(150.05)
    for table_id, row in (("another", "3"), (sent["table-id"], "99"), (sent["table-id"], "1")):
        topcat.enotify_all("table.highlight.row", row=row, **{"table-id": table_id})
    user.until(lambda: user.current == "g5")
    user.press("J")
    user.until(lambda: topcat.received)
    assert [fields["row"] for _, fields in topcat.received] == ["2"]
    user.press("J")
    visited = []
    user.inspection.events.moved.connect(lambda: visited.append(user.current))
    for row in "26":  # the first is only an echo
        topcat.ecall_and_wait(
            *topcat.get_subscribed_clients("table.select.rowList"),
            "table.highlight.row",
            "20",
            row=row,
            url=sent["url"],
        )
    user.until(lambda: visited)
    assert visited == ["g0"]


def test_aladin_is_pointed_at_each_object(program, user):
    aladin, ds9 = program("coord.pointAt.sky"), program("coord.pointAt.sky", "ds9.set")
    user.window.commands["point"].trigger()
    user.until(lambda: aladin.received)
    user.press("J")
    user.until(lambda: len(aladin.received) == 2)
    assert [float(fields["ra"]) for _, fields in aladin.received] == [150, 150.01]
    assert not ds9.received


def test_ds9_gets_two_locked_frames_and_no_outside_host_is_asked(
    program, sit_down, stamps, monkeypatch
):
    def look_up(host, *rest, **options):
        assert host == "127.0.0.1"
        asked.append(host)
        return usual(host, *rest, **options)

    ds9 = program("ds9.set")
    asked, usual, outside = [], socket.getaddrinfo, []
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(samp.conf, "use_internet", True)
    monkeypatch.setattr(samp.utils, "urlopen", lambda url, **_: outside.append(url))
    (stamps / "g2.fits").rename(stamps / "J10+02 [a]}.fits")
    user = sit_down(stamps).wait_for_scores()
    user.press("D")
    commands = [fields["cmd"] for _, fields in ds9.received]
    original, regions, residual, _ = re.findall(r"\{(.*)\}", "\n".join(commands))
    assert (fits.getdata(original) == user.viewer.view.stamp.image).all()
    assert fits.getdata(residual).max() < fits.getdata(original).max() / 10
    assert fits.getval(residual, "OBJECT") == "J10+02 [a]}"
    circle = re.search(r"circle\((.*?)\)", Path(regions).read_text())[1]
    assert list(map(float, circle.split(","))) == pytest.approx([37.3, 30.2, 12], abs=0.5)
    assert "lock frame image" in commands
    assert (bool(asked), outside) == (True, [])


def test_with_no_hub_the_user_is_told(user, tmp_path, monkeypatch):
    monkeypatch.setenv("SAMP_HUB", f"std-lockurl:{(tmp_path / 'none').as_uri()}")
    links = linking.Linking(user.inspection)
    with pytest.raises(LensviewError, match="start TOPCAT"):
        links.send_list()
    user.window.close()  # while `links` is alive to remove its scratch folder
