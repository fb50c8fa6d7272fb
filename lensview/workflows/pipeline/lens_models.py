"""Fit lens models to many stamps, and keep them so that none is fitted twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lensview.io.resources import evidence_weights
from lensview.io.workspace.result_cache import ResultCache
from lensview.model import lens_table
from lensview.model.arrays import Floats, Ints
from lensview.model.basis import Basis
from lensview.model.results import OK, ResultBatch
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp, StampLocation
from lensview.workflows.parallel.workers import Workers, in_chunks
from lensview.workflows.pipeline.resuming import (
    cache_key,
    check_cached,
    current_batches,
    note_measured,
)
from lensview.workflows.survey.survey import Survey

_PREFIX = "models-"
_MOST_IN_A_CHUNK = 8  # about two seconds of work, which is all that an interruption can lose


@dataclass(eq=False)
class LensModels:
    """The packed model of each row that has one, and the cause for each that could not."""

    packed: dict[int, Floats] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)

    def take(self, rows: Ints, batch: ResultBatch) -> None:
        for row, status, packed in zip(rows.tolist(), batch.statuses, batch.features, strict=True):
            if status == OK:
                self.packed[row] = packed
            else:
                self.problems[row] = str(status)

    def columns(self, rows: Ints) -> dict[str, np.ndarray]:
        blank = np.full(lens_table.WIDTH, np.nan, np.float32)
        packed = np.array([self.packed.get(row, blank) for row in rows.tolist()])
        return lens_table.columns_of(packed.reshape(-1, lens_table.WIDTH))

    def table(self, survey: Survey, rows: Ints) -> dict[str, np.ndarray]:
        """The columns of the `model` table, by falling evidence, with those called lens first."""
        columns = self.columns(rows)
        rows = rows[
            np.lexsort(
                (-columns["evidence"], columns["model_verdict"] != lens_table.ModelVerdict.LENS)
            )
        ]
        return {
            "id": np.array([survey.objects.ids[row] for row in rows.tolist()], object),
            "status": np.array([self.problems.get(row, OK) for row in rows.tolist()], object),
        } | self.columns(rows)

    def for_lenstronomy(self, survey: Survey, rows: Ints) -> dict[str, dict[str, Any]]:
        return {
            survey.objects.ids[row]: lens_table.keywords_of(self.packed[row])
            for row in rows.tolist()
            if row in self.packed
        }


def fit_models(
    survey: Survey, rows: Ints, basis: Basis, folder: Path, workers: Workers
) -> LensModels:
    """What the cache in `folder` holds is not done again."""
    objects = survey.objects
    cache = _cache(survey, basis, folder)
    check_cached(cache, objects, workers)
    models = _cached(survey, cache)
    missing = [objects[row] for row in rows.tolist() if row not in models.packed]
    chunks = in_chunks(missing, _MOST_IN_A_CHUNK)
    shared = basis, survey.settings
    try:
        for _, batch in workers.map(
            "Modelling", _fit, chunks, len(missing), *shared, if_fatal=_fatal
        ):
            models.take(note_measured(objects, batch), batch)
            cache.add(batch)
    finally:
        survey.save_fingerprints()
    return models


def has_models(survey: Survey) -> bool:
    return bool(survey.workspace and any(survey.workspace.cache.glob(f"{_PREFIX}*")))


def stored_models(survey: Survey) -> LensModels:
    """Those in the workspace that are of the present pixels, basis and settings."""
    from lensview.workflows.pipeline.learn import stored_basis  # slow to load

    basis = stored_basis(survey)
    if not (basis and survey.workspace):
        return LensModels()
    return _cached(survey, _cache(survey, basis, survey.workspace.cache))


def _cache(survey: Survey, basis: Basis, folder: Path) -> ResultCache:
    settings = survey.settings
    trained = evidence_weights()["output weights"].tolist()
    key = cache_key(basis.name, basis.photon_noise, settings.band, settings.components, trained)
    return ResultCache(folder / f"{_PREFIX}{key}")


def _cached(survey: Survey, cache: ResultCache) -> LensModels:
    models = LensModels()
    for rows, batch in current_batches(cache, survey.objects):
        models.take(rows, batch)
    return models


def _fit(locations: Sequence[StampLocation], basis: Basis, settings: Settings) -> ResultBatch:
    from lensview.workflows.pipeline.analysis import Analysis  # slow to load
    from lensview.workflows.pipeline.measure import Row, measure_each

    def measure(_: int, stamp: Stamp) -> Row:
        model = Analysis.of(stamp, basis, settings).lens_model
        return {}, lens_table.packed(model.row, model.lenstronomy)

    return measure_each(locations, settings.band, lens_table.WIDTH, measure)


def _fatal(locations: Sequence[StampLocation]) -> ResultBatch:
    return ResultBatch.blank([locations[0].signature], lens_table.WIDTH)
