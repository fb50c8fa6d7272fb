#!/usr/bin/env python3
"""Set lensview up in .venv, then do one thing with it. Needs only Python 3.11 or later.

    python3 packaging/bootstrap.py demo     open the demo
    python3 packaging/bootstrap.py test     run the tests, with no screen
    python3 packaging/bootstrap.py install  only set up

On Debian and Ubuntu it first installs whichever of Qt's system libraries are missing.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
_QT = "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon0 fonts-dejavu-core"
_XCB = "cursor0 icccm4 image0 keysyms1 randr0 render-util0 shape0 xfixes0 xkb1"
_X11 = ["libxkbcommon-x11-0", "libx11-xcb1", *(f"libxcb-{name}" for name in _XCB.split())]


def run(*command: object) -> None:
    if code := subprocess.call([str(word) for word in command], cwd=ROOT):
        sys.exit(code)


def install_system_packages(wanted: list[str]) -> None:
    if not shutil.which("apt-get"):
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"]
    lines = subprocess.check_output(query, text=True).splitlines()
    # Newer releases add "t64" to some library names.
    present = {
        line.split()[1].removesuffix("t64") for line in lines if line.startswith("installed")
    }
    if missing := [name for name in wanted if name not in present]:
        if os.geteuid() and not shutil.which("sudo"):
            sys.exit(f"Ask an administrator to run: apt-get install {' '.join(missing)}")
        print("Installing system packages:", *missing, flush=True)
        apt = [
            *(["sudo"] if os.geteuid() else []),
            "env",
            "DEBIAN_FRONTEND=noninteractive",
            "apt-get",
        ]
        subprocess.call([*apt, "update", "-qq"])  # one unreachable source need not stop the rest
        run(*apt, "install", "-qqy", "--no-install-recommends", *missing)


def install_python_packages(extras: str) -> None:
    stamp = VENV / f"installed{extras}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if not (stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing lensview into {VENV}", flush=True)
        run(sys.executable, "-m", "venv", VENV)
        run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}")
        stamp.write_text(wanted)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["demo", "test", "install"])
    options, rest = parser.parse_known_args()
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is the check)
        sys.exit("lensview needs Python 3.11 or later")
    testing = options.action == "test"
    venv = [] if find_spec("ensurepip") else [f"python3.{sys.version_info.minor}-venv"]
    install_system_packages([*_QT.split(), *venv, *([] if testing else _X11)])
    install_python_packages("[dev]" if testing else "")
    # pip compiles what it copies, but not an editable install.
    run(PYTHON, "-m", "compileall", "-q", "lensview")
    if testing:
        run(
            PYTHON,
            "-m",
            "pytest",
            "--numprocesses=auto",
            "--maxprocesses=4",
            "--dist=worksteal",
            *rest,
        )
    elif options.action == "demo":
        run(PYTHON, "-m", "lensview", "demo", *rest)


if __name__ == "__main__":
    main()
