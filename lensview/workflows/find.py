"""Score every object of a survey."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from lensview.io.atomic import WriteError, check_writable
from lensview.io.result_cache import ResultCache
from lensview.model.arrays import Ints
from lensview.model.basis import Basis
from lensview.model.errors import LensviewError
from lensview.model.results import COLUMNS, OK, Measurements, Results
from lensview.model.stamp import Objects
from lensview.workflows.analyse import check_components
from lensview.workflows.batch import Workers, in_chunks
from lensview.workflows.learn import cache_key, learn_basis
from lensview.workflows.measure import measure_sources
from lensview.workflows.survey import Survey


def find_lenses(
    survey: Survey, workers: Workers, residuals: Path | None = None
) -> dict[str, np.ndarray]:
    """The columns of the `find` table: a row for every object, best first."""
    check_components(survey.settings.components)
    if residuals:
        _check_residual_folder(survey, residuals)
    results = Results(len(survey))
    score_survey(survey, learn_basis(survey, workers), workers, results, residuals)
    return result_columns(survey, results)


def score_survey(
    survey: Survey, basis: Basis, workers: Workers, results: Results, residuals: Path | None = None
) -> None:
    """Fill `results` as batches finish. What the workspace has cached is not done again."""
    cache = _cache_of(survey, basis)
    if cache and not residuals:
        for rows, batch in matched_batches(survey.objects, cache):
            results.fill(rows, batch)
    missing = np.flatnonzero(~results.done)
    chunks = in_chunks(
        map(survey.objects.__getitem__, missing.tolist()), 20 if len(missing) < 5000 else 100
    )
    shared = basis, survey.settings, residuals
    for sources, batch in workers.map("Scoring", measure_sources, chunks, len(missing), *shared):
        results.fill(np.array([survey.objects.row_of[source.id] for source in sources]), batch)
        if cache:
            with suppress(WriteError):
                cache.add(batch)
    survey.remember_fingerprints(results.fingerprints)


def matched_batches(objects: Objects, cache: ResultCache) -> Iterator[tuple[Ints, Measurements]]:
    """Cached measurements of files that have not changed, with their rows.

    Failures are left out: their cause may have passed.
    """
    for batch in cache:
        rows, current = objects.rows_with(batch.signatures)
        current &= batch.statuses == OK
        kept = {name: column[current] for name, column in vars(batch).items()}
        yield rows[current], replace(batch, **kept)


def result_columns(survey: Survey, results: Results) -> dict[str, np.ndarray]:
    statuses = np.full(len(survey), OK, object)
    statuses[list(results.problems)] = list(results.problems.values())
    columns = {"id": np.array(survey.ids, object), "status": statuses}
    columns |= {name: results.values[name] for name in COLUMNS}
    counts = np.nan_to_num(columns["components"]).astype(np.int32)
    columns["components"] = np.ma.masked_equal(counts, 0)
    order = results.best_first()
    return {name: values[order] for name, values in columns.items()}


def _cache_of(survey: Survey, basis: Basis) -> ResultCache | None:
    if survey.workspace is None:
        return None
    key = cache_key(basis.name, replace(survey.settings, basis_from=()))
    return ResultCache(survey.workspace.cache / f"results-{key}")


def _check_residual_folder(survey: Survey, folder: Path) -> None:
    for path in (*survey.inputs, *map(Path, survey.settings.basis_from)):
        if (folder.resolve() == path.parent and path.is_file()) or folder.resolve().is_relative_to(
            path
        ):
            raise LensviewError(f"{folder} holds stamps; write the residuals somewhere else")
    check_writable(folder / "residual.fits")
