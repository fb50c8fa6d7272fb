"""From stamps to a ranked table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lensview.io.atomic import check_writable
from lensview.model.errors import LensviewError
from lensview.model.results import COLUMNS, OK, Results
from lensview.workflows.batch import Workers
from lensview.workflows.learn import learn_basis
from lensview.workflows.scoring import Scoring
from lensview.workflows.survey import Survey
from lensview.workflows.thresholds import Thresholds


@contextmanager
def scored(survey: Survey, workers: Workers, residuals: Path | None = None) -> Iterator[Scoring]:
    """A finished `Scoring`, whose cache lasts as long as the block or the workspace."""
    if residuals:
        _check_residual_folder(survey, residuals)
    with TemporaryDirectory(prefix="lensview-") as scratch:
        folder = survey.workspace.cache if survey.workspace else Path(scratch)
        scoring = Scoring(survey, learn_basis(survey, workers), folder)
        scoring.run(workers, residuals)
        yield scoring


def result_columns(
    survey: Survey, results: Results, thresholds: Thresholds | None = None
) -> dict[str, np.ndarray]:
    """The columns of the `find` table: a row for every object, best first."""
    statuses = np.full(len(survey), OK, object)
    statuses[list(results.problems)] = list(results.problems.values())
    columns = {"id": np.array(survey.ids, object), "status": statuses}
    columns |= {name: results.values[name] for name in COLUMNS}
    counts = np.nan_to_num(columns["components"]).astype(np.int32)
    columns["components"] = np.ma.masked_equal(counts, 0)
    for name, threshold in thresholds.by_detector.items() if thresholds else ():
        columns[f"{name}_passes"] = (columns[name] > threshold).astype(np.int16)
    order = results.best_first()
    return {name: values[order] for name, values in columns.items()}


def _check_residual_folder(survey: Survey, folder: Path) -> None:
    folder = folder.resolve()
    for path in (*survey.inputs, *map(Path, survey.settings.basis_from)):
        if folder.is_relative_to(path) or (path.is_file() and folder == path.parent):
            raise LensviewError(f"{folder} holds stamps; write the residuals somewhere else")
    check_writable(folder / "residual.fits")
