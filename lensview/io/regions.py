"""DS9's region files."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lensview.io.atomic import write_bytes


class Region(NamedTuple):
    shape: str
    numbers: tuple[float, ...]  # as DS9 takes them: pixels count from 1, and angles are in degrees
    colour: str = "green"
    text: str = ""
    point: str = ""  # the sign of a point, such as "cross"


def write_regions(regions: Sequence[Region], system: str, path: Path) -> None:
    lines = ["# Region file format: DS9 version 4.1", system]
    for shape, numbers, colour, text, point in regions:
        plain = re.sub(r"[{}\\\x00-\x1f]", "_", text)
        notes = [f"color={colour}", plain and f"text={{{plain}}}", point and f"point={point}"]
        values = ",".join(f"{number:.7f}" for number in numbers)
        lines.append(f"{shape}({values}) # {' '.join(filter(None, notes))}")
    write_bytes(path, "\n".join([*lines, ""]).encode(), durable=False)
