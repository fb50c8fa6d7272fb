"""One picture of an object in a figure, with its scale bar and compass."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from lensview.io.atomic import replacing
from lensview.io.outputs import MAKER
from lensview.io.plots.figures import save_figure
from lensview.model.field import round_down
from lensview.model.portrait import Portrait
from lensview.model.quiet import quietly

PAGE_WIDTH_IN = 7.1  # 180 mm, the two columns of a journal
_PRINT_DPI = 200
_INSET, _ARROW = 0.06, 0.1  # in shares of the panel's side
_SHADE = {"facecolor": "black", "alpha": 0.4, "linewidth": 0, "pad": 0.5}  # for bright ground


def save_pages(pages: Iterable[Figure], path: Path) -> None:
    """A PNG takes the first page."""
    # Journals refuse matplotlib's usual Type 3 fonts. A letter that the font lacks gives a warning.
    with rc_context({"pdf.fonttype": 42}), quietly():
        if path.suffix.lower() == ".png":
            save_figure(next(iter(pages)), path, _PRINT_DPI)
            return
        with replacing(path) as temporary, PdfPages(temporary, metadata={"Creator": MAKER}) as file:
            for page in pages:
                file.savefig(page)


def show(axes: Axes, portrait: Portrait, name: str) -> None:
    pixels = portrait.panels[name]
    left, bottom = np.array(portrait.corner) - 0.5
    extent = left, left + pixels.shape[1], bottom, bottom + pixels.shape[0]
    axes.imshow(pixels, origin="lower", interpolation="none", extent=extent)
    x, y = portrait.host
    half = portrait.side_px / 2
    # Near an edge, the square moves so that it stays on the stamp.
    x = min(max(x, extent[0] + half), extent[1] - half)
    y = min(max(y, extent[2] + half), extent[3] - half)
    axes.set(xlim=(x - half, x + half), ylim=(y - half, y + half))
    axes.set_axis_off()


def write_on(axes: Axes, x: float, y: float, text: str, size: float, **how: Any) -> None:
    """At a place given in shares of the panel."""
    axes.text(x, y, text, size=size, color="white", transform=axes.transAxes, bbox=_SHADE, **how)


def add_title(axes: Axes, text: str, size: float) -> None:
    write_on(axes, _INSET / 2, 1 - _INSET / 2, text, size, va="top", parse_math=False)


def add_radius(axes: Axes, portrait: Portrait, size: float, *, at_top: bool) -> None:
    if portrait.radius:
        y, side = (1 - _INSET / 2, "top") if at_top else (_INSET / 2, "bottom")
        write_on(axes, 1 - _INSET / 2, y, portrait.radius, size, ha="right", va=side)


def add_scale_and_compass(axes: Axes, portrait: Portrait, size: float) -> None:
    has_scale = math.isfinite(portrait.pixel_arcsec)
    across = np.ptp(axes.get_xlim()) * (portrait.pixel_arcsec if has_scale else 1)
    length = round_down(across / 4)
    line: dict[str, Any] = {"color": "white", "solid_capstyle": "butt", "transform": axes.transAxes}
    axes.plot([_INSET, _INSET + length / across], [_INSET, _INSET], lw=size / 5, **line)
    write_on(axes, _INSET, 1.5 * _INSET, f"{length:g}{'″' if has_scale else ' px'}", size)
    if not np.isfinite(portrait.compass).all():
        return
    tips = _ARROW * np.exp(1j * np.array(portrait.compass))
    letters = 1.5 * tips
    places = np.append(letters, 0)
    foot = complex(1 - _INSET - places.real.max(), _INSET - places.imag.min())
    arms = foot + np.array([tips[0], 0, tips[1]])
    axes.plot(arms.real, arms.imag, lw=size / 10, **line)
    for letter, place in zip("NE", foot + letters, strict=True):
        write_on(axes, place.real, place.imag, letter, 0.85 * size, ha="center", va="center")
