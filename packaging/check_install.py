"""Check an installed lensview from outside the checkout: the demo, the window, and the batch commands.

python packaging/check_install.py wheel       build a wheel, and install it in a clean environment
python packaging/check_install.py git         likewise, from git+file://
python packaging/check_install.py PROGRAM     a lensview that is installed or bundled already
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_PATIENCE_S = 240


def install(source: str, scratch: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", scratch / "env"], check=True)
    programs = scratch / "env" / ("Scripts" if os.name == "nt" else "bin")
    pip, target = [programs / "python", "-m", "pip", "--quiet"], f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", scratch, ROOT], check=True)
        target = str(next(scratch.glob("*.whl")))
    subprocess.run([*pip, "install", "--no-compile", target], check=True)
    if not list(scratch.glob("env/**/lensview/resources/lensview.png")):
        sys.exit("the icon was not installed")
    return programs / "lensview"


def check_window(program: Path, scratch: Path) -> None:
    """Scoring starts only once a picture has been painted, so its results show that one was."""
    screen = {} if os.environ.get("DISPLAY") else {"QT_QPA_PLATFORM": "offscreen"}
    environment = (
        os.environ | screen | {"XDG_DATA_HOME": str(scratch), "XDG_CONFIG_HOME": str(scratch)}
    )
    with subprocess.Popen([program, "demo", "-w", "demo"], cwd=scratch, env=environment) as window:
        deadline = time.monotonic() + _PATIENCE_S
        while not (scored := list(scratch.glob("demo/cache/results-*/*.npz"))):
            if window.poll() is not None or time.monotonic() > deadline:
                break
            time.sleep(0.5)
        window.terminate()
    if not scored:
        sys.exit("the window did not get as far as scoring the demo")


def check_commands(program: Path, scratch: Path) -> None:
    for words in (
        "find demo -o found.csv",
        "cluster demo -o groups.csv --where score>2 --clusters 3",
        "model demo -o models.csv --top 3",
        "export demo -o best.pdf --top 4",
        "export demo -o best.tex --all --top 4",
    ):
        subprocess.run([program, *words.split()], cwd=scratch, check=True)
    with (scratch / "found.csv").open(newline="") as table:
        best = [row["id"] for row in csv.DictReader(table)][:15]
    with (scratch / "models.csv").open(newline="") as table:
        if "lens" not in [row["model_verdict"] for row in csv.DictReader(table)]:
            sys.exit("none of the demo's best lenses could be modelled")
    if sum(name[-1] in "036" for name in best) < 13:  # the demo's lenses
        sys.exit(f"the built-in scorer did not find the demo's lenses: {best}")


def main(source: str) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        program = install(source, scratch) if source in ("wheel", "git") else Path(source).resolve()
        check_window(program, scratch)
        check_commands(program, scratch)
    print("The installation works.")


if __name__ == "__main__":
    main(sys.argv[1])
