"""The persistence paper's figures."""

import numpy as np
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from lensview.io.plots.figures import new_figure
from lensview.model.arrays import Floats
from lensview.model.shapes import Persistence, Tree

_MOST_BRANCHES = 250


def persistence_figure(title: str, image: Floats, found: Persistence) -> Figure:
    """What was filtered, its diagram, and its two persistence images."""
    figure = new_figure(12, 3.3)
    picture, diagram, *panels = figure.subplots(1, 4)
    picture.imshow(image, origin="lower", cmap="gray")
    picture.set_title(title, fontsize="medium", parse_math=False)
    limits = (-0.03 * found.extent, found.extent)
    for name, points, values, axes, style in zip(
        found.names, found.diagrams, found.images, panels, ("o", "^"), strict=True
    ):
        diagram.plot(*points.T, style, ms=4, alpha=0.7, label=name)
        axes.imshow(values.T, origin="lower", extent=(0, found.extent) * 2, vmin=0)
        axes.set(title=name, xlabel="level", ylabel="persistence")
    diagram.set(
        xlim=limits, ylim=limits, xlabel="level", ylabel="persistence", title="diagram", aspect=1
    )
    diagram.legend(frameon=False)
    return figure


def dendrogram_figure(tree: Tree, cut_height: float, title: str) -> Figure:
    figure = new_figure(9, 4)
    axes = figure.subplots()
    style = {"no_labels": True, "above_threshold_color": "grey"}
    hierarchy.dendrogram(tree.linkage, _MOST_BRANCHES, "lastp", cut_height, ax=axes, **style)
    axes.axhline(cut_height, color="black", ls="--", lw=0.8)
    axes.set(ylabel="height", title=title, ylim=(0, 1.05 * np.max(tree.linkage[:, 2]) + 1e-9))
    return figure
