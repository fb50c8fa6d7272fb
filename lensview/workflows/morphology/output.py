"""Write a grouping's table, vectors and figures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lensview.io import hdf5
from lensview.io.images.fits_output import file_name
from lensview.io.images.stack_file import add_columns
from lensview.io.plots.figures import save_figure
from lensview.io.plots.shape_figures import dendrogram_figure, persistence_figure
from lensview.io.tables.writing import columns_of, write_table
from lensview.model.basis import Basis
from lensview.model.results import OK
from lensview.model.shapes import ShapeOptions
from lensview.model.sky import Naming
from lensview.science.morphology import clustering
from lensview.science.morphology.persistence import arc_field, rescaled
from lensview.workflows.exchange.figures import FigureStyle, export_figure
from lensview.workflows.morphology.grouping import Grouping
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.analysis import Analysis
from lensview.workflows.pipeline.candidate import Candidate
from lensview.workflows.survey.survey import Survey

_SHEET_OBJECTS = 24
_VECTOR_FORMAT = 1


def cluster_columns(survey: Survey, grouping: Grouping) -> dict[str, np.ndarray]:
    """The table of clusters. Objects that were set aside come last, with the reason."""
    space = grouping.space
    order = np.argsort(grouping.clusters, kind="stable")
    rows = [*space.rows[order].tolist(), *space.set_aside]
    aside = len(space.set_aside)
    columns = {
        "id": np.array([survey.ids[row] for row in rows], object),
        "cluster": np.ma.masked_less(
            np.append(grouping.clusters[order], [-1] * aside).astype(np.int32), 0
        ),
        "status": np.array([OK] * len(order) + list(space.set_aside.values()), object),
    }
    for name in ("radius_px", "images", "coverage_deg"):
        columns[name] = np.append(space.values[name][order], np.full(aside, np.nan, np.float32))
    return columns


def write_vectors(survey: Survey, grouping: Grouping, options: ShapeOptions, path: Path) -> None:
    with hdf5.writing(path, _VECTOR_FORMAT) as file:
        file.attrs.update(vars(options))
        ids = np.array([survey.ids[row] for row in grouping.space.rows.tolist()], object)
        add_columns(file, {"id": ids, "cluster": grouping.clusters})
        file["vectors"] = grouping.space.vectors
        file["points"] = grouping.space.points


def write_figures(
    survey: Survey,
    basis: Basis,
    grouping: Grouping,
    options: ShapeOptions,
    grades: Sequence[str],
    shown: Sequence[int],
    folder: Path,
    workers: Workers,
) -> None:
    """Write the figures. `shown` are the rows whose diagrams to draw; by default, one typical row."""
    summary = list(grouping.summary(grades))
    write_table(columns_of(summary), folder / "clusters.csv")
    if grouping.tree:
        height = clustering.height_for(grouping.tree, len(summary))
        title = f"{options.features}, {options.method} linkage"
        save_figure(dendrogram_figure(grouping.tree, height, title), folder / "dendrogram.png")
    for row in shown or grouping.members(int(summary[0]["cluster"]))[:1].tolist():
        stamp = survey[row]
        analysis = Analysis.of(stamp, basis, survey.settings)
        image = arc_field(analysis.search_image) if options.on_residual else rescaled(stamp.image)
        figure = persistence_figure(stamp.id, image, analysis.persistence(options))
        save_figure(figure, folder / f"persistence_{Path(file_name(stamp.id)).stem}.png")
    style = FigureStyle(("original", "residual"))
    for cluster in (int(row["cluster"]) for row in summary):
        rows = grouping.members(cluster)[:_SHEET_OBJECTS].tolist()
        path = folder / f"cluster_{cluster:02d}.png"
        noted = [(Candidate(survey.objects[row]), grades[row]) for row in rows]
        export_figure(survey, basis, noted, style, Naming(by_id=True), path, workers)
