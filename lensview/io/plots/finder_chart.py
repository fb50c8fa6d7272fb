"""A page for each object: its field, its panels with the marked images, and their offsets."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from lensview.io.plots import sky_panel
from lensview.io.plots.contact_sheet import check_sheet
from lensview.model.errors import LensviewError
from lensview.model.portrait import Portrait
from lensview.model.sky import sexagesimal

_HEADING_IN, _LINE_IN, _MARGIN_IN, _SEAM_IN = 0.5, 0.16, 0.1, 0.03
_ACROSS = 3
_TEXT_PT = 8
_INK = "#55ff99"
_RING_SHARE = 0.035  # of the panel's side


def check_charts(path: Path, count: int) -> None:
    check_sheet(path, count)
    if count > 1 and path.suffix.lower() == ".png":
        raise LensviewError(
            f"a .png holds one finder chart, not {count}; use .pdf, or --where id=…"
        )


def write_finder_charts(portraits: Sequence[Portrait], path: Path) -> None:
    check_charts(path, len(portraits))
    sky_panel.save_pages(map(_chart, portraits), path)


def _chart(portrait: Portrait) -> Figure:
    lines = _offset_lines(portrait)
    count = len(portrait.panels) + 1
    across = 2 if count in (2, 4) else _ACROSS
    width = sky_panel.PAGE_WIDTH_IN
    side = (width - 2 * _MARGIN_IN) / across
    height = _HEADING_IN + -(-count // across) * side + len(lines) * _LINE_IN + 2 * _MARGIN_IN
    figure = Figure(figsize=(width, height))

    def write(down_in: float, text: str, **how: object) -> None:
        figure.text(_MARGIN_IN / width, 1 - down_in / height, text, how, parse_math=False)

    def add_axes(number: int) -> Axes:
        row, column = divmod(number, across)
        left, bottom = _MARGIN_IN + column * side, height - _HEADING_IN - (row + 1) * side
        inner = side - _SEAM_IN
        return figure.add_axes((left / width, bottom / height, inner / width, inner / height))

    write(0.45 * _HEADING_IN, f"{portrait.name}    {portrait.note}", size=11, weight="bold")
    write(0.85 * _HEADING_IN, _position_line(portrait), size=_TEXT_PT)
    for number, name in enumerate(portrait.panels, 1):
        sky_panel.show(axes := add_axes(number), portrait, name)
        sky_panel.add_title(axes, name, _TEXT_PT)
        sky_panel.add_scale_and_compass(axes, portrait, _TEXT_PT)
        if number == len(portrait.panels):
            _add_marks(axes, portrait)
            sky_panel.add_radius(axes, portrait, _TEXT_PT, at_top=True)
            _show_field(add_axes(0), portrait, axes)
    for number, line in enumerate(lines):
        down = height - _MARGIN_IN - (len(lines) - 1 - number) * _LINE_IN
        write(down, line, size=_TEXT_PT, family="monospace")
    return figure


def _show_field(axes: Axes, portrait: Portrait, close_up: Axes) -> None:
    assert portrait.whole is not None
    axes.imshow(portrait.whole, origin="lower", interpolation="none")
    axes.set_axis_off()
    corner = close_up.get_xlim()[0], close_up.get_ylim()[0]
    side = portrait.side_px
    axes.add_patch(Rectangle(corner, side, side, fill=False, color=_INK, lw=0.6, ls="--"))
    sky_panel.add_title(axes, f"whole stamp {portrait.band}".strip(), _TEXT_PT)
    sky_panel.add_scale_and_compass(axes, portrait, _TEXT_PT)


def _add_marks(axes: Axes, portrait: Portrait) -> None:
    marks = portrait.marks
    radius = _RING_SHARE * portrait.side_px
    axes.plot(*portrait.host, "+", color=_INK, mew=0.7)
    if marks.circle:
        x, y, size = marks.circle
        axes.add_patch(Circle((x, y), size, fill=False, color=_INK, lw=0.5, ls=":"))
    for number, (x, y) in enumerate(marks.images, 1):
        axes.add_patch(Circle((x, y), radius, fill=False, color=_INK, lw=0.7))
        outwards = math.atan2(y - portrait.host[1], x - portrait.host[0])
        place = x + 2 * radius * math.cos(outwards), y + 2 * radius * math.sin(outwards)
        axes.text(
            *place, str(number), color=_INK, size=_TEXT_PT, ha="center", va="center", clip_on=True
        )


def _position_line(portrait: Portrait) -> str:
    ra, dec = portrait.position
    if not math.isfinite(ra + dec):
        return "Galaxy (+): x = {:.1f}, y = {:.1f} px, from 0".format(*portrait.host)
    return (
        "Galaxy (+): RA {}   Dec {}".format(*sexagesimal(ra, dec))
        + f"   ({ra:.6f}° {dec:+.6f}°, ICRS)"
    )


def _offset_lines(portrait: Portrait) -> list[str]:
    """In arcseconds on the sky; with no WCS, in pixels."""
    rows: list[tuple[str, ...]] = []
    titles = "Image", "East (″)", "North (″)", "Distance (″)", "PA (° E of N)"
    for (east, north), (x, y) in zip(portrait.offsets.tolist(), portrait.marks.images, strict=True):
        if math.isfinite(east):
            angle = math.degrees(math.atan2(east, north)) % 360
            cells = (
                f"{east:+.2f}",
                f"{north:+.2f}",
                f"{math.hypot(east, north):.2f}",
                f"{angle:.1f}",
            )
        else:
            titles = "Image", "Δx (px)", "Δy (px)", "Distance (px)", ""
            dx, dy = x - portrait.host[0], y - portrait.host[1]
            cells = f"{dx:+.1f}", f"{dy:+.1f}", f"{math.hypot(dx, dy):.1f}", ""
        rows.append((str(len(rows) + 1), *cells))
    return ["{:5}{:>12}{:>12}{:>15}{:>16}".format(*row) for row in [titles] * bool(rows) + rows]
