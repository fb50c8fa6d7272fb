"""Pages of named objects, each with the same panels, at the width of a journal's page."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from lensview.io.plots import sky_panel
from lensview.io.plots.figures import check_figure_path
from lensview.model.errors import LensviewError
from lensview.model.portrait import Portrait

MOST_IN_PDF, MOST_IN_PNG = 2000, 200
_MOST_HEIGHT_IN = 9.0  # leaves room for a caption
_NAME_IN, _GAP_IN, _SEAM_IN = 0.16, 0.06, 0.01  # above an object, between two, between its panels
_ACROSS = {1: 5, 2: 3, 3: 2}  # objects in a row, by their panels
_TEXT_PT = 7
_MAX_LETTERS = 60  # of a name; more would be too small to read
_LETTER_WIDTH = 0.65  # of the font's size


def check_sheet(path: Path, count: int) -> None:
    check_figure_path(path)
    most = MOST_IN_PDF if path.suffix.lower() == ".pdf" else MOST_IN_PNG
    if not 0 < count <= most:
        raise LensviewError(f"a {path.suffix} contact sheet holds 1 to {most} objects, not {count}")


def write_contact_sheet(portraits: Sequence[Portrait], path: Path) -> None:
    check_sheet(path, len(portraits))
    panels = max(len(each.panels) for each in portraits) or 1
    across = _ACROSS.get(panels, 1)
    side_in = ((sky_panel.PAGE_WIDTH_IN + _GAP_IN) / across - _GAP_IN) / panels
    per_page = across * int(_MOST_HEIGHT_IN / (side_in + _NAME_IN))
    if path.suffix.lower() == ".png":
        per_page = len(portraits)
    starts = range(0, len(portraits), per_page)
    pages = (_page(portraits[n : n + per_page], across, panels, side_in) for n in starts)
    sky_panel.save_pages(pages, path)


def _page(portraits: Sequence[Portrait], across: int, panels: int, side_in: float) -> Figure:
    width = sky_panel.PAGE_WIDTH_IN
    height = -(-len(portraits) // across) * (side_in + _NAME_IN)
    figure = Figure(figsize=(width, height))
    own_in = panels * side_in
    for number, portrait in enumerate(portraits):
        row, column = divmod(number, across)
        left = column * (own_in + _GAP_IN)
        bottom = height - (row + 1) * (side_in + _NAME_IN)
        line = (bottom + side_in + _SEAM_IN) / height
        right = (left + own_in - _SEAM_IN) / width
        name = portrait.name[:_MAX_LETTERS] + "…" * (len(portrait.name) > _MAX_LETTERS)
        letters = len(name) + len(portrait.note) + 1
        size = min(_TEXT_PT, 72 * own_in / (_LETTER_WIDTH * letters))
        text = {"size": size, "va": "bottom", "parse_math": False}
        figure.text(left / width, line, name, text)
        figure.text(right, line, portrait.note, text, ha="right", weight="bold")
        for place, name in enumerate(portrait.panels):
            x, side = left + place * side_in, side_in - _SEAM_IN
            axes = figure.add_axes((x / width, bottom / height, side / width, side / height))
            sky_panel.show(axes, portrait, name)
            if number == 0 and panels > 1:
                sky_panel.add_title(axes, name, _TEXT_PT)
            if place == len(portrait.panels) - 1:
                sky_panel.add_radius(axes, portrait, _TEXT_PT - 1, at_top=place == 0)
            if place == 0:
                sky_panel.add_scale_and_compass(axes, portrait, _TEXT_PT - 1)
    return figure
