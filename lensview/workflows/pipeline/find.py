"""From stamps to a ranked table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lensview.io.atomic import check_writable
from lensview.model.catalogue import plain
from lensview.model.errors import LensviewError
from lensview.model.flags import flag_texts
from lensview.model.results import COLUMNS, OK, ResultTable
from lensview.model.selection import Condition
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.learn import learn_basis, stored_basis
from lensview.workflows.pipeline.resuming import cache_folder
from lensview.workflows.pipeline.scoring import Scoring
from lensview.workflows.pipeline.thresholds import Thresholds
from lensview.workflows.survey.survey import Survey


@contextmanager
def scored(
    survey: Survey, workers: Workers, residuals: Path | None = None, *, output: Path | None = None
) -> Iterator[Scoring]:
    """A finished `Scoring`, whose cache lasts at least as long as the block."""
    if residuals:
        check_output_folder(survey, residuals)
    with cache_folder(survey.workspace, output) as folder:
        scoring = Scoring(survey, learn_basis(survey, workers, cache=folder), folder)
        scoring.run(workers, residuals and residuals.resolve())
        yield scoring


def results_for(
    survey: Survey,
    conditions: Sequence[Condition],
    workers: Workers,
    *,
    needs_scores: bool = False,
    cache: Path | None = None,
) -> ResultTable:
    """The cached results. The missing ones are computed if scores or the `conditions` need them.

    They are then kept in the folder `cache`, if one is given.
    """
    results = ResultTable(len(survey))
    if not len(survey) or survey.description.is_stretched:
        return results
    basis = stored_basis(survey)
    if basis and survey.workspace:
        Scoring(survey, basis, survey.workspace.cache, results).load(workers)
    if needs_scores or any(
        plain(each.column) in map(plain, (*COLUMNS, "flags")) for each in conditions
    ):
        if cache:
            return Scoring(survey, learn_basis(survey, workers, cache=cache), cache).run(workers)
        with scored(survey, workers) as scoring:
            return scoring.results
    return results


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
    for name, threshold in thresholds.by_detector.items() if thresholds else ():
        columns[f"{name}_passes"] = (columns[name] > threshold).astype(np.int16)
    order = results.best_first()
    return {name: values[order] for name, values in columns.items()}


def check_output_folder(survey: Survey, folder: Path) -> None:
    folder = folder.resolve()
    inputs = [*survey.inputs, *map(Path, survey.settings.basis_from)]
    inputs += survey.inventory.paths if survey.inventory else ()
    if any(map(folder.is_relative_to, inputs)) or survey.has_fits_files_in(folder):
        raise LensviewError(f"{folder} holds stamps; choose another for the files to write")
    check_writable(folder / "residual.fits")
