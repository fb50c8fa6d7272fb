"""From stamps to a ranked table."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lensview.io.atomic import check_writable
from lensview.io.images.fits_output import file_name
from lensview.io.outputs import RESIDUAL, Kind, check_replaceable
from lensview.model.errors import LensviewError
from lensview.model.flags import flag_texts
from lensview.model.results import COLUMNS, OK, WORDS, ResultTable, words_in
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.learn import basis_for_scoring, forget_basis
from lensview.workflows.pipeline.resuming import cache_folder
from lensview.workflows.pipeline.scoring import Scoring
from lensview.workflows.pipeline.thresholds import Thresholds
from lensview.workflows.survey.survey import Survey


@contextmanager
def scored(
    survey: Survey,
    workers: Workers,
    residuals: Path | None = None,
    *,
    output: Path | None = None,
    new_basis: bool = False,
    quick: bool = False,
) -> Iterator[Scoring]:
    """A finished `Scoring`, whose cache lasts at least as long as the block."""
    if residuals and quick:
        raise LensviewError("--quick does not subtract every stamp, so it cannot write --residuals")
    if residuals:
        survey.check_analysable()
        check_output_folder(survey, residuals, survey.ids, RESIDUAL)
    if new_basis:
        forget_basis(survey)
    with cache_folder(survey.workspace, output) as folder:
        scoring = Scoring(survey, basis_for_scoring(survey, workers, folder), folder)
        scoring.run(workers, residuals and residuals.resolve(), quick=quick)
        yield scoring


def result_columns(
    survey: Survey, results: ResultTable, thresholds: Thresholds | None = None
) -> dict[str, np.ndarray]:
    """The columns of the `find` table: a row for every object, best first."""
    statuses = np.full(len(survey), OK, object)
    statuses[list(results.problems)] = list(results.problems.values())
    columns = {"id": np.array(survey.ids, object), "status": statuses}
    columns |= {name: results.values[name] for name in COLUMNS}
    for name in ("components", "companions"):
        columns[name] = np.ma.masked_less(np.nan_to_num(columns[name], nan=-1).astype(np.int32), 0)
    columns["flags"] = flag_texts(results.values["flags"])
    columns["band"] = results.bands
    columns |= {name: words_in(results.values, name) for name in WORDS}
    for name, threshold in thresholds.by_detector.items() if thresholds else ():
        columns[f"{name}_passes"] = (columns[name] > threshold).astype(np.int16)
    order = results.best_first()
    return {name: values[order] for name, values in columns.items()}


def check_output_folder(survey: Survey, folder: Path, ids: Iterable[str], kind: Kind) -> None:
    """Raise `LensviewError` unless a FITS file of this `kind` can be written there for each id."""
    folder = folder.resolve()
    inputs = [*survey.inputs, *map(Path, survey.settings.basis_from), *survey.registry.paths]
    if any(map(folder.is_relative_to, inputs)) or survey.has_fits_files_in(folder):
        raise LensviewError(f"{folder} holds stamps; choose another for the files to write")
    check_writable(folder / "residual.fits")
    if folder.is_dir():
        check_replaceable((folder / file_name(name) for name in ids), kind)
