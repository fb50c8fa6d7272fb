"""A survey's scores, positions and lens models. What is missing or out of date is computed on request."""

from functools import cached_property, partial
from pathlib import Path

import numpy as np

from lensview.io.workspace.model_list import EVERY_OBJECT, add_modelled, read_modelled
from lensview.model.arrays import Ints
from lensview.model.basis import Basis
from lensview.model.errors import NoBasis
from lensview.model.handwork import Handwork, Works
from lensview.model.results import ResultTable, verdict_number, words_in
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.batches import Batches, Row
from lensview.workflows.pipeline.candidate import corrected
from lensview.workflows.pipeline.lens_models import LensModels, fit_models
from lensview.workflows.pipeline.resuming import RESULTS, cache_key, result_cache
from lensview.workflows.survey.survey import Survey


class Computed:
    """Keeps its work in `folder`. Rows past the survey's are objects that have gone, and stay blank."""

    def __init__(
        self, survey: Survey, folder: Path, workers: Workers, results: ResultTable
    ) -> None:
        self._survey = survey
        self._folder = folder
        self._workers = workers
        self.results = results

    @cached_property
    def basis(self) -> Basis:
        from lensview.workflows.pipeline.learn import learn_basis  # slow to load

        return learn_basis(self._survey, self._workers, cache=self._folder)

    @property
    def basis_if_any(self) -> Basis | None:
        """None for pictures, and where no stamp is fit to learn from."""
        try:
            return None if self._survey.description.is_stretched else self.basis
        except NoBasis:
            return None

    @property
    def was_scored(self) -> bool:
        workspace = self._survey.workspace
        return bool(workspace and any(workspace.cache.glob(f"{RESULTS}*")))

    def score(self, rows: Ints) -> None:
        """Fill in these rows of `results`."""
        from lensview.workflows.pipeline.scoring import Scoring  # slow to load

        rows = self._present(rows)
        results = self.results
        if not (results.done & results.is_subtracted)[rows].all():
            scoring = Scoring(self._survey, self.basis_if_any, self._folder, results)
            scoring.run(self._workers, rows=rows)

    def stamp_facts(self, rows: Ints) -> ResultTable:
        """A table in which these rows have at least their position, band and band flags."""
        survey = self._survey
        facts = self.results.with_blank_rows(0)
        cache = result_cache(
            survey.workspace, self._folder, f"facts-{cache_key(survey.settings.band)}"
        )
        unscored = self._present(rows[~facts.done[rows]])
        for at, batch in Batches(survey, cache, "Reading stamps", _nothing).run(
            unscored, self._workers
        ):
            facts.fill(at, batch)
        return facts

    def corrected_verdicts(self, works: Works) -> np.ndarray:
        """Every object's fit verdict as a word, after the graders' corrections."""
        survey = self._survey
        values = self.results.values[["fit_verdict"]].copy()
        rows = survey.objects.rows_of(works)
        if len(rows) and (basis := self.basis_if_any):
            name = f"verdicts-{cache_key(basis.name, survey.settings)}"
            cache = result_cache(survey.workspace, self._folder, name)
            measure = partial(_corrected_verdict, basis, survey.settings)
            batches = Batches(survey, cache, "Fitting", measure, works=works)
            for at, batch in batches.run(rows, self._workers):
                values["fit_verdict"][at] = batch.values["fit_verdict"]
        return words_in(values, "fit_verdict")

    def basis_rows(self) -> Ints:
        """The objects that the basis was learnt from."""
        survey = self._survey
        return survey.registry.rows_in(survey.objects, self.basis.members, self._workers)

    def fit_models(self, rows: Ints, works: Works, *, for_all: bool = False) -> LensModels:
        """Fit these rows, and keep their models up to date; `for_all`, those of later objects too."""
        survey = self._survey
        models = fit_models(survey, rows, works, self.basis, self._folder, self._workers)
        if survey.workspace:
            keys = survey.registry.keys((survey.ids[row] for row in rows.tolist()), self._workers)
            add_modelled(survey.workspace, {EVERY_OBJECT: ""} if for_all else keys)
        return models

    def models(self, rows: Ints, works: Works) -> LensModels:
        """The present models of those among the `rows` that have ever had one."""
        survey = self._survey
        keys = read_modelled(survey.workspace) if survey.workspace else {}
        rows = self._present(rows)
        if EVERY_OBJECT not in keys:
            hinted = (name for name, own in works.items() if any(work.lens for work in own))
            moved = survey.registry.place(keys, self._workers).values()
            rows = rows[np.isin(rows, survey.objects.rows_of({*keys, *moved, *hinted}))]
        if not len(rows) or survey.description.doubt or not (basis := self.basis_if_any):
            return LensModels()
        return fit_models(survey, rows, works, basis, self._folder, self._workers)

    def _present(self, rows: Ints) -> Ints:
        return rows[rows < len(self._survey)]


def _nothing(stamp: Stamp, work: Handwork) -> Row:
    return {}, np.zeros(0)


def _corrected_verdict(basis: Basis, settings: Settings, stamp: Stamp, work: Handwork) -> Row:
    verdict = corrected(stamp, work, basis, settings).residual.verdict
    return {"fit_verdict": verdict_number(verdict)}, np.zeros(0)
