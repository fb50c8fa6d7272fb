"""Pages of captioned pictures, as PDF or PNG."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from lensview.io.atomic import replacing
from lensview.io.plots.figures import check_figure_path, save_figure
from lensview.model.errors import LensviewError

MOST_IN_PDF, MOST_IN_PNG = 2000, 200
_WIDTH_IN, _PDF_HEIGHT_IN, _CAPTION_IN = 8.0, 10.6, 0.3
Picture = tuple[np.ndarray, str]  # RGB with the top row first, and its caption


def check_sheet(path: Path, count: int) -> None:
    check_figure_path(path)
    most = MOST_IN_PDF if path.suffix.lower() == ".pdf" else MOST_IN_PNG
    if not 0 < count <= most:
        raise LensviewError(f"a {path.suffix} contact sheet holds 1 to {most} objects, not {count}")


def write_contact_sheet(
    pictures: Sequence[Picture], path: Path, *, columns: int | None = None
) -> None:
    check_sheet(path, len(pictures))
    aspect = max(pixels.shape[1] / pixels.shape[0] for pixels, _ in pictures)
    columns = columns or (5 if aspect < 1.5 else 4)
    row_in = _WIDTH_IN / columns / aspect + _CAPTION_IN
    if path.suffix.lower() == ".png":
        save_figure(_page(pictures, columns, row_in), path)
        return
    per_page = columns * int(_PDF_HEIGHT_IN / row_in)
    with replacing(path) as temporary, PdfPages(temporary) as pages:
        for start in range(0, len(pictures), per_page):
            pages.savefig(_page(pictures[start : start + per_page], columns, row_in))


def _page(pictures: Sequence[Picture], columns: int, row_in: float) -> Figure:
    rows = -(-len(pictures) // columns)
    figure = Figure(figsize=(_WIDTH_IN, rows * row_in))
    caption = _CAPTION_IN / row_in
    for number, (pixels, text) in enumerate(pictures):
        row, column = divmod(number, columns)
        left = (column + 0.02) / columns
        bottom = 1 - (row + 1 - caption) / rows
        axes = figure.add_axes((left, bottom, 0.96 / columns, (0.98 - caption) / rows))
        axes.imshow(pixels, interpolation="none")
        axes.set_axis_off()
        below = {"ha": "center", "va": "top", "transform": axes.transAxes}
        axes.text(0.5, -0.02, text, below, size=6, parse_math=False)
    return figure
