"""Score every object of a survey: measure them all, then adapt the scorer to them if asked."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lensview.io.images.fits_output import file_name
from lensview.io.resources import scorer_digest
from lensview.io.workspace.result_cache import ResultCache
from lensview.model.arrays import Ints
from lensview.model.basis import Basis
from lensview.model.results import OK, ResultBatch, ResultTable
from lensview.science.scoring.network import EMBEDDING
from lensview.workflows.parallel.workers import Workers, in_chunks
from lensview.workflows.pipeline.batches import Batches, Found
from lensview.workflows.pipeline.measure import score_stamp
from lensview.workflows.pipeline.painting import fwhm_of, score_painted
from lensview.workflows.pipeline.resuming import RESULTS, cache_key, result_cache
from lensview.workflows.pipeline.thresholds import lens_like_share
from lensview.workflows.survey.survey import Survey

if TYPE_CHECKING:
    from lensview.science.scoring.adaptation import Scorer

_LEAST_TO_ADAPT = 150  # trees that learn from fewer stamps only add noise
_MOST_PLAIN, _MOST_PAINTED = 4000, 1200  # these bound the time that adapting takes
_MOST_WEIGHT, _HALF_WEIGHT_STAMPS = 0.55, 100  # the trees' share of the score grows with the sample
_TRAINING_SEEDS = (1, 2)
SHORTLIST_SHARE = 0.4  # a sample with more lens-like stamps cannot stand for non-lenses


class Scoring:
    """Fills `results` as batches finish. What the cache in `folder` holds is not done again."""

    def __init__(
        self, survey: Survey, basis: Basis | None, folder: Path, results: ResultTable | None = None
    ) -> None:
        """Pictures have no `basis`."""
        if basis:
            basis.check_components(survey.settings.components)
        self.survey = survey
        self._basis = basis
        self.results = ResultTable(len(survey)) if results is None else results
        unused = {"basis_from": (), "catalogue": "", "repeat_share": 0.0, "painted_share": 0.0}
        unused["zero_points"] = ()
        settings = replace(survey.settings, scorer="built-in", blind_model=False, **unused)  # type: ignore[arg-type]
        used = basis and (basis.name, basis.photon_noise, basis.sharpest_core_px)
        name = f"{RESULTS}{cache_key(used, scorer_digest(), settings)}"
        self._cache = result_cache(survey.workspace, folder, name)
        self._quick_cache = self._cache.within("quick")

    @property
    def basis(self) -> Basis:
        """Raises `LensviewError` for pictures."""
        self.survey.check_analysable()
        assert self._basis
        return self._basis

    def run(
        self,
        workers: Workers,
        residuals: Path | None = None,
        rows: Ints | None = None,
        *,
        quick: bool = False,
    ) -> ResultTable:
        """Score these rows in their order, or all. An adapted score always needs them all.

        If `quick`, a stamp that the first stage turns away is not subtracted.
        """
        results = self.results
        if rows is None or (self.survey.settings.scorer == "adapted" and not results.done.all()):
            rows = np.arange(len(self.survey))
        if residuals:
            self._write_residuals(residuals, workers)
        if quick or not self._basis:
            self._fill(self._quick_batches.run(rows[~results.done[rows]], workers))
        else:
            for at, batch in self._quick_batches.cached(rows[~results.done[rows]]):
                results.fill(at[batch.is_subtracted], batch.only(batch.is_subtracted))
            stage = "Subtracting" if results.done[rows].all() else "Scoring"
            batches = replace(self._batches(self._cache), stage=stage)
            self._fill(batches.run(rows[~results.is_subtracted[rows]], workers))
        if self.adaptation_weight and not self._load_adapted():
            scorer = self.scorer(workers)
            scores = results.built_in.copy()
            for at, batch in self.large_batches():
                workers.check_cancelled()
                scores[at] = scorer.score(batch)
            self._cache.write_scores(self._everyone, scores)
            results.values["score"] = scores
        return results

    def load(self) -> None:
        """Fill in the rows that an earlier run has subtracted."""
        self._fill(self._batches(self._cache).cached(np.flatnonzero(~self.results.done)))

    def _fill(self, found: Iterable[Found]) -> None:
        for at, batch in found:
            self.results.fill(at, batch)

    def _batches(
        self, cache: ResultCache, residuals: Path | None = None, quick: bool = False
    ) -> Batches:
        measure = partial(score_stamp, self._basis, self.survey.settings, residuals, quick=quick)
        return Batches(self.survey, cache, "Scoring", measure, EMBEDDING)

    @property
    def _quick_batches(self) -> Batches:
        return self._batches(self._quick_cache, quick=True)

    def _write_residuals(self, folder: Path, workers: Workers) -> None:
        """A residual counts as done only if this very command wrote it, and its file is still there."""
        name = f"writing-{cache_key(str(folder))}"
        written = ResultCache(self._cache.folder / name, copy_to=self._cache)
        batches = self._batches(written, folder)
        exists = np.array([(folder / file_name(name)).exists() for name in self.survey.ids])
        for reuse in (True, False):
            for at, batch in batches.run(np.flatnonzero(exists == reuse), workers, reuse=reuse):
                self.results.fill(at, batch)
        shutil.rmtree(written.folder, ignore_errors=True)

    def _load_adapted(self) -> bool:
        scores = self._cache.read_scores(self._everyone)
        if scores is not None:
            self.results.values["score"][: len(self.survey)] = scores[: len(self.survey)]
        return scores is not None

    @property
    def _everyone(self) -> str:
        """A key for the analysed objects, in their order."""
        analysed = np.flatnonzero(np.isfinite(self.results.built_in))
        columns = analysed, self.survey.objects.contents[analysed]
        return cache_key(
            len(self.survey), hashlib.sha256(np.array(columns, np.uint64).data).digest()
        )

    @property
    def adaptation_weight(self) -> float:
        """The adapted trees' share of the score. It is zero if the stamps are few, or mostly lenses."""
        count = np.count_nonzero(np.isfinite(self.results.built_in))
        if count < _LEAST_TO_ADAPT or self.survey.settings.scorer != "adapted" or not self._basis:
            return 0.0
        cleanness = np.clip(4 - 4 * lens_like_share(self.results) / SHORTLIST_SHARE, 0, 1)
        return float(_MOST_WEIGHT * cleanness * count / (count + _HALF_WEIGHT_STAMPS))

    def scorer(self, workers: Workers) -> "Scorer":
        """Train the adapted scorer, after `run`. The same stamps always give the same scorer."""
        from lensview.science.scoring.adaptation import Scorer, adapt  # slow to load

        if not self.adaptation_weight:
            return Scorer()
        rows = self.sample(_MOST_PLAIN)
        plain = _in_fixed_order([batch.only(np.isin(at, rows)) for at, batch in self.batches()])
        jobs = [(row, seed) for seed in _TRAINING_SEEDS for row in rows.tolist()][:_MOST_PAINTED]
        painted = self.paint(jobs, "Adapting the score", workers)
        return workers.call(adapt, plain, painted, self.adaptation_weight)

    def sample(self, most: int) -> Ints:
        """Rows that were analysed, chosen by their pixels and not by their names."""
        rows = np.flatnonzero(np.isfinite(self.results.built_in))
        _, firsts = np.unique(self.results.fingerprints[rows], return_index=True)
        return rows[firsts[:most]]

    def paint(self, jobs: Sequence[tuple[int, int]], stage: str, workers: Workers) -> ResultBatch:
        """Measure a painted copy for each row and seed."""
        fwhm_px = round(fwhm_of(self.results.values), 1)
        found = []
        for seed in sorted({seed for _, seed in jobs}):
            cache = self._cache.within(f"painted-{fwhm_px}-{seed}")
            measure = partial(score_painted, self.basis, self.survey.settings, fwhm_px, seed)
            batches = Batches(self.survey, cache, stage, measure, EMBEDDING)
            rows = np.array([row for row, own in jobs if own == seed])
            found += [batch for _, batch in batches.run(rows, workers)]
        return _in_fixed_order(found)

    def batches(self) -> Iterator[tuple[Ints, ResultBatch]]:
        """What the caches hold for each row, once."""
        is_wanted = np.ones(len(self.survey), bool)
        for batches in (self._batches(self._cache), self._quick_batches):
            for at, batch in batches.cached(np.flatnonzero(is_wanted)):
                is_wanted[at] = False
                yield at, batch

    def large_batches(self) -> Iterator[tuple[Ints, ResultBatch]]:
        """The `batches`, joined into pieces that are large enough for scikit-learn to be efficient."""
        for group in in_chunks((entry for entry in self.batches() if len(entry[0])), 200):
            rows, batches = zip(*group, strict=True)
            yield np.concatenate(rows), ResultBatch.joined(batches)


def _in_fixed_order(batches: Sequence[ResultBatch]) -> ResultBatch:
    """Join the good measurements, in an order that does not depend on the workers."""
    joined = ResultBatch.joined(batches)
    joined = joined.only(joined.statuses == OK)
    return joined.only(np.lexsort([joined.values["score"], joined.fingerprints]))
