import gzip
import re
import threading
import time
from collections import Counter
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from skies import noisy, read_csv, wcs_header

from lensview import LensviewError, open_survey
from lensview.cli.main import main
from lensview.io.remote import archives, http

CATALOGUE = "id_str,right_ascension,declination,grade\n1_NEG5,10,2,A\n../up,20,2,A\nnone,30,-80,A\nc,40,2,C\n"


def as_bytes(thing, **options):
    buffer = BytesIO()
    (thing.writeto if isinstance(thing, fits.HDUList) else thing.write)(buffer, **options)
    return buffer.getvalue()


class Archive(BaseHTTPRequestHandler):
    """Both archives. `server.faults` spoils the next replies that hold an image."""

    def do_GET(self):
        ask = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        if float(ask["dec"]) < -85:  # as the viewer's source has it
            self.server.times.append(time.monotonic())
            return self.send(500, b"<h1>Server Error (500)</h1>")
        if float(ask["dec"]) < -60:
            return self.send_image([fits.PrimaryHDU(header=fits.Header({"OVERLAP": False}))])
        side = int(ask["size"])
        cube = noisy(np.zeros((len(ask["bands"]), side, side)))
        header = wcs_header((side, side), float(ask["ra"]), float(ask["dec"]), 0.262)
        header["BANDS"] = ask["bands"]
        weights = fits.ImageHDU(np.ones_like(cube), fits.Header({"IMAGETYP": "INVVAR"}))
        return self.send_image([fits.PrimaryHDU(cube, header), *[weights] * ("invvar" in ask)])

    def do_POST(self):
        ask = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/tap-server/tap/sync":
            self.server.queries.append(ask["QUERY"])
            if "aux_mosaic" in ask["QUERY"]:
                maps = {"file_name": ["other-VIS-RMS", "own-VIS-RMS"], "mosaic_product_oid": [3, 2]}
                return self.send(
                    200, as_bytes(Table(maps | {"file_path": ["/t"] * 2}), format="votable")
                )
            covered = float(re.search(r"'ICRS',[\d.]+,([-\d.]+)", ask["QUERY"])[1]) > -60
            tiles = Table({"file_name": ["short", "whole"], "file_path": ["/t", "/t"]})[
                : 2 * covered
            ]
            tiles["tile_index"], tiles["mosaic_product_oid"] = (
                [7, 8][: len(tiles)],
                [1, 2][: len(tiles)],
            )
            return self.send(200, gzip.compress(as_bytes(tiles, format="votable")))
        _, ra, dec, _ = ask["POS"].split(",")
        image = noisy(np.zeros((123, 123)))
        header = wcs_header(image.shape, float(ra), float(dec), 0.1)
        if ask["FILEPATH"] == "/t/own-VIS-RMS":
            if not self.server.cuts_noise:
                return self.send(500, b"CTYPE1 not found")
            image = np.full_like(image, 1.5)
        return self.send_image(
            [fits.PrimaryHDU(image[:80] if ask["FILEPATH"] == "/t/short" else image, header)]
        )

    def send_image(self, hdus):
        self.server.times.append(time.monotonic())
        body, fault = (
            as_bytes(fits.HDUList(hdus)),
            self.server.faults.pop(0) if self.server.faults else "",
        )
        if fault == "slow":
            self.server.release.wait(30)
        elif isinstance(fault, int):
            self.send(fault, b"", {"Retry-After": "1"} if fault == 429 else {})
        elif fault == "broken off":
            self.send(200, body[:4000], {"Content-Length": len(body)})
        else:
            self.send(
                200,
                {"empty": b"", "html": b"<html>Sorry</html>", "truncated": body[:-9000]}.get(
                    fault, body
                ),
            )

    def send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Archive) as running:
        running.faults, running.times, running.release = [], [], threading.Event()
        running.queries, running.cuts_noise = [], True
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.release.set()
        running.shutdown()


