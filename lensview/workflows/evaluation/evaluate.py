"""Measure how complete and how pure a search is."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from lensview.io.atomic import check_writable
from lensview.io.outputs import FIGURE, check_replaceable, remove_own, table_with
from lensview.io.plots.figures import completeness_figure, map_figure, save_figure
from lensview.io.tables.writing import columns_of, write_table
from lensview.model.arrays import Floats, Ints
from lensview.model.errors import LensviewError
from lensview.model.evaluation import Curve, Sample, Statistic
from lensview.model.results import DETECTORS
from lensview.science.evaluation import statistics
from lensview.science.evaluation.metrics import non_lenses_needed
from lensview.workflows.evaluation.diagnostics import draw_quality
from lensview.workflows.evaluation.truth import Truth
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.scoring import SHORTLIST_SHARE, Scoring
from lensview.workflows.pipeline.thresholds import lens_like_share

TABLES = {
    "summary.csv": table_with("detector", "subset", "figure"),
    "curves.csv": table_with("detector", "purity", "completeness"),
    "completeness_map.csv": table_with("radius_from_px", "snr_from", "completeness"),
}
_FIGURES = "fit_quality completeness completeness_by_snr completeness_by_radius completeness_map"
_OUTPUTS = TABLES | {f"{name}.{end}": FIGURE for name in _FIGURES.split() for end in ("pdf", "png")}
_PAINTED_LENSES = 1000
_FIRST_SEED = 100  # clear of the seeds that the scorer trained on


@dataclass(frozen=True)
class Evaluation:
    figures: list[Statistic]
    notes: list[str]


def evaluate(
    scoring: Scoring, truth: Truth | None, folder: Path, workers: Workers, *, purity: float = 0.95
) -> Evaluation:
    """Write tables and figures to `folder`. With no `truth`, arcs are painted into the stamps."""
    sample = _painted_sample(scoring, workers) if truth is None else _known_sample(scoring, truth)
    figures = list(statistics.figures(sample))
    notes = _cautions(scoring, truth)
    check_folder(folder)
    for name, kind in _OUTPUTS.items():
        remove_own([folder / name], kind)
    write_table(columns_of(list(map(vars, figures))), folder / "summary.csv")
    quality, _ = draw_quality(scoring.survey, scoring.basis, scoring.results, workers)
    drawn = {"fit_quality": quality}
    if curves := list(statistics.curves(sample)):
        _write_curves(curves, folder / "curves.csv")
        for division in dict.fromkeys(curve.division for curve in curves):
            members = [curve for curve in curves if curve.division == division]
            name = "completeness" if division == "all" else f"completeness_by_{division}"
            drawn[name] = completeness_figure(members)
    if np.count_nonzero(~sample.is_lens) < non_lenses_needed(purity):
        notes.append(f"No completeness map: it needs {non_lenses_needed(purity)} non-lenses.")
    elif np.isfinite(sample.snr + sample.radius_px)[sample.is_lens].any():
        radii, snrs, shares, counts = statistics.completeness_map(sample, purity)
        _write_map(radii, snrs, shares, counts, folder / "completeness_map.csv")
        drawn["completeness_map"] = map_figure(radii, snrs, shares, purity)
    for name, figure in drawn.items():
        for suffix in ("pdf", "png"):
            save_figure(figure, folder / f"{name}.{suffix}")
    return Evaluation(figures, notes)


def check_folder(folder: Path) -> None:
    check_writable(folder / "summary.csv")
    for name, kind in _OUTPUTS.items():
        check_replaceable([folder / name], kind)


def check_enough(truth: Truth) -> None:
    lenses, others = np.count_nonzero(truth.is_lens), np.count_nonzero(~truth.is_lens)
    if min(lenses, others) < statistics.LEAST_LENSES:
        raise LensviewError(
            f"there are {lenses} known lenses and {others} non-lenses; "
            f"at least {statistics.LEAST_LENSES} of each are needed"
        )


def _known_sample(scoring: Scoring, truth: Truth) -> Sample:
    scores = {name: scoring.results.values[name][truth.rows] for name in DETECTORS}
    return Sample(scores, truth.is_lens, truth.snr, truth.radius_px)


def _painted_sample(scoring: Scoring, workers: Workers) -> Sample:
    hosts = scoring.sample(_PAINTED_LENSES).tolist()
    if len(hosts) < statistics.LEAST_NON_LENSES:
        raise LensviewError(
            f"only {len(hosts)} stamps could be analysed; at least {statistics.LEAST_NON_LENSES} are needed"
        )
    if (share := lens_like_share(scoring.results)) > SHORTLIST_SHARE:
        raise LensviewError(
            f"{share:.0%} of these stamps look like lenses already, so they cannot stand for "
            "non-lenses; evaluate on the survey that they came from, or give --truth"
        )
    jobs = [(row, _FIRST_SEED + turn) for turn in range(5) for row in hosts][:_PAINTED_LENSES]
    painted = scoring.paint(jobs, "Painting arcs", workers)
    painted.values["score"] = scoring.scorer(workers).score(painted)
    plain = scoring.results.values[np.isfinite(scoring.results.built_in)]
    both = np.concatenate([plain, painted.values])
    is_lens = np.arange(len(both)) >= len(plain)
    scores = {name: both[name] for name in DETECTORS}
    return Sample(scores, is_lens, both["painted_snr"], both["painted_radius_px"], is_painted=True)


def _cautions(scoring: Scoring, truth: Truth | None) -> list[str]:
    if truth is None:
        return [
            "The unpainted stamps stand for the non-lenses; real lenses among them lower every figure."
        ]
    notes = [f"{truth.unmatched} rows of the truth table name no stamp."] if truth.unmatched else []
    if unlisted := len(scoring.survey) - len(truth.rows):
        notes.append(f"{unlisted} stamps are not in the truth table, and were left out.")
    return notes


def _write_curves(curves: list[Curve], path: Path) -> None:
    names = [field.name for field in fields(Curve) if field.name != "division"]
    parts = {
        name: [np.broadcast_to(getattr(c, name), c.purity.shape) for c in curves] for name in names
    }
    write_table({name: np.concatenate(pieces) for name, pieces in parts.items()}, path)


def _write_map(radii: Floats, snrs: Floats, shares: Floats, counts: Ints, path: Path) -> None:
    radius, snr = np.indices(shares.shape)
    low, high = statistics.wilson_interval(shares, counts)
    columns = {"radius_from_px": radii[radius], "radius_to_px": radii[radius + 1]}
    columns |= {"snr_from": snrs[snr], "snr_to": snrs[snr + 1], "lenses": counts}
    columns |= {"completeness": shares, "low": low, "high": high}
    write_table({name: values.ravel() for name, values in columns.items()}, path)
