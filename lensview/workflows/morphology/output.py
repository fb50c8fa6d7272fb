"""Write a grouping's table, vectors and figures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lensview.io import hdf5
from lensview.io.atomic import check_writable
from lensview.io.images.fits_output import file_name
from lensview.io.images.stack_file import add_columns
from lensview.io.outputs import FIGURE, check_replaceable, remove_own, table_with
from lensview.io.plots.figures import save_figure
from lensview.io.plots.shape_figures import dendrogram_figure, persistence_figure
from lensview.io.tables.writing import columns_of, write_table
from lensview.model.results import OK
from lensview.model.shapes import ShapeOptions
from lensview.model.sky import Naming
from lensview.science.morphology import clustering
from lensview.science.morphology.persistence import arc_field, rescaled
from lensview.workflows.exchange.figures import FigureStyle, export_figure
from lensview.workflows.exchange.labelled_survey import LabelledSurvey
from lensview.workflows.morphology.grouping import Grouping
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.candidate import corrected
from lensview.workflows.survey.survey import Survey

_SHEET_OBJECTS = 24
_VECTOR_FORMAT = 1
_SUMMARY = "clusters.csv"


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
    columns["band"] = np.append(space.bands[order], np.full(aside, "", object))
    return columns


def write_vectors(survey: Survey, grouping: Grouping, options: ShapeOptions, path: Path) -> None:
    with hdf5.writing(path, _VECTOR_FORMAT) as file:
        file.attrs.update(vars(options))
        ids = np.array([survey.ids[row] for row in grouping.space.rows.tolist()], object)
        add_columns(file, {"id": ids, "cluster": grouping.clusters})
        file["vectors"] = grouping.space.vectors
        file["points"] = grouping.space.points


def check_figure_folder(folder: Path, shown: Sequence[str]) -> None:
    """Raise `LensviewError` if the figures would replace files that are not lensview's own."""
    check_writable(folder / _SUMMARY)
    check_replaceable([folder / _SUMMARY], table_with("cluster", "objects", "coverage_deg"))
    check_replaceable([*_of_a_grouping(folder), *(_diagram(folder, n) for n in shown)], FIGURE)


def _of_a_grouping(folder: Path) -> list[Path]:
    sheets = (path for path in folder.glob("cluster_*.png") if path.stem[8:].isdecimal())
    return [folder / "dendrogram.png", *sheets]


def _diagram(folder: Path, name: str) -> Path:
    return folder / Path(file_name(f"persistence_{name}")).with_suffix(".png")


def write_figures(
    labelled: LabelledSurvey,
    grouping: Grouping,
    options: ShapeOptions,
    shown: Sequence[str],
    folder: Path,
    workers: Workers,
) -> None:
    """Write the figures. `shown` are the ids whose diagrams to draw; by default, a typical one."""
    survey = labelled.survey
    summary = list(grouping.summary(labelled.columns["grade"].tolist()))
    shown = shown or [survey.ids[grouping.members(int(summary[0]["cluster"]))[0]]]
    check_figure_folder(folder, shown)
    remove_own(_of_a_grouping(folder), FIGURE)
    write_table(columns_of(summary), folder / _SUMMARY)
    if grouping.tree:
        height = clustering.height_for(grouping.tree, len(summary))
        title = f"{options.features}, {options.method} linkage"
        save_figure(dendrogram_figure(grouping.tree, height, title), folder / "dendrogram.png")
    for candidate in labelled.candidates(survey.objects.rows_of(shown)):
        stamp, work = candidate.read(survey.settings.band)
        analysis = corrected(stamp, work, labelled.computed.basis, survey.settings)
        image = arc_field(analysis.search_image) if options.on_residual else rescaled(stamp.image)
        figure = persistence_figure(stamp.id, image, analysis.persistence(options))
        save_figure(figure, _diagram(folder, stamp.id))
    style = FigureStyle(("original", "residual"))
    for cluster in (int(row["cluster"]) for row in summary):
        rows = grouping.members(cluster)[:_SHEET_OBJECTS]
        path = folder / f"cluster_{cluster:02d}.png"
        export_figure(labelled, rows, style, Naming(by_id=True), path, workers)
