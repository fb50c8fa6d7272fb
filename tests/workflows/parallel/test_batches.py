import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from skies import galaxy, noisy, read_csv, write_fits

from lensview.cli.main import main
from lensview.workflows.parallel.workers import Workers, in_chunks

COUNT = 100


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    for number in range(COUNT):
        write_fits(
            folder / "s" / f"{number}.fits",
            noisy(galaxy((40, 40), (20, 19), 2 + number / 50), number),
        )
    assert main(["find", str(folder / "s"), "-o", str(folder / "whole.csv"), "--jobs", "1"]) == 0
    return folder


@contextmanager
def started(*words):
    # Tests run in the background ignore Ctrl-C, and the command would inherit that.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([sys.executable, "-m", *map(str, words)], stderr=subprocess.DEVNULL)
    signal.signal(signal.SIGINT, handler)
    with process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


@pytest.mark.parametrize("blow", [signal.SIGINT, getattr(signal, "SIGKILL", signal.SIGTERM)])
def test_a_stopped_command_carries_on_and_gives_the_same_table(many, tmp_path, monkeypatch, blow):
    words = [
        "find",
        many / "s",
        "-o",
        tmp_path / "t.csv",
        "--jobs",
        1,
        "--residuals",
        tmp_path / "r",
    ]
    with started("lensview", *words) as process:
        wait_for(lambda: len(list(tmp_path.glob(".*/*/writing*/*.npz"))) >= 1)
        process.send_signal(blow)
        assert process.wait() != 0
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("r/*.fits")}
    monkeypatch.setattr("lensview.workflows.pipeline.learn._learn", None)
    assert main(list(map(str, words))) == 0
    assert read_csv(tmp_path / "t.csv") == read_csv(many / "whole.csv")
    assert sum(path.stat().st_mtime_ns == then for path, then in written.items()) >= 20
    assert len(list(tmp_path.glob("r/*.fits"))) == COUNT
    assert not list(tmp_path.glob(".*"))


def test_a_full_disk_stops_the_command_and_loses_nothing(many, tmp_path, monkeypatch, capsys):
    from lensview.io.workspace import result_cache

    room, save = [1, 2], result_cache.np.savez

    def save_while_there_is_room(*arguments, **arrays):
        if not room:
            raise OSError(28, "No space left on device")
        save(*arguments, **arrays)
        room.pop()

    words = ["find", str(many / "s"), "-o", str(tmp_path / "t.csv"), "--jobs", "1"]
    monkeypatch.setattr(result_cache.np, "savez", save_while_there_is_room)
    assert main(words) == 1
    assert "No space left" in capsys.readouterr().err
    room += [1, 2, 3]  # for the three batches that are left, and no more
    assert main(words) == 0
    assert read_csv(tmp_path / "t.csv") == read_csv(many / "whole.csv")


def test_an_item_that_kills_its_worker_costs_only_itself():
    def double(items):
        return os._exit(1) if 13 in items else [2 * item for item in items]

    with Workers(2) as workers:
        done = list(
            workers.map("", double, in_chunks(range(70), 2), 70, if_fatal=lambda _: ["fatal"])
        )
    results = {
        item: result for chunk, results in done for item, result in zip(chunk, results, strict=True)
    }
    assert results == {item: "fatal" if item == 13 else 2 * item for item in range(70)}


def test_dask_gives_the_local_table_though_a_worker_is_killed(many, tmp_path):
    file, local = (
        tmp_path / "scheduler.json",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    with ExitStack() as running:
        running.enter_context(
            started("distributed.cli.dask_scheduler", *local, "--port", 0, "--scheduler-file", file)
        )
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        options = [address, *local, "--no-nanny", "--nthreads", 1, "--local-directory", tmp_path]
        doomed, _ = (
            running.enter_context(started("distributed.cli.dask_worker", *options))
            for _ in range(2)
        )
        words = [
            "find",
            many / "s",
            "-o",
            tmp_path / "t.csv",
            "--scheduler",
            address,
            "--residuals",
            tmp_path / "r",
        ]
        command = running.enter_context(started("lensview", *words))
        wait_for(lambda: any(tmp_path.glob("r/*.fits")) or command.poll() is not None)
        doomed.kill()
        assert command.wait(120) == 0
    assert read_csv(tmp_path / "t.csv") == read_csv(many / "whole.csv")


def test_an_unreachable_scheduler_is_named(many, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        words = ["find", many / "s", "-o", tmp_path / "t.csv", "--scheduler", address]
        done = subprocess.run(
            [sys.executable, "-m", "lensview", *words], capture_output=True, text=True
        )
    assert done.returncode == 1
    assert done.stderr.splitlines()[1:] == [f"lensview: cannot reach a Dask scheduler at {address}"]
