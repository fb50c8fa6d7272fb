"""Fit lens models to many stamps, and keep them so that none is fitted twice."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from lensview.io.atomic import write_bytes
from lensview.io.outputs import MODELS, check_replaceable
from lensview.io.resources import digest_of
from lensview.model import lens_table
from lensview.model.arrays import Floats, Ints
from lensview.model.basis import Basis
from lensview.model.handwork import Handwork, Works, pooled, without_marks
from lensview.model.results import OK, ResultBatch
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.batches import Batches, Row
from lensview.workflows.pipeline.candidate import corrected
from lensview.workflows.pipeline.resuming import cache_key, result_cache
from lensview.workflows.survey.survey import Survey

_MOST_IN_A_CHUNK = 8  # about two seconds of work, which is all that an interruption can lose


@dataclass(eq=False)
class LensModels:
    """The packed model of each row that has one, and the cause for each that could not."""

    packed: dict[int, Floats] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)
    bands: dict[int, str] = field(default_factory=dict)

    def take(self, rows: Ints, batch: ResultBatch) -> None:
        self.bands |= zip(rows.tolist(), batch.bands.tolist(), strict=True)
        for row, status, packed in zip(rows.tolist(), batch.statuses, batch.features, strict=True):
            if status == OK:
                self.packed[row] = packed
            else:
                self.problems[row] = str(status)

    def columns(self, rows: Ints) -> dict[str, np.ndarray]:
        width = len(lens_table.COLUMNS)
        packed = np.full((len(rows), width), np.nan, np.float32)
        for at in np.flatnonzero(np.isin(rows, list(self.packed))).tolist():
            packed[at] = self.packed[rows[at]][:width]
        return lens_table.columns_of(packed)

    def table(self, survey: Survey, rows: Ints, works: Works) -> dict[str, np.ndarray]:
        """The columns of the `model` table, by falling evidence, with those called lens first."""
        columns = self.columns(rows)
        rows = rows[
            np.lexsort(
                (-columns["evidence"], columns["model_verdict"] != lens_table.ModelVerdict.LENS)
            )
        ]
        ids = [survey.objects.ids[row] for row in rows.tolist()]
        used = without_marks(works, with_lens=True)
        return {
            "id": np.array(ids, object),
            "status": np.array([self.problems.get(row, OK) for row in rows.tolist()], object),
            **self.columns(rows),
            "band": np.array([self.bands[row] for row in rows.tolist()], object),
            "by_hand": np.array([pooled(used.get(name, ())).words for name in ids], object),
        }

    def write_for_lenstronomy(self, survey: Survey, rows: Ints, path: Path) -> None:
        """Add the models to those that the file has. It loses any whose object now has none."""
        check_replaceable([path], MODELS)
        models = json.loads(path.read_bytes()) if path.exists() else {}
        for row in rows.tolist():
            models.pop(survey.ids[row], None)
            if row in self.packed:
                keywords = lens_table.keywords_of(self.packed[row])
                models[survey.ids[row]] = keywords | {"band": self.bands[row]}
        write_bytes(path, json.dumps(models, indent=1).encode())


def fit_models(
    survey: Survey, rows: Ints, works: Works, basis: Basis, folder: Path, workers: Workers
) -> LensModels:
    """Fit with the corrections and hints in `works`. What the cache in `folder` holds is not done again."""
    settings = survey.settings
    trained = digest_of("evidence.npz")
    key = cache_key(basis.name, basis.photon_noise, settings.band, settings.components, trained)
    batches = Batches(
        survey,
        result_cache(survey.workspace, folder, f"lens-models-{key}"),
        "Modelling",
        partial(_fit, basis, settings),
        lens_table.WIDTH,
        without_marks(works, with_lens=True),
        _MOST_IN_A_CHUNK,
    )
    models = LensModels()
    for at, batch in batches.run(rows, workers):
        models.take(at, batch)
    return models


def _fit(basis: Basis, settings: Settings, stamp: Stamp, work: Handwork) -> Row:
    model = corrected(stamp, work, basis, settings).model_lens(work.lens)
    return {}, lens_table.packed(model.row, model.lenstronomy)