@pytest.fixture
def fetch(server, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(http, "Client", partial(http.Client, first_pause_s=0.01))
    (tmp_path / "c.csv").write_text(CATALOGUE)

    def run(survey, *words):
        address = f"http://127.0.0.1:{server.server_port}"
        code = main(
            [
                "fetch",
                str(tmp_path / "c.csv"),
                "--survey",
                survey,
                "-o",
                str(tmp_path / "out"),
                "--server",
                address,
                *words,
            ]
        )
        return code, {
            row["id"]: row["status"] for row in read_csv(tmp_path / "out" / "fetched.csv")
        }

    return run


@pytest.mark.parametrize(
    ("survey", "side", "bands"), [("euclid-q1", 119, ("VIS",)), ("legacy", 101, ("g", "r", "z"))]
)
def test_grade_a_is_fetched_whole_and_only_once(fetch, server, tmp_path, survey, side, bands):
    assert fetch(survey, "--where", "grade=a") == (
        0,
        {"1_NEG5": "ok", "../up": "ok", "none": "no coverage"},
    )
    stamp = open_survey(tmp_path / "out")["1_NEG5"]
    assert (stamp.image.shape, stamp.bands) == ((side, side), bands)
    assert np.isfinite(stamp.image).all()
    assert stamp.position == pytest.approx((10, 2), abs=1e-6)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.csv", "out"]
    server.times.clear()
    assert fetch(survey, "--where", "declination>0", "--where", "grade=A")[0] == 0
    assert not server.times


@pytest.mark.parametrize("survey", ["euclid-q1", "legacy"])
@pytest.mark.parametrize("fault", ["empty", "html", "truncated", "broken off", "slow", 500])
def test_a_bad_reply_is_tried_again(fetch, server, survey, fault):
    server.faults = [fault]
    assert fetch(survey, "--where", "grade=C", "--timeout", "1") == (0, {"c": "ok"})
    assert len(server.times) >= (2 if survey == "legacy" else 3)


def test_legacy_s_error_for_no_coverage_costs_two_tries(fetch, server, tmp_path):
    (tmp_path / "c.csv").write_text("id,ra,dec\npole,10,-89\n")
    assert fetch("legacy") == (0, {"pole": "no coverage"})
    assert len(server.times) == 3  # and one for a place that is surely covered


@pytest.mark.parametrize(("faults", "status"), [(4, "ok"), (99, "failed")])
def test_a_server_that_fails_everywhere_is_not_taken_for_no_coverage(fetch, server, faults, status):
    server.faults = [500] * faults
    assert fetch("legacy", "--where", "grade=C")[1]["c"].startswith(status)


@pytest.mark.parametrize("cuts_noise", [True, False])
def test_a_later_euclid_release_with_its_noise_map(fetch, server, tmp_path, capsys, cuts_noise):
    server.cuts_noise = cuts_noise
    assert fetch("Euclid-DR1", "--where", "grade=C") == (0, {"c": "ok"})
    assert [re.search(r"FROM (\S+)", query)[1] for query in server.queries] == [
        "dr1.mosaic_product",
        "dr1.aux_mosaic",
    ]
    assert "tile_index=8" in server.queries[1]
    rms = open_survey(tmp_path / "out")["c"].rms
    assert (rms == 1.5).all() if cuts_noise else rms is None
    assert ("no noise map" in capsys.readouterr().err) != cuts_noise


def test_a_release_is_a_plain_name():
    with pytest.raises(LensviewError, match="no survey"):
        archives.archive_for("euclid-q1.x where")


def test_retry_after_is_honoured(fetch, server):
    server.faults = [429]
    assert fetch("legacy", "--where", "grade=C")[0] == 0
    assert server.times[1] - server.times[0] >= 1


def test_what_keeps_failing_is_listed_not_kept_and_fetched_next_time(fetch, server, tmp_path):
    server.faults = ["html"] * 5
    code, statuses = fetch("legacy", "--where", "grade=C")
    assert (code, statuses["c"]) == (1, "failed: the reply was not a whole FITS file (5 tries)")
    assert not list(tmp_path.glob("out/*.fits"))
    assert Counter(fetch("legacy")[1].values()) == {"ok": 3, "no coverage": 1}


def test_a_refused_query_is_not_taken_for_no_coverage():
    empty = as_bytes(Table({"file_name": ["x"], "file_path": ["y"]})[:0], format="votable")
    assert archives._products(empty) == []
    status = b'<INFO name="QUERY_STATUS" value="ERROR">overloaded</INFO><TABLE'
    with pytest.raises(ValueError, match="not the table"):
        archives._products(empty.replace(b"<TABLE", status, 1))
