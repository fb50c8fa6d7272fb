"""Measure many objects, and keep the results so that none is measured twice.

A result is kept under a hash of all that it was computed from. So it outlasts a file that is only
touched, copied or renamed, and is never used for pixels, a header or corrections that have changed.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lensview.io.images.stamps import read_stamp
from lensview.io.workspace.result_cache import ResultCache
from lensview.model.arrays import Floats, Ints
from lensview.model.errors import BadStamp, LensviewError, StampChanged
from lensview.model.handwork import Handwork, Works, salt_of
from lensview.model.results import OK, ResultBatch
from lensview.model.stamp import Stamp
from lensview.workflows.parallel.workers import Workers, in_chunks
from lensview.workflows.pipeline.candidate import Candidate
from lensview.workflows.survey.survey import Survey

Row = tuple[dict[str, float], Floats]  # the numbers by column, and the features
Measure = Callable[[Stamp, Handwork], Row]
Found = tuple[Ints, ResultBatch]  # rows of the survey, and their results
_CACHED = "cached"  # the status with which a worker says that the cache has this result


class PartlyMeasured(BadStamp):
    """The measurement failed, after it had found these numbers."""

    def __init__(self, cause: str, row: dict[str, float]) -> None:
        super().__init__(cause)
        self.row = row


@dataclass(frozen=True)
class Batches:
    """One kind of measurement of a survey. Each result has `width` features."""

    survey: Survey
    cache: ResultCache
    stage: str
    measure: Measure
    width: int = 0
    works: Works = field(default_factory=dict)
    chunk_size: int | None = None

    def cached(self, rows: Ints, unclaimed: list[Ints] | None = None) -> Iterator[Found]:
        """The kept results of these rows, each once. The keys of all others go to `unclaimed`."""
        contents = self.survey.objects.contents[rows]
        rows = rows[contents > 0]
        keys = contents[contents > 0] ^ self._salts(rows)
        order = np.argsort(keys)
        rows, keys = rows[order], keys[order]
        is_done = np.zeros(len(rows), bool)
        for batch in self.cache:
            # Copies of one stamp have one key, so a result may serve several rows.
            first, last = (np.searchsorted(keys, batch.keys, side) for side in ("left", "right"))
            counts = last - first
            if unclaimed is not None:
                unclaimed.append(batch.keys[counts == 0])
            own = np.repeat(np.arange(len(counts)), counts)
            at = np.arange(len(own)) + np.repeat(last - counts.cumsum(), counts)
            at, firsts = np.unique(at, return_index=True)
            is_new = ~is_done[at]
            is_done[at] = True
            if is_new.any():
                yield rows[at[is_new]], self._flagged(batch.only(own[firsts[is_new]]))

    def run(self, rows: Ints, workers: Workers, *, reuse: bool = True) -> Iterator[Found]:
        """The result of each row, from the cache or else from the workers. A failure is not kept."""
        objects = self.survey.objects
        registry = self.survey.registry
        is_missing = np.zeros(len(objects), bool)
        is_missing[rows] = True
        unclaimed: list[Ints] = [np.zeros(0, np.uint64)]
        for at, batch in self.cached(rows, unclaimed) if reuse else ():
            workers.check_cancelled()
            is_missing[at] = False
            yield at, batch
        missing = rows[is_missing[rows]]
        # A file that has been touched may still hold what one of these was computed from.
        is_any_unread = not objects.contents[missing].all()
        kept = np.unique(np.concatenate(unclaimed if is_any_unread else unclaimed[:1]))
        jobs = (
            (row, Candidate(objects[row], self.works.get(objects.ids[row], ())))
            for row in missing.tolist()
        )
        size = self.chunk_size
        chunks = in_chunks(jobs, size) if size else workers.chunks_of(jobs, len(missing))
        shared = self.survey.settings.band, self.measure, self.width, kept
        try:
            for chunk, batch in workers.map(
                self.stage, _measure, chunks, len(missing), *shared, if_fatal=self._fatal
            ):
                at = np.array([row for row, _ in chunk])
                registry.note_measured(objects, at, batch)
                for row in at[batch.statuses == StampChanged.CAUSE].tolist():
                    registry.note_changed(objects[row])
                if (batch.statuses == OK).any():
                    self.cache.add(batch.only(batch.statuses == OK))
                if (is_new := batch.statuses != _CACHED).any():
                    is_missing[at[is_new]] = False
                    yield at[is_new], self._flagged(batch.only(is_new))
        finally:
            registry.store()
        if is_missing.any():
            yield from self.cached(np.flatnonzero(is_missing))

    def _salts(self, rows: Ints) -> Ints:
        salts = np.zeros(len(self.survey), np.uint64)
        for name, row in (self.survey.objects.rows_named(self.works) if self.works else {}).items():
            salts[row] = salt_of(self.works[name])
        return salts[rows]

    def _flagged(self, batch: ResultBatch) -> ResultBatch:
        """With the flags that depend on the rest of the survey, and so are not cached."""
        values = batch.values.copy()
        for band, count in set(
            zip(batch.bands.tolist(), values["band_count"].tolist(), strict=True)
        ):
            if count > 0 and (flags := self.survey.description.band_flags(band, count)):
                values["flags"][(batch.bands == band) & (values["band_count"] == count)] += flags
        return replace(batch, values=values)

    def _fatal(self, _: object) -> ResultBatch:
        return ResultBatch.blank(1, self.width)


def _measure(
    jobs: Sequence[tuple[int, Candidate]], band: str, measure: Measure, width: int, kept: Ints
) -> ResultBatch:
    """What a worker runs. A bad stamp gets its cause as its status."""
    batch = ResultBatch.blank(len(jobs), width)
    statuses, bands = [OK] * len(jobs), [""] * len(jobs)
    for index, (_, candidate) in enumerate(jobs):
        values = batch.values[index]
        try:
            stamp = read_stamp(candidate.location, band, every_band=True)
            batch.fingerprints[index] = candidate.location.fingerprint or stamp.fingerprint
            batch.contents[index], batch.salts[index] = stamp.content, salt_of(candidate.works)
            place = np.searchsorted(kept, key := batch.keys[index])
            if place < len(kept) and kept[place] == key:
                statuses[index] = _CACHED
                continue
            bands[index] = stamp.band
            values["ra"], values["dec"] = stamp.position
            values["flags"], values["band_count"] = stamp.band_flags, len(stamp.bands)
            row, batch.features[index] = measure(stamp, candidate.work_on(stamp))
            for name, value in row.items():
                values[name] = value
        except BadStamp as error:
            statuses[index] = str(error)
            for name, value in error.row.items() if isinstance(error, PartlyMeasured) else ():
                values[name] = value
        except LensviewError:  # this is a fault of the run, which every stamp would have
            raise
        except Exception as error:
            statuses[index] = f"the analysis failed: {error!r}"
    return replace(batch, statuses=np.array(statuses), bands=np.array(bands))
