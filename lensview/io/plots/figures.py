"""Figures for papers and for the window, drawn with matplotlib and no screen."""

from collections.abc import Sequence
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from lensview.io.atomic import check_writable, write_bytes
from lensview.io.outputs import MAKER, marked_png
from lensview.model.arrays import Floats
from lensview.model.errors import LensviewError
from lensview.model.evaluation import Curve

_DPI = 150
_DETECTOR_STYLES = {
    "score": ("learned score", "#000000", "-"),
    "ring_score": ("ring finder", "#d55e00", "--"),
    "island_score": ("island finder", "#0072b2", "-."),
}


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def check_figure_path(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".pdf"):
        raise LensviewError(f"end the name of {path} in .png or .pdf")
    check_writable(path)


def save_figure(figure: Figure, path: Path, dpi: int = _DPI) -> None:
    check_figure_path(path)
    content = BytesIO()
    kind = path.suffix[1:].lower()
    figure.savefig(content, format=kind, dpi=dpi, metadata={"Creator": MAKER})
    write_bytes(path, marked_png(content.getvalue()) if kind == "png" else content.getvalue())


def completeness_figure(curves: Sequence[Curve]) -> Figure:
    """A panel for each group of lenses, as in the paper's Fig. 9. Bands are 68% intervals."""
    subsets = list(dict.fromkeys(curve.subset for curve in curves))
    figure = new_figure(0.9 + 3.1 * len(subsets), 3.4)
    panels = figure.subplots(1, len(subsets), sharey=True, squeeze=False)[0]
    for curve in curves:
        axes = panels[subsets.index(curve.subset)]
        name, colour, style = _DETECTOR_STYLES[curve.detector]
        axes.plot(1 - curve.purity, curve.completeness, style, color=colour, label=name)
        axes.fill_between(1 - curve.purity, curve.low, curve.high, color=colour, alpha=0.15, lw=0)
    for axes, subset in zip(panels, subsets, strict=True):
        axes.set(xscale="log", ylim=(0, 1.02), xlabel="purity, 1 − FP / (FP + TN)")
        axes.set_title("all lenses" if subset == "all" else subset, fontsize="medium")
        axes.set_xticks([1, 0.5, 0.1, 0.01, 0.001], ["0", "50%", "90%", "99%", "99.9%"])
        axes.set_xlim(1, 1 - curves[0].purity.max())
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("completeness, TP / (TP + FN)")
    panels[0].legend(frameon=False, loc="lower left")
    return figure


def map_figure(radii: Floats, snrs: Floats, shares: Floats, purity: float) -> Figure:
    figure = new_figure(5.6, 4.2)
    axes = figure.subplots()
    figure.colorbar(axes.pcolormesh(shares.T, vmin=0, vmax=1, cmap="cividis"), label="completeness")
    for (column, row), share in np.ndenumerate(shares):
        text = f"{share:.2f}" if np.isfinite(share) else "too few"
        colour = "white" if share < 0.55 else "black"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
    axes.set_xticks(range(len(radii)), [f"{radius:.1f}" for radius in radii])
    axes.set_yticks(range(len(snrs)), [f"{snr:g}" if np.isfinite(snr) else "∞" for snr in snrs])
    axes.set(xlabel="Einstein radius (px)", ylabel="SNR of the arc")
    axes.set_title(f"Learned score at {purity:.0%} purity", fontsize="medium")
    return figure


def quality_figure(
    q_curves: Floats, q_fit_curves: Floats, values: np.ndarray, count: int
) -> Figure:
    """The paper's Figs. 7 and 8: medians, with bands from the 16th to the 84th percentile."""
    figure = new_figure(9, 3.8)
    by_count, by_size = figure.subplots(1, 2, sharey=True)
    values = values[np.isfinite(values["q_fit"])]
    bin_count = int(np.clip(len(values) // 15, 1, 12))
    edges = np.unique(np.quantile(values["size_px"], np.linspace(0, 1, bin_count + 1)))
    bins = [values[(values["size_px"] >= a) & (values["size_px"] <= b)] for a, b in pairwise(edges)]
    bins = [part for part in bins if len(part)] or [values]
    sizes = [np.median(part["size_px"]) for part in bins]
    shown = values[:: len(values) // 2000 + 1]
    counts = np.arange(q_curves.shape[1]) + 1
    lines = ("q", q_curves, "#d55e00", "--"), ("q_fit", q_fit_curves, "#0072b2", "-")
    for name, curves, colour, style in lines:
        of_count = np.nanquantile(curves, [0.16, 0.5, 0.84], axis=0)
        of_size = np.array([np.quantile(part[name], [0.16, 0.5, 0.84]) for part in bins]).T
        for axes, x, (low, middle, high) in (by_count, counts, of_count), (by_size, sizes, of_size):
            axes.plot(x, middle, style, color=colour, label=name)
            axes.fill_between(x, low, high, color=colour, alpha=0.15, lw=0)
    by_size.plot(shown["size_px"], shown["q_fit"], ".", color="#0072b2", ms=2, alpha=0.4)
    for axes in (by_count, by_size):
        axes.axhline(1, color="grey", lw=0.8)
    by_count.axvline(count, color="black", ls=":", label=f"recommended: k = {count}")
    by_count.set(xlabel="components, k", ylabel="reduced χ²", yscale="log")
    by_count.yaxis.set_major_formatter("{x:g}")
    by_count.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))
    by_size.set_xlabel("half-light radius of the galaxy (px)")
    by_count.legend(frameon=False)
    return figure


def progress_figure(is_lens: np.ndarray, total: int) -> Figure:
    """When the curve levels off, little is left to find."""
    figure = new_figure(6.4, 3.8)
    axes = figure.subplots()
    recent = is_lens[-max(50, len(is_lens) // 10) :]
    axes.step(
        np.arange(len(is_lens) + 1), np.r_[0, np.cumsum(is_lens)], where="post", color="#0072b2"
    )
    axes.set(xlabel=f"stamps seen, of {total:,}", ylabel="lenses found (any vote but the lowest)")
    axes.set_title(f"{recent.sum()} found in the last {len(recent)}", fontsize="medium")
    axes.grid(alpha=0.3)
    return figure


def picture_figure(pixels: np.ndarray) -> Figure:
    """An RGB picture, pixel for pixel when it is saved."""
    figure = Figure(figsize=(pixels.shape[1] / _DPI, pixels.shape[0] / _DPI))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(pixels, interpolation="none")
    axes.set_axis_off()
    return figure
