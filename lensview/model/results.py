"""The numbers that scoring gives for each object."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lensview.model.analysis import FitVerdict
from lensview.model.arrays import Floats, Ints, Mask
from lensview.model.lazy import lazy
from lensview.model.stamp import FINGERPRINT

COLUMNS = (
    "score",
    "ring_score",
    "island_score",
    "radius_px",
    "radius_arcsec",
    "components",
    "q",
    "q_fit",
    "ra",
    "dec",
    "size_px",
    "companions",
    "colour_score",
)
DETECTORS = COLUMNS[:3]
_OF_PAINTED = ("painted_snr", "painted_radius_px")
_UNLISTED = (
    "flags",
    "fit_verdict",
    "morphology",
    "band_count",
    "images",
    "coverage_deg",
    "sharpest_px",
    *_OF_PAINTED,
)
ROW = np.dtype([(name, "f8" if name in ("ra", "dec") else "f4") for name in COLUMNS + _UNLISTED])
MORPHOLOGIES = ("smooth", "spiral", "merger", "ring", "edge-on", "irregular", "star")
WORDS = {"fit_verdict": tuple(FitVerdict), "morphology": MORPHOLOGIES}  # rows hold their places
OK = "ok"
FATAL = "it crashed the process that analysed it"


def verdict_number(verdict: FitVerdict) -> int:
    return list(FitVerdict).index(verdict)


def words_in(values: np.ndarray, column: str) -> np.ndarray:
    """One of the `WORDS` columns of some rows, as text; empty where it is unknown."""
    words = np.array([*map(str, WORDS[column]), ""], object)
    return np.asarray(words[np.nan_to_num(values[column], nan=-1).astype(int)])


def blank_rows(count: int) -> np.ndarray:
    return np.tile(np.full(1, np.nan, ROW).view(np.uint8), count).view(ROW)  # quicker than by field


@dataclass(frozen=True, eq=False)
class ResultBatch:
    """A batch of objects, as workers return it and the cache stores it."""

    contents: Ints  # each `Stamp.content`; zero if the stamp could not be read
    salts: Ints  # a hash of what was set by hand for the measurement; zero for nothing
    fingerprints: np.ndarray
    statuses: np.ndarray  # `OK`, or the cause
    bands: np.ndarray  # in which each was analysed
    values: np.ndarray  # of `ROW`
    features: Floats  # (object, feature)

    @classmethod
    def blank(cls, count: int, width: int) -> "ResultBatch":
        """A batch with `width` features. Each status is `FATAL` until the object has been measured."""
        return cls(
            np.zeros(count, np.uint64),
            np.zeros(count, np.uint64),
            np.zeros(count, FINGERPRINT),
            np.full(count, FATAL),
            np.full(count, ""),
            blank_rows(count),
            np.full((count, width), np.nan, np.float32),
        )

    @property
    def keys(self) -> Ints:
        return self.contents ^ self.salts

    @property
    def is_subtracted(self) -> Mask:
        return np.isfinite(self.values["components"])

    def only(self, chosen: np.ndarray) -> "ResultBatch":
        return ResultBatch(*(column[chosen] for column in vars(self).values()))

    @staticmethod
    def joined(batches: Iterable["ResultBatch"]) -> "ResultBatch":
        columns = zip(*(vars(batch).values() for batch in batches), strict=True)
        return ResultBatch(*map(np.concatenate, columns))


class ResultTable:
    """A row for each object, filled as measurements arrive. What is unknown is NaN."""

    def __init__(self, count: int) -> None:
        self.built_in = np.full(count, np.nan, np.float32)  # the score before any adaptation
        self.done = np.zeros(count, bool)
        self.fingerprints = np.zeros(count, FINGERPRINT)
        self.problems: dict[int, str] = {}

    @lazy
    def values(self) -> np.ndarray:
        """Made on first use, since a million rows would delay the first picture."""
        return blank_rows(len(self.done))

    @lazy
    def bands(self) -> np.ndarray:
        return np.full(len(self.done), "", object)

    def fill(self, rows: Ints, batch: ResultBatch) -> None:
        self.values[rows] = batch.values
        self.bands[rows] = batch.bands
        self.built_in[rows] = batch.values["score"]
        self.fingerprints[rows] = batch.fingerprints
        for index in np.flatnonzero(batch.statuses != OK):
            self.problems[int(rows[index])] = str(batch.statuses[index])
        self.done[rows] = True

    def with_blank_rows(self, count: int) -> "ResultTable":
        """A copy with `count` empty rows added at the end."""
        longer = ResultTable(len(self.done) + count)
        own = slice(len(self.done))
        for name in ("values", "bands", "built_in", "done", "fingerprints"):
            getattr(longer, name)[own] = getattr(self, name)
        longer.problems = dict(self.problems)
        return longer

    @property
    def is_subtracted(self) -> Mask:
        """The rows that have more than the first stage's score."""
        return np.isfinite(self.values["components"])

    def best_first(self) -> Ints:
        return np.argsort(-self.values["score"], kind="stable")
