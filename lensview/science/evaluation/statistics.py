"""Completeness, purity and their uncertainties, as rows of tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from astropy.stats import binom_conf_interval
from numpy.typing import ArrayLike

from lensview.model.arrays import Floats, Mask
from lensview.model.evaluation import Curve, Sample, Statistic
from lensview.science.evaluation import metrics

PURITIES = (0.86, 0.95, 0.99)  # the paper's, and two that a large search needs
LEAST_LENSES = LEAST_NON_LENSES = 10
_SNR_EDGES = (0, 15, 30, 60, np.inf)  # the paper quotes its figures for SNR > 30
_RESAMPLINGS = 200  # gives the ends of a 68% interval to a tenth of its width
_TOP_COUNTS = (10, 100, 1000)
_LEAST_PER_CELL = 5  # the completeness of fewer lenses says nothing
Measure = Callable[[Floats, Mask], float]


def wilson_interval(share: ArrayLike, count: ArrayLike) -> Floats:
    """The 68% interval of a `share` of `count` trials, as (2, ...). It is NaN where the share is."""
    found = np.rint(np.nan_to_num(share) * count)
    interval = binom_conf_interval(found, np.maximum(count, 1), interval="wilson")
    return np.where(np.isnan(share), np.nan, interval)


def subsets(sample: Sample) -> Iterator[tuple[str, str, Mask]]:
    """Groups of lenses: what divides them, the group's name, and its members."""
    yield "all", "all", sample.is_lens
    if np.isfinite(sample.snr[sample.is_lens]).any():
        for low, high in (*pairwise(_SNR_EDGES[:3]), (30, np.inf)):
            name = f"SNR > {low}" if np.isinf(high) else f"SNR {low}–{high}"
            yield "snr", name, sample.is_lens & (sample.snr > low) & (sample.snr <= high)
    for low, high in pairwise(radius_edges(sample, 3)):
        inside = (sample.radius_px > low) & (sample.radius_px <= high)
        yield "radius", f"radius {low:.1f}–{high:.1f} px", sample.is_lens & inside


def radius_edges(sample: Sample, bins: int) -> Floats:
    """Edges in pixels of up to `bins` bins that hold equally many lenses. NaN radii are in none."""
    radii = sample.radius_px[sample.is_lens & (sample.radius_px > 0)]
    if not len(radii):
        return np.zeros(0)
    tops = np.quantile(radii, np.linspace(0, 1, bins + 1)[1:])
    return np.unique(np.append(tops, radii.min() - 1e-3))


def curves(sample: Sample) -> Iterator[Curve]:
    """Completeness against purity, for every detector and group that has lenses enough."""
    others = np.count_nonzero(~sample.is_lens)
    if others < LEAST_NON_LENSES:
        return
    purities = 1 - np.geomspace(2 / others, 1, 60)
    for detector, scores in sample.scores.items():
        cuts = np.array([_threshold_at(purity, scores, sample.is_lens) for purity in purities])
        for division, name, members in subsets(sample):
            if (count := int(members.sum())) >= LEAST_LENSES:
                found = np.array([metrics.completeness(scores[members], cut) for cut in cuts])
                low, high = wilson_interval(found, count)
                yield Curve(detector, division, name, purities, cuts, found, low, high)


def figures(sample: Sample) -> Iterator[Statistic]:
    """Each with a 68% interval from resampling, or with a note of why it cannot be given."""
    for detector, scores in sample.scores.items():
        for _, name, members in subsets(sample):
            part = members | ~sample.is_lens
            judge = _Judge(detector, name, scores[part], sample.is_lens[part])
            yield judge.figure("AUC", metrics.area_under_curve)
            for purity in PURITIES:
                title = f"completeness at {purity:.0%} purity"
                needed = metrics.non_lenses_needed(purity)
                yield judge.figure(title, partial(_completeness_at, purity), needed)
            for number, word in ((1, "first"), (10, "tenth")):
                title = f"completeness before the {word} false positive"
                yield judge.figure(title, partial(metrics.completeness_before, number))
        judge = _Judge(detector, "all", scores, sample.is_lens)
        for purity in PURITIES:
            title = f"threshold for {purity:.0%} purity"
            needed = metrics.non_lenses_needed(purity)
            yield judge.figure(title, partial(_threshold_at, purity), needed, share=False)
        # Painted lenses are as many as were asked for, so their precision would mean nothing.
        for count in () if sample.is_painted else _TOP_COUNTS:
            if count < len(scores):
                title = f"precision in the top {count}"
                yield judge.figure(title, partial(metrics.precision_at, count), share=False)


def _threshold_at(purity: float, scores: Floats, is_lens: Mask) -> float:
    return metrics.threshold_for(purity, scores[~is_lens])


def _completeness_at(purity: float, scores: Floats, is_lens: Mask) -> float:
    return metrics.completeness(scores[is_lens], _threshold_at(purity, scores, is_lens))


@dataclass(frozen=True, eq=False)
class _Judge:
    detector: str
    subset: str
    scores: Floats
    is_lens: Mask

    def figure(
        self, title: str, measure: Measure, needed: int = 0, *, share: bool = True
    ) -> Statistic:
        lenses, others = np.flatnonzero(self.is_lens), np.flatnonzero(~self.is_lens)
        label = self.detector, self.subset, title, len(lenses), len(others)
        if len(lenses) < LEAST_LENSES:
            return Statistic(*label, note=f"needs at least {LEAST_LENSES} lenses")
        if len(others) < (needed := max(needed, LEAST_NON_LENSES)):
            return Statistic(*label, note=f"needs at least {needed} non-lenses")
        rng = np.random.default_rng(0)
        value = measure(self.scores, self.is_lens)
        trials = []
        for _ in range(_RESAMPLINGS):
            rows = np.concatenate([rng.choice(part, len(part)) for part in (lenses, others)])
            trials.append(measure(self.scores[rows], self.is_lens[rows]))
        low, high = np.quantile(trials, [0.16, 0.84], method="nearest")
        if share and value in (0, 1):  # resampling would claim no doubt at all
            least, most = wilson_interval(value, len(lenses))
            low, high = min(low, least), max(high, most)
        return Statistic(*label, value, float(min(low, value)), float(max(high, value)))


def completeness_map(sample: Sample, purity: float) -> tuple[Floats, Floats, Floats, np.ndarray]:
    """For `score`: the edges in radius (px) and in SNR, and the completeness and count of each cell.

    Both of those are (radius, SNR). Completeness is NaN where there are too few lenses.
    """
    radii = radius_edges(sample, 5)
    snrs = np.array([0, 15, 22, 30, 50, 100, np.inf])
    scores = sample.scores["score"]
    found = sample.is_lens & (scores > _threshold_at(purity, scores, sample.is_lens))
    counts, hits = (
        np.histogram2d(sample.radius_px[part], sample.snr[part], [radii, np.minimum(snrs, 1e9)])[0]
        for part in (sample.is_lens, found)
    )
    shares = np.where(counts >= _LEAST_PER_CELL, hits / np.maximum(counts, 1), np.nan)
    return radii, snrs, shares, counts.astype(int)
