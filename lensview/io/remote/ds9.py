"""Show an object in DS9: its original and its residual in locked frames, with regions."""

import re
import shutil
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

from lensview.io.images.fits_output import write_image
from lensview.io.regions import Region, write_regions
from lensview.io.remote.samp import DS9_COMMAND, Hub
from lensview.model.arrays import Floats
from lensview.model.errors import LensviewError
from lensview.model.stamp import Stamp

_FIRST_FRAME = 901  # clear of the user's own frames, which are hidden but kept
Command = tuple[str | Path, ...]


def commands_for(
    stamp: Stamp,
    residual: Floats | None,
    is_provisional: bool,
    regions: Sequence[Region],
    folder: Path,
) -> list[Command]:
    """Write the files into `folder`, and return what DS9 must be told."""
    folder = Path(mkdtemp(dir=folder))  # DS9 maps a file into memory, so none is written twice
    name = re.sub(r"[^A-Za-z0-9.+-]", "_", stamp.id)[:100]  # DS9 reads [ and { as its own syntax
    marks = folder / "markers.reg"
    write_regions(regions, "image", marks)
    commands: list[Command] = [("frame", "hide", "all")]
    second = "provisional_residual" if is_provisional else "residual"
    planes = ("original", stamp.image, "asinh", "99.5"), (second, residual, "linear", "zscale")
    for frame, (kind, image, scale, limits) in enumerate(planes, _FIRST_FRAME):
        if image is not None:
            path = folder / f"{kind}_{name}.fits"
            title = "provisional: " * kind.startswith("provisional") + ascii(stamp.id)[1:-1]
            write_image(path, image, stamp.sky, stamp.unit, OBJECT=title)
            commands += [("frame", str(frame)), ("frame", "show", str(frame)), ("fits", path)]
            commands += [("scale", scale), ("scale", "mode", limits), ("regions", "load", marks)]
    locks: list[Command] = [("lock", "frame", "image"), ("lock", "crosshair", "image")]
    return [*commands, ("tile", "yes"), ("zoom", "to", "fit"), *locks]


def send_to_ds9(commands: Sequence[Command], hub: Hub | None) -> None:
    """Send them to a DS9 that is on the hub, or else start a new DS9 with them."""
    if hub and (takers := hub.takers(DS9_COMMAND)):
        quoted = (
            " ".join(f"{{{word.as_posix()}}}" if isinstance(word, Path) else word for word in each)
            for each in commands
        )
        hub.command_ds9(takers[-1], list(quoted))
        return
    if not (program := shutil.which("ds9")):
        raise LensviewError("DS9 was not found; start it, and connect it with File > SAMP")
    words = [str(word) for verb, *rest in commands for word in (f"-{verb}", *rest)]
    viewer = subprocess.Popen([program, *words], stderr=subprocess.DEVNULL, start_new_session=True)
    threading.Thread(target=viewer.wait, daemon=True).start()
