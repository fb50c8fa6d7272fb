"""Score every object of a survey: measure them all, then adapt the scorer to them if asked."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lensview.io.images.fits_output import file_name
from lensview.io.resources import built_in_scorer
from lensview.io.workspace.result_cache import ResultCache
from lensview.model.arrays import Ints
from lensview.model.basis import Basis
from lensview.model.errors import StampChanged
from lensview.model.results import OK, ResultBatch, ResultTable
from lensview.model.stamp import StampLocation
from lensview.workflows.parallel.workers import Workers, in_chunks
from lensview.workflows.pipeline.measure import feature_count, measure_stamps
from lensview.workflows.pipeline.painting import fwhm_of, measure_painted, painted_signature
from lensview.workflows.pipeline.resuming import (
    cache_key,
    check_cached,
    current_batches,
    note_measured,
)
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
        self, survey: Survey, basis: Basis, folder: Path, results: ResultTable | None = None
    ) -> None:
        basis.check_components(survey.settings.components)
        self.survey = survey
        self.basis = basis
        self.results = ResultTable(len(survey)) if results is None else results
        trained = hashlib.sha256(built_in_scorer()["hidden weights"].tobytes()).hexdigest()
        unused = {"basis_from": (), "catalogue": "", "repeat_share": 0.0, "painted_share": 0.0}
        unused["zero_points"] = ()
        settings = replace(survey.settings, scorer="built-in", blind_model=False, **unused)  # type: ignore[arg-type]
        key = cache_key(basis.name, basis.photon_noise, basis.sharpest_core_px, trained, settings)
        usual = survey.workspace.cache if survey.workspace else folder
        cache = ResultCache(folder, None if usual == folder else usual)
        self._cache = cache.within(f"results-{key}")

    def run(self, workers: Workers, residuals: Path | None = None) -> ResultTable:
        results = self.results
        try:
            self._measure(workers, residuals)
        finally:
            self.survey.save_fingerprints()
        for row, cause in results.problems.items():
            if cause == StampChanged.CAUSE:
                self.survey.note_changed(self.survey.objects[row])
        if self.adaptation_weight and not self._load_adapted():
            scorer = self.scorer(workers)
            scores = results.built_in.copy()
            for rows, batch in self.large_batches():
                workers.check_cancelled()
                scores[rows] = scorer.score(batch)
            self._cache.write_scores(self._everyone, scores)
            results.values["score"] = scores
        return results

    def load(self, workers: Workers) -> ResultTable:
        """Fill in the cached results, and compute nothing."""
        check_cached(self._cache, self.survey.objects, workers)
        for rows, batch in self.batches():
            self.results.fill(rows, batch)
        if self.adaptation_weight:
            self._load_adapted()
        return self.results

    def _load_adapted(self) -> bool:
        scores = self._cache.read_scores(self._everyone)
        if scores is not None:
            self.results.values["score"] = scores
        return scores is not None

    @property
    def _everyone(self) -> str:
        """A key for the analysed objects, in their order."""
        objects = self.survey.objects
        analysed = np.isfinite(self.results.built_in)
        columns = objects.signatures, analysed, self.results.fingerprints[analysed]
        return hashlib.sha256(b"".join(column.tobytes() for column in columns)).hexdigest()

    @property
    def adaptation_weight(self) -> float:
        """The adapted trees' share of the score. It is zero if the stamps are few, or mostly lenses."""
        count = np.count_nonzero(np.isfinite(self.results.built_in))
        if count < _LEAST_TO_ADAPT or self.survey.settings.scorer != "adapted":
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
        cache = self._cache.within(f"painted-{fwhm_px}")
        hosts = [(self.survey.objects[row], seed) for row, seed in jobs]
        wanted = {painted_signature(*job): job for job in hosts}

        pixels = {signature: host.fingerprint.encode() for signature, (host, _) in wanted.items()}
        batches = []
        for batch in cache:
            expected = [pixels.get(signature) for signature in batch.signatures.tolist()]
            batches.append(
                batch.only(batch.fingerprints.astype(object) == np.array(expected, object))
            )
        done = {signature for batch in batches for signature in batch.signatures.tolist()}
        missing = [job for signature, job in wanted.items() if signature not in done]
        shared = self.basis, self.survey.settings, fwhm_px
        chunks = workers.chunks_of(missing, len(missing))
        for _, batch in workers.map(stage, measure_painted, chunks, len(missing), *shared):
            cache.add(batch)
            batches.append(batch)
        return _in_fixed_order(batches)

    def batches(self) -> Iterator[tuple[Ints, ResultBatch]]:
        return current_batches(self._cache, self.survey.objects)

    def _measure(self, workers: Workers, residuals: Path | None) -> None:
        objects = self.survey.objects
        results = self.results
        written = None
        if residuals:
            key = cache_key(str(residuals.resolve()))
            written = ResultCache(self._cache.folder / f"writing-{key}")
        # A residual that is to be written counts as done only if this very command wrote it.
        check_cached(written or self._cache, objects, workers)
        for rows, batch in current_batches(written or self._cache, objects):
            workers.check_cancelled()
            results.fill(rows, batch)
        if residuals:
            results.done &= [(residuals / file_name(name)).exists() for name in objects.ids]
        missing = np.flatnonzero(~results.done).tolist()
        chunks = workers.chunks_of(map(objects.__getitem__, missing), len(missing))
        shared = self.basis, self.survey.settings, residuals
        for _, batch in workers.map(
            "Scoring", measure_stamps, chunks, len(missing), *shared, if_fatal=_fatal
        ):
            results.fill(note_measured(objects, batch), batch)
            for cache in filter(None, (self._cache, written)):
                cache.add(batch)
        if written:
            shutil.rmtree(written.folder, ignore_errors=True)

    def large_batches(self) -> Iterator[tuple[Ints, ResultBatch]]:
        """The `batches`, joined into pieces that are large enough for scikit-learn to be efficient."""
        for group in in_chunks((entry for entry in self.batches() if len(entry[0])), 200):
            rows, batches = zip(*group, strict=True)
            yield np.concatenate(rows), ResultBatch.joined(batches)


def _fatal(locations: Sequence[StampLocation]) -> ResultBatch:
    return ResultBatch.blank([locations[0].signature], feature_count())


def _in_fixed_order(batches: Sequence[ResultBatch]) -> ResultBatch:
    """Join the good measurements, each once, in an order that does not depend on the workers."""
    joined = ResultBatch.joined(batches)
    _, firsts = np.unique(joined.signatures, return_index=True)
    joined = joined.only(firsts[joined.statuses[firsts] == OK])
    return joined.only(np.lexsort([joined.values["score"], joined.fingerprints]))
