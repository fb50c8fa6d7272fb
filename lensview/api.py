"""The steps of the command line, for scripts and notebooks. docs/commands.md has examples."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from lensview.io.tables.writing import as_table
from lensview.io.workspace.basis_file import load_basis, save_basis
from lensview.model.analysis import Corrections, LensHint
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.stamp import Stamp
from lensview.workflows.exchange.fits_files import correct_residuals
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.analysis import analyse
from lensview.workflows.pipeline.find import result_columns, scored
from lensview.workflows.pipeline.learn import learn_basis
from lensview.workflows.survey.survey import Paths, open_survey

if TYPE_CHECKING:
    from astropy.table import Table

__all__ = [
    "BadStamp",
    "Corrections",
    "LensHint",
    "LensviewError",
    "Stamp",
    "analyse",
    "find",
    "learn_basis",
    "load_basis",
    "open_survey",
    "save_basis",
]


def find(
    paths: Paths,
    *,
    residuals: str | Path | None = None,
    new_basis: bool = False,
    quick: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> "Table":
    """The table of ``lensview find``. `options` are those of `open_survey`."""
    survey = open_survey(paths, **options)
    folder = Path(residuals) if residuals else None
    with (
        Workers(jobs, scheduler=scheduler) as workers,
        scored(survey, workers, folder, new_basis=new_basis, quick=quick) as scoring,
    ):
        if folder:
            correct_residuals(survey, scoring.basis, folder, workers)
        return as_table(result_columns(survey, scoring.results))
