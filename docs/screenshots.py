"""Take the manual's pictures, on the simulated demo.

xvfb-run -s "-screen 0 1366x768x24" python docs/screenshots.py
"""

import os
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "benchmarks"))

from driver import Script, drive  # noqa: E402


def save(window, name: str) -> None:
    from PyQt6.QtGui import QImage

    window.status.say("")
    picture = window.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)
    picture.save(str(DOCS / "images" / f"{name}.png"), quality=0)


def publish(window) -> Script:
    from lensview.workflows.inspection import tasks

    inspection, act = window.inspection, window.commands
    inspection.grader.change_settings(zero_points=(("", 33.9),))
    for name in ("persistence", "enlarge", "circle"):
        act[name].trigger()
    yield 2.0
    save(window, "measuring")
    for name in ("circle", "object", *["enlarge"] * 3):
        act[name].trigger()
    for _ in range(5):
        yield lambda: inspection.viewer.seen_at
        inspection.grade("A")
    panels = "colour", "colour residual"
    tasks.export_figure_to(
        inspection, DOCS / "images" / "sheet.png", panels, inspection.order.entries[:6]
    )


def tune(window) -> Script:
    from lensview.gui.widgets.figure_dialog import FigureDialog

    act = window.commands
    for name in ("components", "second opinion"):
        act[name].trigger()
    yield 1.0
    save(window, "tuning")
    for name in ("components", "second opinion", "sample quality"):
        act[name].trigger()
    yield 0.5
    dialog = window.findChild(FigureDialog)
    dialog.grab().save(str(DOCS / "images" / "count.png"), quality=0)
    dialog.close()


def script(window) -> Script:
    inspection = window.inspection
    act, mosaic = window.commands, inspection.mosaic
    window.resize(1366, 730)
    yield lambda: inspection.scoring.is_complete
    act["sort by score"].trigger()
    yield lambda: inspection.viewer.seen_at
    inspection.grade("A")
    yield 1.0
    save(window, "window")
    act["lens model"].trigger()
    yield lambda: inspection.modelling.model
    yield 0.5
    save(window, "lens-model")
    act["lens model"].trigger()
    yield from tune(window)
    act["colour"].trigger()
    act["persistence"].trigger()
    yield 3.0
    save(window, "colour")
    yield from publish(window)
    inspection.sort("file order", descending=False)
    act["mosaic"].trigger()
    yield lambda: mosaic.is_seen
    for tile in (0, 3, 6, 10, 13):
        mosaic.mark(tile, "lens")
    save(window, "mosaic")
    act["cluster"].trigger()
    rings = max(
        window.shapes.model.grouping.summary([""] * 120), key=lambda row: row["coverage_deg"]
    )
    window.shapes.dendrogram.chosen.emit(rings["cluster"])
    yield lambda: mosaic.is_seen
    save(window, "clusters")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home}
        (DOCS / "images").mkdir(exist_ok=True)
        sys.exit(drive(script, ["demo", "--grader", "ana", "-w", f"{home}/workspace"]))
